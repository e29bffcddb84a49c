import { Pencil, Plug, PlugZap, Plus } from "lucide-react";
import { useState } from "react";
import { api, call, named, type Schemas, useConnections } from "../api/client";
import { useCaller } from "../api/session";
import { Button, IconButton } from "../ui/controls";
import { Remove, toast, useAction } from "../ui/dialog";
import { Badge, Card, Empty, Loaded, Page } from "../ui/display";
import { sentence } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { ConnectionDialog } from "./connection-dialog";
import { kindOf } from "./connection-url";
import { Uses } from "./uses";

type Connection = Schemas["Connection"];

export function Connections() {
  const { canEdit, isAdmin } = useCaller();
  const [editing, setEditing] = useState<{ name: string; url: string } | "new">();
  const edit = useAction(async ({ name, problem }: Connection) => {
    const { url } = problem ? { url: "" } : await call(api.GET("/connections/{name}", named(name)));
    setEditing({ name, url });
  });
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
                <IconButton label={`Edit ${connection.name}`} icon={Pencil} onClick={() => edit.mutate(connection)} />
                <Remove
                  what={connection.name}
                  run={() => call(api.DELETE("/connections/{name}", named(connection.name)))}
                >
                  <p>The data behind it stays.</p>
                  <Uses thing={{ connection: connection.name }} change="delete" />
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
    ({ system, warnings }) =>
      toast([`${name} answers: ${system}`, ...(warnings ?? [])].join("\n"), warnings?.length ? "warn" : "good"),
  );
  return (
    <Button icon={PlugZap} aria-label={`Test ${name}`} busy={test.isPending} onClick={() => test.mutate()}>
      Test
    </Button>
  );
}
