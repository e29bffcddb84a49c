import { yaml } from "@codemirror/lang-yaml";
import { useQuery } from "@tanstack/react-query";
import { Ban, ExternalLink, Pencil, RotateCw } from "lucide-react";
import { useCallback, useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, type Schemas, useLive, withID } from "../api/client";
import { useCaller } from "../api/session";
import { forConsole } from "../api/wording";
import { Graph } from "../editor/graph";
import { placesOf, readJob, type Step } from "../job/job";
import { Code } from "../ui/code";
import { Button, LinkButton, Select } from "../ui/controls";
import { Dialog, useAction } from "../ui/dialog";
import { Badge, Facts, Loaded, Notice, Page, Status, Tabs, Time } from "../ui/display";
import { elapsed, number, sentence } from "../ui/format";
import { useAddress, useMedia } from "../ui/hooks";
import { Log } from "./log";
import { Rejects } from "./rejects";
import { hasBegun, standingIn, statusOf } from "./standing";
import { StepList, Steps } from "./steps";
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
const yamlLanguage = yaml();
const tabs = {
  log: "Log",
  steps: "Steps",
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
    queryKey: ["definition", run.id],
    queryFn: () => call(api.GET("/runs/{id}/definition", withID(run.id))),
    staleTime: "static",
    enabled: began,
  });
  const job = useMemo(() => readJob(definition.data?.source ?? ""), [definition.data]);
  const graphHeight = useMemo(() => {
    const places = placesOf(job);
    return Math.min(340, 160 + 0.7 * Math.max(0, ...[...places.values()].map(({ y }) => y)));
  }, [job]);
  const standingOf = useCallback((step: Step) => standingIn(run, step.name), [run]);
  const tab = address.get("tab") || "log";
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
        <Notice key={warning} tone="warn">
          {forConsole(warning)}
        </Notice>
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
            tabs={Object.entries(tabs).map(([key, title]) => ({
              to: address.to({ tab: key }),
              label: label(key, title),
              current: key === tab,
            }))}
          />
          {tab === "log" && <Log of="runs" id={run.id} steps={run.steps?.map(({ name }) => name)} />}
          {tab === "steps" && <Steps run={run} />}
          {tab === "timeline" && <Timeline run={run} />}
          {tab === "usage" && <Usage run={run} />}
          {tab === "rejects" && <Rejects run={run} total={rejected} />}
          {tab === "source" && <Code label="Job file" value={job.text} language={yamlLanguage} />}
        </section>
      )}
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

function Actions({ run }: { run: Run }) {
  const [[, navigate], { canEdit }] = [useLocation(), useCaller()];
  const [dialog, setDialog] = useState<"cancel" | "doubt">();
  const [verdict, setVerdict] = useState<"repeat" | "skip">("skip");
  const doubtful = run.steps
    ?.filter((step) => step.in_doubt)
    .map(({ name }) => name)
    .join(", ");
  const again = async (body: Schemas["Retry"]) =>
    navigate(`/runs/${(await call(api.POST("/runs/{id}/retry", { ...withID(run.id), body }))).id}`);
  const retry = useAction(again);
  const close = () => setDialog(undefined);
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
      {canEdit && run.status === "running" && !run.cancel_asked && (
        <Button icon={Ban} onClick={() => setDialog("cancel")}>
          Cancel the run
        </Button>
      )}
      {canEdit && ["failed", "cancelled"].includes(run.status) && hasBegun(run) && !run.retried_by && (
        <Button
          look="primary"
          icon={RotateCw}
          title="Runs the same version again, leaving out the steps that took effect"
          busy={retry.isPending}
          onClick={() => (doubtful ? setDialog("doubt") : retry.mutate({}))}
        >
          Retry
        </Button>
      )}
      {dialog === "cancel" && (
        <Dialog
          title="Cancel this run?"
          onClose={close}
          submit={{
            label: "Stop the run",
            danger: true,
            run: () => call(api.POST("/runs/{id}/cancel", withID(run.id))),
          }}
        >
          <p>
            {hasBegun(run)
              ? "A write that has begun to publish is finished. Any other leaves its target as it was."
              : "It has not begun, so it leaves the queue and changes nothing."}
          </p>
        </Dialog>
      )}
      {dialog === "doubt" && (
        <Dialog
          title="Retry this run"
          onClose={close}
          submit={{ label: "Retry", run: () => again({ in_doubt: verdict }) }}
        >
          <Notice tone="warn">Step {doubtful} may have taken effect. Look at its target before you choose.</Notice>
          <Select
            label="What you found"
            value={verdict}
            onChange={(value) => setVerdict(value === "repeat" ? value : "skip")}
            options={[
              ["skip", "It took effect: leave it out"],
              ["repeat", "It did not: run it again"],
            ]}
          />
        </Dialog>
      )}
    </>
  );
}
