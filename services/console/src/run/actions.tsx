import { useMutation } from "@tanstack/react-query";
import { Ban, ExternalLink, Pencil, RotateCw } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { ApiError, api, call, named, nullOn, type Schemas, withID } from "../api/client";
import { useCaller } from "../api/session";
import { Button, Checkbox, LinkButton, Select } from "../ui/controls";
import { Dialog, toast } from "../ui/dialog";
import { Notice } from "../ui/display";
import { hasBegun } from "./standing";

type Run = Schemas["Run"];

export function Actions({ run }: { run: Run }) {
  const { canEdit } = useCaller();
  const canRetry = ["failed", "cancelled"].includes(run.status) && hasBegun(run) && !run.retried_by;
  return (
    <>
      {run.trace_url?.match(/^https?:/) && (
        <a className="button" href={run.trace_url} target="_blank" rel="noreferrer">
          <ExternalLink />
          Trace
        </a>
      )}
      {canEdit && run.version && (
        <LinkButton icon={Pencil} to={`/jobs/${run.job}/edit?step=${run.failure?.step ?? ""}`}>
          Edit the job
        </LinkButton>
      )}
      {canEdit && run.status === "running" && !run.cancel_asked && <Cancel run={run} />}
      {canEdit && canRetry && <Retry run={run} />}
    </>
  );
}

function Cancel({ run }: { run: Run }) {
  const [asking, setAsking] = useState(false);
  const stop = () => call(api.POST("/runs/{id}/cancel", withID(run.id)));
  return (
    <>
      <Button icon={Ban} onClick={() => setAsking(true)}>
        Cancel the run
      </Button>
      {asking && (
        <Dialog
          title="Cancel this run?"
          onClose={() => setAsking(false)}
          submit={{ label: "Stop the run", danger: true, run: stop }}
        >
          <p>
            {hasBegun(run)
              ? "A write that has begun to publish is finished. Any other leaves its target as it was."
              : "It has not begun, so it leaves the queue and changes nothing."}
          </p>
        </Dialog>
      )}
    </>
  );
}

/** What a retry has to ask first. */
type Questions = {
  /** The job's version, if it has been edited since the run. */
  newerVersion?: number;
  stepsInDoubt: string[];
  /** Why the server holds the retry to be out of date. */
  overtaken?: string;
};

const canBeForced = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.detail.includes("--force");

function Retry({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  const [questions, setQuestions] = useState<Questions>();
  const stepsInDoubt = (run.steps ?? []).filter((step) => step.in_doubt).map(({ name }) => name);
  const retry = async (body: Schemas["Retry"]) => {
    const next = await call(api.POST("/runs/{id}/retry", { ...withID(run.id), body })).catch((error) => {
      if (canBeForced(error)) setQuestions((asked) => ({ ...asked, stepsInDoubt, overtaken: error.message }));
      else throw error;
    });
    if (next) navigate(`/runs/${next.id}`);
  };
  const start = useMutation({
    mutationFn: async () => {
      const job = run.version ? await call(api.GET("/jobs/{name}", named(run.job))).catch(nullOn(404)) : null;
      const newerVersion = job && job.version !== run.version ? job.version : undefined;
      if (newerVersion || stepsInDoubt.length > 0) setQuestions({ newerVersion, stepsInDoubt });
      else await retry({});
    },
    onError: (error) => toast(error.message, "bad"),
  });
  return (
    <>
      <Button
        look="primary"
        icon={RotateCw}
        title="Runs it again, leaving out the steps that took effect"
        busy={start.isPending}
        onClick={() => start.mutate()}
      >
        Retry
      </Button>
      {questions && <RetryDialog run={run} {...questions} retry={retry} onClose={() => setQuestions(undefined)} />}
    </>
  );
}

type DialogProps = Questions & { run: Run; retry: (body: Schemas["Retry"]) => Promise<void>; onClose: () => void };

function RetryDialog({ run, newerVersion, stepsInDoubt, overtaken, retry, onClose }: DialogProps) {
  const [body, setBody] = useState<Schemas["Retry"]>({ latest: newerVersion !== undefined });
  // Either answer loses or repeats rows if it is wrong, so neither is chosen beforehand.
  const submit = () => {
    if (stepsInDoubt.length > 0 && !body.in_doubt) throw new Error("Choose what you found.");
    if (overtaken && !body.force) throw new Error("Not retried. Tick “Do it all the same”, or cancel.");
    return retry(body);
  };
  return (
    <Dialog
      title="Retry this run"
      onClose={onClose}
      submit={{ label: "Retry", danger: body.force, stayOpen: true, run: submit }}
    >
      {newerVersion && (
        <Select
          label="Version"
          hint="The job has been edited since this run. With either version, the steps that took effect are left out."
          value={body.latest ? "latest" : "same"}
          onChange={(value) => setBody({ ...body, latest: value === "latest" })}
          options={[
            ["latest", `Version ${newerVersion}, the latest`],
            ["same", `Version ${run.version}, as this run had it`],
          ]}
        />
      )}
      {stepsInDoubt.length > 0 && (
        <>
          <Notice tone="warn">
            Step {stepsInDoubt.join(", ")} may have taken effect. Look at its target before you choose.
          </Notice>
          <Select
            label="What you found"
            value={body.in_doubt ?? ""}
            onChange={(value) => setBody({ ...body, in_doubt: value === "repeat" ? value : "skip" })}
            options={[
              ["skip", "It took effect: leave it out"],
              ["repeat", "It did not: run it again"],
            ]}
          />
        </>
      )}
      {overtaken && (
        <>
          <Notice tone="warn">{overtaken}</Notice>
          <Checkbox
            label="Do it all the same"
            checked={body.force ?? false}
            onChange={(force) => setBody({ ...body, force })}
          />
        </>
      )}
    </Dialog>
  );
}
