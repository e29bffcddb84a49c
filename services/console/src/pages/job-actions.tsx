import { useMemo, useState } from "react";
import { useLocation } from "wouter";
import { api, call, named, type Schemas } from "../api/client";
import { describeCron } from "../job/cron";
import { isIncremental, readJob } from "../job/job";
import { valueAt } from "../job/yaml-render";
import { Checkbox, Input } from "../ui/controls";
import { Dialog, toast } from "../ui/dialog";
import { newRunID } from "../ui/random";

type Props = { job: Schemas["JobDetail"]; onClose: () => void };
type Values = Record<string, string>;

/** Goes to the run that a trigger or an activation asked for, which may be queued, or else to the job. */
export function useFollow() {
  const [, navigate] = useLocation();
  return (job: Schemas["JobStarted"]) => {
    if (job.ticket) return navigate(`/runs/${job.ticket}`);
    navigate(`/jobs/${job.name}`);
    toast(job.schedule ? `${job.name} is active: ${describeCron(job.schedule.cron)}.` : `${job.name} is active.`);
  };
}

function Parameters({
  job,
  values,
  onChange,
}: {
  job: Props["job"];
  values: Values;
  onChange: (values: Values) => void;
}) {
  const { params } = useMemo(() => readJob(job.source).values, [job.source]);
  const hintOf = (name: string) =>
    Array.isArray(valueAt(params, [name])) ? 'A list, as a,b or ["a", "b"].' : undefined;
  return Object.entries({ ...job.params, ...values }).map(([name, value]) => (
    <Input
      key={name}
      label={name}
      hint={hintOf(name)}
      value={value}
      onChange={(next) => onChange({ ...values, [name]: next })}
    />
  ));
}

function IgnoreAfter({ job, ...rest }: { job: Props["job"]; checked: boolean; onChange: (checked: boolean) => void }) {
  return job.after?.length ? <Checkbox label={`Do not wait for ${job.after.join(", ")}`} {...rest} /> : null;
}

export function TriggerDialog({ job, onClose }: Props) {
  const follow = useFollow();
  const [body, setBody] = useState((): Schemas["JobTrigger"] => ({ run_id: newRunID() }));
  const run = async () => follow(await call(api.POST("/jobs/{name}/trigger", { ...named(job.name), body })));
  return (
    <Dialog
      title={`Run ${job.name}`}
      onClose={onClose}
      submit={{ label: body.full_refresh ? "Reload everything" : "Run", danger: body.full_refresh, run }}
    >
      <Parameters job={job} values={body.params ?? {}} onChange={(params) => setBody({ ...body, params })} />
      <Input
        label="Run date"
        type="date"
        hint={`Today in ${job.timezone}, if left empty.`}
        value={body.run_date ?? ""}
        onChange={(date) => setBody({ ...body, run_date: date || undefined })}
      />
      {isIncremental(readJob(job.source)) && (
        <Checkbox
          label="Full refresh: read everything again, and replace the targets"
          checked={body.full_refresh ?? false}
          onChange={(full_refresh) => setBody({ ...body, full_refresh })}
        />
      )}
      <IgnoreAfter
        job={job}
        checked={body.ignore_after ?? false}
        onChange={(ignore_after) => setBody({ ...body, ignore_after })}
      />
    </Dialog>
  );
}

export function BackfillDialog({ job, onClose }: Props) {
  const [, navigate] = useLocation();
  const [body, setBody] = useState<Schemas["BackfillRange"]>({ from: "", to: "" });
  const run = async () => {
    await call(api.POST("/jobs/{name}/backfill", { ...named(job.name), body }));
    navigate(`/jobs/${job.name}?tab=backfills`);
  };
  return (
    <Dialog title={`Backfill ${job.name}`} onClose={onClose} submit={{ label: "Start", run }}>
      <p className="muted">One run for each date, with that date as its run date.</p>
      <div className="pair">
        <Input
          label="First date"
          type="date"
          required
          value={body.from}
          onChange={(from) => setBody({ ...body, from })}
        />
        <Input
          label="Last date"
          type="date"
          required
          min={body.from}
          value={body.to}
          onChange={(to) => setBody({ ...body, to })}
        />
      </div>
      <Parameters job={job} values={body.params ?? {}} onChange={(params) => setBody({ ...body, params })} />
      <Input
        label="Dates at once"
        type="number"
        min={1}
        max={64}
        hint="By default 4, or 1 if the order of the dates matters."
        value={String(body.parallelism ?? "")}
        onChange={(value) => setBody({ ...body, parallelism: Number(value) || undefined })}
      />
      <Checkbox
        label="Append again for dates that are already loaded"
        checked={body.again ?? false}
        onChange={(again) => setBody({ ...body, again })}
      />
      <IgnoreAfter
        job={job}
        checked={body.ignore_after ?? false}
        onChange={(ignore_after) => setBody({ ...body, ignore_after })}
      />
    </Dialog>
  );
}
