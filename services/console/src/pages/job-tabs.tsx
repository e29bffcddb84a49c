import { yaml } from "@codemirror/lang-yaml";
import { useQuery } from "@tanstack/react-query";
import { Bookmark, CalendarRange, Download, History } from "lucide-react";
import { Link } from "wouter";
import { api, call, named, type Schemas, useLive, withID } from "../api/client";
import { useCaller } from "../api/session";
import { Code } from "../ui/code";
import { Button, LinkButton } from "../ui/controls";
import { download } from "../ui/csv";
import { useAction } from "../ui/dialog";
import { Diff } from "../ui/diff";
import { Badge, Card, Empty, Loaded, Status, StatusIcon, Time, toneOf } from "../ui/display";
import { bytes, count } from "../ui/format";
import { useAddress } from "../ui/hooks";

import { type Column, Table } from "../ui/table";

type Job = Schemas["JobDetail"];
const language = yaml();

export function Source({ job }: { job: Job }) {
  const save = (
    <Button icon={Download} onClick={() => download(`${job.name}.yaml`, job.source, "application/yaml")}>
      Download
    </Button>
  );
  return (
    <Card title={`${job.name}.yaml`} actions={save}>
      <Code label="Job file" value={job.source} language={language} />
      {job.files?.length ? (
        <footer className="muted">
          Stored with it: {job.files.map((file) => `${file.name} (${bytes(file.size)})`).join(", ")}
        </footer>
      ) : null}
    </Card>
  );
}

export const versionSource = (name: string, version: number) => ({
  queryKey: ["job", name, "version", version],
  queryFn: async () =>
    version < 1
      ? null
      : (await call(api.GET("/jobs/{name}/versions/{version}", { params: { path: { name, version } } }))).source,
});

export function Versions({ job }: { job: Job }) {
  const [address, { canEdit }] = [useAddress(), useCaller()];
  const chosen = Number(address.get("version")) || job.version;
  const versions = useLive(
    ["job", job.name, "versions", job.version],
    () => api.GET("/jobs/{name}/versions", named(job.name)),
    60,
  );
  const source = useQuery(versionSource(job.name, chosen));
  const earlier = useQuery(versionSource(job.name, chosen - 1));
  const restore = canEdit && chosen < job.version && (
    <LinkButton to={`/jobs/${job.name}/edit?restore=${chosen}`} icon={History}>
      Restore on the canvas
    </LinkButton>
  );
  return (
    <div className="columns aside">
      <Card>
        <Loaded query={versions}>
          {(list) => (
            <ul className="choices">
              {list
                ?.toSorted((a, b) => b.version - a.version)
                .map(({ version, saved, saved_by }) => (
                  <li key={version}>
                    <Link to={address.to({ version })} replace aria-current={version === chosen || undefined}>
                      <strong>Version {version}</strong>
                      <div className="muted small clip">
                        <Time at={saved} />
                        {saved_by && ` by ${saved_by}`}
                      </div>
                    </Link>
                  </li>
                ))}
            </ul>
          )}
        </Loaded>
      </Card>
      <Card title={earlier.data ? `Changes in version ${chosen}` : `Version ${chosen}`} actions={restore}>
        <Loaded query={source}>{(text) => <Diff before={earlier.data ?? text ?? ""} after={text ?? ""} />}</Loaded>
      </Card>
    </div>
  );
}

export function Backfills({ name }: { name: string }) {
  const backfills = useLive(["job", name, "backfills"], () => api.GET("/jobs/{name}/backfills", named(name)), 2);
  return (
    <Loaded query={backfills}>
      {(list) =>
        list?.length ? (
          list.map((backfill) => <Backfill key={backfill.id} backfill={backfill} />)
        ) : (
          <Card>
            <Empty icon={CalendarRange} title="No backfills">
              A backfill runs the job once for each date of a range, to load the past.
            </Empty>
          </Card>
        )
      }
    </Loaded>
  );
}

function Backfill({ backfill }: { backfill: Schemas["Backfill"] }) {
  const { canEdit } = useCaller();
  const cancel = useAction(() => call(api.POST("/backfills/{id}/cancel", withID(backfill.id))));
  const actions = (
    <>
      <span className="muted">
        <Time at={backfill.started} />
      </span>
      <Status status={backfill.status} />
      {canEdit && backfill.status === "running" && (
        <Button busy={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel
        </Button>
      )}
    </>
  );
  return (
    <Card title={`${backfill.from} to ${backfill.to}`} actions={actions}>
      <ul className="dates padded">
        {backfill.dates?.map(({ date, status, run, note }) => {
          const badge = (
            <Badge tone={toneOf(status)}>
              <StatusIcon status={status} />
              {date}
              <span className="unseen"> {status}</span>
            </Badge>
          );
          return (
            <li key={date} title={note ?? status}>
              {run ? <Link to={`/runs/${run}`}>{badge}</Link> : badge}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

const cursorColumns: Column<Schemas["Cursor"]>[] = [
  { title: "Step", cell: ({ step }) => <strong>{step}</strong> },
  {
    title: "Loaded",
    cell: ({ value, files }) =>
      value ? (
        <>
          Up to <code>{value}</code>
        </>
      ) : files ? (
        count(files, "file")
      ) : (
        "Nothing yet"
      ),
  },
  {
    title: "From and into",
    style: "prose",
    cell: ({ source, targets }) => (
      <span className="muted">{[source, targets?.join(", ")].filter(Boolean).join(" → ")}</span>
    ),
  },
  {
    title: "Moved",
    cell: ({ run, moved }) =>
      run && (
        <Link to={`/runs/${run}`}>
          <Time at={moved} />
        </Link>
      ),
  },
  {
    title: "Held up by",
    cell: ({ unfinished }) => (unfinished ? <Link to={`/runs/${unfinished}`}>A run that must be retried</Link> : "–"),
  },
];

export function Cursors({ name }: { name: string }) {
  const cursors = useLive(["job", name, "cursors"], () => api.GET("/jobs/{name}/cursors", named(name)));
  return (
    <Card>
      <Loaded query={cursors}>
        {(rows) =>
          rows?.length ? (
            <Table
              label="Cursors"
              rows={rows}
              columns={cursorColumns}
              keyOf={(cursor) => String(rows.indexOf(cursor))}
            />
          ) : (
            <Empty icon={Bookmark} title="Nothing is loaded yet">
              The first run reads everything. Later runs go on from where it ended.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
