// Steps take effect in the order of the file. These edits change that order, and keep what depends on it.
import { addInput, type Job, readJob, runsStatements, type Step, shareConnection, stepNamed, upstreamOf } from "./job";
import { reorder } from "./yaml-edit";
import { textAt } from "./yaml-render";

const isLinked = (job: Job, from: Step, to: Step) =>
  job.links.some((link) => link.from === from.name && link.to === to.name);

/** Whether a step would do something else if it no longer came after an earlier one, whose rows it does not use. */
function dependsOnOrder(earlier: Step, later: Step): boolean {
  if (earlier.index >= later.index) return false;
  switch (later.kind) {
    case "copy":
    case "exec":
    case "script":
    case "pyspark":
      return true;
    case "write":
      return earlier.kind === "read" ? shareConnection(earlier, later) : earlier.kind !== "sql";
    case "read":
      return runsStatements(earlier) || (earlier.kind === "write" && shareConnection(earlier, later));
    default:
      return false;
  }
}

/** Moves a step above another. What it needs or waits for moves with it, unless that uses the other's rows. */
function moveAbove(job: Job, step: Step, other: Step): string {
  const between = job.steps.slice(other.index + 1).filter(({ name }) => !upstreamOf(job, name).has(other.name));
  const moving = new Set([step]);
  for (const each of moving) {
    for (const needed of between) if (isLinked(job, needed, each) || dependsOnOrder(needed, each)) moving.add(needed);
  }
  const rank = (each: Step) => (each.index < other.index ? 0 : moving.has(each) ? 1 : 2);
  const order = job.steps.toSorted((a, b) => rank(a) - rank(b)).map(({ index }) => index);
  return reorder(job.text, ["steps"], order);
}

/** The first write that would publish a check's rows before they are checked. */
export function writeBefore(job: Job, check: Step): Step | undefined {
  const holdsBack = check.kind === "check" && textAt(check.values, ["check", "severity"]) !== "warn";
  const input = holdsBack ? stepNamed(job, check.uses[0] ?? "") : undefined;
  const earlier = job.steps.slice(0, check.index);
  return input && earlier.find(({ kind, name }) => kind === "write" && upstreamOf(job, name).has(input.name));
}

function inputsFirst(job: Job): Job {
  for (const { from, to } of job.links) {
    const [input, user] = [stepNamed(job, from), stepNamed(job, to)];
    if (!input || !user || input.index < user.index || upstreamOf(job, from).has(to)) continue;
    const text = moveAbove(job, input, user);
    if (text !== job.text) return inputsFirst(readJob(text));
  }
  return job;
}

/**
 * Puts the steps in order after an edit has linked some: inputs above their users, and checks above the writes of
 * their rows. A check that came after its write already was put there on purpose, and stays.
 */
export function inOrder(before: Job, edited: string): string {
  const leftLate = before.steps.filter((step) => writeBefore(before, step)).map(({ name }) => name);
  let job = inputsFirst(readJob(edited));
  for (const { name } of job.steps) {
    const check = stepNamed(job, name);
    const write = check && !leftLate.includes(name) && writeBefore(job, check);
    if (write) job = readJob(moveAbove(job, check, write));
  }
  return job.text;
}

export const connect = (job: Job, from: Step, to: Step) => inOrder(job, addInput(job, from, to));

export function canMove(job: Job, step: Step, by: -1 | 1): boolean {
  const other = job.steps[step.index + by];
  return other !== undefined && !isLinked(job, step, other) && !isLinked(job, other, step);
}

export function moveStep(job: Job, step: Step, by: -1 | 1): string {
  const order = job.steps.map(({ index }) => index).toSpliced(step.index, 1);
  return reorder(job.text, ["steps"], order.toSpliced(step.index + by, 0, step.index));
}
