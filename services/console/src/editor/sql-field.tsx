import { useMemo, useRef } from "react";
import { useCaller } from "../api/session";
import { givesRows, type Job } from "../job/job";
import { inOrder } from "../job/order";
import { offsetWithin } from "../job/positions";
import { isMapping } from "../job/yaml-render";
import { Code } from "../ui/code";
import { useForm } from "./form";
import type { Columns } from "./inspection";
import { sqlLanguage } from "./sql-language";
import { type KeyProps, useKey } from "./use-key";
import { WidenButton } from "./width";

/** With `columns` it is the job's own SQL. Without, it is a connection's, where only the parameters are known. */
export function SQLField({ columns, ...props }: KeyProps & { columns?: Columns }) {
  const [{ job, edit, validation }, { canEdit }] = [useForm(), useCaller()];
  const { set, text, labelled } = useKey(props);
  const { dialect } = job;

  // The names are joined, so that the editor is set up anew only when they change.
  const inputs = columns ? job.steps.filter((step) => givesRows(step) && step.index !== props.path[1]) : [];
  const steps = inputs.map(({ name }) => name).join(" ");
  const params = [...Object.keys(isMapping(job.values.params) ? job.values.params : {}), "run_date"].join(" ");
  const language = useMemo(() => {
    const withSparkFunctions = columns !== undefined && dialect === "spark";
    return sqlLanguage({
      dialect,
      columns,
      tables: steps.match(/\S+/g) ?? [],
      params: params.split(" "),
      withSparkFunctions,
    });
  }, [columns, steps, params, dialect]);

  const path = JSON.stringify(props.path);
  const marks = useMemo(
    () =>
      (validation?.problems ?? []).flatMap((problem) => {
        const at = offsetWithin(validation?.source ?? "", JSON.parse(path), problem);
        return at === undefined ? [] : [{ ...problem, at }];
      }),
    [validation, path],
  );

  // Steps are put in order only when the field is left, as half-typed SQL names other tables than the whole does.
  const beforeTyping = useRef<Job>(null);
  const onChange = (typed: string) => {
    beforeTyping.current ??= job;
    set(typed.trim().includes("\n") ? `${typed.trim()}\n` : typed.trim());
  };
  const onBlur = () => {
    const before = beforeTyping.current;
    beforeTyping.current = null;
    if (before) edit((edited) => inOrder(before, edited));
  };
  return (
    <div className="field">
      <div className="row">
        <div className="field-label grow">{labelled.label}</div>
        <WidenButton />
      </div>
      <Code
        className={labelled.error ? "boxed invalid" : "boxed"}
        label={labelled.label}
        trimmed
        value={text.trim()}
        language={language}
        marks={marks}
        placeholder={props.placeholder}
        onChange={canEdit ? onChange : undefined}
        onBlur={onBlur}
      />
      <div className="hint">{labelled.hint}</div>
    </div>
  );
}
