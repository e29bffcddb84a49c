// Fields for a key that holds a list, or names with values.
import { List as ListIcon, Plus, Type, X } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { isCredential } from "../job/credentials";
import { removeKey, setKey } from "../job/job";
import { renameKey } from "../job/yaml-edit";
import { isMapping, listAt, type Path } from "../job/yaml-render";
import { Button, Field, IconButton } from "../ui/controls";
import { TextBox } from "../ui/text-box";
import { useCommitted } from "../ui/typing";
import { useCredential } from "./credential-field";
import { useForm } from "./form";
import { useProtect } from "./secret-store";
import { type KeyProps, keepsSpace, useKey } from "./use-key";

export function List(props: KeyProps) {
  return <Field {...useKey(props).labelled}>{(wiring) => <Chips {...props} wiring={wiring} />}</Field>;
}

function Chips({ wiring, ...props }: KeyProps & { wiring: Partial<ComponentProps<typeof TextBox>> }) {
  const { path, suggestions = [] } = props;
  const { job, edit } = useForm();
  const { set, value } = useKey(props);
  const [typed, setTyped] = useState("");
  const items = listAt(job.values, path);
  // An item of a list is edited by itself, which spares the comments on the others.
  const put = (at: number, item?: string) => {
    const next = items.toSpliced(at, 1, ...(item === undefined ? [] : [item]));
    if (Array.isArray(value) && next.length > 0) edit((text) => setKey(text, [...path, at], item));
    else set(next);
  };
  const add = (text: string) => {
    const item = keepsSpace(path) || suggestions.includes(text) ? text : text.trim();
    if (item !== "") put(items.length, item);
    setTyped("");
  };
  return (
    <div className="input chips">
      {items.map((item, at) => (
        <span key={at} className="badge" data-tone="accent">
          <span className="clip">{item}</span>
          <button type="button" aria-label={`Remove ${item}`} onClick={() => put(at)}>
            <X />
          </button>
        </span>
      ))}
      <TextBox
        className=""
        placeholder={items.length > 0 ? "" : "Type, then press Enter"}
        suggestions={suggestions.filter((each) => !items.includes(each))}
        value={typed}
        {...wiring}
        onChange={setTyped}
        onPick={add}
        onKeyDown={(event) => event.key === "Enter" && add(typed)}
        onBlur={() => add(typed)}
      />
    </div>
  );
}

export function Entries(props: KeyProps) {
  const { edit } = useForm();
  const { value, labelled } = useKey(props);
  const names = Object.keys(isMapping(value) ? value : {});
  const add = () => {
    let name = "name";
    for (let count = 2; names.includes(name); count++) name = `name_${count}`;
    edit((text) => setKey(text, [...props.path, name], ""));
  };
  return (
    <fieldset className="field">
      <legend className="field-label">{labelled.label}</legend>
      {names.map((name, at) => (
        <Entry key={at} path={props.path} name={name} taken={names} />
      ))}
      <div className="row">
        <div className={labelled.error ? "small toned grow" : "hint grow"} data-tone="bad">
          {labelled.error ?? labelled.hint}
        </div>
        <Button icon={Plus} aria-label={`Add to ${labelled.label}`} onClick={add}>
          Add
        </Button>
      </div>
    </fieldset>
  );
}

function Entry({ path, name, taken }: { path: Path; name: string; taken: string[] }) {
  const { job, edit } = useForm();
  const own = [...path, name];
  const { set, value, text, labelled } = useKey({ path: own, required: true });
  const protect = useProtect();
  const rename = (renamed: string) => {
    // The value may have been typed first, before its name told that it is a credential.
    const next = [...path, renamed];
    const kept = text !== "" && isCredential(next) ? protect(next, text) : value;
    edit((old) => setKey(renameKey(old, path, name, renamed), next, kept));
  };
  const key = useCommitted(name, rename, (typed) => {
    if (typed === "") return "Give it a name.";
    return taken.includes(typed) ? "Another entry has this name." : undefined;
  });
  const objection = key["data-objection"];
  const items = listAt(job.values, own);
  const isList = Array.isArray(value);
  const takesLists = path.at(-1) === "params" || path.at(-1) === "query";
  const wiring = { "aria-label": `Value of ${name}`, "aria-invalid": Boolean(labelled.error) };
  const credential = useCredential(own, text, set);
  const plain = { value: text, onChange: set, trimmed: !keepsSpace(own) };
  return (
    <div className="row">
      <TextBox aria-label={`Name of ${name}`} aria-invalid={Boolean(objection)} title={objection} trimmed {...key} />
      {isList ? (
        <Chips path={own} required wiring={wiring} />
      ) : (
        <TextBox {...wiring} {...(isCredential(own) ? credential.box : plain)} />
      )}
      {credential.storeButton}
      {takesLists && !isCredential(own) && (
        <IconButton
          label={`Make ${name} ${isList ? "one value" : "a list"}`}
          icon={isList ? Type : ListIcon}
          disabled={items.length > 1}
          onClick={() => set(isList ? (items[0] ?? "") : items.filter(Boolean))}
        />
      )}
      <IconButton label={`Remove ${name}`} icon={X} onClick={() => edit((old) => removeKey(old, own))} />
    </div>
  );
}
