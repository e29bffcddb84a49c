import {
  Braces,
  Cloud,
  CopyPlus,
  Database,
  DatabaseZap,
  FileCode,
  FileOutput,
  FileSpreadsheet,
  FileText,
  Globe,
  ListChecks,
  type LucideIcon,
  Play,
  ScrollText,
  SquareTerminal,
  Terminal,
  TextSearch,
  Waves,
} from "lucide-react";
import type { Step, StepKind } from "../job/job";
import { listAt, type Mapping, textAt, valueAt } from "../job/yaml-render";

export type Entry = {
  id: string;
  kind: StepKind;
  title: string;
  /** More words that a search finds it by. */
  about: string;
  icon: LucideIcon;
  /** A new step's name and keys. */
  name: string;
  body: Mapping;
};

const read = (id: string, title: string, icon: LucideIcon, about: string, keys: Mapping): Entry => ({
  id,
  kind: "read",
  title,
  icon,
  about,
  name: "source",
  body: { read: keys },
});
const write = (id: string, title: string, icon: LucideIcon, about: string, target: Mapping): Entry => ({
  id,
  kind: "write",
  title,
  icon,
  about,
  name: "load",
  body: { write: { from: "", connection: "", ...target, mode: target.mode ?? "" } },
});

/** A reader's id is the key that tells its source from the others. */
export const readers = [
  read("sandbox", "Uploaded file", FileSpreadsheet, "Reads CSV, Excel, JSON or Parquet from a sandbox", {
    sandbox: "",
  }),
  read("table", "Database table", Database, "Reads MySQL, PostgreSQL, ClickHouse or DuckDB", {
    connection: "",
    table: "",
  }),
  read("query", "Database query", TextSearch, "Reads the answer of MySQL, PostgreSQL, ClickHouse or DuckDB", {
    connection: "",
    query: "",
  }),
  read("path", "Files in a bucket", Cloud, "Reads files or a lake table from S3 or a folder", {
    connection: "",
    path: "",
  }),
  read("http", "HTTP API", Globe, "Reads the pages of a REST API", { http: { url: "" } }),
  read("command", "Program", SquareTerminal, "Reads the output of a command or script", { command: [] }),
  read("file", "File beside the job", FileText, "Reads a file stored by millrace job apply", { file: "" }),
];

const query: Entry = {
  id: "sql",
  kind: "sql",
  title: "SQL query",
  icon: Braces,
  about: "Transforms: filter, join, aggregate in Spark SQL",
  name: "query",
  body: { sql: "" },
};

const entries: Entry[] = [
  ...readers,
  query,
  {
    id: "check",
    kind: "check",
    title: "Check",
    icon: ListChecks,
    about: "Stops the load unless rows pass quality rules: not null, unique",
    name: "checked",
    body: { check: { from: "", min_rows: "1" } },
  },
  write("load", "Load a table", DatabaseZap, "Writes to ClickHouse, PostgreSQL, MySQL or DuckDB", { table: "" }),
  write("lake", "Write to a lake", Waves, "Writes Parquet, Delta, Iceberg or text to S3 or a folder", { path: "" }),
  write("report", "Write one file", FileOutput, "Writes a report as CSV, Excel, JSON Lines or Parquet", {
    file: "",
    mode: "overwrite",
  }),
  {
    id: "copy",
    kind: "copy",
    title: "Copy tables",
    icon: CopyPlus,
    about: "Mirrors many tables of a database, or its whole schema",
    name: "mirror",
    body: { copy: { from: "", tables: ["*"], to: "" } },
  },
  {
    id: "exec",
    kind: "exec",
    title: "Run statements",
    icon: Play,
    about: "Executes SQL in a database",
    name: "statements",
    body: { exec: { connection: "", sql: "" } },
  },
  {
    id: "program",
    kind: "exec",
    title: "Run a program",
    icon: Terminal,
    about: "Executes a command after the earlier steps, such as one that notifies",
    name: "notify",
    body: { exec: { command: [] } },
  },
  {
    id: "script",
    kind: "script",
    title: "Run a script",
    icon: ScrollText,
    about: "Runs a file of Spark SQL statements",
    name: "script",
    body: { script: "" },
  },
  {
    id: "pyspark",
    kind: "pyspark",
    title: "Run PySpark",
    icon: FileCode,
    about: "Runs a Python file that uses DataFrames",
    name: "program",
    body: { pyspark: { file: "" } },
  },
];

/** A browser has no folder for a file to lie beside. */
export const palette = entries.filter(({ id }) => !["file", "script", "pyspark"].includes(id));

/** The key that tells an entry from the others of its kind, where that is not its id. */
const tellingKeys: Record<string, string> = { lake: "path", report: "file", program: "command" };

export function entryOf({ kind, values }: Step): Entry {
  const has = (key: string) => valueAt(values, [kind, key]) !== undefined;
  const ofKind = entries.filter((entry) => entry.kind === kind);
  return ofKind.find(({ id }) => has(tellingKeys[id] ?? id)) ?? ofKind[0] ?? query;
}

/** What a step reads or changes, in a few words. */
export function gistOf(step: Step): string {
  const text = (...path: string[]) => textAt(step.values, [step.kind, ...path]);
  const place = [text("connection"), text("table") || text("path") || text("file")].filter(Boolean).join(" · ");
  if (step.kind === "sql" || step.kind === "script") return text().replace(/\s+/g, " ");
  if (step.kind === "copy") return [text("from"), text("to")].filter(Boolean).join(" → ");
  if (step.kind === "check")
    return ["not_null", "unique", "min_rows", "condition"]
      .filter((key) => valueAt(step.values, ["check", key]))
      .join(", ")
      .replaceAll("_", " ");
  return (
    place ||
    text("sandbox") ||
    text("file") ||
    text("http", "url") ||
    listAt(step.values, [step.kind, "command"]).join(" ")
  );
}
