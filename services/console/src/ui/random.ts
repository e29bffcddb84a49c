const alphabet = "abcdefghijklmnopqrstuvwxyz234567";

export const randomText = (length: number) =>
  [...crypto.getRandomValues(new Uint8Array(length))].map((byte) => alphabet[byte % alphabet.length]).join("");

/** An id for a run that is about to be asked for. Asking twice with one id starts one run. */
export function newRunID(): string {
  const moment = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${moment}-${randomText(8)}`;
}
