import { LoaderCircle, type LucideIcon, Search } from "lucide-react";
import { type ComponentProps, type MouseEvent, type ReactNode, useId, useState } from "react";
import { Link } from "wouter";
import { TextBox, type TextBoxProps } from "./text-box";

/** The second click of a double click would act again, or on whatever the first has put in the button's place. */
export function ignoreSecondClick(event: MouseEvent) {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

type Look = "primary" | "danger" | "quiet";
type ButtonProps = ComponentProps<"button"> & { icon?: LucideIcon; look?: Look; busy?: boolean };

export function Button({ icon: Icon, look, busy, children, disabled, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${look ?? ""}`}
      disabled={disabled || busy}
      onClickCapture={look === "primary" ? ignoreSecondClick : undefined}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return <Button className="button quiet square" aria-label={label} title={label} {...rest} />;
}

export function LinkButton({
  to,
  icon: Icon,
  look,
  children,
}: {
  to: string;
  icon?: LucideIcon;
  look?: Look;
  children: ReactNode;
}) {
  return (
    <Link to={to} className={`button ${look ?? ""}`}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

type Labelled = { label: string; hint?: ReactNode; error?: string };
type Wiring = { id: string; "aria-describedby"?: string; "aria-invalid"?: boolean };

export function Field({ label, hint, error, children }: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label className="field-label" htmlFor={id}>
        {label}
      </label>
      {children({ id, "aria-describedby": hint || error ? `${id}-hint` : undefined, "aria-invalid": Boolean(error) })}
      {(hint || error) && (
        <div id={`${id}-hint`} className={error ? "small toned" : "hint"} data-tone="bad">
          {error || hint}
        </div>
      )}
    </div>
  );
}

export function Input({ label, hint, error, ...rest }: Labelled & TextBoxProps) {
  return (
    <Field label={label} hint={hint} error={error}>
      {(wiring) => <TextBox {...wiring} {...rest} />}
    </Field>
  );
}

export type Option = string | [value: string, label: string];
type ChoiceProps = { label: string; value: string; options: Option[]; onChange: (value: string) => void };

/** A value that is none of the options is listed too, so that it shows and survives. */
function Options({ value, options }: Pick<ChoiceProps, "value" | "options">) {
  const all = new Map(options.map((option) => (typeof option === "string" ? [option, option] : option)));
  if (!all.has(value)) all.set(value, value || "Choose…");
  return [...all].map(([key, label]) => (
    <option key={key} value={key}>
      {label}
    </option>
  ));
}

export function Select({ label, hint, error, value, options, onChange }: Labelled & ChoiceProps) {
  return (
    <Field label={label} hint={hint} error={error}>
      {(wiring) => (
        <select className="input" value={value} onChange={(event) => onChange(event.target.value)} {...wiring}>
          <Options value={value} options={options} />
        </select>
      )}
    </Field>
  );
}

/** A select in a toolbar, whose options speak for themselves. */
export function Filter({ label, value, options, onChange }: ChoiceProps) {
  return (
    <select className="input fit" aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      <Options value={value} options={options} />
    </select>
  );
}

export function Segments({
  label,
  value,
  options,
  onChange,
}: Omit<ChoiceProps, "options"> & { options: [string, string][] }) {
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map(([key, text]) => (
        <button key={key} type="button" aria-pressed={key === value} onClick={() => onChange(key)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label className="row">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

export function SearchBox({ label, value, onChange }: Omit<ChoiceProps, "options">) {
  return (
    <div className="search">
      <Search />
      <TextBox type="search" maxLength={200} aria-label={label} placeholder={label} value={value} onChange={onChange} />
    </div>
  );
}

export function Fold({ title, open, children }: { title: string; open?: boolean; children: ReactNode }) {
  const [startsOpen] = useState(open);
  return (
    <details className="fold" open={startsOpen}>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}
