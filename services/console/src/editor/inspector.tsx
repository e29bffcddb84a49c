import { ArrowDown, ArrowUp, Settings2, Trash2, X } from "lucide-react";
import { api, useLive } from "../api/client";
import { useCaller } from "../api/session";
import { describeCron } from "../job/cron";
import { objectionTo, removeKey, removeStep, type Step, setKey, stepKinds } from "../job/job";
import { canMove, moveStep } from "../job/order";
import { isMapping, textAt } from "../job/yaml-render";
import { Fold, IconButton, Input, type Option, Select } from "../ui/controls";
import { Notice, Tile } from "../ui/display";
import { useCommitted } from "../ui/typing";
import { entryOf } from "./catalogue";
import { Key, OtherKeys } from "./fields";
import { useForm } from "./form";
import { formMessage, isSQL } from "./problems";
import { StepForm } from "./step-forms";
import { useKey } from "./use-key";

const tones = { error: "bad", warning: "warn", unchecked: "busy" } as const;

export function StepInspector({
  step,
  onRename,
  onClose,
}: {
  step: Step;
  onRename: (name: string) => void;
  onClose: () => void;
}) {
  const [{ job, edit, problems }, { canEdit }] = [useForm(), useCaller()];
  const entry = entryOf(step);
  const objection = (name: string) => objectionTo(job, step, name);
  const name = useCommitted(step.name, onRename, objection);
  // A problem with one of the keys shows at its field.
  const problem = problems.find(({ path, ...each }) => each.step === step.name && (path.length <= 3 || isSQL(path)));
  return (
    <>
      <header className="row">
        <Tile icon={entry.icon} tone={step.kind} />
        <h2 className="grow clip">
          {entry.title}{" "}
          <span className="muted small">
            step {step.index + 1} of {job.steps.length}
          </span>
        </h2>
        {canEdit && (
          <>
            <IconButton
              label="Run earlier"
              icon={ArrowUp}
              disabled={!canMove(job, step, -1)}
              onClick={() => edit(() => moveStep(job, step, -1))}
            />
            <IconButton
              label="Run later"
              icon={ArrowDown}
              disabled={!canMove(job, step, 1)}
              onClick={() => edit(() => moveStep(job, step, 1))}
            />
            <IconButton label="Delete the step" icon={Trash2} onClick={() => edit(() => removeStep(job, step))} />
          </>
        )}
        <IconButton label="Close the step" icon={X} onClick={onClose} />
      </header>
      <fieldset className="stack padded" disabled={!canEdit}>
        <div className="pair">
          <Input label="Step name" trimmed {...name} error={objection(name.value)} />
          <Key path={["steps", step.index, "label"]} hint="" placeholder="Optional" />
        </div>
        <StepForm step={step} />
        <OtherKeys path={["steps", step.index]} except={["name", "label", "engine", ...stepKinds]} />
      </fieldset>
      {problem && (
        <footer>
          <Notice tone={tones[problem.level]}>{formMessage(problem)}</Notice>
        </footer>
      )}
    </>
  );
}

const commonSchedules = ["*/15 * * * *", "0 * * * *", "0 2 * * *", "0 6 * * 1-5", "0 2 * * 1", "0 2 1 * *"];
const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
const sizes: Option[] = [
  ["", "Default (medium)"],
  ["low", "Low: 1 core, 512 MiB"],
  ["medium", "Medium: 4 cores, 2 GiB"],
  ["high", "High: 32 cores, 8 GiB"],
  ["custom", "Custom"],
];
const afterFailure = ["timeout", "stall_timeout", "retries", "retry_delay"];

export function JobInspector() {
  const [{ job, edit }, { canEdit }] = [useForm(), useCaller()];
  const jobs = useLive(["jobs", "names"], () => api.GET("/jobs", { params: { query: { limit: 1000 } } }), 60).data
    ?.items;
  const [scheduled, cron] = [job.values.schedule !== undefined, textAt(job.values, ["schedule", "cron"])];
  const resources = useKey({ path: ["resources"] });
  const custom = isMapping(resources.value);
  const repeats: Option[] = [
    ["none", "No schedule"],
    ...[...commonSchedules, ...(scheduled ? [cron] : [])].map(
      (each): Option => [each, describeCron(each) === each ? "Custom" : describeCron(each)],
    ),
  ];
  return (
    <>
      <header className="row">
        <Tile icon={Settings2} tone="plain" />
        <h2>Job settings</h2>
      </header>
      <fieldset className="stack padded" disabled={!canEdit}>
        <Key path={["name"]} label="Job name" required />
        <Key path={["description"]} placeholder="What it loads, and for whom" />
        <Select
          label="Schedule"
          value={scheduled ? cron : "none"}
          options={repeats}
          hint={!scheduled && "Without one, activating the job runs it once."}
          onChange={(next) =>
            edit((text) => (next === "none" ? removeKey(text, ["schedule"]) : setKey(text, ["schedule", "cron"], next)))
          }
        />
        {scheduled && (
          <div className="pair">
            <Key path={["schedule", "cron"]} required hint="Minute, hour, day, month, weekday" />
            <Key path={["schedule", "catch_up"]} hint="Which missed times are run" />
          </div>
        )}
        <Key
          path={["timezone"]}
          label="Time zone"
          placeholder="UTC"
          hint="For the schedule, the run date and SQL."
          suggestions={zones}
        />
        <Select
          label="Resources"
          value={custom ? "custom" : textAt(job.values, ["resources"])}
          options={sizes}
          onChange={(size) => resources.set(size === "custom" ? { cpu: "4", memory: "2GiB", parallelism: "8" } : size)}
        />
        {custom && (
          <div className="pair">
            <OtherKeys path={["resources"]} />
          </div>
        )}
        <Key
          path={["params"]}
          label="Parameters"
          hint="Use one as :name in SQL, and as ${params.name} elsewhere. A list goes in IN (:name)."
        />
        <Fold title="Order, time limits and retries" open={["after", ...afterFailure].some((key) => key in job.values)}>
          <Key path={["after"]} suggestions={jobs?.map(({ name }) => name).filter((name) => name !== job.name)} />
          {afterFailure.map((key) => (
            <Key key={key} path={[key]} />
          ))}
        </Fold>
        <Fold title="Advanced" open={"dialect" in job.values || "ansi" in job.values}>
          <OtherKeys
            path={[]}
            except={[
              "name",
              "description",
              "schedule",
              "timezone",
              "resources",
              "params",
              "after",
              "steps",
              ...afterFailure,
            ]}
          />
        </Fold>
      </fieldset>
    </>
  );
}
