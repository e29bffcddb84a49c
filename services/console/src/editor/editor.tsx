import { yaml } from "@codemirror/lang-yaml";
import { useQuery } from "@tanstack/react-query";
import { Eye, FileWarning, MousePointerClick, Play, Power, Redo2, Settings2, Undo2 } from "lucide-react";
import { useCallback, useEffect, useEffectEvent, useMemo, useState } from "react";
import { Link } from "wouter";
import { api, call, named, nullOn, type Schemas } from "../api/client";
import { useCaller } from "../api/session";
import { readOf, tableNameOf } from "../data/reading";
import { addStep, blankJob, freeName, readJob, type Step, setKey, stepNamed } from "../job/job";
import { offsetOf } from "../job/positions";
import { versionSource } from "../pages/job-tabs";
import { Code } from "../ui/code";
import { Button, IconButton, Segments } from "../ui/controls";
import { Badge, Empty, Loaded } from "../ui/display";
import { count } from "../ui/format";
import { useAddress, useRemembered, useTitle } from "../ui/hooks";
import { entryOf } from "./catalogue";
import { type Draft, type Seed, useDraft } from "./draft";
import { Drawer } from "./drawer";
import { Form, fetchJobSchema, type Schema } from "./form";
import { useGestures } from "./gestures";
import { Graph, type Standing } from "./graph";
import { usePreview, useValidation, type Validation } from "./inspection";
import { JobInspector, StepInspector } from "./inspector";
import { NewerSave } from "./newer-save";
import { Palette } from "./palette";
import { formMessage, type Problem, problemsOf, statusOf, stillPreviewed } from "./problems";
import { useSaving } from "./saving";
import { useShortcuts } from "./shortcuts";
import { Splitter, Width, widths } from "./width";

/** What the link to the editor asks to begin with: an earlier version, a query's job, or a step that reads a file. */
async function seedOf(name: string, query: URLSearchParams): Promise<Seed | undefined> {
  const [version, file] = [Number(query.get("restore")), query.get("file")];
  if (version > 0) {
    const text = (await versionSource(name, version).queryFn()) ?? "";
    // The job may have been renamed since.
    return { text: readJob(text).fault ? text : setKey(text, ["name"], name), filesOf: version };
  }
  if (typeof history.state === "string") return { text: history.state };
  const blank = readJob(blankJob(name));
  return file ? { text: addStep(blank, freeName(blank, tableNameOf(file)), { read: readOf(file) }) } : undefined;
}

export default function Editor({ name }: { name: string }) {
  const { canEdit } = useCaller();
  const [asked] = useState(() => new URLSearchParams(canEdit ? location.search : ""));
  const latest = useQuery({
    queryKey: ["editing", name],
    queryFn: () => call(api.GET("/jobs/{name}", named(name))).catch(canEdit ? nullOn(404) : undefined),
    refetchInterval: 5000,
    gcTime: 0,
  });
  const start = useQuery({
    queryKey: ["start", name],
    queryFn: async () => ({ schema: await fetchJobSchema(), seed: await seedOf(name, asked) }),
    staleTime: "static",
    gcTime: 0,
  });
  useTitle(`Edit ${name}`);
  if (latest.data === undefined) return <Loaded query={latest}>{() => null}</Loaded>;
  return <Loaded query={start}>{(data) => <Workbench name={name} latest={latest.data} {...data} />}</Loaded>;
}

function standingOf(
  step: Step,
  problems: Problem[],
  previewed: Schemas["StepPreview"][],
  validation?: Validation,
): Standing {
  const problem = problems.find((each) => each.step === step.name);
  const tried = previewed.find(({ name }) => name === step.name);
  const columns = validation?.steps?.find(({ name }) => name === step.name)?.columns;
  if (problem) return { status: statusOf(problem), text: formMessage(problem) };
  if (tried?.status === "succeeded") {
    const rows = tried.total === undefined ? "" : `${count(tried.total, "row")} · `;
    return { status: "succeeded", text: tried.columns ? rows + count(tried.columns.length, "column") : "Passed" };
  }
  return { text: entryOf(step).title + (columns ? ` · ${count(columns.length, "column")}` : "") };
}

type Props = { name: string; latest: Schemas["JobDetail"] | null; schema: Schema; seed?: Seed };

function Workbench({ name, latest, schema, seed }: Props) {
  const [address, { canEdit }] = [useAddress(), useCaller()];
  const draft = useDraft(name, latest ?? { version: 0, source: blankJob(name) }, seed);
  const { job, edit } = draft;
  const stored = { job: latest?.name, version: latest ? draft.filesOf : undefined };
  const validation = useValidation(job.text, stored);
  const preview = usePreview(stored);
  const problems = useMemo(() => problemsOf(job, validation.data, preview.data), [job, validation.data, preview.data]);
  const previewed = useMemo(() => stillPreviewed(job, preview.data), [job, preview.data]);
  const saving = useSaving(name, draft, stored, preview.data);
  const width = useRemembered("editor.width", widths.usual);
  const [reveal, setReveal] = useState<{ line: number }>();
  const showLine = (line: number) => {
    address.set({ view: "yaml" });
    setReveal({ line });
  };
  const selected = stepNamed(job, address.get("step"));
  const select = (step: string) => address.set({ step });
  const gestures = useGestures(name, draft, selected, select);
  const standing = useCallback(
    (step: Step) => standingOf(step, problems, previewed, validation.data),
    [problems, previewed, validation.data],
  );
  const view = address.get("view") || "canvas";
  const startPreview = () => {
    address.set({ panel: "preview" });
    preview.mutate(job.text);
  };

  // The seed is taken once: a reload finds the draft instead. Its last step is selected, for the next to follow it.
  const dropSeed = useEffectEvent(() =>
    address.set({ restore: "", file: "", step: seed && !seed.filesOf ? job.steps.at(-1)?.name : address.get("step") }),
  );
  useEffect(() => dropSeed(), []);
  useShortcuts(
    canEdit ? { z: draft.undo, Z: draft.redo, y: draft.redo, s: () => saving.start("stay"), Enter: startPreview } : {},
  );

  return (
    <Form value={{ job, edit, schema, stored, validation: validation.data, problems }}>
      <Width value={width}>
        <div className="editor" style={{ gridTemplateColumns: `minmax(0, 1fr) max(320px, ${width[0]}%)` }}>
          <header className="row">
            <Link to="/jobs" className="muted">
              Jobs
            </Link>
            <span className="muted">/</span>
            <h1 className="clip">{latest ? <Link to={`/jobs/${name}`}>{name}</Link> : name}</h1>
            <Badge tone={draft.dirty ? "warn" : "plain"}>
              {!canEdit
                ? "Read only"
                : draft.dirty
                  ? "Unsaved changes"
                  : latest
                    ? `Version ${draft.base.version}`
                    : "New"}
            </Badge>
            <div className="grow" />
            <Segments
              label="View"
              value={view}
              options={[
                ["canvas", "Canvas"],
                ["yaml", "YAML"],
              ]}
              onChange={(next) => {
                setReveal(undefined);
                address.set({ view: next === "yaml" ? next : "" });
              }}
            />
            <div className="grow" />
            <Button look="quiet" icon={Settings2} onClick={() => select("")}>
              Settings
            </Button>
            {canEdit && (
              <Actions
                draft={draft}
                active={latest?.active}
                saving={saving}
                previewing={preview.isPending}
                onPreview={startPreview}
              />
            )}
          </header>
          <div className="workbench">
            {latest && latest.version > draft.base.version && !saving.isPending && (
              <NewerSave latest={latest} draft={draft} />
            )}
            <div className="stage">
              {view === "yaml" ? (
                <YAMLView draft={draft} validation={validation.data} reveal={reveal} />
              ) : job.fault ? (
                <Empty
                  icon={FileWarning}
                  title="The YAML cannot be drawn"
                  action={<Button onClick={() => showLine(problems[0]?.line ?? 1)}>Open the YAML</Button>}
                >
                  {problems[0] && `Line ${problems[0].line}: ${problems[0].message}`}
                </Empty>
              ) : (
                <>
                  {canEdit && <Palette onAdd={gestures.add} />}
                  <Graph
                    job={job}
                    standingOf={standing}
                    selected={selected?.name ?? ""}
                    onSelect={select}
                    pins={gestures.pins}
                    editing={canEdit ? gestures.editing : undefined}
                  >
                    {job.steps.length === 0 && (
                      <Empty icon={MousePointerClick} title="Begin with something to read">
                        Drag a step here from the left, or click it. Then join the steps by the dots on their sides.
                      </Empty>
                    )}
                  </Graph>
                </>
              )}
            </div>
            {canEdit && <Drawer preview={preview} error={validation.error} onReveal={showLine} />}
          </div>
          <Splitter />
          <section key={gestures.formKey} className="inspector" aria-label="Inspector">
            {job.fault ? (
              <p className="muted padded">
                The forms come back once the YAML can be read.{" "}
                {view === "yaml" &&
                  address.get("panel") !== "problems" &&
                  problems[0] &&
                  `Line ${problems[0].line}: ${problems[0].message}`}
              </p>
            ) : selected ? (
              <StepInspector
                step={selected}
                onRename={(to) => gestures.rename(selected, to)}
                onClose={() => select("")}
              />
            ) : (
              <JobInspector />
            )}
          </section>
          {saving.dialog}
        </div>
      </Width>
    </Form>
  );
}

type ActionProps = {
  draft: Draft;
  active?: boolean;
  saving: ReturnType<typeof useSaving>;
  previewing: boolean;
  onPreview: () => void;
};

function Actions({ draft, active, saving, previewing, onPreview }: ActionProps) {
  const empty = draft.job.steps.length === 0;
  const saves = (next: "stay" | "activate" | "trigger") => ({
    disabled: empty || saving.isPending,
    busy: saving.isPending && saving.variables?.next === next,
    onClick: () => saving.start(next),
  });
  return (
    <>
      <IconButton label="Undo" icon={Undo2} disabled={!draft.undo} onClick={draft.undo} />
      <IconButton label="Redo" icon={Redo2} disabled={!draft.redo} onClick={draft.redo} />
      <Button icon={Eye} title="Ctrl+Enter" disabled={empty} busy={previewing} onClick={onPreview}>
        Preview
      </Button>
      <Button title="Ctrl+S" {...saves("stay")}>
        Save
      </Button>
      <Button look="primary" icon={active ? Play : Power} {...saves(active ? "trigger" : "activate")}>
        {active ? "Save and run" : "Activate"}
      </Button>
    </>
  );
}

const yamlLanguage = yaml();

type YAMLProps = { draft: Draft; validation?: Validation; reveal?: { line: number } };

function YAMLView({ draft: { job, edit }, validation, reveal }: YAMLProps) {
  const marks = useMemo(() => {
    const source = validation?.source.replaceAll("\r\n", "\n") ?? "";
    return (validation?.problems ?? []).map((problem) => ({ ...problem, at: offsetOf(source, problem) }));
  }, [validation]);
  const onChange = (typed: string) =>
    edit((old) => (old.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed), "yaml");
  return (
    <Code
      className="grow"
      label="Job file"
      value={job.text}
      language={yamlLanguage}
      marks={marks}
      reveal={reveal}
      sharedUndo
      onChange={useCaller().canEdit ? onChange : undefined}
    />
  );
}
