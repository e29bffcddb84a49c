// Edits that splice the text at the ranges of the parsed document, so that all other bytes stay as they are.

import type { Pair, YAMLMap, YAMLSeq } from "yaml";
import { type Document, isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, parseDocument } from "yaml";
import { aliasesOf, writtenOut } from "./yaml-aliases";
import {
  afterColon,
  blockItem,
  canBePlain,
  inline,
  isMapping,
  type Path,
  quoted,
  type Value,
  valueAt,
} from "./yaml-render";

export const parse = (text: string): Document => parseDocument(text, { schema: "failsafe", prettyErrors: false });

export const valuesOf = (document: Document): Value =>
  JSON.parse(JSON.stringify(document.toJS(), (_, value) => value ?? ""));

export function startOf(node: unknown): number {
  if (isPair(node)) return startOf(node.key);
  return isNode(node) ? (node.range?.[0] ?? 0) : 0;
}

/** Just past a node's last character. The parser's own range of a block takes in the comments after it. */
export function endOf(text: string, node: unknown): number {
  if (isPair(node)) return endOf(text, node.value ?? node.key);
  if (isCollection(node) && !node.flow) return endOf(text, node.items.at(-1));
  return text.slice(0, isNode(node) ? node.range?.[1] : 0).trimEnd().length;
}

const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);
const lineEnd = (text: string, at: number) => (text.includes("\n", at) ? text.indexOf("\n", at) : text.length);
const indentTo = (text: string, at: number) => " ".repeat(at - lineStart(text, at));
const splice = (text: string, from: number, to: number, insert: string) =>
  text.slice(0, from) + insert + text.slice(to);
const same = (a: Value | undefined, b: Value | undefined) => JSON.stringify(a) === JSON.stringify(b);
const keyOf = (pair: Pair) => (isScalar(pair.key) ? String(pair.key.value) : "");

/** Runs an edit on text with \n line ends and a last line break, and gives the result the text's own. */
function withPlainLines(text: string, edit: (text: string) => string): string {
  const crlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const plain = crlf ? text.replaceAll("\r\n", "\n") : text;
  const edited = plain.endsWith("\n") ? edit(plain) : edit(`${plain}\n`);
  return crlf ? edited.replaceAll("\n", "\r\n") : edited;
}

/** Runs an edit. Aliases that it would leave with no anchor above them get their values written out first. */
function keepingAliases(text: string, edit: (text: string) => string): string {
  const edited = withPlainLines(text, edit);
  if (!text.includes("*")) return edited;
  const after = parse(edited);
  const lost = aliasesOf(after).flatMap((alias) => (alias.resolve(after) ? [] : [alias.source]));
  if (lost.length === 0) return edited;
  const before = parse(text);
  const spelled = aliasesOf(before)
    .filter(({ source }) => lost.includes(source))
    .reduceRight(
      (result, alias) => splice(result, startOf(alias), endOf(text, alias), writtenOut(before, alias)),
      text,
    );
  return withPlainLines(spelled, edit);
}

function changed(root: Value | undefined, [key, ...rest]: Path, value: Value | undefined): Value | undefined {
  if (key === undefined) return value;
  const inner = changed(valueAt(root, [key]), rest, value);
  if (typeof key === "number") {
    return (Array.isArray(root) ? root : []).toSpliced(key, 1, ...(inner === undefined ? [] : [inner]));
  }
  const entries = new Map(Object.entries(isMapping(root) ? root : {}));
  if (inner === undefined) entries.delete(key);
  else entries.set(key, inner);
  return Object.fromEntries(entries);
}

/** Sets the value at a path, or removes it. A new key goes after the last key that `follows` accepts. */
export function setIn(source: string, path: Path, value: Value | undefined, follows = (_key: string) => true): string {
  const before = valuesOf(parse(source));
  if (same(valueAt(before, path), value)) return source;
  const wanted = changed(before, path, value);
  return keepingAliases(source, (text) => {
    const root = parse(text).contents;
    if (!isMap(root)) return `${text.trimEnd()}\n${blockItem(wanted ?? {}, "")}\n`.trimStart();
    return edit(text, root, path, wanted, follows);
  });
}

/** `wanted` is what the whole collection is to hold; it differs from what it holds only along the path. */
function edit(
  text: string,
  parent: YAMLMap | YAMLSeq,
  path: Path,
  wanted: Value | undefined,
  follows: (key: string) => boolean,
): string {
  const [key = "", ...rest] = path;
  const index = isMap(parent) ? parent.items.findIndex((pair) => keyOf(pair) === key) : Number(key);
  const item = parent.items[index];
  const value = valueAt(wanted, [key]);
  if (item === undefined) return add(text, parent, String(key), value ?? "", follows);
  if (value === undefined || (Array.isArray(wanted) && wanted.length < parent.items.length))
    return remove(text, parent, index);
  const child = isPair(item) ? item.value : item;
  const fits = typeof rest[0] === "number" ? isSeq(child) : isMap(child);
  const filled = isCollection(child) && child.items.length > 0 && Object.keys(value).length > 0;
  if (rest.length > 0 && fits && filled) return edit(text, child, rest, value, follows);
  return replace(text, parent, item, value);
}

function add(
  text: string,
  parent: YAMLMap | YAMLSeq,
  key: string,
  value: Value,
  follows: (key: string) => boolean,
): string {
  const last = (isMap(parent) && parent.items.findLast((pair) => follows(keyOf(pair)))) || parent.items.at(-1);
  if (parent.flow) {
    const entry = (isMap(parent) ? `${inline(key, true)}: ` : "") + inline(value, true);
    const at = last ? endOf(text, last) : startOf(parent) + 1;
    return splice(text, at, at, last ? `, ${entry}` : entry);
  }
  const indent = indentTo(text, startOf(isMap(parent) ? parent.items[0] : parent));
  const entry = isMap(parent) ? blockItem({ [key]: value }, indent) : `- ${blockItem(value, `${indent}  `)}`;
  const end = lineEnd(text, endOf(text, last));
  const at = end + (new RegExp(`^(\\s*\n${indent} +#.*)*`).exec(text.slice(end))?.[0].length ?? 0);
  return splice(text, at, at, `\n${indent}${entry}`);
}

function remove(text: string, parent: YAMLMap | YAMLSeq, index: number): string {
  const [item, next] = [parent.items[index], parent.items[index + 1]];
  if (parent.flow) {
    const end = endOf(text, item);
    if (index > 0 && !next) return splice(text, endOf(text, parent.items[index - 1]), end, "");
    return splice(text, startOf(item), end + (/^\s*,\s*/.exec(text.slice(end))?.[0].length ?? 0), "");
  }
  if (isSeq(parent)) {
    const [from, to] = linesOf(text, parent, index);
    return splice(text, from, to, "");
  }
  const from = lineStart(text, startOf(item));
  const sharesDash = text.slice(from, startOf(item)).trim() !== "";
  if (sharesDash) return splice(text, startOf(item), startOf(next), "");
  return splice(text, from, lineEnd(text, endOf(text, item)) + 1, "");
}

/** The quotes that the author chose although the text needed none, which also keep a parameter's kind. */
function keptQuotes(node: unknown, value: Value, inFlow: boolean): string | undefined {
  if (!isScalar(node) || typeof value !== "string" || value.includes("\n")) return undefined;
  const mark = node.type === "QUOTE_DOUBLE" ? '"' : node.type === "QUOTE_SINGLE" ? "'" : undefined;
  return mark && (canBePlain(String(node.value), inFlow) || !canBePlain(value, inFlow))
    ? quoted(value, mark)
    : undefined;
}

function replace(text: string, parent: YAMLMap | YAMLSeq, item: unknown, value: Value): string {
  const node = isPair(item) ? item.value : item;
  const inFlow = parent.flow === true;
  const end = endOf(text, item);
  const kept = keptQuotes(node, value, inFlow);
  if (kept) return splice(text, startOf(node), end, kept);
  if (!isPair(item)) return splice(text, startOf(node), end, inline(value, inFlow));
  const keyEnd = endOf(text, item.key);
  const anchor = isNode(node) && !isAlias(node) && node.anchor ? ` &${node.anchor}` : "";
  if (inFlow) return splice(text, keyEnd, end, `:${anchor} ${inline(value, true)}`);

  const literal = isScalar(node) && node.type?.startsWith("BLOCK");
  const below = literal || startOf(node) > lineEnd(text, keyEnd);
  const remark = below ? text.slice(keyEnd, lineEnd(text, keyEnd)) : text.slice(end, lineEnd(text, end));
  const own =
    literal && end > lineEnd(text, keyEnd) ? /^\s*?\n( +)\S/.exec(text.slice(lineEnd(text, keyEnd)))?.[1] : undefined;
  // Lines of text go deeper than a comment that follows, or it would become one of them.
  const deepest = /^\s*\n( *)#/.exec(text.slice(lineEnd(text, end)))?.[1]?.length ?? 0;
  const indent = own ?? " ".repeat(Math.max(deepest, indentTo(text, startOf(item)).length) + 2);
  const comment = /\s+#.*/.exec(remark)?.[0] ?? "";
  const stayFlow = isCollection(node) && node.flow && node.items.length > 0;
  const written = stayFlow ? ` ${inline(value, false)}${comment}` : afterColon(value, indent, comment);
  return splice(text, keyEnd, lineEnd(text, end), `:${anchor}${written}`);
}

/** The whole lines of an item of a block list, with the comment lines right above it and those indented under it. */
function linesOf(text: string, list: YAMLSeq, index: number): [from: number, to: number] {
  const dash = indentTo(text, startOf(list));
  const bottom = (item: unknown) => {
    const end = lineEnd(text, endOf(text, item)) + 1;
    return end + (new RegExp(`^(${dash} +#.*\n)*`).exec(text.slice(end))?.[0].length ?? 0);
  };
  const floor = index === 0 ? 0 : bottom(list.items[index - 1]);
  let from = text.lastIndexOf(`\n${dash}-`, startOf(list.items[index])) + 1;
  while (from > floor && /^\s*#/.test(text.slice(lineStart(text, from - 1), from))) from = lineStart(text, from - 1);
  return [from, bottom(list.items[index])];
}

/** Puts a list's items in a new order, given as their old positions. What lies between the items stays in place. */
export function reorder(source: string, path: Path, order: number[]): string {
  if (order.every((from, to) => from === to)) return source;
  return keepingAliases(source, (text) => {
    const list = parse(text).getIn(path, true);
    if (!isSeq(list)) return text;
    const spans = list.items.map((item, at) =>
      list.flow ? [startOf(item), endOf(text, item)] : linesOf(text, list, at),
    );
    const pieces = spans.map(([from, to]) => text.slice(from, to));
    return spans.reduceRight(
      (result, [from = 0, to = 0], at) => splice(result, from, to, pieces[order[at] ?? at] ?? ""),
      text,
    );
  });
}

/** Gives a key another name, in its place. */
export function renameKey(text: string, path: Path, from: string, to: string): string {
  const map = parse(text).getIn(path, true);
  const key = isMap(map) ? map.items.find((pair) => keyOf(pair) === from)?.key : undefined;
  return key ? splice(text, startOf(key), endOf(text, key), inline(to, true)) : text;
}

/** A mapping or list as it is written, without its indentation. */
export function fragmentAt(text: string, path: Path): string {
  const node = parse(text).getIn(path, true);
  const written = text.slice(startOf(node), endOf(text, node));
  return written.replaceAll("\r\n", "\n").replaceAll(`\n${indentTo(text, startOf(node))}`, "\n");
}

/** Sets a mapping or list from YAML or JSON text, in which quotes decide between 5 and "5". */
export function setFragment(source: string, path: Path, fragment: string): string {
  return withPlainLines(setIn(source, path, "-"), (text) => {
    const document = parse(text);
    const [parent, node] = [document.getIn(path.slice(0, -1), true), document.getIn(path, true)];
    if (!isMap(parent)) return text;
    if (parent.flow)
      return splice(
        text,
        startOf(node),
        endOf(text, node),
        parse(fragment)
          .toString({ collectionStyle: "flow", lineWidth: 0 })
          .trim()
          .replaceAll("\n", `\n${indentTo(text, startOf(node))}`),
      );
    const indent = `\n${indentTo(text, startOf(parent.items[0]))}  `;
    return splice(text, startOf(node) - 1, endOf(text, node), indent + fragment.trim().replaceAll("\n", indent));
  });
}
