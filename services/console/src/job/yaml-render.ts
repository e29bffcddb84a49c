// Values as YAML text. Millrace takes a scalar as it is written, so here every scalar is a string.

export type Value = string | Value[] | Mapping;
export type Mapping = { [key: string]: Value };
export type Path = readonly (string | number)[];

export const isMapping = (value: Value | undefined): value is Mapping =>
  typeof value === "object" && !Array.isArray(value);

export function valueAt(root: Value | undefined, path: Path): Value | undefined {
  let value = root;
  for (const key of path) {
    if (Array.isArray(value)) value = typeof key === "number" ? value[key] : undefined;
    else value = isMapping(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}

export function textAt(root: Value | undefined, path: Path): string {
  const value = valueAt(root, path);
  return typeof value === "string" ? value : "";
}

/** A list of text, where a job file may also write a single item bare. */
export function listAt(root: Value | undefined, path: Path): string[] {
  const value = valueAt(root, path) ?? [];
  return [value].flat().filter((item) => typeof item === "string");
}

const unprintable = /[\p{Cc}\u2028\u2029\ufeff]/u;

export function canBePlain(text: string, inFlow: boolean): boolean {
  const misread = /^$|^[\s?:,[\]{}#&*!|>'"%@`]|^-(\s|$)|^(---|\.\.\.)|:(\s|$)|\s#|\s$|^(null|~|<<)$/i;
  return !misread.test(text) && !unprintable.test(text) && !(inFlow && /[,[\]{}]/.test(text));
}

export function quoted(text: string, mark: "'" | '"'): string {
  if (mark === "'" && !unprintable.test(text)) return `'${text.replaceAll("'", "''")}'`;
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(new RegExp(unprintable, "gu"), escaped);
}

export function inline(value: Value, inFlow: boolean): string {
  if (typeof value === "string") return canBePlain(value, inFlow) ? value : quoted(value, "'");
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, true)).join(", ")}]`;
  const pairs = Object.entries(value).map(([key, item]) => `${inline(key, true)}: ${inline(item, true)}`);
  return `{${pairs.join(", ")}}`;
}

const fitsLiteral = (text: string) =>
  text.includes("\n") && !/^\s|\n\s*\n$|\n[ \t]+$/.test(text) && !unprintable.test(text.replace(/[\n\t]/g, ""));

/** What follows the colon of a key in a block mapping. `indent` is that of any further lines. */
export function afterColon(value: Value, indent: string, comment = ""): string {
  if (typeof value === "string" && fitsLiteral(value)) {
    const lines = value.replace(/\n$/, "").split("\n");
    return ` ${value.endsWith("\n") ? "|" : "|-"}${comment}\n${lines.map((line) => line && indent + line).join("\n")}`;
  }
  if (isMapping(value) && Object.keys(value).length > 0) return `${comment}\n${indent}${blockItem(value, indent)}`;
  if (Array.isArray(value) && value.some(isMapping)) {
    return comment + value.map((item) => `\n${indent}- ${blockItem(item, `${indent}  `)}`).join("");
  }
  return ` ${inline(value, false)}${comment}`;
}

/** A value whose first line has been indented already, as after the dash of a list. */
export function blockItem(value: Value, indent: string): string {
  if (!isMapping(value) || Object.keys(value).length === 0) return inline(value, false);
  const pairs = Object.entries(value).map(([key, item]) => `${inline(key, false)}:${afterColon(item, `${indent}  `)}`);
  return pairs.join(`\n${indent}`);
}
