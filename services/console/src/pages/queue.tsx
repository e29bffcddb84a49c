import { Ban } from "lucide-react";
import { Link } from "wouter";
import { api, call, named, type Schemas, useLive, withID } from "../api/client";
import { useCaller } from "../api/session";
import { forConsole } from "../api/wording";
import { Remove } from "../ui/dialog";
import { Card, Time } from "../ui/display";
import { count, sentence } from "../ui/format";
import { type Column, Table } from "../ui/table";

type Queued = Schemas["QueuedRun"];

function cancel(name: string, { run, due }: Queued) {
  if (run) return call(api.POST("/runs/{id}/cancel", withID(run)));
  return call(api.DELETE("/jobs/{name}/ticks/{due}", { params: { path: { name, due } } }));
}

/** The runs of a job that are due and have not started. */
export function Queue({ job }: { job: Schemas["JobDetail"] }) {
  const { canEdit } = useCaller();
  const columns: Column<Queued>[] = [
    { title: "Run date", cell: ({ run, run_date }) => (run ? <Link to={`/runs/${run}`}>{run_date}</Link> : run_date) },
    { title: "Trigger", cell: (due) => sentence(due.trigger) + (due.count > 1 ? `, ${count(due.count, "time")}` : "") },
    { title: "Due", cell: ({ due }) => <Time at={due} /> },
    { title: "Waits because", style: "prose", cell: ({ waits }) => forConsole(waits) },
    {
      title: "Actions",
      style: "actions",
      cell: (due) =>
        canEdit && (
          <Remove verb="Drop" icon={Ban} what={`the queued run of ${due.run_date}`} run={() => cancel(job.name, due)}>
            It leaves the queue and loads nothing. Run now or a backfill can load its date later.
          </Remove>
        ),
    },
  ];
  if (!job.queue?.length) return null;
  return (
    <Card title={`${job.name}: ${count(job.queued, "run")} waiting to start`}>
      <div className="queue">
        <Table label={`Queue of ${job.name}`} rows={job.queue} columns={columns} keyOf={({ run, due }) => run ?? due} />
      </div>
    </Card>
  );
}

function QueueOf({ name }: { name: string }) {
  const job = useLive(["job", name], () => api.GET("/jobs/{name}", named(name)), 3).data;
  return job && <Queue job={job} />;
}

const shownQueues = 3;

export function AllQueues() {
  const query = { status: "waiting", limit: shownQueues };
  const waiting = useLive(["jobs", query], () => api.GET("/jobs", { params: { query } }), 3).data;
  return (
    <>
      {waiting?.items?.map(({ name }) => (
        <QueueOf key={name} name={name} />
      ))}
      {waiting && waiting.total > shownQueues && (
        <Link to="/jobs?status=waiting">All {waiting.total} jobs with runs that wait</Link>
      )}
    </>
  );
}
