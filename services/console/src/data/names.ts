import { queries } from "../api/client";

/** Connections and secrets are the same whatever the case of their names, and with - or _. */
export function isTaken(name: string, taken: string[]): boolean {
  const key = (each: string) => each.toLowerCase().replaceAll("-", "_");
  return taken.map(key).includes(key(name));
}

/** Stops a new connection or secret from replacing one that a colleague has added while the form was open. */
export function refuseTaken(name: string, listed: { name: string; origin?: string }[] | null) {
  const stored = (listed ?? []).filter(({ origin }) => origin === "stored").map((each) => each.name);
  if (!isTaken(name, stored)) return;
  void queries.invalidateQueries();
  throw new Error(`Someone has just added ${name}. Choose another name, or replace theirs.`);
}
