import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  addStep,
  blankJob,
  canConnect,
  disconnect,
  type Job,
  objectionTo,
  placesOf,
  readJob,
  removeKey,
  removeStep,
  renameStep,
  setKey,
  stepNamed,
  waitsOf,
} from "./job";
import { connect, moveStep } from "./order";
import { byStep, offsetWithin } from "./positions";
import { addTable, renameTable, tableUses } from "./sql-names";
import { fragmentAt, parse, setFragment, setIn, valuesOf } from "./yaml-edit";
import { isMapping, type Path, type Value, valueAt } from "./yaml-render";

const folder = new URL("../../../../examples/", import.meta.url);
const examples = readdirSync(folder).map((name) => readFileSync(new URL(`${name}/job.yaml`, folder), "utf8"));

const commented = `# nightly
name: orders   # keep
params: {region: "007", n: 5}
empty:
steps:
# the source
- name: raw
  read: &source
    file: a.csv # today's
    novel: [1, 2]
    # a note on raw

# tidy up
- name: clean
  sql: | # spark
      SELECT raw.id, 'raw' AS raw
      FROM raw
- {name: load, write: {from: clean, connection: w, table: t, mode: append}}
- name: sound
  check:
    from: clean
    unique:
      - id # the key
      - day
# the end
`;

function step(job: Job, name: string) {
  const found = stepNamed(job, name);
  if (!found) throw new Error(`no step ${name} in\n${job.text}`);
  return found;
}

const pathsOf = (value: Value, at: Path = []): Path[] =>
  typeof value === "string"
    ? []
    : Object.entries(value).flatMap(([key, item]) => {
        const path = [...at, Array.isArray(value) ? Number(key) : key];
        return [path, ...pathsOf(item, path)];
      });

function expected(values: Value, path: Path, value: Value | undefined) {
  const copy = structuredClone(values);
  const [parent, key] = [valueAt(copy, path.slice(0, -1)), path.at(-1) ?? ""];
  if (Array.isArray(parent)) parent.splice(Number(key), 1, ...(value === undefined ? [] : [value]));
  else if (isMapping(parent) && value === undefined) delete parent[key];
  else if (isMapping(parent) && value !== undefined) parent[key] = value;
  return copy;
}

describe("an edit", () => {
  const awkward = [
    "x",
    "",
    " a",
    "a: b #c",
    "it's",
    "null",
    "[a, b]",
    "a,b",
    "-",
    "a\nb\n",
    "a\n\n  b",
    "\ta\n\n",
    "\u0085é😀",
    "${a}",
  ];
  const values: (Value | undefined)[] = [...awkward, undefined, ["a", "b c,"], { k: "v", deep: { l: "1\n2\n" } }];

  test.each([commented, commented.replaceAll("\n", "\r\n"), ...examples.slice(0, 2)])(
    "changes that one value, anywhere (%#)",
    (text) => {
      const before = readJob(text).values;
      const fresh = [[], ...pathsOf(before)]
        .filter((path) => isMapping(valueAt(before, path)))
        .map((path) => [...path, "fresh"]);
      for (const path of [...pathsOf(before), ...fresh]) {
        expect(setIn(text, path, valueAt(before, path))).toBe(text);
        for (const value of values) {
          const edited = setIn(text, path, value);
          expect(parse(edited).errors, edited).toEqual([]);
          expect(valuesOf(parse(edited)), edited).toEqual(expected(before, path, value));
        }
      }
    },
    120_000,
  );

  test.each<[Path, Value | undefined, string, string]>([
    [["name"], "sales", "name: orders ", "name: sales "],
    [["params", "region"], "008", '"007"', '"008"'],
    [["params", "n"], undefined, ", n: 5", ""],
    [["timezone"], "UTC", "empty:\n", "empty:\ntimezone: UTC\n"],
    [["steps", 0, "read", "file"], "b.csv", "a.csv", "b.csv"],
    [["steps", 0, "label"], "Raw", "- name: raw\n", "- name: raw\n  label: Raw\n"],
    [["steps", 1, "sql"], "SELECT 1\nFROM raw\n", "SELECT raw.id, 'raw' AS raw", "SELECT 1"],
    [["steps", 2, "write", "key"], ["id"], "append}", "append, key: [id]}"],
    [["steps", 3, "check", "unique", 2], "hour", "- day\n", "- day\n      - hour\n"],
    [["steps", 3, "check", "unique", 1], undefined, "      - day\n", ""],
  ])("of %j touches only its own text", (path, value, from, to) => {
    expect(setKey(commented, path, value)).toBe(commented.replace(from, to));
  });

  test("through an alias leaves the anchor's value alone", () => {
    const text = "name: a\nsteps:\n  - name: b\n    read: &r {file: x}\n  - name: c\n    read: *r\n";
    const job = readJob(setKey(text, ["steps", 1, "read", "header"], "true"));
    expect(job.steps.map(({ values }) => values.read)).toEqual([{ file: "x" }, { file: "x", header: "true" }]);
  });

  test("removes an optional mapping with its last key", () => {
    const text = setKey(commented, ["schedule", "cron"], "0 2 * * *");
    expect(removeKey(text, ["schedule", "cron"])).toBe(commented);
  });

  test("keeps the kinds in a fragment", () => {
    const text = setFragment(commented, ["steps", 0, "read", "body"], 'a: "5"\nb: [5]');
    expect(fragmentAt(text, ["steps", 0, "read", "body"])).toBe('a: "5"\nb: [5]');
    const inFlow = setFragment(commented, ["params", "body"], 'a: "5"\nb: 9007199254740993');
    expect(fragmentAt(inFlow, ["params", "body"])).toBe('{ a: "5", b: 9007199254740993 }');
  });
});

describe("the graph", () => {
  const job = readJob(commented);

  test.each(examples)("of an example has every step in a place of its own (%#)", (text) => {
    const { steps, links, fault } = readJob(text);
    const places = placesOf(readJob(text));
    expect(fault).toBeUndefined();
    expect(links.length).toBe(steps.flatMap(({ uses }) => uses).length);
    expect(new Set([...places.values()].map(({ x, y }) => `${x} ${y}`)).size).toBe(steps.length);
  });

  test("shows what an exec, and a read of a changed connection, wait for", () => {
    const withExec = readJob(addStep(job, "tidy", { exec: { connection: "other", sql: "" } }));
    expect(waitsOf(readJob(addStep(withExec, "back", { read: { connection: "w", table: "t" } })))).toEqual([
      { from: "sound", to: "tidy" },
      { from: "load", to: "back" },
    ]);
  });

  test("follows a rename", () => {
    expect(renameStep(job, step(job, "raw"), "my-src")).toBe(
      commented
        .replace("name: raw", "name: my-src")
        .replace("raw.id", "`my-src`.id")
        .replace("FROM raw", "FROM `my-src`"),
    );
    expect(renameStep(job, step(job, "clean"), "tidy")).toBe(commented.replaceAll(": clean", ": tidy"));
  });

  test("is built from nothing, with inputs moved above their users", () => {
    let built = readJob(blankJob("j"));
    built = readJob(addStep(built, "q", { sql: "" }));
    built = readJob(addStep(built, "r", { read: { sandbox: "a/b.csv" } }));
    built = readJob(connect(built, step(built, "r"), step(built, "q")));
    expect(built.text).toBe(
      "name: j\nsteps:\n  - name: r\n    read:\n      sandbox: a/b.csv\n  - name: q\n    sql: |\n      SELECT *\n      FROM r\n",
    );
  });

  test("is as before once a link is cut and drawn again", () => {
    const cut = readJob(disconnect(job, step(job, "raw"), step(job, "clean")));
    expect(cut.links.map(({ to }) => to)).toEqual(["load", "sound"]);
    expect(connect(cut, step(cut, "raw"), step(cut, "clean"))).toBe(commented);
  });

  test("takes no cycle, and no rows from a write", () => {
    const two = readJob(addStep(job, "next", { sql: "FROM clean" }));
    expect(canConnect(two, step(two, "next"), step(two, "clean"))).toBe(false);
    expect(canConnect(two, step(two, "load"), step(two, "next"))).toBe(false);
    expect(canConnect(two, step(two, "next"), step(two, "load"))).toBe(true);
  });

  test("moves and removes a step with its comments", () => {
    const raw = commented.slice(commented.indexOf("# the source"), commented.indexOf("\n# tidy"));
    expect(removeStep(job, step(job, "raw"))).toBe(commented.replace(raw, ""));
    const moved = readJob(moveStep(job, step(job, "sound"), -1));
    expect(moved.steps.map(({ name }) => name)).toEqual(["raw", "clean", "sound", "load"]);
    expect(moveStep(moved, step(moved, "sound"), 1)).toBe(commented);
  });

  test("keeps the values of aliases when the step with their anchors is removed or moved below them", () => {
    const shared = readJob(`name: a
steps:
  - name: b
    read: &r
      http: {url: &u "http://h/?a=1,2", body: {code: "007", page: 1, last: null}}
  - name: c
    read: *r # the same
  - {name: d, read: {http: {url: *u}}}
`);
    expect(removeStep(shared, step(shared, "b"))).toBe(`name: a
steps:
  - name: c
    read: {http: {url: "http://h/?a=1,2", body: {code: "007", page: 1, last: null}}} # the same
  - {name: d, read: {http: {url: "http://h/?a=1,2"}}}
`);
    const moved = readJob(moveStep(shared, step(shared, "b"), 1));
    expect(moved.steps.map(({ values }) => values)).toEqual(["c", "b", "d"].map((name) => step(shared, name).values));
    expect(moved.text).toContain("url: *u");
  });

  test.each([
    ["WITH base AS (SELECT 1 AS id) SELECT * FROM base JOIN raw USING (id)", true],
    ["SELECT * FROM raw JOIN other Base ON raw.id = base.id", true],
    ["SELECT * FROM raw, (SELECT 1) AS base", true],
    ["SELECT x AS base, base.y FROM raw JOIN other ON base = 1 AND base > f(x) WHERE base", false],
  ])("refuses a step a name that the query has for another table: %s", (sql, refused) => {
    const two = readJob(addStep(job, "user", { sql }));
    expect(objectionTo(two, step(two, "raw"), "base")).toBe(
      refused ? "The query of user already has a table of this name." : undefined,
    );
  });

  test.each(["a: [", "- a", "a: *b", "steps: [{name: a}, {name: A}]", "a: &a [*a]"])("is not drawn from %j", (text) => {
    expect(readJob(text).fault?.message).toBeTruthy();
  });
});

describe("SQL", () => {
  test.each([
    ["SELECT * FROM a, b x JOIN `c-d` USING (i, j) WHERE k IN (SELECT 1 FROM e) ORDER BY f, g", "a b c-d e"],
    ["SELECT extract(year FROM d), x IS DISTINCT FROM y, 'FROM s' -- FROM t\nFROM a", "a"],
    ["WITH a AS (SELECT * FROM a), b(x) AS (SELECT * FROM c) SELECT * FROM a, b, range(3)", "a c"],
    ["SELECT * FROM (SELECT x, y FROM a) s, (b JOIN c ON f(x, y))", "a b c"],
    ["SELECT * FROM a LATERAL VIEW explode(m) t AS k, v", "a"],
  ])("%s reads %s", (sql, tables) => {
    expect(
      tableUses(sql, "spark")
        .map(({ text }) => text)
        .join(" "),
    ).toBe(tables);
  });

  test("renames hints and qualifiers, but no column and no other table's alias", () => {
    expect(renameTable("SELECT /*+ BROADCAST(fx) */ fx, FX.rate, r.fx.a FROM r JOIN fx", "spark", "fx", "order")).toBe(
      "SELECT /*+ BROADCAST(`order`) */ fx, `order`.rate, r.fx.a FROM r JOIN `order`",
    );
    expect(renameTable("SELECT a.x FROM a b, c a", "duckdb", "a", "z-1")).toBe('SELECT a.x FROM "z-1" b, c a');
  });

  test.each([
    ["WITH a AS (SELECT a.x FROM a) SELECT a.x FROM a", "WITH a AS (SELECT a.x FROM z AS a) SELECT a.x FROM a"],
    ["WITH a AS (SELECT x FROM a) SELECT x FROM a", "WITH a AS (SELECT x FROM z) SELECT x FROM a"],
    ["SELECT a.x FROM (SELECT x FROM a) a", "SELECT a.x FROM (SELECT x FROM z AS a) a"],
  ])("renames a step whose name %s also gives to another table", (sql, renamed) => {
    expect(renameTable(sql, "spark", "a", "z")).toBe(renamed);
  });

  test("joins a further table before the clauses that follow", () => {
    expect(addTable("SELECT * FROM a x WHERE y", "spark", "b")).toBe(
      "SELECT * FROM a x\nJOIN b USING (shared_column) WHERE y\n",
    );
  });

  test.each([
    ["job.yaml:17:12: unknown table\n  FROM raw\n       ^", "Step clean: unknown table"],
    ["orders.yaml:4:1: unknown key", "Line 4: unknown key"],
    ["the store is full", "the store is full"],
  ])("tells the refusal %j by its step", (refusal, told) => {
    expect(byStep(refusal, commented)).toBe(told);
  });

  test("finds the server's line and column in a step's query", () => {
    const path = ["steps", 1, "sql"];
    expect(offsetWithin(commented, path, { line: 17, column: 12 })).toBe("SELECT raw.id, 'raw' AS raw\nFROM ".length);
    expect(offsetWithin(commented, path, { line: 2, column: 1 })).toBeUndefined();
    expect(offsetWithin(`sql: 'SELECT ''😀'', x'`, ["sql"], { line: 1, column: 21 })).toBe("SELECT '😀', ".length);
  });
});
