import type { Schemas } from "../api/client";
import type { Job } from "../job/job";
import { textAt } from "../job/yaml-render";
import { StatusIcon } from "../ui/display";
import { count, elapsed, number } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { placeOf } from "./scripts";
import { chunksOf, stagesOf, standingIn } from "./standing";

type Step = Schemas["StepState"];

function resultOf({ kind, destination, outcome, rejected, failure }: Step): string {
  const parts = [
    failure?.message,
    destination?.connection && `${destination.connection} (${destination.address}) ${destination.table ?? ""}`.trim(),
    outcome?.created && "created",
    outcome && kind === "write" && `${count(outcome.added, "row")} added, ${number(outcome.removed ?? 0)} removed`,
    rejected && `${count(rejected, "row")} rejected`,
    ...(outcome?.notes ?? []),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Stands in for the graph where that would be too small to read. */
export function StepList({ run, job }: { run: Schemas["Run"]; job: Job }) {
  return (
    <ol className="card padded stack" aria-label="Progress of the steps">
      {job.steps.map(({ name, values }) => {
        const { status = "", text } = standingIn(run, name);
        return (
          <li key={name} className="row">
            <StatusIcon status={status} />
            <strong className="grow">{textAt(values, ["label"]) || name}</strong>
            <span className="muted">{status === "failed" ? "Failed" : text}</span>
          </li>
        );
      })}
    </ol>
  );
}

export function Steps({ run }: { run: Schemas["Run"] }) {
  const steps = run.steps ?? [];
  const stages = (step: Step) => stagesOf(run, steps.indexOf(step));
  const took = (step: Step) => {
    const begun = stages(step).filter(({ started }) => started);
    const [started, finished] = [begun[0]?.started, begun.at(-1)?.finished ?? run.finished];
    return started && elapsed({ started, finished });
  };
  const columns: Column<Step>[] = [
    {
      title: "Step",
      cell: ({ name }) => (
        <div className="row">
          <StatusIcon status={standingIn(run, name).status ?? ""} />
          <strong>{name}</strong>
        </div>
      ),
    },
    { title: "Kind", cell: (step) => step.kind },
    ...(steps.some((step) => !step.statement?.table && placeOf(step)) ? [{ title: "Line", cell: placeOf }] : []),
    { title: "Rows", style: "number", cell: (step) => number(step.rows) },
    { title: "Chunks", style: "number", cell: (step) => number(chunksOf(stages(step))) },
    { title: "Duration", style: "number", cell: took },
    {
      title: "Result",
      style: "wide",
      cell: (step) => (
        <span className="muted" title={resultOf(step)}>
          {resultOf(step)}
        </span>
      ),
    },
  ];
  const inOrder = steps
    .filter(({ statement }) => !statement)
    .flatMap((own) => [own, ...steps.filter(({ statement }) => statement?.script === own.name && !statement.table)]);
  return <Table label="Steps" rows={inOrder} columns={columns} keyOf={(step) => step.name} />;
}
