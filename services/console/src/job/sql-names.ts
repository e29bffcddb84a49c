// Finds the tables that a query names. It has to work on SQL that is half typed, so it reads tokens, not a tree.

export type Dialect = "spark" | "duckdb";

type Token = { from: number; to: number; kind: "word" | "quoted" | "hint" | "other"; text: string };
export type TableUse = Token & { aliased: boolean };

const shared = String.raw`--.*|/\*[^]*?(?:\*/|$)|[\p{L}\p{N}_]+|:[\p{L}_]\w*`;
const patterns: Record<Dialect, RegExp> = {
  spark: new RegExp(
    String.raw`[rR]'[^']*'?|${shared}|'(?:\\[^]|[^'\\])*'?|"(?:\\[^]|[^"\\])*"?|\x60(?:\x60\x60|[^\x60])*\x60?|\S`,
    "gu",
  ),
  duckdb: new RegExp(`${shared}|'[^']*'?|"(?:""|[^"])*"?|\\S`, "gu"),
};
const quoteOf = (dialect: Dialect) => (dialect === "spark" ? "`" : '"');
const words = (list: string) => new Set(list.split(" "));
const endsFrom = words(
  "where group having order limit offset union except intersect minus window qualify cluster distribute sort select",
);
const followsTable = words(
  "join inner left right full cross natural semi anti on using lateral tablesample pivot unpivot",
);
const takesFrom = words("extract trim substring substr overlay position");
const reserved = words(
  "all and any as between by case distinct else end false from in is like not null or table then true user values when with",
);

function tokenise(sql: string, dialect: Dialect): Token[] {
  return [...sql.matchAll(patterns[dialect])].flatMap(({ 0: text, index: from }): Token[] => {
    const span = { from, to: from + text.length };
    if (text.startsWith("/*+")) return [{ ...span, kind: "hint", text }];
    if (text.startsWith("--") || text.startsWith("/*")) return [];
    if (text.startsWith(quoteOf(dialect))) return [{ ...span, kind: "quoted", text: text.slice(1, -1).toLowerCase() }];
    return [{ ...span, kind: /^[\p{L}\p{N}_]+$/u.test(text) ? "word" : "other", text: text.toLowerCase() }];
  });
}

const isName = (token?: Token) => token?.kind === "word" || token?.kind === "quoted";
const keyword = (token?: Token) => (token?.kind === "quoted" ? "" : (token?.text ?? ""));

/** The names that WITH defines, each with the position from which it hides a step of that name. */
function localNames(tokens: Token[]): Map<string, number> {
  const closing = (open: number) => {
    let depth = 0;
    const at = tokens.slice(open).findIndex(({ text }) => {
      depth += text === "(" ? 1 : text === ")" ? -1 : 0;
      return depth === 0;
    });
    return at < 0 ? tokens.length : open + at;
  };
  const names = new Map<string, number>();
  tokens.forEach((token, at) => {
    const before = keyword(tokens[at - 1]);
    if (!isName(token) || !["with", "recursive", ","].includes(before)) return;
    const as = keyword(tokens[at + 1]) === "(" ? closing(at + 1) + 1 : at + 1;
    if (keyword(tokens[as]) !== "as" || keyword(tokens[as + 1]) !== "(") return;
    names.set(token.text, before === "recursive" ? at : closing(as + 1));
  });
  return names;
}

/** The uses of tables, the names that the query gives to tables itself, and where the outermost query's last FROM clause ends. */
function survey(tokens: Token[]): { uses: TableUse[]; ownNames: Set<string>; fromEnd?: number } {
  const local = localNames(tokens);
  const uses: TableUse[] = [];
  const ownNames = new Set(local.keys());
  const outer: (typeof scope)[] = [];
  let scope = { inFrom: false, isCall: false };
  let [expected, fromEnd]: [boolean, number | undefined] = [false, undefined];
  tokens.forEach((token, at) => {
    const [word, before, after] = [keyword(token), keyword(tokens[at - 1]), keyword(tokens[at + 1])];
    const wasExpected = expected;
    expected = false;
    if (word === "(") {
      outer.push(scope);
      scope = { inFrom: wasExpected, isCall: takesFrom.has(before) };
      expected = wasExpected;
    } else if (word === ")") scope = outer.pop() ?? scope;
    else if (before === ".") expected = false;
    else if (word === "from" || word === "join" || word === "table") {
      const compares = before === "distinct" && ["is", "not"].includes(keyword(tokens[at - 2]));
      expected = !scope.isCall && !compares;
      scope.inFrom ||= expected;
    } else if (word === ",") expected = scope.inFrom && !inLateralView(tokens, at);
    else if (endsFrom.has(word) || ["with", "values", ";"].includes(word)) scope.inFrom = false;
    else if (wasExpected && isName(token) && word !== "lateral" && after !== "(" && after !== ".") {
      const aliased = isName(tokens[at + 1]) && !endsFrom.has(after) && !followsTable.has(after);
      if (at <= (local.get(token.text) ?? at)) uses.push({ ...token, aliased });
    } else if (scope.inFrom && isAlias(tokens, at)) ownNames.add(token.text);
    if (outer.length === 0 && scope.inFrom) fromEnd = token.to;
  });
  return { uses, ownNames, fromEnd };
}

/** In a FROM clause, a name that follows a table, a subquery or AS. */
function isAlias(tokens: Token[], at: number): boolean {
  const isSyntax = (token?: Token) => [reserved, followsTable].some((set) => set.has(keyword(token)));
  const before = tokens[at - 1];
  return (
    isName(tokens[at]) &&
    !isSyntax(tokens[at]) &&
    (["as", ")"].includes(keyword(before)) || (isName(before) && !isSyntax(before)))
  );
}

/** Whether a comma lies between the column names of `LATERAL VIEW f(x) t AS a, b`. */
function inLateralView(tokens: Token[], at: number): boolean {
  const clause = tokens.slice(0, at).findLast((token) => ["view", "join", "from"].includes(keyword(token)));
  return clause?.text === "view";
}

export const tableUses = (sql: string, dialect: Dialect): TableUse[] => survey(tokenise(sql, dialect)).uses;

/** Whether the query gives this name to a WITH query, or as an alias. It would hide a step of that name. */
export const definesName = (sql: string, dialect: Dialect, name: string) =>
  survey(tokenise(sql, dialect)).ownNames.has(name.toLowerCase());

const beginsRead = words("select with from values table show describe desc explain summarize exists pivot unpivot (");
const writes = words("insert update delete merge into");

/** Whether any of the statements is other than a query, or holds a write as in `WITH gone AS (DELETE …)`. */
export function mayChangeData(sql: string, dialect: Dialect): boolean {
  const keywords = tokenise(sql, dialect).map(keyword);
  return keywords.some((word, at) => {
    const [before = ";", after] = [keywords[at - 1], keywords[at + 1]];
    if (before === ";") return word !== ";" && !beginsRead.has(word);
    return writes.has(word) && ![".", "as"].includes(before) && after !== "(";
  });
}

export function quoteName(name: string, dialect: Dialect): string {
  const lower = name.toLowerCase();
  if (/^[A-Za-z_]\w*$/.test(name) && ![reserved, endsFrom, followsTable].some((set) => set.has(lower))) return name;
  const mark = quoteOf(dialect);
  return mark + name.replaceAll(mark, mark + mark) + mark;
}

/** Renames a table where it is read, where it qualifies a column, and in hints. Columns and text are left alone. */
export function renameTable(sql: string, dialect: Dialect, from: string, to: string): string {
  const tokens = tokenise(sql, dialect);
  const [old, name] = [from.toLowerCase(), quoteName(to, dialect)];
  const found = survey(tokens);
  const uses = found.uses.filter((use) => use.text === old);
  const qualifierAt = (at: number) =>
    tokens[at]?.text === old && tokens[at + 1]?.text === "." && tokens[at - 1]?.text !== ".";
  // Where a qualifier may mean another table of that name, all of them stay, and the step keeps the name as its alias.
  const keepsAlias = found.ownNames.has(old) && tokens.some((_, at) => qualifierAt(at));
  const qualifies = !keepsAlias && uses.some((use) => !use.aliased);
  return tokens.reduceRight((result, token, at) => {
    const put = (text: string) => result.slice(0, token.from) + text + result.slice(token.to);
    if (token.kind === "hint" && qualifies) {
      return put(
        token.text.replace(/(?<=[(,]\s*)`?([\w-]+)`?(?=\s*[,)])/g, (all, word) =>
          word.toLowerCase() === old ? name : all,
        ),
      );
    }
    const use = uses.find((each) => each.from === token.from);
    if (use && keepsAlias && !use.aliased) return put(`${name} AS ${sql.slice(token.from, token.to)}`);
    return use || (qualifies && qualifierAt(at)) ? put(name) : result;
  }, sql);
}

/** Makes a query read one more table. The join's column is left for the author to name. */
export function addTable(sql: string, dialect: Dialect, table: string): string {
  const name = quoteName(table, dialect);
  if (sql.trim() === "") return `SELECT *\nFROM ${name}\n`;
  const { fromEnd } = survey(tokenise(sql, dialect));
  if (fromEnd === undefined) return `${sql.trimEnd()}\nFROM ${name}\n`;
  return `${`${sql.slice(0, fromEnd)}\nJOIN ${name} USING (shared_column)${sql.slice(fromEnd)}`.trimEnd()}\n`;
}
