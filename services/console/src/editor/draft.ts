import { useEffect, useMemo, useState } from "react";
import { useCaller } from "../api/session";
import { readJob } from "../job/job";
import { type Edit, edited, type History, redone, undone } from "../ui/history";
import { useLeaveGuard } from "../ui/leaving";

/** The stored version that the editing began from. Version 0 is a job that is not stored yet. */
export type Base = { version: number; source: string };

/** A text to begin with, and the earlier version whose stored files come back with it. */
export type Seed = { text: string; filesOf?: number };

/** The text that is being edited. The tab keeps it until it is saved, so Back, a reload or a sign-in loses nothing. */
export function useDraft(name: string, stored: Base, seed?: Seed) {
  const key = `millrace.draft.${useCaller().name}.${name}`;
  const [kept] = useState((): (Seed & { base: Base }) | null =>
    seed ? null : JSON.parse(sessionStorage.getItem(key) ?? "null"),
  );
  const [base, setBase] = useState(kept?.base ?? stored);
  const [history, setHistory] = useState((): History => {
    const text = (seed ?? kept)?.text ?? stored.source;
    return { text, past: text === base.source ? [] : [base.source], future: [] };
  });
  const { text } = history;
  // Undoing a restore takes its files back too. One that changed only files has nothing to undo.
  const [restored, setRestored] = useState(seed ?? kept ?? undefined);
  const filesOf = text !== base.source || text === restored?.text ? restored?.filesOf : undefined;
  const dirty = text !== base.source || filesOf !== undefined;
  const forget = () => sessionStorage.removeItem(key);

  useEffect(() => {
    if (dirty) sessionStorage.setItem(key, JSON.stringify({ base, text, filesOf }));
    else sessionStorage.removeItem(key);
  }, [key, base, text, filesOf, dirty]);
  useLeaveGuard(dirty && `Leave, and lose the unsaved changes to ${name}?`, forget);

  const edit: Edit = (change, field) => setHistory((old) => edited(old, change, field, Date.now()));
  return {
    job: useMemo(() => readJob(text), [text]),
    base,
    setBase,
    filesOf,
    /** Takes a stored version as the one that the draft stands on, files and all. */
    rebase: (version: Base) => {
      setBase(version);
      setRestored(undefined);
    },
    dirty,
    edit,
    forget,
    undo: history.past.length > 0 ? () => setHistory(undone) : undefined,
    redo: history.future.length > 0 ? () => setHistory(redone) : undefined,
  };
}

export type Draft = ReturnType<typeof useDraft>;
