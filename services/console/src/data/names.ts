type Listed = { name: string; origin?: string }[] | null | undefined;

/** Connections and secrets are the same whatever the case of their names, and with - or _. */
export function isTaken(name: string, taken: string[]): boolean {
  const key = (each: string) => each.toLowerCase().replaceAll("-", "_");
  return taken.map(key).includes(key(name));
}

export const originOf = (name: string, listed: Listed) => listed?.find((each) => isTaken(name, [each.name]))?.origin;

/** A new connection or secret would wipe out a stored namesake, and be hidden by one from the environment. */
export function objectionToName(name: string, listed: Listed): string | undefined {
  const origin = originOf(name, listed);
  if (origin === "stored") return `${name} exists already. Choose another name, or edit that one.`;
  return origin === "environment" ? `${name} is set in the server's environment. Choose another name.` : undefined;
}

export function refuseTaken(name: string, listed: Listed) {
  const objection = objectionToName(name, listed);
  if (objection) throw new Error(`Not saved. ${objection}`);
}
