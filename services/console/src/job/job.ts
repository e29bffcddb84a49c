// A job is its text. This file reads the text as steps and links, and turns the canvas's gestures into edits of it.
import { type Link, layOut, type Point } from "./layout";
import { addTable, type Dialect, definesName, quoteName, renameTable, tableUses } from "./sql-names";
import { parse, setIn, valuesOf } from "./yaml-edit";
import { isMapping, type Mapping, type Path, textAt, type Value, valueAt } from "./yaml-render";

export const stepKinds = ["read", "sql", "check", "write", "copy", "exec", "script", "pyspark"] as const;
export type StepKind = (typeof stepKinds)[number];

export type Step = {
  index: number;
  name: string;
  kind: StepKind;
  values: Mapping;
  /** The table names that it uses, whether or not a step has them. */
  uses: string[];
  /** In a run, the script or program that has added it. */
  generatedBy?: string;
};

export type Job = {
  text: string;
  name: string;
  values: Mapping;
  dialect: Dialect;
  steps: Step[];
  links: Link[];
  /** Why the text cannot be shown as steps. */
  fault?: { message: string; at: number };
};

export const isName = (name: string) => /^[A-Za-z0-9_-]{1,128}$/.test(name);
export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
export const givesRows = (step: Step) => step.kind === "read" || step.kind === "sql";
/** The key of an API's read that names the step for each of whose rows it is made. */
export const forEachKey = ["read", "http", "for_each"];
export const takesRows = (step: Step) =>
  ["sql", "check", "write"].includes(step.kind) || valueAt(step.values, forEachKey) !== undefined;
/** The key that names a step's one input. A query names its own, and what a copy has in `from` is a connection. */
function inputKey(kind: StepKind): Path | undefined {
  if (kind === "read") return forEachKey;
  return kind === "check" || kind === "write" ? [kind, "from"] : undefined;
}
/** Whether a step adds other steps to its run, on any connection. */
export const generatesSteps = ({ kind }: { kind: string }) => ["script", "pyspark", "copy"].includes(kind);
export const runsStatements = (step: Step) => step.kind === "exec" || generatesSteps(step);
export const isIncremental = (job: Job) =>
  job.steps.some(
    ({ values }) => (valueAt(values, ["read", "incremental"]) ?? valueAt(values, ["copy", "cursor"])) !== undefined,
  );
export const stepNamed = (job: Pick<Job, "steps">, name: string) => job.steps.find((step) => sameName(step.name, name));

function readStep(value: Value, index: number, dialect: Dialect): Step {
  const values = isMapping(value) ? value : {};
  const kind = stepKinds.find((key) => key in values) ?? "sql";
  const key = inputKey(kind);
  const from = key && textAt(values, key);
  const uses = kind === "sql" ? tableUses(textAt(values, ["sql"]), dialect).map((use) => use.text) : from ? [from] : [];
  return { index, name: textAt(values, ["name"]), kind, values, uses: [...new Set(uses)] };
}

export function readJob(text: string): Job {
  const broken = (message: string, at = 0): Job => ({ ...jobOf(text, {}), fault: { message, at } });
  const document = parse(text);
  if (document.errors[0]) return broken(document.errors[0].message, document.errors[0].pos[0]);
  try {
    const values = valuesOf(document);
    if (values !== "" && !isMapping(values)) return broken("A job file is a mapping with a name and steps");
    const job = jobOf(text, values || {});
    const unnamed = job.steps.find((step) => step.name === "" || stepNamed(job, step.name) !== step);
    return unnamed ? { ...broken(`Step ${unnamed.index + 1} needs a name of its own`), name: job.name } : job;
  } catch (error) {
    return broken(error instanceof Error ? error.message : String(error)); // an alias that has no anchor, or that multiplies
  }
}

function jobOf(text: string, values: Mapping): Job {
  const dialect = values.dialect === "duckdb" ? "duckdb" : "spark";
  const steps = (Array.isArray(values.steps) ? values.steps : []).map((step, index) => readStep(step, index, dialect));
  const links = steps.flatMap((step) =>
    step.uses.flatMap((name) => {
      const input = stepNamed({ steps }, name);
      return input && input !== step && givesRows(input) ? [{ from: input.name, to: step.name }] : [];
    }),
  );
  return { text, name: textAt(values, ["name"]), values, dialect, steps, links };
}

export function shareConnection(a: Step, b: Step): boolean {
  const connection = (step: Step) => textAt(step.values, [step.kind, "connection"]).replaceAll("-", "_");
  return connection(a) !== "" && sameName(connection(a), connection(b));
}

/** The order that no rows explain: an exec waits for the steps before it, and a read for a change on its connection. */
export function waitsOf({ steps }: Job): Link[] {
  return steps.flatMap((step) => {
    if (step.generatedBy) return step.uses.length > 0 ? [] : [{ from: step.generatedBy, to: step.name }];
    const before = steps.slice(0, step.index).filter((earlier) => !earlier.generatedBy);
    const changes = before.filter((earlier) => earlier.kind === "write" || runsStatements(earlier));
    const onItsConnection = changes.findLast((change) => generatesSteps(change) || shareConnection(change, step));
    const awaited = runsStatements(step) ? before.at(-1) : step.kind === "read" ? onItsConnection : undefined;
    return awaited ? [{ from: awaited.name, to: step.name }] : [];
  });
}

export const placesOf = (job: Job, pins?: Record<string, Point>) =>
  layOut(
    job.steps.map(({ name }) => name),
    [...job.links, ...waitsOf(job)],
    pins,
  );

export const blankJob = (name: string) => `name: ${name}\nsteps: []\n`;

/** Sets or removes a key. A new key of the job goes above its steps, and a label under its step's name. */
export function setKey(text: string, path: Path, value: Value | undefined): string {
  const isLabel = path.length === 3 && path[2] === "label";
  return setIn(text, path, value, (key) => (isLabel ? key === "name" : key !== "steps"));
}

/** Removes a key, and with it each optional mapping that it leaves empty. */
export function removeKey(text: string, path: Path): string {
  const parent = path.slice(0, -1);
  const siblings = valueAt(valuesOf(parse(text)), parent);
  const required =
    parent.length === 0 ||
    (parent[0] === "steps" && parent.length <= 3) ||
    ["http", "incremental"].includes(String(parent.at(-1)));
  const alone = isMapping(siblings) && Object.keys(siblings).join() === path.at(-1);
  return alone && !required ? removeKey(text, parent) : setIn(text, path, undefined);
}

export function freeName(job: Job, wanted: string): string {
  const base =
    wanted
      .replace(/[^A-Za-z0-9_]+/g, "_")
      .replace(/^[\d_]+|_+$/g, "")
      .slice(0, 100) || "step";
  let name = base;
  for (let count = 2; stepNamed(job, name); count++) name = `${base}_${count}`;
  return name;
}

export const addStep = (job: Job, name: string, body: Mapping) =>
  setIn(job.text, ["steps", job.steps.length], { name, ...body });

/** The steps that used it keep its name, and so show what has to be connected again. */
export const removeStep = (job: Job, step: Step) => setIn(job.text, ["steps", step.index], undefined);

const usersOf = (job: Job, step: Step) =>
  givesRows(step) ? job.steps.filter((user) => user.uses.some((used) => sameName(used, step.name))) : [];

/** Why a step cannot be given a name. */
export function objectionTo(job: Job, step: Step, name: string): string | undefined {
  if (!isName(name)) return "Use letters, digits, - and _.";
  const namesake = stepNamed(job, name);
  if (namesake) return namesake === step ? undefined : "Another step has this name.";
  const hiding = usersOf(job, step).find((user) => definesName(textAt(user.values, ["sql"]), job.dialect, name));
  return hiding && `The query of ${hiding.name} already has a table of this name.`;
}

export function renameStep(job: Job, step: Step, name: string): string {
  return usersOf(job, step).reduce(
    (text, user) => redirect(text, job, user, step.name, name),
    setIn(job.text, ["steps", step.index, "name"], name),
  );
}

function redirect(text: string, job: Job, user: Step, from: string, to: string): string {
  const key = inputKey(user.kind);
  if (key) return setIn(text, ["steps", user.index, ...key], to);
  return setIn(text, ["steps", user.index, "sql"], renameTable(textAt(user.values, ["sql"]), job.dialect, from, to));
}

/** The steps whose rows reach this one. */
export function upstreamOf(job: Job, name: string): Set<string> {
  const found = new Set([name]);
  for (const each of found) for (const link of job.links) if (link.to === each) found.add(link.from);
  found.delete(name);
  return found;
}

export const canConnect = (job: Job, from: Step, to: Step) =>
  from !== to && givesRows(from) && takesRows(to) && !upstreamOf(job, from.name).has(to.name);

/** Makes a step use another's rows: in place of its `from`, of a table that no step has, or else in a join. */
export function addInput(job: Job, from: Step, to: Step): string {
  if (to.uses.some((name) => sameName(name, from.name))) return job.text;
  const dangling = to.kind === "sql" ? to.uses.find((name) => !stepNamed(job, name)) : "";
  return dangling === undefined
    ? setIn(job.text, ["steps", to.index, "sql"], addTable(textAt(to.values, ["sql"]), job.dialect, from.name))
    : redirect(job.text, job, to, dangling, from.name);
}

/** Takes a link away. A query keeps its text around a stand-in name, which the next link replaces. */
export function disconnect(job: Job, from: Step, to: Step): string {
  if (to.kind === "read") return removeKey(job.text, ["steps", to.index, ...forEachKey]);
  const untouched = textAt(to.values, ["sql"]) === `SELECT *\nFROM ${quoteName(from.name, job.dialect)}\n`;
  if (untouched) return setIn(job.text, ["steps", to.index, "sql"], "");
  return redirect(job.text, job, to, from.name, to.kind === "sql" ? freeName(job, "unconnected") : "");
}
