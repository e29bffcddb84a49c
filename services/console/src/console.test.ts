import { expect, test } from "vitest";
import { forConsole } from "./api/wording";
import { blankParts, clickHouse, toParts, toURL } from "./data/connection-url";
import { sparkFunctions } from "./editor/functions";
import { protectBody, withoutCredentials } from "./job/credentials";
import { describeCron } from "./job/cron";
import { removeKey, setKey } from "./job/job";
import { layOut } from "./job/layout";
import { mayChangeData } from "./job/sql-names";
import type { Path } from "./job/yaml-render";
import { type Bar, toBar, toLanes } from "./run/lanes";
import { toCSV } from "./ui/csv";
import { bytes, duration, percent } from "./ui/format";
import { edited, type History, redone, undone } from "./ui/history";

test.each([
  ["=1+1", `"'=1+1"`],
  [" @SUM(A1)", `"' @SUM(A1)"`],
  ["-2+3", `"'-2+3"`],
  ["\tx", `"'\tx"`],
  ["-2.5", `"-2.5"`],
  ['a "b",\nc', `"a ""b"",\nc"`],
])("a spreadsheet gets %j as text", (cell, written) => {
  expect(toCSV([[cell]])).toBe(`\ufeff${written}\r\n`);
});

test("a connection's URL carries any password and database", () => {
  const parts = {
    ...blankParts(clickHouse),
    host: "::1",
    port: "9000",
    user: "a@b",
    password: "p:/?#%@ é",
    path: "x y#?%",
  };
  expect(decodeURIComponent(new URL(toURL(parts)).password)).toBe(parts.password);
  expect(toParts(toURL(parts))).toEqual({ ...parts, host: "[::1]" });
  expect(toURL({ ...blankParts(clickHouse), scheme: "duckdb", path: "/data/a.duckdb" })).toBe(
    "duckdb:///data/a.duckdb",
  );
});

test.each([
  ["0 2 * * *", "Daily at 02:00"],
  ["*/15 * * * *", "Every 15 minutes"],
  ["*/45 * * * *", "*/45 * * * *"],
  ["30 6 * * 1-5", "Weekdays at 06:30"],
  ["0 2 1 * 1", "0 2 1 * 1"],
  ["@daily", "@daily"],
  ["0 25 * * *", "0 25 * * *"],
  ["60 * * * *", "60 * * * *"],
  ["0 2 0 * *", "0 2 0 * *"],
])("the schedule %s reads %s", (cron, words) => {
  expect(describeCron(cron)).toBe(words);
});

test("a value that is emptied and typed again keeps its line, and is undone in one step", () => {
  const text = "description: old # why\nname: a\n";
  let history: History = { text, past: [], future: [] };
  history = edited(history, (base) => removeKey(base, ["description"]), "description", 0);
  history = edited(history, (base) => setKey(base, ["description"], "new"), "description", 100);
  expect(history.text).toBe(text.replace("old", "new"));
  expect(undone(history).text).toBe(text);
  expect(redone(undone(history)).text).toBe(history.text);
});

test("a step follows its input to where that was dragged", () => {
  const places = layOut(["a", "b"], [{ from: "a", to: "b" }], { a: { x: 900, y: 500 } });
  expect(places.get("b")?.y).toBe(500);
  expect(places.get("b")?.x).toBeGreaterThan(900);
});

test("tasks at the same time get rows of their own", () => {
  const attempt = {
    id: "",
    stage: 0,
    chunk: 0,
    attempt: 1,
    worker: "w",
    role: "writer",
    rows: 0,
    outcome: "done",
  } as const;
  const bar = (from: number, to: number): Bar =>
    toBar({ ...attempt, started: new Date(from).toISOString(), ended: new Date(to).toISOString() });
  const [lane] = toLanes([bar(10, 20), bar(0, 10), bar(5, 15)]);
  expect(lane?.rows.map((row) => row.map(({ from }) => from))).toEqual([[0, 10], [5]]);
});

test("figures are short, and one failure is never rounded away", () => {
  expect([percent(0.999), percent(0.29), bytes(1536), duration(119_600)]).toEqual(["99%", "29%", "1.5 KiB", "2 min"]);
});

test("SQL completion knows functions and their aliases, with their arguments", () => {
  const details = new Map(sparkFunctions.map(({ label, detail }) => [label, detail]));
  expect(["nvl", "ifnull", "element_at"].map((name) => details.get(name))).toEqual([
    "(value, fallback)",
    "(value, fallback)",
    "(array, position)",
  ]);
  expect(details.size).toBeGreaterThan(390);
});

test.each([
  [
    'the sandbox "a" was not found (`millrace sandbox create` makes one); did you mean "b"?',
    'the sandbox "a" was not found; did you mean "b"?',
  ],
  ["no such run; `millrace runs ls` lists them", "no such run"],
  [
    "finish it with `millrace runs retry r1`, or run it once with --full-refresh",
    "press Retry on the page of run r1, or run it once with Full refresh, under Run now",
  ],
])("the advice in %j is the console's own", (message, told) => {
  expect(forConsole(message)).toBe(told);
});

test.each<[Path, string, string]>([
  [["auth", "token"], "abc", "<abc>"],
  [["auth", "token"], "${secrets.a}", "${secrets.a}"],
  [["auth", "username"], "abc", "abc"],
  [["headers", "Authorization"], "Bearer abc", "Bearer <abc>"],
  [["query", "sort_key"], "abc", "abc"],
  [["query", "page_token"], "abc", "abc"],
  [["env", "STRIPE_KEY"], "abc", "<abc>"],
  [["incremental", "key"], "id", "id"],
  [["http", "url"], "https://u:p%40@h/a?x=1&api_key=a%2Fb#c", "https://u:<p@>@h/a?x=1&api_key=<a/b>#c"],
])("the credentials at %j in %j are found", (path, value, found) => {
  expect(withoutCredentials(path, value, (_, credential) => `<${credential}>`)).toBe(found);
});

test("the credentials in a body are replaced where they stand", () => {
  const body = '{"key": "country", "login": {"password": "hunter2"}, "api_key": 123}';
  expect(protectBody(body, (path) => `<${path.at(-1)}>`)).toBe(
    '{"key": "country", "login": {"password": "<password>"}, "api_key": "<api_key>"}',
  );
});

test.each([
  ["SELECT 'delete', t.update, insert(a, 1, 1, 'b') AS merge FROM t; -- DROP TABLE t", false],
  ["(SELECT 1) UNION (SELECT 2);;", false],
  ["show tables", false],
  ["/* SELECT */ DELETE FROM t", true],
  ["SELECT 1; drop table t", true],
  ["WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", true],
  ["SELECT * INTO copy FROM t", true],
  ["EXPLAIN ANALYZE UPDATE t SET a = 1", true],
])("%j may change data: %s", (sql, changes) => {
  expect(mayChangeData(sql, "duckdb")).toBe(changes);
});
