import { CalendarRange, Pause, Pencil, Play, Power, Workflow } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, named, type Schemas, useLive } from "../api/client";
import { useCaller } from "../api/session";
import { isIncremental, readJob } from "../job/job";
import { Button, LinkButton } from "../ui/controls";
import { Remove, useAction } from "../ui/dialog";
import { Facts, Loaded, Page, Status, Tabs, Time } from "../ui/display";
import { sentence } from "../ui/format";
import { useAddress } from "../ui/hooks";
import { BackfillDialog, TriggerDialog, useFollow } from "./job-actions";
import { Backfills, Cursors, Source, Versions } from "./job-tabs";
import { Activity, scheduleOf } from "./jobs";
import { Queue } from "./queue";
import { RunList } from "./runs";

export default function Job({ name }: { name: string }) {
  const query = useLive(["job", name], () => api.GET("/jobs/{name}", named(name)), 3);
  const tab = useAddress().get("tab") || "runs";
  const job = query.data;
  const incremental = useMemo(() => isIncremental(readJob(job?.source ?? "")), [job?.source]);
  const tabs = ["runs", "source", "versions", "backfills", ...(incremental ? ["cursors"] : [])];
  return (
    <Page
      title={name}
      crumbs={[["Jobs", "/jobs"]]}
      about={job?.description}
      beside={job && <Activity active={job.active} />}
      actions={job && <Actions job={job} />}
    >
      <Loaded query={query}>
        {(job) => (
          <>
            <Summary job={job} />
            <Tabs
              label="Job"
              tabs={tabs.map((each) => ({
                to: `/jobs/${name}?tab=${each}`,
                label: sentence(each),
                current: each === tab,
              }))}
            />
            {tab === "runs" && <RunList job={name} />}
            {tab === "source" && <Source job={job} />}
            {tab === "versions" && <Versions job={job} />}
            {tab === "backfills" && <Backfills name={name} />}
            {tab === "cursors" && <Cursors name={name} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ job }: { job: Schemas["JobDetail"] }) {
  const last = job.last_run;
  return (
    <>
      <div className="card padded">
        <Facts
          facts={[
            [
              "Latest run",
              last ? (
                <Link key="run" to={`/runs/${last.id}`}>
                  <Status status={last.status} />
                </Link>
              ) : (
                "Never run"
              ),
            ],
            ["Schedule", scheduleOf(job)],
            ["Next run", job.next_tick && <Time key="next" at={job.next_tick} />],
            ["Version", job.version],
            [
              "Saved",
              <span key="saved">
                <Time at={job.updated} />
                {job.updated_by && ` by ${job.updated_by}`}
              </span>,
            ],
          ]}
        />
      </div>
      <Queue job={job} />
    </>
  );
}

function Actions({ job }: { job: Schemas["JobDetail"] }) {
  const [[, navigate], { canEdit }, follow] = [useLocation(), useCaller(), useFollow()];
  const [dialog, setDialog] = useState<"run" | "backfill">();
  const activate = useAction(() => call(api.POST("/jobs/{name}/activate", named(job.name))), follow);
  const deactivate = useAction(() => call(api.POST("/jobs/{name}/deactivate", named(job.name))));
  const remove = async () => {
    await call(api.DELETE("/jobs/{name}", named(job.name)));
    navigate("/jobs");
  };
  if (!canEdit)
    return (
      <LinkButton to={`/jobs/${job.name}/edit`} icon={Workflow}>
        Open the canvas
      </LinkButton>
    );
  return (
    <>
      <Remove what={job.name} run={remove}>
        Its versions and its schedule go with it. The tables that it loaded stay.
      </Remove>
      <Button icon={CalendarRange} onClick={() => setDialog("backfill")}>
        Backfill
      </Button>
      {job.active ? (
        <Button icon={Pause} busy={deactivate.isPending} onClick={() => deactivate.mutate()}>
          Deactivate
        </Button>
      ) : (
        <Button icon={Power} busy={activate.isPending} onClick={() => activate.mutate()}>
          Activate
        </Button>
      )}
      <LinkButton to={`/jobs/${job.name}/edit`} icon={Pencil}>
        Edit
      </LinkButton>
      <Button look="primary" icon={Play} onClick={() => setDialog("run")}>
        Run now
      </Button>
      {dialog === "run" && <TriggerDialog job={job} onClose={() => setDialog(undefined)} />}
      {dialog === "backfill" && <BackfillDialog job={job} onClose={() => setDialog(undefined)} />}
    </>
  );
}
