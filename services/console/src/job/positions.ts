import { isCollection, isMap, isPair, isScalar, isSeq } from "yaml";
import { endOf, parse, startOf } from "./yaml-edit";
import type { Path } from "./yaml-render";

/** Counted in characters from 1, as the server does. */
export type Place = { line: number; column: number };

export function offsetOf(text: string, { line, column }: Place): number {
  const lines = text.split("\n");
  const above = lines.slice(0, Math.max(0, line - 1)).reduce((sum, each) => sum + each.length + 1, 0);
  return Math.min(text.length, above + [...(lines[line - 1] ?? "")].slice(0, Math.max(0, column - 1)).join("").length);
}

function pathWithin(text: string, node: unknown, at: number): Path {
  // A block begins where its first key does, and the server points there for a fault of the whole block.
  if (!isCollection(node) || at < startOf(node) || (isMap(node) && at === startOf(node))) return [];
  const items: unknown[] = node.items;
  const index = items.findIndex((item) => startOf(item) <= at && at <= endOf(text, item));
  const item = items[index];
  if (isPair(item)) return [String(item.key), ...pathWithin(text, item.value, at)];
  return index < 0 ? [] : [index, ...pathWithin(text, item, at)];
}

/** The value that stands at a place of the job file. */
export function pathAt(text: string, place: Place): Path {
  return pathWithin(text, parse(text).contents, offsetOf(text, place));
}

/** The line of a value, or of the nearest one around it if the file leaves it out. */
export function lineOf(text: string, path: Path): number {
  const node = parse(text).getIn(path, true);
  if (!node && path.length > 0) return lineOf(text, path.slice(0, -1));
  return text.slice(0, startOf(node)).split("\n").length;
}

/** Takes apart a refusal that begins with a place in the job file. */
export function placed(refusal: string): (Place & { message: string }) | undefined {
  const [, line, column, message] = /^\S+\.yaml:(\d+):(\d+): (?:step "[^"]*": )?(.*)/.exec(refusal) ?? [];
  return message ? { line: Number(line), column: Number(column), message } : undefined;
}

/** The server refuses a job by file, line and column. Someone who works on the canvas knows it by its steps. */
export function byStep(refusal: string, text: string): string {
  const place = placed(refusal);
  if (!place) return refusal;
  const { line, message } = place;
  const [at, steps] = [offsetOf(text, place), parse(text).get("steps")];
  const step = isSeq(steps) && steps.items.find((item) => startOf(item) <= at && at <= endOf(text, item));
  const name = isMap(step) && step.get("name");
  return `${name ? `Step ${name}` : `Line ${line}`}: ${message}`;
}

/** Finds a place of the job file in the value of one of its scalars, if it lies there. */
export function offsetWithin(text: string, path: Path, place: Place): number | undefined {
  const node = parse(text).getIn(path, true);
  const at = offsetOf(text, place);
  if (!isScalar(node) || at < startOf(node) || at > (node.range?.[1] ?? 0)) return undefined;
  const value = String(node.value ?? "");
  const header = node.type?.startsWith("BLOCK") ? text.indexOf("\n", startOf(node)) : startOf(node);
  // The value is the written text less indentation, quotes and escapes, so the two can be walked side by side.
  let offset = 0;
  for (let written = header; written < at; written++) {
    const escapedBreak = node.type === "QUOTE_DOUBLE" && text.startsWith("\\n", written);
    if (/\s/.test(text[written] ?? "")) continue;
    while (/\s/.test(value[offset] ?? "")) offset++;
    if (escapedBreak) written++;
    else if (text[written] === value[offset]) offset++;
  }
  return offset + (/^\s*(?=\S)/.exec(value.slice(offset))?.[0].length ?? 0);
}
