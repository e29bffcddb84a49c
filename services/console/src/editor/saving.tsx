import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { ApiError, api, call, named } from "../api/client";
import { byStep } from "../job/positions";
import { useFollow } from "../pages/job-actions";
import { Dialog, toast, useAction } from "../ui/dialog";
import { Notice } from "../ui/display";
import { remember, remembered, useAddress } from "../ui/hooks";
import { dropGuard } from "../ui/leaving";
import { newRunID } from "../ui/random";
import { refusedTyping } from "../ui/typing";
import type { Draft } from "./draft";
import { type Preview, type Stored, validationOf } from "./inspection";
import { formMessage, type Problem, problemsOf } from "./problems";
import { RenameDialog } from "./rename";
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
  const [renaming, setRenaming] = useState<Next>();
  const isRenamed = stored.job !== undefined && draft.job.name !== "" && draft.job.name !== name;
  const proceed = (next: Next) => (isRenamed ? setRenaming(next) : save(next));
  const action = useAction(async ({ next, despiteErrors }: Request) => {
    const refused = refusedTyping();
    if (refused) throw new Error(`Not saved. ${refused}`);
    await secretsStored();
    if (despiteErrors || (next === "stay" && !draft.dirty)) return proceed(next);
    const validation = await queries.fetchQuery(validationOf(draft.job.text, stored));
    const errors = problemsOf(draft.job, validation, preview).filter(
      ({ level, ofData }) => level === "error" || ofData,
    );
    if (errors.length === 0) return proceed(next);
    address.set({ panel: "problems" });
    const certain = errors.find(({ ofData }) => !ofData);
    if (certain) throw new Error(`Not saved. ${told(certain)}`);
    setAsking({ next, errors });
  });
  const errorDialog = asking && (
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
  const renameDialog = renaming && (
    <RenameDialog
      from={name}
      job={draft.job}
      onRename={() => save(renaming, "rename")}
      onCopy={() => save("stay")}
      onClose={() => setRenaming(undefined)}
    />
  );
  const dialog = (
    <>
      {errorDialog}
      {renameDialog}
    </>
  );
  return { ...action, dialog, start: (next: Next) => action.isPending || action.mutate({ next }) };
}

/** A job that was deleted meanwhile is saved as a new one, and so is one with another name, unless it is renamed. */
function useSave(name: string, draft: Draft) {
  const [[, navigate], queries, follow] = [useLocation(), useQueryClient(), useFollow()];
  const [run_id] = useState(newRunID);
  return async (next: Next, how?: "rename") => {
    const { text: source } = draft.job;
    const target = draft.job.name || name;
    const isNew = (target !== name && !how) || queries.getQueryData(["editing", name]) === null;
    const body = isNew
      ? { source, base_version: 0 }
      : { source, base_version: draft.base.version, files_of: draft.filesOf, rename_from: how && name };
    const saved = await call(api.PUT("/jobs/{name}", { ...named(target), body })).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 409 && target !== name && isNew && error.message.includes("meanwhile"))
        throw new Error(`Not saved: a job is named ${target} already.`);
      if (error.status === 409 && !isNew && target === name)
        throw new Error("Not saved: someone has saved a newer version. Compare the two first.");
      throw new Error(`Not saved. ${byStep(error.message, source)}`);
    });
    draft.rebase({ version: saved.version, source });
    if (target === name) await queries.invalidateQueries({ queryKey: ["editing", name] });
    else remember(`layout.${target}`, remembered(`layout.${name}`));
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
