import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleDashed, CircleX, Download } from "lucide-react";
import { api, call, prefix, type Schemas, withID } from "../api/client";
import { readLines } from "../api/lines";
import { Button } from "../ui/controls";
import { download, toCSV } from "../ui/csv";
import { useAction } from "../ui/dialog";
import { Empty, Loaded } from "../ui/display";
import { count, number } from "../ui/format";
import { type Column, Table } from "../ui/table";

/** A line of the download, which as JSON Lines has no schema in the API's document. */
type Reject = { file: string; line: number; column?: string; value?: string; reason: string; row: string };

const [mostShown, mostForSheets] = [200, 1_000_000];

const readRejects = async (id: string, most: number) =>
  readLines<Reject>(await call(api.GET("/runs/{id}/rejects", { ...withID(id), parseAs: "stream" })), most);

const columns: Column<Reject>[] = [
  { title: "File", cell: (reject) => reject.file },
  { title: "Line", style: "number", cell: (reject) => number(reject.line) },
  { title: "Column", cell: (reject) => reject.column },
  { title: "Reason", style: "prose", cell: (reject) => reject.reason },
  { title: "Row", style: "wide", cell: (reject) => <code title={reject.row}>{reject.row}</code> },
];

/** Rows are counted as rejected only once their read has ended, so a count of 0 may tell nothing. */
function NoRejects({ run }: { run: Schemas["Run"] }) {
  const unread = run.steps?.filter(({ kind, report, done_by }) => kind === "read" && !report && !done_by) ?? [];
  if (run.failure?.message.includes("`max_rejects"))
    return (
      <Empty icon={CircleX} title="Bad rows stopped the run">
        Step {run.failure.step} met more bad rows than its Max rejects allows, so it kept none of them. The error above
        names the one at which it stopped. Mend the file, or raise Max rejects to see them all here.
      </Empty>
    );
  if (run.status !== "succeeded" && (unread.length > 0 || !run.steps?.length))
    return (
      <Empty icon={CircleDashed} title="Not all rows have been read">
        A step's rejected rows show here once it has read to the end.
      </Empty>
    );
  return (
    <Empty icon={CircleCheck} title="No rows were rejected">
      A reader sets bad rows aside, up to its Max rejects. They show here with the reason.
    </Empty>
  );
}

export function Rejects({ run, total }: { run: Schemas["Run"]; total: number }) {
  const { id } = run;
  const rejects = useQuery({
    queryKey: ["run", id, "rejects", total],
    queryFn: () => readRejects(id, mostShown),
    enabled: total > 0,
  });
  const save = useAction(async () => {
    const rows = (await readRejects(id, mostForSheets)).map((each) => [
      each.file,
      String(each.line),
      each.column ?? "",
      each.value ?? "",
      each.reason,
      each.row,
    ]);
    download(`rejects-${id}.csv`, toCSV([["file", "line", "column", "value", "reason", "row"], ...rows]), "text/csv");
  });
  if (total === 0) return <NoRejects run={run} />;
  return (
    <>
      <div className="row wrap filters">
        <span className="muted grow">
          {total > mostShown && `The first ${mostShown} of `}
          {count(total, "row")} that could not be read
        </span>
        {total <= mostForSheets && (
          <Button icon={Download} busy={save.isPending} onClick={() => save.mutate()}>
            CSV
          </Button>
        )}
        <a className="button" href={`${prefix}/runs/${id}/rejects`} download={`rejects-${id}.jsonl`}>
          <Download />
          JSON Lines
        </a>
      </div>
      <Loaded query={rejects}>
        {(rows) => (
          <Table label="Rejected rows" rows={rows} columns={columns} keyOf={(reject) => String(rows.indexOf(reject))} />
        )}
      </Loaded>
    </>
  );
}
