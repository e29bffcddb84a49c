import { ChartColumn, CircleCheck, FolderOpen, type LucideIcon, Plug, Workflow } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas, useLive } from "../api/client";
import { useCaller } from "../api/session";
import { Segments } from "../ui/controls";
import { Card, Empty, Loaded, Meter, Page, Tile, Time, type Tone } from "../ui/display";
import { count, number, percent } from "../ui/format";
import { useAddress } from "../ui/hooks";
import { type Column, Table } from "../ui/table";
import { Mended } from "./runs";
import { Queues } from "./workers";

const failureColumns: Column<Schemas["RunLine"]>[] = [
  {
    title: "Job",
    cell: (run) => (
      <div className="row">
        <Link to={`/runs/${run.id}`}>{run.job}</Link>
        <Mended run={run} />
      </div>
    ),
  },
  { title: "Error", style: "wide", cell: (run) => <span title={run.failure}>{run.failure?.split("\n")[0]}</span> },
  { title: "Failed", cell: (run) => <Time at={run.finished} /> },
];

const tallyColumns: Column<Schemas["JobTally"]>[] = [
  { title: "Job", cell: ({ job }) => <Link to={`/runs?status=failed&job=${encodeURIComponent(job)}`}>{job}</Link> },
  {
    title: "Share that failed",
    style: "wide",
    cell: (job) => <Meter label={`Failures of ${job.job}`} tone="bad" share={1 - (job.success_rate ?? 0)} />,
  },
  { title: "Failed", style: "number", cell: (job) => `${number(job.failed)} of ${number(job.failed + job.succeeded)}` },
];

const mendedIn = ({ recent_failures }: Schemas["Overview"]) =>
  recent_failures?.filter((run) => run.mended_by).length ?? 0;

export function Overview() {
  const [address, { canEdit }] = [useAddress(), useCaller()];
  const days = Number(address.get("days")) || 14;
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const overview = useLive(["overview", days], () => api.GET("/overview", { params: { query: { days, timezone } } }));
  const periods = (
    <Segments
      label="Period"
      value={String(days)}
      options={[
        ["7", "7 days"],
        ["14", "14 days"],
        ["30", "30 days"],
        ["90", "90 days"],
      ]}
      onChange={(value) => address.set({ days: value })}
    />
  );
  return (
    <Page title="Overview" actions={periods}>
      <Loaded query={overview}>
        {(data) => (
          <>
            {data.jobs === 0 && canEdit && <FirstSteps />}
            <div className="figures">
              <Figure
                to="/runs"
                label="Success rate"
                value={percent(data.success_rate)}
                note={`${count(data.succeeded + data.failed, "run")} in ${count(days, "day")}`}
              />
              <Figure
                to="/runs?status=failed&hours=24"
                label="Failed"
                value={number(data.failed_24h)}
                note={`in the last 24 hours${mendedIn(data) > 0 ? `, ${mendedIn(data)} mended` : ""}`}
                tone={data.failed_24h > mendedIn(data) ? "bad" : undefined}
              />
              <Figure
                to="/runs?status=running"
                label="Running"
                value={number(data.running)}
                note={`${number(data.queued)} waiting to start`}
              />
              <Figure
                to="/jobs?active=true"
                label="Active jobs"
                value={number(data.active_jobs)}
                note={`of ${count(data.jobs, "job")}`}
              />
            </div>
            <div className="columns uneven">
              <Card
                title="Success rate by day"
                actions={
                  <>
                    <span className="legend" data-tone="good">
                      Succeeded
                    </span>
                    <span className="legend" data-tone="bad">
                      Failed
                    </span>
                  </>
                }
              >
                {data.succeeded + data.failed > 0 ? (
                  <Days days={data.days ?? []} />
                ) : (
                  <Empty icon={ChartColumn} title="No runs in this period">
                    Activate a job and its runs show here.
                  </Empty>
                )}
              </Card>
              <Queues />
              <Card title="Failures of the last 24 hours">
                {data.recent_failures?.length ? (
                  <Table
                    label="Latest failures"
                    rows={data.recent_failures.slice(0, 10)}
                    columns={failureColumns}
                    keyOf={(run) => run.id}
                  />
                ) : (
                  <Empty icon={CircleCheck} title="Nothing failed">
                    A run that fails shows here with its error.
                  </Empty>
                )}
                {data.failed_24h > 10 && (
                  <footer>
                    <Link to="/runs?status=failed&hours=24">All {number(data.failed_24h)} failures</Link>
                  </footer>
                )}
              </Card>
              <Card title="Jobs that fail most">
                {data.failing_jobs?.length ? (
                  <Table
                    label="Failing jobs"
                    rows={data.failing_jobs}
                    columns={tallyColumns}
                    keyOf={(job) => job.job}
                  />
                ) : (
                  <Empty icon={CircleCheck} title="None">
                    No job failed in the last {count(days, "day")}.
                  </Empty>
                )}
              </Card>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figure({
  to,
  label,
  value,
  note,
  tone,
}: {
  to: string;
  label: string;
  value: string;
  note: string;
  tone?: Tone;
}) {
  return (
    <Link to={to} className="card figure">
      <span className="muted">{label}</span>
      <b className={tone && "toned"} data-tone={tone}>
        {value}
      </b>
      <span className="muted small">{note}</span>
    </Link>
  );
}

const dayName = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

function Days({ days }: { days: Schemas["DayTally"][] }) {
  const most = Math.max(1, ...days.map((day) => day.succeeded + day.failed));
  const every = Math.ceil(days.length / 7);
  return (
    <ol className="days">
      {days.map(({ date, succeeded, failed, success_rate }, at) => {
        const told = `${date}: ${succeeded} succeeded, ${failed} failed`;
        return (
          <li key={date} title={told}>
            <span className="unseen">{told}</span>
            {days.length <= 14 && success_rate !== undefined && <span className="rate">{percent(success_rate)}</span>}
            <div className="bar" style={{ height: `${(85 * (succeeded + failed)) / most}%` }}>
              {failed > 0 && <div className="failed" style={{ flex: failed }} />}
              {succeeded > 0 && <div className="succeeded" style={{ flex: succeeded }} />}
            </div>
            {(days.length - 1 - at) % every === 0 && (
              <span className="day" aria-hidden>
                {dayName.format(new Date(date))}
              </span>
            )}
          </li>
        );
      })}
    </ol>
  );
}

const firstSteps: [string, LucideIcon, string, string][] = [
  ["/sandboxes", FolderOpen, "1. Upload a file", "Drop a CSV, Excel, JSON or Parquet file into a sandbox."],
  ["/connections", Plug, "2. Add a connection", "Say where the rows go, such as your ClickHouse."],
  ["/jobs", Workflow, "3. Build a job", "Join the two on the canvas, preview it and activate it."],
];

function FirstSteps() {
  return (
    <Card title="From a file to a scheduled load">
      <ol className="checklist">
        {firstSteps.map(([to, icon, title, text]) => (
          <li key={to}>
            <Link to={to}>
              <Tile icon={icon} tone="accent" />
              <div>
                <strong>{title}</strong>
                <p className="muted">{text}</p>
              </div>
            </Link>
          </li>
        ))}
      </ol>
    </Card>
  );
}
