import { useState } from "react";
import type { Job } from "../job/job";
import { textAt } from "../job/yaml-render";
import { Segments } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Notice } from "../ui/display";

type Props = {
  from: string;
  job: Job;
  onRename: () => Promise<void>;
  onCopy: () => Promise<void>;
  onClose: () => void;
};

/** Asks what a stored job's new name is to mean. */
export function RenameDialog({ from, job, onRename, onCopy, onClose }: Props) {
  const [choice, setChoice] = useState("rename");
  const appends = job.steps.some(({ values }) => textAt(values, ["write", "mode"]) === "append");
  const submit = choice === "rename" ? { label: "Rename", run: onRename } : { label: "Save a copy", run: onCopy };
  return (
    <Dialog title={`Save ${from} as ${job.name}`} onClose={onClose} submit={submit}>
      <div>
        <Segments
          label="What to do"
          value={choice}
          options={[
            ["rename", "Rename the job"],
            ["copy", "Make a copy"],
          ]}
          onChange={setChoice}
        />
      </div>
      {choice === "rename" ? (
        <p>
          It stays one job, with its versions, runs, schedule and cursors. Jobs that wait for {from} go on waiting for
          it.
        </p>
      ) : (
        <p>{from} stays as it is. The copy is inactive, and has no runs and no cursors.</p>
      )}
      {choice === "copy" && appends && (
        <Notice tone="warn">
          Give the copy another target before you run it, or it may append the rows that {from} has loaded again.
        </Notice>
      )}
    </Dialog>
  );
}
