import type { Path } from "../job/yaml-render";
import { sentence } from "../ui/format";

const titles = new Map(
  Object.entries({
    url: "URL",
    cpu: "CPU",
    ansi: "ANSI mode",
    env: "Environment",
    args: "Arguments",
    token_url: "Token URL",
    client_id: "Client ID",
    auth: "Authentication",
    paginate: "Paging",
    from: "Rows from",
    sandbox: "File",
    sql: "SQL",
    timezone: "Time zone",
    params: "Parameters",
    for_each: "For each row of",
    bom: "Byte order mark",
  }),
);

/** What the forms call a key of the job file. */
export const labelOf = (key: Path[number] = "") => titles.get(String(key)) ?? sentence(String(key));

/** A message about keys, for someone who sees fields. */
export const inFormWords = (message: string) =>
  message.replace(/`([a-z_]+)(: [^`]*)?`/g, (_, key: string, value = "") => `“${labelOf(key)}${value}”`);

const chosenKeys = ["from", "to", "connection", "mode", "sandbox"];

/** What to say of a blank field, whose path begins in its step. */
export function askFor(path: Path): string {
  const key = String(path.at(-1));
  if (path[0] === "copy" && key === "from") return "Choose “From”.";
  if (key === "sql") return path[0] === "exec" ? "Fill in “Statements”." : "Write its query.";
  return `${chosenKeys.includes(key) ? "Choose" : "Fill in"} “${labelOf(key)}”.`;
}
