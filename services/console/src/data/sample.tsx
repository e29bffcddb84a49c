import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download, TextSearch } from "lucide-react";
import { useState } from "react";
import { api, call, fileAddress, type Schemas } from "../api/client";
import { useCaller } from "../api/session";
import { fetchJobSchema, schemaAt } from "../editor/form";
import { inFormWords, labelOf } from "../editor/labels";
import { NewJob } from "../pages/jobs";
import { Fold, Input, LinkButton } from "../ui/controls";
import { Remove } from "../ui/dialog";
import { Card, Facts, Loaded, Notice, Scroll } from "../ui/display";
import { number, sentence } from "../ui/format";
import { useDebounced } from "../ui/hooks";
import { literalPath, type ReadOptions, type SandboxFile, sampleOf, useReadOptions } from "./reading";
import { Rows } from "./rows";
import { Uses } from "./uses";

export function Sample(held: SandboxFile) {
  const { sandbox, file } = held;
  const { canEdit } = useCaller();
  const [options, setOptions] = useReadOptions(held);
  const sample = useQuery({ ...sampleOf(held, useDebounced(options, 400)), placeholderData: keepPreviousData });
  const remove = () =>
    call(api.DELETE("/sandboxes/{name}/files/{file}", { params: { path: { name: sandbox, file } } }));
  const actions = (
    <>
      <a
        className="button quiet square"
        href={fileAddress(sandbox, file)}
        download
        aria-label={`Download ${file}`}
        title="Download"
      >
        <Download />
      </a>
      {canEdit && (
        <>
          <Remove what={file} run={remove}>
            <Uses thing={held} change="delete" />
          </Remove>
          <LinkButton icon={TextSearch} to={`/query?${new URLSearchParams({ file: `${sandbox}/${file}` })}`}>
            Query it
          </LinkButton>
          <NewJob label="New job from this file" file={literalPath(held)} />
        </>
      )}
    </>
  );
  return (
    <Card title={file} actions={actions}>
      <Loaded query={sample}>{(step) => <Findings step={step} />}</Loaded>
      {!sample.isPending && <Options step={sample.data} options={options} onChange={setOptions} />}
      {sample.data?.columns && (
        <Scroll label="First rows">
          <Rows {...sample.data} />
        </Scroll>
      )}
    </Card>
  );
}

function Findings({ step }: { step: Schemas["StepPreview"] }) {
  const decided = Object.entries(step.decided ?? {})
    .filter(([key]) => key !== "schema")
    .map(([key, value]): [string, string] => [
      sentence(key),
      JSON.stringify(value).replace(/^"|"$/g, "").replace('\\"', '"'),
    ]);
  return (
    <div className="padded stack">
      {step.error ? (
        <Notice tone="bad">{inFormWords(step.error.message)}</Notice>
      ) : (
        <Facts
          facts={[
            ["Rows", step.total !== undefined && number(step.total)],
            ["Columns", step.columns?.length],
            ...decided,
          ]}
        />
      )}
      {step.notes?.map((note) => (
        <p key={note} className="muted">
          {inFormWords(note)}
        </p>
      ))}
    </div>
  );
}

const usualOptions = ["format", "encoding", "sheet", "records", "delimiter", "header", "skip_lines", "skip_footer"];
const suggestions: Record<string, string[]> = {
  format: ["csv", "json", "jsonl", "xlsx", "parquet"],
  encoding: ["windows-1252", "iso-8859-1", "utf-16le", "utf-16be", "shift_jis"],
  header: ["true", "false"],
};

type OptionProps = { step?: Schemas["StepPreview"]; options: ReadOptions; onChange: (options: ReadOptions) => void };

/** The options that are set or that a message asks for are in view, and the usual others are folded away. */
function Options({ step, options, onChange }: OptionProps) {
  const schema = useQuery({ queryKey: ["job schema"], queryFn: fetchJobSchema, staleTime: "static" }).data ?? {};
  const schemaOf = (key: string) => schemaAt(schema, ["steps", 0, "read", key]);
  const advice = [step?.error?.message, ...(step?.notes ?? [])].join(" ");
  const asked = [...advice.matchAll(/`([a-z_]+)[`:]/g)].map(([, key = ""]) => key);

  // A field stays where it first appeared, so that it does not move or go while it is typed in.
  const [inView, setInView] = useState(Object.keys(options));
  const fresh = [...new Set(asked)].filter((key) => schemaOf(key) && !inView.includes(key) && !(key in options));
  if (fresh.length > 0) setInView([...inView, ...fresh]);

  const field = (key: string) => (
    <Input
      key={key}
      label={labelOf(key)}
      hint={schemaOf(key)?.description}
      placeholder="Detected"
      trimmed={!["delimiter", "quote", "escape", "null_value"].includes(key)}
      suggestions={suggestions[key]}
      value={options[key] ?? ""}
      onChange={(value) =>
        onChange(Object.fromEntries(Object.entries({ ...options, [key]: value }).filter(([, set]) => set)))
      }
    />
  );
  return (
    <div className="stack read-options">
      {inView.length > 0 && <div className="fields">{inView.map(field)}</div>}
      <Fold title="How to read it">
        <div className="fields">{usualOptions.filter((key) => !inView.includes(key)).map(field)}</div>
      </Fold>
    </div>
  );
}
