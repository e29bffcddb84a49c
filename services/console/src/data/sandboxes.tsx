import { FolderOpen, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, type Schemas, useSandboxes } from "../api/client";
import { useCaller } from "../api/session";
import { Button, Input } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Card, Empty, Loaded, Page, Time } from "../ui/display";
import { type Column, Table } from "../ui/table";

export const sandboxPage = (name: string) => `/sandboxes/${encodeURIComponent(name)}`;

const nameRule = {
  pattern: "[A-Za-z0-9_\\-]+( [A-Za-z0-9_\\-]+)* *",
  maxLength: 64,
  title: "Letters, digits, - and _, with one space between words",
  hint: "Letters, digits, spaces, - and _.",
};

const columns: Column<Schemas["Sandbox"]>[] = [
  { title: "Name", cell: ({ name }) => <Link to={sandboxPage(name)}>{name}</Link> },
  { title: "Description", style: "wide", cell: (sandbox) => <span className="muted">{sandbox.description}</span> },
  { title: "Created", cell: (sandbox) => <Time at={sandbox.created} /> },
];

export function Sandboxes() {
  const [[, navigate], { canEdit }] = [useLocation(), useCaller()];
  const [draft, setDraft] = useState<Schemas["NewSandbox"]>();
  const create = async (body: Schemas["NewSandbox"]) =>
    navigate(sandboxPage((await call(api.POST("/sandboxes", { body }))).name));
  return (
    <Page
      title="Sandboxes"
      about="Folders of uploaded files for jobs to read."
      actions={
        canEdit && (
          <Button look="primary" icon={Plus} onClick={() => setDraft({ name: "" })}>
            New sandbox
          </Button>
        )
      }
    >
      <Card>
        <Loaded query={useSandboxes()}>
          {(rows) =>
            rows?.length ? (
              <Table label="Sandboxes" rows={rows} columns={columns} keyOf={(sandbox) => sandbox.name} />
            ) : (
              <Empty icon={FolderOpen} title="No sandboxes yet">
                {canEdit
                  ? "Choose New sandbox, then drop your files into it."
                  : "An editor can make one and upload files."}
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {draft && (
        <Dialog
          title="New sandbox"
          onClose={() => setDraft(undefined)}
          submit={{ label: "Create", run: () => create(draft) }}
        >
          <Input
            label="Name"
            trimmed
            required
            {...nameRule}
            value={draft.name}
            onChange={(name) => setDraft({ ...draft, name })}
          />
          <Input
            label="Description"
            value={draft.description ?? ""}
            onChange={(description) => setDraft({ ...draft, description })}
          />
        </Dialog>
      )}
    </Page>
  );
}
