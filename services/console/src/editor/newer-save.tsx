import { useState } from "react";
import type { Schemas } from "../api/client";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Diff } from "../ui/diff";
import { Notice, Time } from "../ui/display";
import type { Draft } from "./draft";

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
