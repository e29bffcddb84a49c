import { Activity, SearchX, X } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas, useLive } from "../api/client";
import { Button, Filter, LinkButton, type Option, SearchBox } from "../ui/controls";
import { Badge, Card, Empty, Loaded, Page, Status, Time } from "../ui/display";
import { elapsed, number, sentence } from "../ui/format";
import { useAddress, useDebounced } from "../ui/hooks";
import { type Column, Pager, pageSize, Table } from "../ui/table";
import { AllQueues } from "./queue";

export const statusOptions: Option[] = ["running", "succeeded", "failed", "cancelled"].map((status) => [
  status,
  sentence(status),
]);
const triggerOptions: Option[] = ["manual", "schedule", "backfill", "retry"].map((kind) => [kind, sentence(kind)]);

export function Mended({ run }: { run: Schemas["RunLine"] }) {
  if (!run.mended_by) return null;
  return (
    <Link to={`/runs/${run.mended_by}`} title="A later run of this date succeeded">
      <Badge tone="good">Mended</Badge>
    </Link>
  );
}

const columns: Column<Schemas["RunLine"]>[] = [
  { title: "Job", sort: "job", cell: (run) => <Link to={`/runs/${run.id}`}>{run.job}</Link> },
  {
    title: "Status",
    sort: "status",
    cell: (run) => (
      <div className="row">
        <Status status={run.waits ? "queued" : run.status} />
        <Mended run={run} />
      </div>
    ),
  },
  {
    title: "Run",
    style: "wide",
    cell: (run) => (
      <span className="muted" title={run.failure}>
        <code>{run.id}</code>
        {run.waits && ` · ${run.waits}`}
        {run.failure && ` · ${run.failure.split("\n")[0]}`}
      </span>
    ),
  },
  { title: "Trigger", cell: (run) => sentence(run.trigger ?? "–") },
  { title: "Run date", sort: "-run_date", cell: (run) => run.run_date },
  { title: "Started", sort: "-started", cell: (run) => <Time at={run.started} /> },
  { title: "Duration", sort: "-duration", style: "number", cell: (run) => !run.waits && elapsed(run) },
  { title: "Rows", sort: "-rows", style: "number", cell: (run) => number(run.rows) },
];

export function Runs() {
  const address = useAddress();
  const showsQueues = !address.get("job") && ["", "running"].includes(address.get("status"));
  return (
    <Page title="Runs">
      {showsQueues && <AllQueues />}
      <RunList />
    </Page>
  );
}

export function RunList({ job }: { job?: string }) {
  const address = useAddress();
  const [hours, sort] = [Number(address.get("hours")), address.get("sort") || "-started"];
  const filters = {
    q: useDebounced(address.get("q"), 200) || undefined,
    status: address.get("status") || undefined,
    trigger: address.get("trigger") || undefined,
    job: job ?? (address.get("job") || undefined),
    offset: Number(address.get("offset")) || undefined,
  };
  const runs = useLive(
    ["runs", filters, sort, hours],
    () => {
      const since = hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : undefined;
      return api.GET("/runs", { params: { query: { ...filters, sort, since, limit: pageSize } } });
    },
    3,
  );
  const bound = (key: string) => ({
    value: address.get(key),
    onChange: (value: string) => address.set({ [key]: value, offset: 0 }),
  });
  const filtered = ["q", "status", "trigger", "job", "hours", "offset"].some(address.get);
  return (
    <>
      <div className="row wrap">
        <SearchBox label="Search runs" {...bound("q")} />
        <Filter label="Status" options={[["", "Any status"], ...statusOptions]} {...bound("status")} />
        <Filter label="Trigger" options={[["", "Any trigger"], ...triggerOptions]} {...bound("trigger")} />
        <Filter
          label="Started"
          options={[
            ["", "Any time"],
            ["1", "Last hour"],
            ["24", "Last 24 hours"],
            ["168", "Last 7 days"],
          ]}
          {...bound("hours")}
        />
        {address.get("job") && (
          <Button icon={X} onClick={() => address.set({ job: "", offset: 0 })}>
            Only {address.get("job")}
          </Button>
        )}
      </div>
      <Card>
        <Loaded query={runs}>
          {({ items, total }) =>
            items?.length ? (
              <>
                <Table label="Runs" rows={items} columns={columns} keyOf={(run) => run.id} sort={sort} />
                <Pager total={total} />
              </>
            ) : filtered ? (
              <NoMatch what="run" />
            ) : (
              <Empty
                icon={Activity}
                title="No runs yet"
                action={!job && <LinkButton to="/jobs">Go to the jobs</LinkButton>}
              >
                A job runs when an editor starts it, or on its schedule once it is active.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

export function NoMatch({ what }: { what: string }) {
  return (
    <Empty
      icon={SearchX}
      title={`No ${what} matches`}
      action={<LinkButton to={location.pathname}>Clear the filters</LinkButton>}
    >
      Try other words, or fewer filters.
    </Empty>
  );
}
