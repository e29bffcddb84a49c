import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api, call, prefix, type Schemas, withID } from "../api/client";
import { generatesSteps, type Job, readJob, type Step, type StepKind } from "../job/job";
import type { Mapping } from "../job/yaml-render";
import { Loaded } from "../ui/display";

type Definition = Schemas["RunDefinition"];
type Defined = Schemas["StepDefinition"];

/** A change of the catalog is drawn as statements are. */
const kinds: Record<string, StepKind> = { read: "read", write: "write", alter: "exec", script: "script" };

function bodyOf(step: Defined, kind: StepKind): Mapping {
  // A DataFrame has no SQL of its own.
  if (kind === "sql") return { sql: (/\.py$/i.test(step.statement?.file ?? "") ? placeOf(step) : step.sql) ?? "" };
  if (kind === "script") return { script: step.file ?? "" };
  return { [kind]: { connection: step.connection ?? "", ...(kind === "read" ? { table: "" } : {}) } };
}

function stepOf(step: Defined, index: number): Step {
  const kind = kinds[step.kind] ?? "sql";
  const isEffect = kind === "write" || kind === "exec";
  const label: Mapping = isEffect && step.label ? { label: step.label } : {};
  const values = { ...label, ...bodyOf(step, kind) };
  return { index, name: step.name, kind, values, uses: step.inputs ?? [], generatedBy: step.statement?.script };
}

export const isScript = (definition: Definition | undefined) => /\.sql$/i.test(definition?.file_name ?? "");

/** The job that a run was given, with the steps that its scripts and programs have generated so far. */
export function jobOfRun(definition: Definition | undefined): Job {
  // A copy may have a thousand tables, which are listed and not drawn.
  const defined = (definition?.steps ?? []).filter(({ statement }) => !statement?.table);
  const given = readJob(isScript(definition) ? "" : (definition?.source ?? ""));
  if (!defined.some(generatesSteps)) return given;
  const steps = defined.map((step, index) => {
    const written = given.steps.find(({ name }) => name === step.name);
    return written ? { ...written, index } : stepOf(step, index);
  });
  const names = new Set(steps.map(({ name }) => name));
  const generated = defined.flatMap((step) =>
    step.statement
      ? (step.inputs ?? []).filter((from) => names.has(from)).map((from) => ({ from, to: step.name }))
      : [],
  );
  return { ...given, text: definition?.source ?? "", steps, links: [...given.links, ...generated] };
}

export const printedBytes = (run: Schemas["Run"]) =>
  (run.stages ?? [])
    .flatMap(({ printed, output }) => [printed, ...(output ?? [])])
    .reduce((sum, piece) => sum + (piece?.size ?? 0), 0);

/** The line of a script or a program that a step was generated from. */
export const placeOf = ({ statement }: Pick<Defined, "statement">) =>
  statement && (statement.line > 0 ? `${statement.file}:${statement.line}` : statement.file);

const mostShown = 256 << 10;

/** The end of what a run's scripts and programs have printed. */
export function Output({ run }: { run: Schemas["Run"] }) {
  const size = printedBytes(run);
  const offset = Math.max(0, size - mostShown);
  const output = useQuery({
    queryKey: ["run", run.id, "output", size],
    placeholderData: keepPreviousData,
    queryFn: () =>
      call(api.GET("/runs/{id}/output", { params: { ...withID(run.id).params, query: { offset } }, parseAs: "text" })),
  });
  return (
    <>
      <div className="row wrap filters">
        <span className="muted grow">{offset > 0 ? "The end of what was printed" : "What was printed"}</span>
        <a className="button" href={`${prefix}/runs/${run.id}/output`} download={`output-${run.id}.txt`}>
          <Download />
          Text
        </a>
      </div>
      <Loaded query={output}>{(text) => <pre className="padded">{text}</pre>}</Loaded>
    </>
  );
}
