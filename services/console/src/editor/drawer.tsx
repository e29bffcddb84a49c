import { ChevronDown, CircleCheck, Download, Eye, ListChecks } from "lucide-react";
import { forConsole } from "../api/wording";
import { downloadRows, Rows } from "../data/rows";
import { Button, IconButton } from "../ui/controls";
import { Badge, Empty, Failure, Loading, Notice, Scroll, StatusIcon, Tabs, toneOf, Warning } from "../ui/display";
import { count, number } from "../ui/format";
import { useAddress } from "../ui/hooks";
import { useForm } from "./form";
import type { Preview, usePreview } from "./inspection";
import { inFormWords } from "./labels";
import { formMessage, type Problem, statusOf } from "./problems";

type Previewing = ReturnType<typeof usePreview>;

type Props = { preview: Previewing; error: Error | null; onReveal: (line: number) => void };

/** The panel under the canvas, for the preview's rows and the job's problems. */
export function Drawer({ preview, error, onReveal }: Props) {
  const [address, { job, problems }] = [useAddress(), useForm()];
  const panel = address.get("panel");
  const tone = toneOf(problems[0] ? statusOf(problems[0]) : "");
  const tabs = [
    { to: address.to({ panel: "preview" }), current: panel === "preview", label: "Rows" },
    {
      to: address.to({ panel: "problems" }),
      current: panel === "problems",
      label: <>Problems {problems.length > 0 && <Badge tone={tone}>{problems.length}</Badge>}</>,
    },
  ];
  const shown = shownStep(preview.data, address.get("step"));
  return (
    <section className={`drawer ${panel ? "open" : ""}`} aria-label="Results">
      <header className="row">
        <Tabs label="Results" tabs={tabs} replace />
        {panel === "preview" && shown && (
          <>
            {preview.data?.source !== job.text && <Badge tone="warn">Edited since</Badge>}
            <span className="muted clip">
              <strong>{shown.name}</strong> ·{" "}
              {shown.total === undefined
                ? `first ${count(shown.rows, "row")}`
                : `${number(shown.rows)} of ${count(shown.total, "row")}`}
            </span>
            {shown.rows > 0 && (
              <IconButton
                label="Download these rows as CSV"
                icon={Download}
                onClick={() => downloadRows(shown.name, shown)}
              />
            )}
          </>
        )}
        {panel === "preview" && preview.isPending && (
          <Button look="quiet" onClick={preview.stop}>
            Stop
          </Button>
        )}
        {panel && <IconButton label="Hide the panel" icon={ChevronDown} onClick={() => address.set({ panel: "" })} />}
      </header>
      {panel === "preview" && (
        <Scroll label="Preview rows">
          <PreviewRows preview={preview} />
        </Scroll>
      )}
      {panel === "problems" && (
        <Scroll label="Problems">
          <Problems error={error} onReveal={onReveal} />
        </Scroll>
      )}
    </section>
  );
}

function Problems({ error, onReveal }: Omit<Props, "preview">) {
  const [address, { job, problems, validation }] = [useAddress(), useForm()];
  const inYAML = address.get("view") === "yaml";
  const go = ({ step, path, line }: Problem) => {
    const hasForm = step !== undefined || (path.length > 0 && path[0] !== "steps");
    if (hasForm) address.set({ step });
    if (inYAML || !hasForm) onReveal(line);
  };
  if (error)
    return (
      <div className="padded">
        <Failure error={error} />
      </div>
    );
  if (problems.length === 0 && job.steps.length === 0)
    return (
      <Empty icon={ListChecks} title="Nothing to check yet">
        A job needs at least one step.
      </Empty>
    );
  if (problems.length === 0 && validation?.source !== job.text) return <Loading />;
  if (problems.length === 0)
    return (
      <Empty icon={CircleCheck} title="No problems">
        The job is checked as you edit it.
      </Empty>
    );
  return problems.map((problem, at) => (
    <button key={at} type="button" className="row problem" onClick={() => go(problem)}>
      <StatusIcon status={statusOf(problem)} />
      <span className="grow">
        {problem.step && <strong>{problem.step}: </strong>}
        {inYAML ? problem.message : formMessage(problem)}
      </span>
      <span className="muted">Line {problem.line}</span>
    </button>
  ));
}

/** The selected step, or else the one that failed, or else the last that has rows. */
function shownStep(preview: Preview | undefined, selected: string) {
  const steps = preview?.steps ?? [];
  return (
    steps.find(({ name }) => name === selected) ??
    steps.find(({ error }) => error) ??
    steps.findLast(({ columns }) => columns)
  );
}

function PreviewRows({ preview }: { preview: Previewing }) {
  const step = shownStep(preview.data, useAddress().get("step"));
  if (preview.isPending) return <Loading />;
  if (preview.error)
    return (
      <div className="padded">
        <Failure error={preview.error} />
      </div>
    );
  if (!step)
    return (
      <Empty icon={Eye} title="Nothing previewed yet">
        Preview shows 10 rows of each step with their types, and changes no target.
      </Empty>
    );
  const worded = (message: string) =>
    step.kind === "sql" || step.kind === "check" ? forConsole(message) : inFormWords(forConsole(message));
  const notes = [
    ...(step.notes ?? []),
    ...(step.status === "skipped" && !step.notes?.length ? ["The preview did not run this step."] : []),
  ];
  return (
    <>
      {step.error && (
        <div className="padded">
          <Notice tone="bad">
            <pre>{worded(step.error.message)}</pre>
          </Notice>
        </div>
      )}
      {step.warnings?.map((warning) => (
        <div key={warning} className="padded">
          <Warning text={forConsole(warning)} />
        </div>
      ))}
      {notes.length > 0 && <p className="hint remark">{worded(notes.join(" · "))}</p>}
      {step.columns && <Rows {...step} />}
    </>
  );
}
