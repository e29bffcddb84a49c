// Fields that each edit one key of the job file.

import { isCollection } from "yaml";
import { isAddress, isCredential, protectBody } from "../job/credentials";
import { removeKey, setKey } from "../job/job";
import { suits, typesOf, withoutUnsuited } from "../job/keys";
import { fragmentAt, parse, setFragment } from "../job/yaml-edit";
import { type Path, valueAt } from "../job/yaml-render";
import { Fold, Input, type Option, Select } from "../ui/controls";
import { useCommitted } from "../ui/typing";
import { Entries, List } from "./collection-fields";
import { CredentialField } from "./credential-field";
import { propertiesOf, schemaAt, useForm } from "./form";
import { useProtect } from "./secret-store";
import { type KeyProps, keepsSpace, useKey } from "./use-key";

/** The choices that the schema gives only in words. */
const choices: Record<string, string[]> = {
  "read.format": ["csv", "json", "jsonl", "xlsx", "parquet"],
  "write.format": ["parquet", "csv", "jsonl", "delta", "iceberg"],
  "write.line_ending": ["lf", "crlf"],
  "copy.format": ["parquet", "csv", "jsonl", "delta", "iceberg"],
  "schedule.catch_up": ["all", "latest", "none"],
  "http.method": ["GET", "POST"],
  "auth.type": typesOf("auth"),
  "paginate.type": typesOf("paginate"),
  "paginate.in": ["query", "body"],
};

/** The field that suits a key's type. */
export function Key(props: KeyProps) {
  const { path, required, suggestions, placeholder } = props;
  const { schema, set, value, text, labelled } = useKey(props);
  const types = [schema?.type].flat();
  const known =
    schema?.enum ?? choices[path.slice(-2).join(".")] ?? (types.includes("boolean") ? ["true", "false"] : undefined);
  const unset: Option = ["", path.at(-2) === "auth" ? "None" : "Default"];
  const options = props.options ?? (known && (required ? known : [unset, ...known]));
  if (options) return <Choice {...props} options={options} />;
  if (propertiesOf(schema))
    return (
      <Fold title={labelled.label} open={value !== undefined}>
        <OtherKeys path={path} />
      </Fold>
    );
  if (typeof schema?.additionalProperties === "object") return <Entries {...props} />;
  if (types.includes("object")) return <Fragment {...props} />;
  if (types.includes("array")) return <List {...props} />;
  if (isCredential(path) || isAddress(path)) return <CredentialField {...props} />;
  const trimmed = !keepsSpace(path) && !text.includes("\n");
  return (
    <Input
      {...labelled}
      value={text}
      onChange={set}
      trimmed={trimmed}
      suggestions={suggestions}
      placeholder={placeholder}
    />
  );
}

/** Some choices decide which other keys there may be. Those go in the same edit, so that one undo brings them back. */
function Choice({ options, ...props }: KeyProps & { options: Option[] }) {
  const { edit } = useForm();
  const { set, text, labelled } = useKey(props);
  const { path } = props;
  const choose = (next: string) => {
    const key = path.at(-1);
    if (key === "dialect" && next === "duckdb") edit((old) => removeKey(setKey(old, path, next), ["ansi"]));
    else if (key === "type" && next === "") edit((old) => removeKey(old, path.slice(0, -1)));
    else if (key === "type" || key === "mode") edit((old) => withoutUnsuited(setKey(old, path, next), Number(path[1])));
    else set(next);
  };
  return <Select {...labelled} value={text} options={options} onChange={choose} />;
}

/** A field for each key of a mapping that has none elsewhere. One that does not suit the step is left out unless set. */
export function OtherKeys({
  path,
  except = [],
  suggestions,
}: {
  path: Path;
  except?: string[];
  suggestions?: string[];
}) {
  const { job, schema } = useForm();
  const step = path[0] === "steps" ? job.steps[Number(path[1])] : undefined;
  const isShown = (own: Path) => !step || suits(step, own.slice(2)) || valueAt(job.values, own) !== undefined;
  return Object.keys(propertiesOf(schemaAt(schema, path)) ?? {})
    .filter((key) => !except.includes(key) && isShown([...path, key]))
    .map((key) => <Key key={key} path={[...path, key]} suggestions={suggestions} />);
}

function Fragment(props: KeyProps) {
  const { job, edit } = useForm();
  const { set, value, text, labelled } = useKey(props);
  const protect = useProtect();
  const field = useCommitted(typeof value === "object" ? fragmentAt(job.text, props.path) : text, (typed) => {
    const document = parse(typed);
    if (text !== "" || document.errors.length > 0 || !isCollection(document.contents)) set(typed);
    else {
      const body = protectBody(typed, protect);
      edit((old) => setFragment(old, props.path, body));
    }
  });
  return <Input {...labelled} {...field} lines className="input mono" />;
}
