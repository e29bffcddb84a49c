import { Columns3, Plus, Workflow } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, named, nullOn, type Schemas, useLive } from "../api/client";
import { useCaller } from "../api/session";
import { describeCron } from "../job/cron";
import { Button, Checkbox, Filter, Input, SearchBox } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Badge, Card, Empty, Loaded, Page, Status, Time } from "../ui/display";
import { elapsed, number } from "../ui/format";
import { useAddress, useDebounced, useRemembered } from "../ui/hooks";
import { Menu } from "../ui/menu";
import { type Column, Pager, pageSize, Table } from "../ui/table";
import { NoMatch, statusOptions } from "./runs";

type Job = Schemas["StoredJob"];

export const Activity = ({ active }: { active: boolean }) => (
  <Badge tone={active ? "accent" : "plain"}>{active ? "Active" : "Inactive"}</Badge>
);

export function scheduleOf(job: Job): string {
  if (job.schedule) return `${describeCron(job.schedule.cron)} ${job.timezone}`;
  return job.after?.length ? `After ${job.after.join(", ")}` : "On demand";
}

const nameColumn: Column<Job> = {
  title: "Name",
  sort: "name",
  cell: (job) => <Link to={`/jobs/${job.name}`}>{job.name}</Link>,
};
const choices: Column<Job>[] = [
  {
    title: "Description",
    style: "wide",
    cell: (job) => (
      <span className="muted" title={job.description}>
        {job.description}
      </span>
    ),
  },
  { title: "State", sort: "-active", cell: (job) => <Activity active={job.active} /> },
  { title: "Schedule", cell: scheduleOf },
  {
    title: "Latest run",
    sort: "status",
    cell: ({ last_run: run }) =>
      run ? (
        <Link to={`/runs/${run.id}`}>
          <Status status={run.status} />
        </Link>
      ) : (
        <span className="muted">Never run</span>
      ),
  },
  { title: "Last started", sort: "-last_run", cell: (job) => <Time at={job.last_run?.started} /> },
  {
    title: "Next run",
    sort: "next_tick",
    cell: (job) => (job.queued > 0 ? <span title={job.waits}>{job.queued} waiting</span> : <Time at={job.next_tick} />),
  },
  { title: "Duration", style: "number", cell: (job) => job.last_run && elapsed(job.last_run) },
  { title: "Rows", style: "number", cell: (job) => job.last_run && number(job.last_run.rows) },
  { title: "Version", style: "number", cell: (job) => job.version },
  { title: "Saved", sort: "-updated", cell: (job) => <Time at={job.updated} /> },
  { title: "Saved by", cell: (job) => job.updated_by },
];

export function Jobs() {
  const [address, { canEdit }] = [useAddress(), useCaller()];
  const [hidden, setHidden] = useRemembered("jobs.hidden", ["Duration", "Rows", "Version", "Saved", "Saved by"]);
  const query = {
    q: useDebounced(address.get("q"), 200) || undefined,
    active: (["true", "false"] as const).find((value) => value === address.get("active")),
    status: address.get("status") || undefined,
    sort: address.get("sort") || "name",
    offset: Number(address.get("offset")) || undefined,
    limit: pageSize,
  };
  const jobs = useLive(["jobs", query], () => api.GET("/jobs", { params: { query } }));
  const bound = (key: string) => ({
    value: address.get(key),
    onChange: (value: string) => address.set({ [key]: value, offset: 0 }),
  });
  const columns = [nameColumn, ...choices.filter(({ title }) => !hidden.includes(title))];
  return (
    <Page title="Jobs" actions={<NewJob />}>
      <div className="row wrap">
        <SearchBox label="Search jobs" {...bound("q")} />
        <Filter
          label="State"
          options={[
            ["", "Any state"],
            ["true", "Active"],
            ["false", "Inactive"],
          ]}
          {...bound("active")}
        />
        <Filter
          label="Latest run"
          options={[["", "Any latest run"], ...statusOptions, ["waiting", "Waiting"], ["none", "Never run"]]}
          {...bound("status")}
        />
        <div className="grow" />
        <Menu label="Columns" icon={Columns3}>
          {choices.map(({ title }) => (
            <Checkbox
              key={title}
              label={title}
              checked={!hidden.includes(title)}
              onChange={(shown) => setHidden(shown ? hidden.filter((each) => each !== title) : [...hidden, title])}
            />
          ))}
        </Menu>
      </div>
      <Card>
        <Loaded query={jobs}>
          {({ items, total }) =>
            items?.length ? (
              <>
                <Table label="Jobs" rows={items} columns={columns} keyOf={(job) => job.name} sort={query.sort} />
                <Pager total={total} />
              </>
            ) : ["q", "active", "status", "offset"].some(address.get) ? (
              <NoMatch what="job" />
            ) : (
              <Empty icon={Workflow} title="No jobs yet">
                {canEdit ? (
                  <>
                    Choose New job to build one on the canvas, or store a job file with <code>millrace job apply</code>.
                  </>
                ) : (
                  "Jobs show here once an editor has saved one."
                )}
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

export const nameRule = {
  pattern: "[A-Za-z0-9_\\-]{1,128}",
  title: "Letters, digits, - and _",
  hint: "Letters, digits, - and _.",
};

type NewJobProps = {
  label?: string;
  /** A sandbox file for its first step to read. */
  file?: string;
  /** Makes the text to begin with, given the job's name. */
  seed?: (name: string) => string;
};

/** Opens the canvas on a job that does not exist yet. */
export function NewJob({ label = "New job", file, seed }: NewJobProps) {
  const [[, navigate], { canEdit }] = [useLocation(), useCaller()];
  const [name, setName] = useState<string>();
  const run = async () => {
    if (await call(api.GET("/jobs/{name}", named(name ?? ""))).catch(nullOn(404)))
      throw new Error(`A job is named ${name} already. Choose another name.`);
    navigate(`/jobs/${name}/edit${file ? `?${new URLSearchParams({ file })}` : ""}`, { state: seed?.(name ?? "") });
  };
  if (!canEdit) return null;
  return (
    <>
      <Button look={seed ? undefined : "primary"} icon={Plus} onClick={() => setName("")}>
        {label}
      </Button>
      {name !== undefined && (
        <Dialog title="New job" onClose={() => setName(undefined)} submit={{ label: "Open the canvas", run }}>
          <Input label="Name" required trimmed {...nameRule} value={name} onChange={setName} />
        </Dialog>
      )}
    </>
  );
}
