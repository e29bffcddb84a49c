import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { ApiError, api, call, named, type Schemas } from "../api/client";
import { byStep } from "../job/positions";
import { useFollow } from "../pages/job-actions";
import { Button } from "../ui/controls";
import { Dialog, toast, useAction } from "../ui/dialog";
import { Diff } from "../ui/diff";
import { Notice, Time } from "../ui/display";
import { useAddress } from "../ui/hooks";
import { dropGuard } from "../ui/leaving";
import { newRunID } from "../ui/random";
import type { Draft } from "./draft";
import { type Preview, type Stored, validationOf } from "./inspection";
import { formMessage, type Problem, problemsOf } from "./problems";
import { secretsStored } from "./secret-store";

type Next = "stay" | "activate" | "trigger";
type Request = { next: Next; despiteErrors?: boolean };

const told = (problem: Problem) =>
  `${problem.step ? `Step ${problem.step}` : `Line ${problem.line}`}: ${formMessage(problem)}`;

/**
 * Saves, and then does `next`. A saved version is the one that runs, so a job with an error is not saved.
 * An error that depends on today's data is asked about instead.
 */
export function useSaving(name: string, draft: Draft, stored: Stored, preview: Preview | undefined) {
  const [address, queries, save] = [useAddress(), useQueryClient(), useSave(name, draft)];
  const [asking, setAsking] = useState<{ next: Next; errors: Problem[] }>();
  const action = useAction(async ({ next, despiteErrors }: Request) => {
    await secretsStored();
    if (despiteErrors || (next === "stay" && !draft.dirty)) return save(next);
    const validation = await queries.fetchQuery(validationOf(draft.job.text, stored));
    const errors = problemsOf(draft.job, validation, preview).filter(
      ({ level, ofData }) => level === "error" || ofData,
    );
    if (errors.length === 0) return save(next);
    address.set({ panel: "problems" });
    const certain = errors.find(({ ofData }) => !ofData);
    if (certain) throw new Error(`Not saved. ${told(certain)}`);
    setAsking({ next, errors });
  });
  const dialog = asking && (
    <Dialog
      title="Not saved: the job has an error"
      onClose={() => setAsking(undefined)}
      submit={{
        label: "Save anyway",
        danger: true,
        run: () => action.mutate({ next: asking.next, despiteErrors: true }),
      }}
    >
      <Notice tone="bad">
        {asking.errors.map((problem) => (
          <p key={told(problem)}>{told(problem)}</p>
        ))}
      </Notice>
      <p>The saved version is the one that runs. Save it only if the data will have changed by then.</p>
    </Dialog>
  );
  return { ...action, dialog, start: (next: Next) => action.isPending || action.mutate({ next }) };
}

/** A job that was renamed in the YAML, or deleted meanwhile, is saved as a new one. */
function useSave(name: string, draft: Draft) {
  const [[, navigate], queries, follow] = [useLocation(), useQueryClient(), useFollow()];
  const [run_id] = useState(newRunID);
  return async (next: Next) => {
    const { text: source } = draft.job;
    const target = draft.job.name || name;
    const body = {
      source,
      files_of: target === name ? draft.filesOf : undefined,
      base_version: target === name && queries.getQueryData(["editing", name]) !== null ? draft.base.version : 0,
    };
    const saved = await call(api.PUT("/jobs/{name}", { ...named(target), body })).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 409 && target === name)
        throw new Error("Not saved: someone has saved a newer version. Compare the two first.");
      throw new Error(`Not saved. ${byStep(error.message, source)}`);
    });
    draft.rebase({ version: saved.version, source });
    await queries.invalidateQueries({ queryKey: ["editing", name] });
    const leave = () => {
      draft.forget();
      dropGuard();
    };
    if (next !== "stay") {
      const started = await call(
        next === "activate"
          ? api.POST("/jobs/{name}/activate", named(target))
          : api.POST("/jobs/{name}/trigger", { ...named(target), body: { run_id } }),
      );
      leave();
      return follow(started);
    }
    toast(
      saved.changed ? `Saved ${target} as version ${saved.version}.` : "Nothing has changed since the last version.",
    );
    if (target === name) return;
    leave();
    queries.removeQueries({ queryKey: ["editing", target] });
    navigate(`/jobs/${target}/edit${location.search}`);
  };
}

export function NewerSave({ latest, draft }: { latest: Schemas["JobDetail"]; draft: Draft }) {
  const [comparing, setComparing] = useState(false);
  const keepMine = () => draft.setBase({ version: latest.version, source: latest.source });
  const takeTheirs = () => {
    draft.rebase({ version: latest.version, source: latest.source });
    draft.edit(() => latest.source);
  };
  return (
    <div className="banner">
      <Notice tone="warn">
        <div className="row">
          <span className="grow">
            <strong>{latest.updated_by || "Someone"}</strong> saved version {latest.version}{" "}
            <Time at={latest.updated} />, while you had this job open.
          </span>
          {draft.dirty && <Button onClick={() => setComparing(true)}>Compare</Button>}
          <Button onClick={takeTheirs}>Load theirs</Button>
        </div>
      </Notice>
      {comparing && (
        <Dialog
          title={`What yours would change in version ${latest.version}`}
          onClose={() => setComparing(false)}
          submit={{ label: "Keep mine", run: keepMine }}
        >
          <div className="card">
            <Diff before={latest.source} after={draft.job.text} />
          </div>
        </Dialog>
      )}
    </div>
  );
}
