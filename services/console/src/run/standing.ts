import type { Schemas } from "../api/client";
import type { Standing } from "../editor/graph";
import { generatesSteps } from "../job/job";
import { count, shortCount } from "../ui/format";

type Run = Schemas["Run"];
type Stage = Schemas["Stage"];

/** False for a run that is queued, or that was refused or cancelled before it had any steps. */
export const hasBegun = (run: Run) => Boolean(run.definition.key);

export function statusOf(run: Run): string {
  if (run.status !== "running") return run.status;
  if (run.cancel_asked) return "cancelling";
  return hasBegun(run) ? "running" : "queued";
}

const ended = (stage: Stage) => stage.next - (stage.in_flight?.length ?? 0);
const complete = (stage: Stage) => ended(stage) === stage.tasks && !stage.broken;
const phases: Record<string, string> = {
  scan: "Scanning",
  extract: "Reading",
  prepare: "Preparing",
  seal: "Verifying",
  publish: "Publishing",
  check: "Checking",
};

export const stagesOf = (run: Run, step: number) =>
  (run.stages ?? []).filter((stage) => stage.steps?.includes(step) && stage.kind !== "discard");

/** The chunks that a step worked through, or else those that it made. */
export const chunksOf = (stages: Stage[]) =>
  Math.max(0, ...stages.map((stage) => (stage.follows === undefined ? stage.chunks : stage.tasks)));

/** How far a step of a run has come. */
export function standingIn(run: Run, name: string): Standing {
  const index = run.steps?.findIndex((step) => step.name === name) ?? -1;
  const [step, stages] = [run.steps?.[index], stagesOf(run, index)];
  if (run.failure?.step === name) return { status: "failed", text: run.failure.message };
  if (step?.failure) return { status: "failed", text: step.failure.message };
  if (step?.in_doubt) return { status: "warning", text: "May have taken effect" };
  if (step?.done_by) return { status: "succeeded", text: "Done by an earlier run" };
  if (!step) return { status: "pending", text: "Waiting" };

  if (step.kind === "check" && run.warnings?.some((warning) => warning.startsWith(`step ${name}: `)))
    return { status: "warning", text: "Warned, and went on" };

  const current = stages.find((stage) => !complete(stage));
  if (generatesSteps(step) && !step.outcome && stages.some((stage) => stage.next > 0))
    return run.status === "running" ? { status: "running", text: "Running" } : { status: "cancelled", text: "Stopped" };
  const begun = stages.some((stage) => stage.next > 0);
  // A program goes on after a batch has failed, and its run may succeed.
  if (current?.stopped && !step.outcome) return { status: "cancelled", text: begun ? "Stopped" : "Not run" };
  const onlyDescribed = !run.planned && step.rows === 0 && stages.every(({ kind }) => kind === "scan");
  if (step.outcome || run.status === "succeeded" || (!current && !onlyDescribed && stages.length > 0)) {
    const chunks = chunksOf(stages);
    const rows = shortCount(step.rows, "row") + (chunks > 0 ? ` · ${count(chunks, "chunk")}` : "");
    const hasNoRows = ["exec", "script", "pyspark", "alter"].includes(step.kind);
    return { status: "succeeded", text: hasNoRows ? "Done" : step.kind === "check" ? "Passed" : rows };
  }
  if (run.status !== "running") return { status: "cancelled", text: begun ? "Stopped" : "Not run" };
  if (current?.waits_for_run) return { status: "pending", text: `Waiting for run ${current.waits_for_run}` };
  if (!current || current.next === 0) return { status: "pending", text: "Waiting" };
  if (current.follows === undefined)
    return { status: "running", text: phases[current.kind] ?? "Working", share: current.progress };
  const rows = step.kind === "write" ? current.rows : step.rows;
  return {
    status: "running",
    text: `${shortCount(rows, "row")} · ${count(ended(current), "chunk")}`,
    share: Math.max(0, ended(current) / current.tasks),
  };
}
