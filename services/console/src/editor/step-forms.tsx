import { Plus } from "lucide-react";
import { useState } from "react";
import { useAllFiles, useConnections } from "../api/client";
import { useCaller } from "../api/session";
import { useCatalogTables } from "../data/catalog";
import { ConnectionDialog } from "../data/connection-dialog";
import { catalogs, clickHouse, databases, folders, kindOf } from "../data/connection-url";
import { TestButton } from "../data/connections";
import { isTaken } from "../data/names";
import { literalPath } from "../data/reading";
import { canConnect, forEachKey, givesRows, removeKey, type Step, setKey, stepNamed, upstreamOf } from "../job/job";
import { modeNeeds, sourceKeys, suits, withoutUnsuited } from "../job/keys";
import { connect, inOrder } from "../job/order";
import { isMapping, type Path, textAt, valueAt } from "../job/yaml-render";
import { Fold, IconButton, Input, type Option, Select } from "../ui/controls";
import { entryOf, readers } from "./catalogue";
import { Key, OtherKeys } from "./fields";
import { propertiesOf, schemaAt, useForm } from "./form";
import { type Columns, useInputColumns } from "./inspection";
import { SQLField } from "./sql-field";
import { useKey } from "./use-key";

type Props = { step: Step; path: Path; columns: Columns };

const forms = {
  read: ReadForm,
  sql: QueryForm,
  check: CheckForm,
  write: WriteForm,
  copy: CopyForm,
  exec: ExecForm,
  script: ScriptForm,
  pyspark: ProgramForm,
};

export function StepForm({ step }: { step: Step }) {
  const { job, stored } = useForm();
  const KindForm = forms[step.kind];
  return <KindForm step={step} path={["steps", step.index, step.kind]} columns={useInputColumns(job, step, stored)} />;
}

function useConnectionOptions(kinds: string[]): Option[] {
  return (useConnections().data ?? []).flatMap(({ name, address }): Option[] => {
    const kind = kindOf(address)?.title;
    return !kind ? [name] : kinds.includes(kind) ? [[name, `${name} (${kind})`]] : [];
  });
}

type ConnectionProps = { path: Path; kinds: string[]; name?: string; label?: string };

function ConnectionKey({ path, kinds, name = "connection", label }: ConnectionProps) {
  const own = { path: [...path, name], required: true, label };
  const [{ value, set }, { canEdit }] = [useKey(own), useCaller()];
  const [adding, setAdding] = useState(false);
  return (
    <div className="row with-buttons">
      <div className="grow">
        <Key {...own} hint="" options={useConnectionOptions(kinds)} />
      </div>
      {canEdit && typeof value === "string" && value !== "" && <TestButton name={value} />}
      {canEdit && <IconButton label="New connection" icon={Plus} onClick={() => setAdding(true)} />}
      {adding && <ConnectionDialog onClose={() => setAdding(false)} onSaved={set} />}
    </div>
  );
}

/** It suggests the tables of a catalog. */
function TableKey({ step, path, hint }: Omit<Props, "columns"> & { hint?: string }) {
  const listed = useCatalogTables(textAt(step.values, [step.kind, "connection"])).data ?? [];
  const suggestions = listed.filter(({ kind }) => kind !== "VIEW").map(({ database, name }) => `${database}.${name}`);
  return <Key path={[...path, "table"]} required hint={hint} suggestions={suggestions} />;
}

/** Draws a link without the mouse. */
function InputChoice({ step }: { step: Step }) {
  const { job, edit } = useForm();
  const { error } = useKey({ path: ["steps", step.index, step.kind, "from"] }).labelled;
  const isQuery = step.kind === "sql";
  const linked = (name: string) => job.links.some(({ from, to }) => from === name && to === step.name);
  const offered = job.steps
    .filter((other) => canConnect(job, other, step) && !(isQuery && linked(other.name)))
    .map(({ name }) => name);
  const choose = (name: string) => {
    const input = stepNamed(job, name);
    if (input) edit(() => connect(job, input, step));
  };
  if (isQuery && offered.length === 0) return null;
  return (
    <Select
      label={isQuery ? "Add an input" : "Rows from"}
      value={isQuery ? "" : (step.uses[0] ?? "")}
      options={offered}
      error={error}
      onChange={choose}
    />
  );
}

function SandboxKey({ path }: { path: Path }) {
  const { set, text, labelled } = useKey({ path, required: true });
  const all = useAllFiles();
  const files = all.files.map(literalPath);
  const hint = files.length === 0 && all.isLoaded ? "Upload a file under Sandboxes first." : "";
  return (
    <>
      <Select
        label="File"
        hint={hint}
        value={text}
        options={files}
        onChange={set}
        error={text === "" ? labelled.error : undefined}
      />
      <Input
        label="Its path"
        trimmed
        placeholder="sales/*.csv"
        hint="A * matches several files, and ${run_date} the day's."
        value={text}
        onChange={set}
        error={text === "" ? undefined : labelled.error}
      />
    </>
  );
}

const connectionKinds: Record<string, string[]> = {
  table: [...databases, ...catalogs],
  query: databases,
  path: folders,
};

function ReadForm(props: Props) {
  const { step, path } = props;
  const { job, edit, schema } = useForm();
  const source = entryOf(step).id;
  const key = (name: string) => ({ path: [...path, name], required: true });
  const isDatabase = source === "table" || source === "query";
  const present = Object.keys(isMapping(step.values.read) ? step.values.read : {});
  const keys = Object.keys(propertiesOf(schemaAt(schema, path)) ?? {});
  const own = isDatabase ? ["split_by"] : source === "command" ? ["env"] : [];
  const special = [...sourceKeys, ...own, "incremental"];
  const [initial] = useState(present); // these come first, and keep their places while they are edited
  const options = keys.filter(
    (name) => !special.includes(name) && (present.includes(name) || suits(step, ["read", name])),
  );

  const changeSource = (id: string) => {
    const fresh = valueAt(readers.find((reader) => reader.id === id)?.body, ["read"]);
    if (!isMapping(fresh)) return;
    // A database and a folder are never the same connection.
    const keepsConnection = isDatabase && (id === "table" || id === "query");
    const added = Object.entries(fresh).filter(([name]) => name !== "connection" || !keepsConnection);
    const gone = present.filter((name) => sourceKeys.includes(name) && !(name in fresh));
    const withNew = added.reduce((text, [name, value]) => setKey(text, [...path, name], value), job.text);
    const switched = gone.reduce((text, name) => setKey(text, [...path, name], undefined), withNew);
    edit(() => withoutUnsuited(switched, step.index));
  };

  return (
    <>
      <Select
        label="Source"
        value={source}
        onChange={changeSource}
        options={readers.filter(({ id }) => id !== "file" || id === source).map(({ id, title }) => [id, title])}
      />
      {connectionKinds[source] && <ConnectionKey path={path} kinds={connectionKinds[source]} />}
      {source === "sandbox" && <SandboxKey {...key("sandbox")} />}
      {source === "query" && <SQLField {...key("query")} />}
      {source === "table" && <TableKey step={step} path={path} />}
      {["file", "path", "command"].includes(source) && <Key {...key(source)} />}
      {source === "http" && (
        <>
          <Key path={[...path, "http", "url"]} required />
          <ForEach {...props} />
          <OtherKeys path={[...path, "http"]} except={["url", "for_each", "keep", "not_found"]} />
        </>
      )}
      {own.map((name) => (
        <Key key={name} path={[...path, name]} />
      ))}
      <Incremental path={[...path, "incremental"]} source={source} />
      {options.length > 0 && (
        <Fold title="How to read it" open={options.some((name) => present.includes(name))}>
          <p className="hint">What is left at its default is detected.</p>
          {options
            .toSorted((a, b) => Number(initial.includes(b)) - Number(initial.includes(a)))
            .map((name) => (
              <Key key={name} path={[...path, name]} />
            ))}
        </Fold>
      )}
    </>
  );
}

/** Has an API read once for each row of another step. */
function ForEach(props: Props) {
  const { step } = props;
  const { job, edit } = useForm();
  const path = ["steps", step.index, ...forEachKey];
  const { text, labelled } = useKey({ path });
  const parents = job.steps
    .filter((other) => other !== step && givesRows(other) && !upstreamOf(job, other.name).has(step.name))
    .map(({ name }) => name);
  const choose = (name: string) =>
    edit((old) =>
      name === "" ? withoutUnsuited(removeKey(old, path), step.index) : inOrder(job, setKey(old, path, name)),
    );
  const options = ["keep", "not_found"].filter(
    (key) => text !== "" || valueAt(step.values, ["read", "http", key]) !== undefined,
  );
  return (
    <>
      <Select
        {...labelled}
        hint={text && "${row.id} in the URL, query, headers or body is that row's id."}
        value={text}
        options={[["", "No step: read it once"], ...parents]}
        onChange={choose}
      />
      {options.map((key) => (
        <Key key={key} path={[...path.slice(0, -1), key]} suggestions={inputNames(props)} />
      ))}
    </>
  );
}

/** Files can be told apart by themselves. Rows need a column that grows. */
function Incremental({ path, source }: { path: Path; source: string }) {
  const { job, edit } = useForm();
  const has = (...keys: string[]) => valueAt(job.values, [...path, ...keys]) !== undefined;
  const hasFiles = ["sandbox", "file", "path"].includes(source);
  const chosen = !has() ? "all" : hasFiles && !has("cursor") ? "files" : "rows";

  const options: Option[] = [
    ["all", "Everything"],
    ...(hasFiles ? [["files", "Only new files"] satisfies Option] : []),
    ["rows", "Only new and changed rows"],
  ];
  const choose = (next: string) =>
    edit((text) => setKey(text, path, next === "all" ? undefined : next === "files" ? "true" : { cursor: "" }));

  return (
    <>
      <Select label="Each run reads" value={chosen} options={options} onChange={choose} />
      {chosen === "rows" && (
        <Key path={[...path, "cursor"]} required hint="The column that grows with each new or changed row." />
      )}
      {chosen !== "all" && <OtherKeys path={path} except={["cursor"]} />}
    </>
  );
}

function QueryForm({ step, path, columns }: Props) {
  const { job } = useForm();
  const engines = useConnectionOptions(["Spark"]);
  return (
    <>
      <SQLField
        path={path}
        required
        label={job.dialect === "spark" ? "Spark SQL" : "DuckDB SQL"}
        columns={columns}
        placeholder="SELECT * FROM an_earlier_step"
        hint="Earlier steps are its tables. Ctrl+Space lists what you can write, and Tab takes the first."
      />
      <InputChoice step={step} />
      <Key
        path={["steps", step.index, "engine"]}
        label="Runs on"
        hint="A Spark connection runs a query that is too large for one machine."
        options={[["", "Millrace's workers"], ...engines]}
      />
    </>
  );
}

const inputColumns = ({ step, columns }: Props) =>
  [...columns].find(([name]) => name.toLowerCase() === step.uses[0]?.toLowerCase())?.[1] ?? [];
const inputNames = (props: Props) => inputColumns(props).map(({ name }) => name);

function CheckForm(props: Props) {
  const { step, path, columns } = props;
  return (
    <>
      <InputChoice step={step} />
      <Key path={[...path, "not_null"]} suggestions={inputNames(props)} />
      <Key path={[...path, "unique"]} suggestions={inputNames(props)} />
      <OtherKeys path={path} except={["from", "not_null", "unique", "condition", "severity"]} />
      <SQLField path={[...path, "condition"]} columns={columns} placeholder="amount >= 0" />
      <Key path={[...path, "severity"]} label="If a rule is broken" hint="" options={severities(step)} />
    </>
  );
}

const severities = (step: Step): Option[] => [
  [textAt(step.values, ["check", "severity"]) === "error" ? "error" : "", "Fail the run"],
  ["warn", "Warn, and go on"],
];

const modes: Record<string, string> = {
  append: "Adds the rows to those already there.",
  overwrite: "Replaces all rows of the target, at once.",
  overwrite_partitions: "Replaces the partitions that the rows fall in.",
  upsert: "Replaces the rows that have the same key, and adds the others.",
  replace_where: "Replaces the rows for which a condition is true, at once.",
  scd2: "Keeps each version of a key's row, from its valid_from to its valid_to.",
};

/** The keys that a mode can do without, but that belong beside it. */
const modeTakes: Record<string, string[]> = {
  upsert: ["latest_by", "delete_when"],
  scd2: ["changed_at", "latest_by", "delete_when"],
};

const conditionExamples: Record<string, string> = { where: "day >= date_sub(:run_date, 2)", delete_when: "is_deleted" };

function WriteKey({ name, ...props }: Props & { name: string }) {
  const path = [...props.path, name];
  const example = conditionExamples[name];
  if (example) return <SQLField path={path} columns={props.columns} placeholder={example} />;
  const periods = inputColumns(props)
    .filter(({ type }) => name === "partition_by" && /^(date|timestamp)/i.test(type))
    .map((column) => `toYYYYMM(${column.name})`);
  return <Key path={path} suggestions={[...inputNames(props), ...periods]} />;
}

function FileForm({ step, path }: Props) {
  const isOverwrite = textAt(step.values, ["write", "mode"]) === "overwrite";
  return (
    <>
      <InputChoice step={step} />
      <ConnectionKey path={path} kinds={folders} />
      <Key path={[...path, "file"]} required placeholder="revenue_${run_date}.xlsx" />
      {!isOverwrite && <Key path={[...path, "mode"]} required options={["overwrite"]} />}
      <OtherKeys path={path} except={["from", "connection", "file", "mode"]} />
    </>
  );
}

const created = "It is created if it does not exist.";

function WriteForm(props: Props) {
  const { step, path } = props;
  const has = (name: string) => valueAt(step.values, ["write", name]) !== undefined;
  if (has("file")) return <FileForm {...props} />;
  const [mode, target] = [textAt(step.values, ["write", "mode"]), has("path") ? "path" : "table"];
  const needed = [...(modeNeeds[mode] ?? []), ...(modeTakes[mode] ?? [])];
  const shown = ["from", "connection", target, "mode", ...needed];
  return (
    <>
      <InputChoice step={step} />
      <ConnectionKey path={path} kinds={target === "path" ? folders : [...databases, ...catalogs]} />
      {target === "path" ? (
        <Key path={[...path, "path"]} required hint={created} />
      ) : (
        <TableKey step={step} path={path} hint={created} />
      )}
      <Key path={[...path, "mode"]} required hint={modes[mode]} />
      {needed.map((name) => (
        <WriteKey key={name} name={name} {...props} />
      ))}
      <Fold
        title="Layout and safeguards"
        open={Object.keys(step.values.write ?? {}).some((name) => !shown.includes(name))}
      >
        {!shown.includes("partition_by") && <WriteKey name="partition_by" {...props} />}
        <OtherKeys path={path} except={[...shown, "partition_by", "stale_views"]} suggestions={inputNames(props)} />
        <StaleViews step={step} path={[...path, "stale_views"]} />
      </Fold>
    </>
  );
}

/** Only ClickHouse has views that follow inserts, and only a mode that replaces rows can leave them behind. */
function StaleViews({ step, path }: Omit<Props, "columns">) {
  const own = (key: string) => textAt(step.values, ["write", key]);
  const connection = useConnections().data?.find(({ name }) => isTaken(name, [own("connection")]));
  const applies = kindOf(connection?.address) === clickHouse && suits(step, ["write", "stale_views"]);
  if (!applies && own("stale_views") === "") return null;
  const options: Option[] = [
    ["", "Refuse to replace rows"],
    ["allow", "Replace rows, and leave the views as they are"],
  ];
  return (
    <Key
      path={path}
      label="If the table feeds materialized views"
      hint="Such views see only inserts."
      options={options}
    />
  );
}

function CopyForm({ step, path }: Props) {
  const has = (name: string) => valueAt(step.values, ["copy", name]) !== undefined;
  const shown = ["from", "tables", "except", "to", "cursor", "deletes"];
  return (
    <>
      <ConnectionKey path={path} name="from" label="From" kinds={databases} />
      <Key path={[...path, "tables"]} required />
      <Key path={[...path, "except"]} />
      <ConnectionKey path={path} name="to" kinds={[...databases, ...catalogs, ...folders]} />
      <Key path={[...path, "cursor"]} placeholder="updated_at" />
      {(has("cursor") || has("deletes")) && <Key path={[...path, "deletes"]} />}
      <Fold
        title="Names and safeguards"
        open={Object.keys(step.values.copy ?? {}).some((name) => !shown.includes(name))}
      >
        <OtherKeys path={path} except={shown} />
      </Fold>
    </>
  );
}

function ScriptForm({ path }: Props) {
  return <Key path={path} required />;
}

function ProgramForm({ path }: Props) {
  return (
    <>
      <Key path={[...path, "file"]} required />
      <OtherKeys path={path} except={["file"]} />
    </>
  );
}

function ExecForm({ step, path }: Props) {
  if (entryOf(step).id === "program")
    return (
      <>
        <Key path={[...path, "command"]} required hint="The program, then each argument. No shell splits them." />
        <OtherKeys path={path} except={["command"]} />
      </>
    );
  return (
    <>
      <ConnectionKey path={path} kinds={databases} />
      <SQLField path={[...path, "sql"]} required label="Statements" />
      <OtherKeys path={path} except={["connection", "sql"]} />
    </>
  );
}
