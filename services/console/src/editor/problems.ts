// All that is known against a draft, from its own text, the server's validation and the last preview.
import { forConsole } from "../api/wording";
import { holdsCredential } from "../job/credentials";
import { type Job, readJob, type Step, stepNamed, upstreamOf } from "../job/job";
import { blanksOf, pathsWhere } from "../job/keys";
import { writeBefore } from "../job/order";
import { lineOf, pathAt } from "../job/positions";
import { type Path, textAt } from "../job/yaml-render";
import type { Preview, Validation } from "./inspection";
import { askFor, inFormWords } from "./labels";

export type Problem = {
  level: "error" | "warning" | "unchecked";
  step?: string;
  /** The value of the job file that it is about. */
  path: Path;
  line: number;
  message: string;
  /** Whether it was found against today's data, so that the job may be right for tomorrow's. */
  ofData?: boolean;
};

export const isSQL = (path: Path) => ["sql", "condition", "where", "delete_when"].includes(String(path.at(-1)));

/** A problem's message beside the forms. Backticks in a message about SQL are around its names, not around keys. */
export const formMessage = ({ path, message }: Problem) =>
  isSQL(path) || path.length === 0 ? message : inFormWords(message);

function problemAt(job: Job, step: Step, level: Problem["level"], keys: Path, message: string): Problem {
  const path = ["steps", step.index, ...keys];
  return { level, step: step.name, path, line: lineOf(job.text, path), message };
}

function ownProblems(job: Job, step: Step): Problem[] {
  const write = writeBefore(job, step);
  const late = `It runs after ${write?.name}, so rows that fail it are published already. Run it earlier to hold them back.`;
  const exposed = pathsWhere(step.values, (path, value) => typeof value === "string" && holdsCredential(path, value));

  return [
    ...blanksOf(step).map((keys) => problemAt(job, step, "error", keys, askFor(keys))),
    ...(write ? [problemAt(job, step, "warning", [], late)] : []),
    ...exposed.map((keys) =>
      problemAt(job, step, "warning", keys, "Every viewer can read this key. Store it as a secret."),
    ),
  ];
}

function serverProblems({ source, problems }: Validation): Problem[] {
  const job = readJob(source);
  return (problems ?? []).flatMap(({ warning, line, column, message }): Problem[] => {
    const place = job.fault ? [] : pathAt(source, { line, column });
    const step = place[0] === "steps" ? job.steps[Number(place[1])] : undefined;
    // A blank is told in the form's own words, unless a mistyped key explains it.
    if (step && !warning && blanksOf(step).length > 0 && !message.startsWith("unknown key")) return [];
    const missing = /^(?:`\w+`|a job) needs `(\w+)`/.exec(message)?.[1];
    const path = missing && place.at(-1) !== missing ? [...place, missing] : place;
    const ofData = isSQL(path) && !(step && textAt(step.values, ["engine"]) && warning);
    return [
      { level: warning ? "warning" : "error", step: step?.name, path, line, message: forConsole(message), ofData },
    ];
  });
}

/** What the preview said of each step that, like all that it stands on, has not been edited since. */
export function stillPreviewed(job: Job, preview: Preview | undefined) {
  const then = readJob(preview?.source ?? "");
  const essence = (of: Job, name: string) => {
    const steps = [name, ...upstreamOf(of, name)].map((each) => ({ ...stepNamed(of, each)?.values, label: "" }));
    return JSON.stringify([of.values.params, of.values.timezone, of.values.dialect, of.values.ansi, steps]);
  };
  return (preview?.steps ?? []).filter(({ name }) => essence(job, name) === essence(then, name));
}

function uncheckedSQL(job: Job, step: Step, validation: Validation): Problem[] {
  const hasColumns = (name: string) => validation.steps?.some((each) => each.name === name && each.columns);
  const unknown = job.steps.filter(({ kind, name }) => kind === "read" && !hasColumns(name));
  const sources = unknown.map(({ name }) => name).filter((name) => upstreamOf(job, step.name).has(name));
  if ((step.kind !== "sql" && step.kind !== "check") || sources.length === 0 || hasColumns(step.name)) return [];
  const message = `Not checked, as the columns of ${sources.join(", ")} are not known yet. Preview checks it.`;
  return [problemAt(job, step, "unchecked", [], message)];
}

export function problemsOf(job: Job, validation: Validation | undefined, preview: Preview | undefined): Problem[] {
  const { steps } = job.values;
  const isBlank = job.text.trim() === "" || (Array.isArray(steps) && steps.length === 0);
  if (isBlank) return [];
  const found = [
    ...job.steps.flatMap((step) => ownProblems(job, step)),
    ...(validation ? serverProblems(validation) : []),
  ];
  const previewed = stillPreviewed(job, preview);
  for (const step of job.steps) {
    const tried = previewed.find(({ name }) => name === step.name);
    const told = found.filter((each) => each.step === step.name);
    if (told.some(({ level }) => level === "error")) continue;
    if (tried?.error) {
      const failure = problemAt(
        job,
        step,
        "error",
        [step.kind],
        `The preview failed: ${forConsole(tried.error.message)}`,
      );
      found.push({ ...failure, ofData: true });
    } else if (validation?.valid && tried?.status !== "succeeded") {
      found.push(...uncheckedSQL(job, step, validation));
    }
  }
  const levels = ["error", "warning", "unchecked"];
  return found.toSorted((a, b) => levels.indexOf(a.level) - levels.indexOf(b.level) || a.line - b.line);
}

/** The status icon of each level. */
export const statusOf = ({ level }: Problem) => ({ error: "failed", warning: "warning", unchecked: "pending" })[level];
