// The keys of each load stay with the choices that they suit, and an edit leaves the rest of the text alone.
import { expect, test } from "vitest";
import { entryOf, gistOf } from "../editor/catalogue";
import { holdsCredential } from "./credentials";
import { disconnect, isIncremental, readJob, renameStep, type Step, setKey, waitsOf } from "./job";
import { blanksOf, suits, withoutUnsuited } from "./keys";
import { inOrder, writeBefore } from "./order";

const text = `name: nightly
params:
  regions: [north, south] # for now
steps:
  - {name: shop, copy: {from: shop, tables: ["*"], to: warehouse, cursor: at, deletes: true}}
  - {name: customers, read: {connection: warehouse, table: customers, incremental: {cursor: at, deletes: true}}}
  - name: orders
    read:
      http:
        for_each: customers # one request each
        url: https://shop.example/\${row.id}
        keep: [id]
  - name: history
    write:
      from: customers
      connection: pg
      table: history # of customers
      mode: scd2
      key: [id]
      changed_at: at
      delete_when: gone
  - {name: facts, write: {from: orders, connection: ch, table: f, mode: replace_where, where: day = :run_date, partition_by: [toYYYYMM(day)]}}
  - {name: report, write: {from: orders, connection: lake, file: a.csv.gz, mode: overwrite, delimiter: ";", bom: true}}
  - {name: few, check: {from: orders, min_rows: 9, severity: warn}}
  - {name: notify, exec: {command: [sh, notify.sh], env: {TO: ops}}}
`;
const job = readJob(text);
const at = (index: number, of = job) => of.steps[index] as Step;

test("each load has its form, and keeps all its keys", () => {
  expect(job.steps.map((step) => entryOf(step).id)).toEqual([
    "copy",
    "table",
    "http",
    "load",
    "load",
    "report",
    "check",
    "program",
  ]);
  expect([0, 5, 7].map((index) => gistOf(at(index)))).toEqual(["shop → warehouse", "lake · a.csv.gz", "sh notify.sh"]);
  expect(job.steps.flatMap(blanksOf)).toEqual([]);
  for (const { index } of job.steps) expect(withoutUnsuited(text, index)).toBe(text);
});

test("a mode takes only its own keys along", () => {
  const withMode = (index: number, mode: string) =>
    withoutUnsuited(setKey(text, ["steps", index, "write", "mode"], mode), index);
  expect(withMode(3, "upsert")).toBe(text.replace("scd2", "upsert").replace("      changed_at: at\n", ""));
  expect(withMode(4, "append")).toBe(text.replace("replace_where, where: day = :run_date", "append"));
  expect(blanksOf(at(3, readJob(withMode(3, "replace_where"))))).toEqual([["write", "where"]]);
});

test("a file has the options of its extension", () => {
  const offered = (file: string) => {
    const step = at(5, readJob(text.replace("a.csv.gz", file)));
    return ["sheet", "header", "delimiter", "partition_by"].filter((key) => suits(step, ["write", key]));
  };
  expect(["a.XLSX", "a.tsv", "a.parquet"].map(offered)).toEqual([["sheet", "header"], ["header", "delimiter"], []]);
  expect(suits(at(3), ["write", "header"])).toBe(false);
});

test("for_each is a link, and the connection that a copy reads is none", () => {
  expect(job.links).toContainEqual({ from: "customers", to: "orders" });
  expect(at(0).uses).toEqual([]);
  expect(waitsOf(job)).toContainEqual({ from: "shop", to: "customers" });
  expect(renameStep(job, at(1), "people")).toContain("for_each: people # one request each");
  expect(disconnect(job, at(1), at(2))).not.toContain("for_each");
  expect(holdsCredential(["headers", "Authorization"], "Bearer ${row.token}")).toBe(false);

  const late = readJob("steps:\n  - {name: a, read: {http: {url: u}}}\n  - {name: b, sql: SELECT 1}\n");
  const linked = inOrder(late, setKey(late.text, ["steps", 0, "read", "http", "for_each"], "b"));
  expect(readJob(linked).steps.map(({ name }) => name)).toEqual(["b", "a"]);
});

test("a check that only warns may follow the write, and a copy with a cursor is incremental", () => {
  expect(writeBefore(job, at(6))).toBeUndefined();
  expect(isIncremental({ ...job, steps: [at(0)] })).toBe(true);
});

test("a list parameter gains a value beside its comment", () => {
  expect(setKey(text, ["params", "regions", 2], "a,b")).toContain("regions: [north, south, 'a,b'] # for now");
});
