import type { UseMutationResult } from "@tanstack/react-query";
import { CircleCheck, Download, Table2 } from "lucide-react";
import { downloadRows, Rows } from "../data/rows";
import { Button } from "../ui/controls";
import { useAction } from "../ui/dialog";
import { Card, Empty, Failure, Loading, Scroll } from "../ui/display";
import { count, number } from "../ui/format";
import type { Answer, Source } from "./sources";

/** One more row than this is asked for, which tells whether there are more. */
export const shownRows = 1000;
/** About as many as a spreadsheet opens. */
const mostDownloaded = 1_000_000;

export function Result({ source, query }: { source: Source; query: UseMutationResult<Answer, Error, string> }) {
  const { data: answer, error } = query;
  const isWhole = (answer?.sample.length ?? 0) <= shownRows;
  const save = useAction(async () => {
    const sql = query.variables ?? "";
    if (!isWhole && source.changes(sql)) throw new Error("To download all its rows would run the statement again.");
    const whole = answer && isWhole ? answer : await source.ask(sql, mostDownloaded + 1);
    if (whole.sample.length > mostDownloaded)
      throw new Error(
        `A download holds up to ${number(mostDownloaded)} rows. Make this a job, and write them to a lake.`,
      );
    downloadRows("query", whole);
  });
  const hasRows = answer && answer.columns.length > 0;
  const actions = hasRows && (
    <>
      <span className="muted" role="status">
        {isWhole ? count(answer.sample.length, "row") : `The first ${count(shownRows, "row")}`}
      </span>
      <Button icon={Download} busy={save.isPending} onClick={() => save.mutate()}>
        Download all as CSV
      </Button>
    </>
  );
  return (
    <Card title="Result" actions={actions}>
      {query.isIdle && (
        <Empty icon={Table2} title="Nothing has run yet">
          Write a query or insert a table from the list, then press Run.
        </Empty>
      )}
      {query.isPending && <Loading />}
      {error && (
        <div className="padded">
          <Failure error={error} />
        </div>
      )}
      {answer && !hasRows && (
        <Empty icon={CircleCheck} title="Done">
          The statement gave no rows.
        </Empty>
      )}
      {hasRows && (
        <Scroll label="Result rows">
          <Rows columns={answer.columns} sample={answer.sample.slice(0, shownRows)} />
        </Scroll>
      )}
    </Card>
  );
}
