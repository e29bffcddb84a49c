const alphabet = "abcdefghijklmnopqrstuvwxyz234567";

export const randomText = (length: number) =>
  [...crypto.getRandomValues(new Uint8Array(length))].map((byte) => alphabet[byte % alphabet.length]).join("");
