import { useEffect, useMemo, useState } from "react";
import { useCaller } from "../api/session";
import { readJob } from "../job/job";
import { type Edit, edited, type History, redone, undone } from "../ui/history";
import { useLeaveGuard } from "../ui/leaving";

/** The stored version that the editing began from. Version 0 is a job that is not stored yet. */
export type Base = { version: number; source: string };

/** The text that is being edited. The tab keeps it until it is saved, so Back, a reload or a sign-in loses nothing. */
export function useDraft(name: string, stored: Base, seed?: string) {
  const key = `millrace.draft.${useCaller().name}.${name}`;
  const [kept] = useState((): { base: Base; text: string } | null =>
    seed ? null : JSON.parse(sessionStorage.getItem(key) ?? "null"),
  );
  const [base, setBase] = useState(kept?.base ?? stored);
  const [history, setHistory] = useState((): History => {
    const text = seed ?? kept?.text ?? stored.source;
    return { text, past: text === base.source ? [] : [base.source], future: [] };
  });
  const { text } = history;
  const dirty = text !== base.source;
  const forget = () => sessionStorage.removeItem(key);

  useEffect(() => {
    if (dirty) sessionStorage.setItem(key, JSON.stringify({ base, text }));
    else sessionStorage.removeItem(key);
  }, [key, base, text, dirty]);
  useLeaveGuard(dirty && `Leave, and lose the unsaved changes to ${name}?`, forget);

  const edit: Edit = (change, field) => setHistory((old) => edited(old, change, field, Date.now()));
  return {
    job: useMemo(() => readJob(text), [text]),
    base,
    setBase,
    dirty,
    edit,
    forget,
    undo: history.past.length > 0 ? () => setHistory(undone) : undefined,
    redo: history.future.length > 0 ? () => setHistory(redone) : undefined,
  };
}

export type Draft = ReturnType<typeof useDraft>;
