import { RotateCw } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, call, named, type Schemas, withID } from "../api/client";
import { useCaller } from "../api/session";
import { forConsole } from "../api/wording";
import { IconButton } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { StatusIcon } from "../ui/display";
import { number } from "../ui/format";
import { newRunID } from "../ui/random";
import { type Column, Table } from "../ui/table";
import { standingIn } from "./standing";

type Run = Schemas["Run"];
type Copied = Schemas["StepState"] & { table: string };

/** The write of each table that the run's copy steps have listed, with those that have failed first. */
export const copiedTables = (run: Run): Copied[] =>
  (run.steps ?? [])
    .flatMap((step) =>
      step.kind === "write" && step.statement?.table ? [{ ...step, table: step.statement.table }] : [],
    )
    .toSorted((a, b) => Number(Boolean(b.failure)) - Number(Boolean(a.failure)));

export function Tables({ run }: { run: Run }) {
  const { canEdit } = useCaller();
  const [reloading, setReloading] = useState<string>();
  const columns: Column<Copied>[] = [
    {
      title: "Table",
      cell: ({ name, table }) => (
        <div className="row">
          <StatusIcon status={standingIn(run, name).status ?? ""} />
          <strong className="grow">{table}</strong>
          {canEdit && run.version && (
            <IconButton label={`Reload ${table}`} icon={RotateCw} onClick={() => setReloading(table)} />
          )}
        </div>
      ),
    },
    { title: "Target", cell: ({ destination }) => destination?.table },
    { title: "Added", style: "number", cell: ({ outcome }) => outcome && number(outcome.added) },
    { title: "Removed", style: "number", cell: ({ outcome }) => outcome && number(outcome.removed ?? 0) },
    {
      title: "Result",
      style: "wide",
      cell: ({ name, outcome, done_by }) => {
        const told =
          outcome && !done_by ? [outcome.created && "created", ...(outcome.notes ?? [])] : [standingIn(run, name).text];
        const text = forConsole(told.filter(Boolean).join(" · "));
        return (
          <span className="muted" title={text}>
            {text}
          </span>
        );
      },
    },
  ];
  return (
    <>
      <Table label="Tables" rows={copiedTables(run)} columns={columns} keyOf={(step) => step.name} />
      {reloading && <ReloadDialog run={run} table={reloading} onClose={() => setReloading(undefined)} />}
    </>
  );
}

function ReloadDialog({ run, table, onClose }: { run: Run; table: string; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [id] = useState(newRunID);
  const reload = async () => {
    // The run's own parameters may have chosen the connections, and so which table this is.
    const { overrides } = await call(api.GET("/runs/{id}/definition", withID(run.id)));
    const body = { run_id: id, params: overrides, tables: [table], full_refresh: true };
    const { ticket } = await call(api.POST("/jobs/{name}/trigger", { ...named(run.job), body }));
    navigate(`/runs/${ticket}`);
  };
  return (
    <Dialog
      title={`Reload ${table}?`}
      onClose={onClose}
      submit={{ label: "Reload the table", danger: true, run: reload }}
    >
      <p>A new run reads all its rows again, and replaces its target. It runs no other table and no other step.</p>
    </Dialog>
  );
}
