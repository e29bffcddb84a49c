import { useState } from "react";
import {
  addStep,
  canConnect,
  disconnect,
  freeName,
  givesRows,
  type Job,
  readJob,
  removeStep,
  renameStep,
  type Step,
  stepNamed,
} from "../job/job";
import type { Link, Point } from "../job/layout";
import { connect } from "../job/order";
import { useRemembered } from "../ui/hooks";
import { type Entry, palette } from "./catalogue";
import type { Draft } from "./draft";
import type { Editing } from "./graph";

function onLink<T>(job: Job, { from, to }: Link, act: (job: Job, from: Step, to: Step) => T): T | undefined {
  const [source, target] = [stepNamed(job, from), stepNamed(job, to)];
  return source && target && act(job, source, target);
}

/** What the canvas and the palette do to a draft. Where steps were dragged to is kept by the browser, not in the job. */
export function useGestures(
  name: string,
  { job, edit }: Draft,
  selected: Step | undefined,
  select: (name: string) => void,
) {
  const [pins, setPins] = useRemembered<Record<string, Point>>(`layout.${name}`, {});

  // A step's form outlives a rename, so that the focus can move on inside it.
  const [renamed, setRenamed] = useState<{ name: string; formKey: string }>();
  const formKey = renamed && renamed.name === selected?.name ? renamed.formKey : `${selected?.kind} ${selected?.name}`;

  /**
   * A step that is clicked in takes the selected step's rows, or those that a selected check or write takes.
   * One that is dropped stays where it fell.
   */
  const add = (entry: Entry, at?: Point) => {
    const fresh = freeName(job, entry.name);
    const grown = readJob(addStep(job, fresh, entry.body));
    const input = selected && (givesRows(selected) ? selected.name : selected.uses[0]);
    const link = { from: (!at && input) || "", to: fresh };
    edit(() => (onLink(grown, link, canConnect) && onLink(grown, link, connect)) || grown.text);
    const others = Object.fromEntries(Object.entries(pins).filter(([pinned]) => pinned !== fresh));
    setPins(at && job.steps.length > 0 ? { ...others, [fresh]: at } : others);
    select(fresh);
  };

  const rename = (step: Step, to: string) => {
    edit(() => renameStep(job, step, to));
    const pin = Object.hasOwn(pins, step.name) && pins[step.name];
    if (pin) setPins({ ...pins, [to]: pin });
    setRenamed({ name: to, formKey });
    select(to);
  };

  const editing: Editing = {
    canConnect: (link) => onLink(job, link, canConnect) ?? false,
    onConnect: (link) => {
      edit(() => onLink(job, link, connect) ?? job.text);
      select(link.to);
    },
    onRemove: (doomed) => {
      const step = stepNamed(job, doomed);
      if (step) edit(() => removeStep(job, step));
    },
    onDisconnect: (link) => edit(() => onLink(job, link, disconnect) ?? job.text),
    onDrop: (id, at) => {
      const entry = palette.find((each) => each.id === id);
      if (entry) add(entry, at);
    },
    onPin: setPins,
  };
  return { formKey, pins, add, rename, editing };
}
