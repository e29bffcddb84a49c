import { useMutation } from "@tanstack/react-query";
import { Pencil, Plug, PlugZap, Plus } from "lucide-react";
import { useState } from "react";
import { api, call, named, type Schemas, useConnections } from "../api/client";
import { useCaller } from "../api/session";
import { nameRule } from "../pages/jobs";
import { Button, IconButton, Input, Select } from "../ui/controls";
import { Dialog, Remove, toast, useAction } from "../ui/dialog";
import { Badge, Card, Empty, Failure, Loaded, Notice, Page } from "../ui/display";
import { sentence } from "../ui/format";
import { type Column, Table } from "../ui/table";
import {
  blankParts,
  clickHouse,
  type Kind,
  kindOf,
  kinds,
  objectionTo,
  type Part,
  type Parts,
  toParts,
  toURL,
} from "./connection-url";
import { isTaken } from "./secrets";

type Connection = Schemas["Connection"];

export function Connections() {
  const { canEdit, isAdmin } = useCaller();
  const [editing, setEditing] = useState<Connection | "new">();
  const columns: Column<Connection>[] = [
    { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
    { title: "Kind", cell: ({ address }) => kindOf(address)?.title },
    {
      title: "Address",
      style: "wide",
      cell: ({ address, problem }) =>
        problem ? (
          <span className="toned" data-tone="bad" title={problem}>
            {problem}
          </span>
        ) : (
          <code className="muted" title={address}>
            {address}
          </code>
        ),
    },
    { title: "From", cell: ({ origin }) => <Badge>{sentence(origin ?? "environment")}</Badge> },
    {
      title: "Actions",
      style: "actions",
      cell: (connection) =>
        canEdit && (
          <div className="row">
            {connection.origin === "stored" && (isAdmin || !connection.admin_only) && (
              <>
                <IconButton label={`Edit ${connection.name}`} icon={Pencil} onClick={() => setEditing(connection)} />
                <Remove
                  what={connection.name}
                  run={() => call(api.DELETE("/connections/{name}", named(connection.name)))}
                >
                  Jobs that use it will fail. The data behind it stays.
                </Remove>
              </>
            )}
            <TestButton name={connection.name} />
          </div>
        ),
    },
  ];
  return (
    <Page
      title="Connections"
      about="The databases, lakes and clusters that jobs read and load."
      actions={
        canEdit && (
          <Button look="primary" icon={Plus} onClick={() => setEditing("new")}>
            New connection
          </Button>
        )
      }
    >
      <Card>
        <Loaded query={useConnections()}>
          {(rows) =>
            rows?.length ? (
              <Table label="Connections" rows={rows} columns={columns} keyOf={({ name }) => name} />
            ) : (
              <Empty icon={Plug} title="No connections yet">
                {canEdit
                  ? "Choose New connection to add your ClickHouse, a database or a bucket."
                  : "An editor can add one."}
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {editing && (
        <ConnectionDialog existing={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />
      )}
    </Page>
  );
}

export function TestButton({ name }: { name: string }) {
  const test = useAction(
    () => call(api.POST("/connections/{name}/test", named(name))),
    ({ system }) => toast(`${name} answers: ${system}`),
  );
  return (
    <Button icon={PlugZap} aria-label={`Test ${name}`} busy={test.isPending} onClick={() => test.mutate()}>
      Test
    </Button>
  );
}

type DialogProps = { existing?: Connection; onClose: () => void; onSaved?: (name: string) => void };

export function ConnectionDialog({ existing, onClose, onSaved }: DialogProps) {
  const { isAdmin } = useCaller();
  const taken = (useConnections().data ?? []).filter(({ origin }) => origin !== "default").map(({ name }) => name);
  const [name, setName] = useState(existing?.name ?? "");
  const [kind, setKind] = useState<Kind | undefined>(existing ? kindOf(existing.address) : clickHouse);
  const [parts, setParts] = useState(toParts(existing?.address ?? "") ?? blankParts(kind ?? clickHouse));
  const [written, setWritten] = useState("");
  const url = kind ? toURL(parts) : written.trim();
  const objection = kind && (objectionTo("host", parts.host) ?? objectionTo("port", parts.port));
  const test = useMutation({
    mutationFn: (url: string) => call(api.POST("/connections/{name}/test", { ...named(name || "new"), body: { url } })),
  });
  const run = async () => {
    if (objection) throw new Error(objection);
    await call(api.PUT("/connections/{name}", { ...named(name), body: { url } }));
    onSaved?.(name);
  };
  const choose = (next?: Kind) => {
    setKind(next);
    if (next && next !== kind) setParts(blankParts(next));
  };
  const replaces = !existing && isTaken(name, taken);
  return (
    <Dialog
      title={existing ? `Edit ${name}` : "New connection"}
      onClose={onClose}
      submit={{ label: replaces ? "Replace" : "Save", run }}
      extra={
        <Button
          icon={PlugZap}
          busy={test.isPending}
          disabled={!url || Boolean(objection)}
          onClick={() => test.mutate(url)}
        >
          Test
        </Button>
      }
    >
      <fieldset className="kinds" aria-label="Kind">
        {[...kinds.filter(({ local }) => isAdmin || !local), undefined].map((each) => (
          <Button key={each?.title ?? ""} aria-pressed={each === kind} onClick={() => choose(each)}>
            {each?.title ?? "URL"}
          </Button>
        ))}
      </fieldset>
      {existing ? (
        <Notice tone="warn">Saving replaces the whole connection. Give its user, password and options again.</Notice>
      ) : (
        <Input
          label="Name"
          trimmed
          required
          {...nameRule}
          hint={
            replaces ? "This replaces the connection of that name." : "Jobs use this name. Letters, digits, - and _."
          }
          value={name}
          onChange={setName}
        />
      )}
      {kind ? (
        <PartFields kind={kind} parts={parts} onChange={setParts} />
      ) : (
        <Input
          label="URL"
          type="password"
          autoComplete="new-password"
          required
          hint="Such as clickhouse://user:password@host:9000/database"
          value={written}
          onChange={setWritten}
        />
      )}
      {test.variables === url && <Failure error={test.error} />}
      {test.variables === url && test.data && <Notice tone="good">Connected to {test.data.system}</Notice>}
    </Dialog>
  );
}

function PartFields({ kind, parts, onChange }: { kind: Kind; parts: Parts; onChange: (parts: Parts) => void }) {
  const field = (part: Part) => {
    const [label, hint] = kind.fields[part] ?? [];
    return (
      label && (
        <Input
          label={label}
          hint={hint}
          value={parts[part]}
          trimmed={part !== "password"}
          error={objectionTo(part, parts[part])}
          onChange={(value) => onChange({ ...parts, [part]: value })}
          required={part === (kind.local ? "path" : "host")}
          placeholder={part === "port" ? kind.schemes[parts.scheme]?.[1] : undefined}
          {...(part === "password" && { type: "password", autoComplete: "new-password" })}
        />
      )
    );
  };
  const protocols = Object.entries(kind.schemes).map(([scheme, [title]]): [string, string] => [scheme, title]);
  return (
    <div className={kind.local ? "stack" : "pair"}>
      {field("host")}
      {field(kind.fields.port ? "port" : "path")}
      {field("user")}
      {field("password")}
      {kind.fields.port && field("path")}
      {kind === clickHouse && (
        <Select
          label="Protocol"
          value={parts.scheme}
          options={protocols}
          onChange={(scheme) => onChange({ ...parts, scheme })}
        />
      )}
      <div className="whole">{field("options")}</div>
    </div>
  );
}
