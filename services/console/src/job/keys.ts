// Which keys of a step go together. A form shows those that suit its choices, and drops the others with a choice.
import { givesRows, readJob, type Step, setKey } from "./job";
import { isMapping, type Path, textAt, type Value, valueAt } from "./yaml-render";

type Variant = { needs?: string[]; takes?: string[] };

const anyPaging = ["size_param", "size", "total", "has_more", "max_pages"];
const variants: Record<string, Record<string, Variant>> = {
  auth: {
    bearer: { needs: ["token"] },
    basic: { needs: ["username"], takes: ["password"] },
    api_key: { needs: ["key"], takes: ["header", "param"] },
    oauth2: { needs: ["token_url", "client_id", "client_secret"], takes: ["scopes", "audience"] },
  },
  paginate: {
    offset: { takes: ["param", "in", "first", ...anyPaging] },
    page: { takes: ["param", "in", "first", ...anyPaging] },
    cursor: { needs: ["cursor"], takes: ["param", "in", ...anyPaging] },
    next_link: { needs: ["next"], takes: anyPaging },
    link_header: { takes: anyPaging },
    none: { takes: ["total"] },
  },
};

export const typesOf = (group: string) => Object.keys(variants[group] ?? {});
const variantOf = (step: Step, group: string) =>
  variants[group]?.[textAt(step.values, ["read", "http", group, "type"])];
const keysOf = ({ needs = [], takes = [] }: Variant = {}) => [...needs, ...takes];

export const sourceKeys = ["connection", "sandbox", "table", "query", "path", "http", "command", "file"];

const namesCatalog = (step: Step) => textAt(step.values, [step.kind, "connection"]).toLowerCase() === "catalog";

function suitsRead(step: Step, [key, inner, innermost]: string[]): boolean {
  const has = (...path: string[]) => valueAt(step.values, ["read", ...path]) !== undefined;
  const isDatabase = has("table") || has("query");
  if (key === "http" && (inner === "keep" || inner === "not_found")) return has("http", "for_each");
  if (key === "http" && inner && innermost) {
    const someTypeTakesIt = Object.values(variants[inner] ?? {}).some((each) => keysOf(each).includes(innermost));
    return !someTypeTakesIt || keysOf(variantOf(step, inner)).includes(innermost);
  }
  switch (key) {
    case "incremental":
      if (inner === "param") return has("http");
      return has("incremental", "cursor") || (!inner && !isDatabase && !has("http") && !has("command"));
    case "split_by":
      return isDatabase;
    case "version_as_of":
    case "timestamp_as_of":
      return has("path") || has("file") || (has("table") && namesCatalog(step));
    case "env":
      return has("command");
    case "records":
      return !isDatabase && !has("http");
    default:
      return sourceKeys.includes(key ?? "") || !isDatabase;
  }
}

const workbookOptions = ["sheet", "header"];
const textOptions = [
  "header",
  "delimiter",
  "quote",
  "null_value",
  "encoding",
  "bom",
  "line_ending",
  "decimal_mark",
  "date_format",
  "timestamp_format",
  "escape_formulas",
];

function suitsFile(name: string, key: string): boolean {
  const options = /\.xlsx$/i.test(name) ? workbookOptions : /\.[ct]sv(\.gz)?$/i.test(name) ? textOptions : [];
  return ["from", "connection", "file", "mode", "allow_empty", ...options].includes(key);
}

/** The keys of a write that only some modes take. */
const modesTaking: Record<string, string[]> = {
  key: ["upsert", "scd2", "overwrite"],
  latest_by: ["upsert", "scd2", "overwrite"],
  delete_when: ["upsert", "scd2"],
  changed_at: ["scd2"],
  where: ["replace_where"],
};

function suitsWrite(step: Step, key: string): boolean {
  const file = valueAt(step.values, ["write", "file"]);
  if (file !== undefined) return suitsFile(String(file), key);
  if (["file", ...workbookOptions, ...textOptions].includes(key)) return false;
  const toLake = valueAt(step.values, ["write", "path"]) !== undefined;
  const mode = textAt(step.values, ["write", "mode"]);
  if (Object.hasOwn(modesTaking, key)) return modesTaking[key]?.includes(mode) ?? false;
  if (key === "stale_views") return !toLake && mode !== "append";
  if (key === "format") return toLake || namesCatalog(step);
  if (key === "path") return toLake;
  return !toLake || !["table", "order_by"].includes(key);
}

/** Whether a key, given by its path from the step, goes with the step's source, mode and types. */
export function suits(step: Step, path: Path): boolean {
  const [kind, ...keys] = path.map(String);
  if (kind === "read" && keys.length > 0) return suitsRead(step, keys);
  const [key] = keys;
  if (key === undefined) return true;
  const has = (name: string) => valueAt(step.values, [step.kind, name]) !== undefined;
  if (kind === "exec") return has("command") === ["command", "env"].includes(key);
  if (kind === "copy") return key !== "deletes" || has("cursor");
  return kind !== "write" || suitsWrite(step, key);
}

/** The paths of the values that pass a test, and of none inside those. */
export function pathsWhere(value: Value, test: (path: Path, value: Value) => boolean, at: Path = []): Path[] {
  return Object.entries(isMapping(value) ? value : {}).flatMap(([key, inner]) =>
    test([...at, key], inner) ? [[...at, key]] : pathsWhere(inner, test, [...at, key]),
  );
}

export function withoutUnsuited(text: string, index: number): string {
  const step = readJob(text).steps[index];
  const unsuited = step ? pathsWhere(step.values, (path) => !suits(step, path)) : [];
  return unsuited.reduce((result, path) => setKey(result, ["steps", index, ...path], undefined), text);
}

/** The keys that a mode of writing cannot do without. */
export const modeNeeds: Record<string, string[]> = {
  upsert: ["key"],
  scd2: ["key"],
  overwrite_partitions: ["partition_by"],
  replace_where: ["where"],
};

/** The keys, by their paths from the step, that are still to be filled in. */
export function blanksOf(step: Step): Path[] {
  const isEmpty = (path: Path) => Object.keys(valueAt(step.values, path) ?? "").length === 0;
  const offered = [
    ...["from", "to", "tables", ...sourceKeys, "mode", "sql"].map((key) => [step.kind, key]),
    ["sql"],
    ["read", "http", "url"],
    ["read", "incremental", "cursor"],
  ];
  const needed = [
    ...(modeNeeds[textAt(step.values, ["write", "mode"])] ?? []).map((key) => ["write", key]),
    ...Object.keys(variants).flatMap((group) =>
      (variantOf(step, group)?.needs ?? []).map((key) => ["read", "http", group, key]),
    ),
  ];
  return [...offered.filter((path) => valueAt(step.values, path) !== undefined), ...needed].filter(isEmpty);
}

/** The text without the steps that give no rows and still have a blank to fill, which need not hold up a preview. */
export function withoutUnfinished(text: string): string {
  return readJob(text)
    .steps.filter((step) => !givesRows(step) && blanksOf(step).length > 0)
    .reduceRight((result, step) => setKey(result, ["steps", step.index], undefined), text);
}
