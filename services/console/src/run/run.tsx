import { sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { useCallback, useMemo } from "react";
import { Link } from "wouter";
import { api, call, type Schemas, useLive, withID } from "../api/client";
import { forConsole } from "../api/wording";
import { Graph } from "../editor/graph";
import { type Job, placesOf, type Step } from "../job/job";
import { Code } from "../ui/code";
import { Badge, Facts, Loaded, Notice, Page, Status, Tabs, Time, Warning } from "../ui/display";
import { elapsed, number, sentence } from "../ui/format";
import { useAddress, useMedia } from "../ui/hooks";
import { Actions } from "./actions";
import { Log } from "./log";
import { Rejects } from "./rejects";
import { isScript, jobOfRun, Output, printedBytes } from "./scripts";
import { hasBegun, standingIn, statusOf } from "./standing";
import { StepList, Steps } from "./steps";
import { copiedTables, Tables } from "./tables";
import { Timeline } from "./timeline";
import { Usage } from "./usage";

type Run = Schemas["Run"];

export default function RunPage({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["run", id],
    queryFn: () => call(api.GET("/runs/{id}", withID(id))),
    refetchInterval: ({ state }) => (state.data?.status === "running" ? 700 : 15_000),
  });
  const run = query.data;
  const status = run && statusOf(run);
  return (
    <Page
      title={run?.job ?? "Run"}
      crumbs={[["Runs", "/runs"]]}
      actions={run && <Actions run={run} />}
      beside={
        status && (
          <>
            <Status status={status} />
            <code className="muted clip">{id}</code>
          </>
        )
      }
    >
      <Loaded query={query}>{(run) => <Details run={run} />}</Loaded>
    </Page>
  );
}

const runLink = (id?: string) =>
  id && (
    <Link to={`/runs/${id}`}>
      <code>{id}</code>
    </Link>
  );
const scriptLanguage = sql();
const yamlLanguage = yaml();
const tabs = {
  tables: "Tables",
  log: "Log",
  steps: "Steps",
  output: "Output",
  timeline: "Timeline",
  usage: "CPU and memory",
  rejects: "Rejected rows",
  source: "Source",
};

function Details({ run }: { run: Run }) {
  const address = useAddress();
  const isNarrow = useMedia("(width < 640px)");
  const began = hasBegun(run);
  const definition = useQuery({
    queryKey: ["definition", run.id, run.steps?.length], // a script adds steps as it goes
    queryFn: () => call(api.GET("/runs/{id}/definition", withID(run.id))),
    staleTime: "static",
    enabled: began,
    placeholderData: keepPreviousData,
  });
  const job = useMemo(() => jobOfRun(definition.data), [definition.data]);
  const graphHeight = useMemo(() => {
    const places = placesOf(job);
    return Math.min(340, 160 + 0.7 * Math.max(0, ...[...places.values()].map(({ y }) => y)));
  }, [job]);
  const standingOf = useCallback((step: Step) => standingIn(run, step.name), [run]);
  const hasTables = copiedTables(run).length > 0;
  const tab = address.get("tab") || (hasTables ? "tables" : "log");
  const rejected = (run.steps ?? []).reduce((sum, step) => sum + (step.rejected ?? 0), 0);
  const label = (key: string, title: string) =>
    key === "rejects" && rejected > 0 ? (
      <>
        {title} <Badge tone="warn">{number(rejected)}</Badge>
      </>
    ) : (
      title
    );
  return (
    <>
      <Facts
        facts={[
          [began ? "Started" : "Asked for", <Time key="started" at={run.started} />],
          ["Duration", began && elapsed(run)],
          ["Run date", run.run_date],
          ["Trigger", run.trigger && sentence(run.trigger.kind) + (run.trigger.by ? ` by ${run.trigger.by}` : "")],
          [
            "Job",
            run.version && (
              <Link key="job" to={`/jobs/${run.job}?tab=versions&version=${run.version}`}>
                Version {run.version}
              </Link>
            ),
          ],
          [
            "Parameters",
            Object.entries(run.params ?? {})
              .filter(([name]) => name !== "run_date")
              .map(([name, value]) => `${name}=${value}`)
              .join(", "),
          ],
          ["Only the tables", run.trigger?.tables?.join(", ")],
          ["Waits for", run.status === "running" && runLink(run.waits_for_run)],
          ["Retry of", runLink(run.retry_of)],
          ["Retried by", runLink(run.retried_by)],
          ["Trace", began && !run.trace_url && <code key="trace">{run.trace_id}</code>],
        ]}
      />
      {["failed", "cancelled"].includes(run.status) && <MendedNotice id={run.id} />}
      {run.failure && (
        <Notice tone="bad">
          <strong>{run.failure.step ? `Step ${run.failure.step} failed` : "The run failed"}</strong>
          <pre>{forConsole(run.failure.message)}</pre>
        </Notice>
      )}
      {run.warnings?.map((warning) => (
        <Warning key={warning} text={forConsole(warning)} />
      ))}
      {began && (
        <Loaded query={definition}>
          {() =>
            isNarrow ? (
              <StepList run={run} job={job} />
            ) : (
              <div className="card run-graph" style={{ height: graphHeight }}>
                <Graph
                  job={job}
                  standingOf={standingOf}
                  selected={address.get("step")}
                  onSelect={(step) => address.set({ step })}
                />
              </div>
            )
          }
        </Loaded>
      )}
      {began && (
        <section className="card run-panel">
          <Tabs
            label="Run"
            replace
            tabs={Object.entries(tabs)
              .filter(([key]) => key !== "output" || printedBytes(run) > 0)
              .filter(([key]) => key !== "tables" || hasTables)
              .map(([key, title]) => ({
                to: address.to({ tab: key }),
                label: label(key, title),
                current: key === tab,
              }))}
          />
          {tab === "tables" && <Tables run={run} />}
          {tab === "log" && <Log of="runs" id={run.id} steps={run.steps?.map(({ name }) => name)} />}
          {tab === "steps" && <Steps run={run} />}
          {tab === "output" && <Output run={run} />}
          {tab === "timeline" && <Timeline run={run} />}
          {tab === "usage" && <Usage run={run} />}
          {tab === "rejects" && <Rejects run={run} total={rejected} />}
          {tab === "source" && <Source job={job} definition={definition.data} />}
        </section>
      )}
    </>
  );
}

/** The job file and its scripts. A script that was run directly has no job file. */
function Source({ job, definition }: { job: Job; definition: Schemas["RunDefinition"] | undefined }) {
  return (
    <>
      {!isScript(definition) && <Code label="Job file" value={job.text} language={yamlLanguage} />}
      {Object.entries(definition?.scripts ?? {}).map(([step, text]) => (
        <Code key={step} label={`Script of ${step}`} value={text} language={scriptLanguage} />
      ))}
    </>
  );
}

function MendedNotice({ id }: { id: string }) {
  const found = useLive(["runs", id], () => api.GET("/runs", { params: { query: { q: id } } }), 15).data;
  const later = found?.items?.find((line) => line.id === id)?.mended_by;
  return (
    later && (
      <Notice tone="good">
        <p>Mended: run {runLink(later)} of the same date succeeded later.</p>
      </Notice>
    )
  );
}
