import { KeyRound, Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { api, call, named, type Schemas, useSecrets } from "../api/client";
import { useCaller } from "../api/session";
import { nameRule } from "../pages/jobs";
import { Button, IconButton, Input } from "../ui/controls";
import { Dialog, Remove } from "../ui/dialog";
import { Badge, Card, Empty, Loaded, Page, Time } from "../ui/display";
import { sentence } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { objectionToName, refuseTaken } from "./names";
import { Uses } from "./uses";

export function Secrets() {
  const { canEdit } = useCaller();
  const secrets = useSecrets();
  const [editing, setEditing] = useState<string>();
  const columns: Column<Schemas["Secret"]>[] = [
    { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
    {
      title: "In a job",
      style: "wide",
      cell: ({ name, problem }) =>
        problem ? (
          <span className="toned" data-tone="bad" title={problem}>
            {problem}
          </span>
        ) : (
          <code className="muted">{`\${secrets.${name}}`}</code>
        ),
    },
    { title: "From", cell: ({ origin }) => <Badge>{sentence(origin)}</Badge> },
    {
      title: "Changed",
      cell: (secret) => (
        <>
          <Time at={secret.updated} />
          {secret.updated_by && ` by ${secret.updated_by}`}
        </>
      ),
    },
    {
      title: "Actions",
      style: "actions",
      cell: ({ name, origin }) =>
        canEdit &&
        origin === "stored" && (
          <div className="row">
            <IconButton label={`Replace ${name}`} icon={Pencil} onClick={() => setEditing(name)} />
            <Remove what={name} run={() => call(api.DELETE("/secrets/{name}", named(name)))}>
              <Uses thing={{ secret: name }} change="delete" />
            </Remove>
          </div>
        ),
    },
  ];
  return (
    <Page
      title="Secrets"
      about="Keys and passwords for APIs. They are stored encrypted and never shown again."
      actions={
        canEdit && (
          <Button look="primary" icon={Plus} onClick={() => setEditing("")}>
            New secret
          </Button>
        )
      }
    >
      <Card>
        <Loaded query={secrets}>
          {(rows) =>
            rows?.length ? (
              <Table label="Secrets" rows={rows} columns={columns} keyOf={(secret) => secret.name} />
            ) : (
              <Empty icon={KeyRound} title="No secrets yet">
                Keep an API's key here, and write <code>{"${secrets.name}"}</code> in the step that needs it.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {editing !== undefined && <SecretDialog existing={editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}

function SecretDialog({ existing, onClose }: { existing: string; onClose: () => void }) {
  const [name, setName] = useState(existing);
  const [value, setValue] = useState("");
  const secrets = useSecrets().data;
  const run = async () => {
    if (!existing) refuseTaken(name, await call(api.GET("/secrets")));
    await call(api.PUT("/secrets/{name}", { ...named(name), body: { value } }));
  };
  return (
    <Dialog
      title={existing ? `Replace ${existing}` : "New secret"}
      onClose={onClose}
      submit={{ label: existing ? "Replace" : "Save", run }}
    >
      {!existing && (
        <Input
          label="Name"
          trimmed
          required
          {...nameRule}
          error={objectionToName(name, secrets)}
          value={name}
          onChange={setName}
        />
      )}
      <Input
        label="Value"
        lines
        className="input masked"
        required
        hint="It may have several lines, as a private key does."
        value={value}
        onChange={setValue}
      />
      {existing && <Uses thing={{ secret: name }} change="replace" />}
    </Dialog>
  );
}
