import { useQuery } from "@tanstack/react-query";
import { FileSpreadsheet, FolderOpen, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, named, parseExactly, type Schemas, sandboxFiles, useSandboxes } from "../api/client";
import { useCaller } from "../api/session";
import { NewJob, nameRule } from "../pages/jobs";
import { Button, Input } from "../ui/controls";
import { Dialog, Remove } from "../ui/dialog";
import { Card, Empty, Facts, Loaded, Notice, Page, Scroll, Time } from "../ui/display";
import { bytes, number, sentence } from "../ui/format";
import { useAddress } from "../ui/hooks";
import { type Column, Table } from "../ui/table";
import { Rows } from "./rows";
import { Uploads } from "./uploads";

const columns: Column<Schemas["Sandbox"]>[] = [
  { title: "Name", cell: ({ name }) => <Link to={`/sandboxes/${name}`}>{name}</Link> },
  { title: "Description", style: "wide", cell: (sandbox) => <span className="muted">{sandbox.description}</span> },
  { title: "Created", cell: (sandbox) => <Time at={sandbox.created} /> },
];

export function Sandboxes() {
  const [[, navigate], { canEdit }] = [useLocation(), useCaller()];
  const [draft, setDraft] = useState<Schemas["NewSandbox"]>();
  const create = async (body: Schemas["NewSandbox"]) =>
    navigate(`/sandboxes/${(await call(api.POST("/sandboxes", { body }))).name}`);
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

export function Sandbox({ name }: { name: string }) {
  const [[, navigate], address, { canEdit }] = [useLocation(), useAddress(), useCaller()];
  const about = useSandboxes().data?.find((each) => each.name === name)?.description;
  const files = useQuery(sandboxFiles(name));
  const list = files.data ?? [];
  const chosen = list.find((file) => file.name === address.get("file")) ?? list[0];
  const remove = async () => {
    await call(api.DELETE("/sandboxes/{name}", named(name)));
    navigate("/sandboxes");
  };
  return (
    <Page
      title={name}
      about={about}
      crumbs={[["Sandboxes", "/sandboxes"]]}
      actions={
        canEdit &&
        files.isSuccess && (
          <Remove what={`sandbox ${name}`} run={remove}>
            Its files are deleted, and jobs that read them will fail.
          </Remove>
        )
      }
    >
      <Loaded query={files}>
        {() => (
          <>
            {canEdit && (
              <Uploads
                sandbox={name}
                existing={list.map((file) => file.name)}
                onUploaded={(file) => location.pathname === `/sandboxes/${name}` && address.set({ file })}
              />
            )}
            {chosen ? (
              <div className="columns aside">
                <Card title="Files">
                  <ul className="choices">
                    {list.map((file) => (
                      <li key={file.name}>
                        <Link to={address.to({ file: file.name })} replace aria-current={file === chosen || undefined}>
                          <div className="clip" title={file.name}>
                            <strong>{file.name}</strong>
                          </div>
                          <div className="muted small">
                            {bytes(file.size)} · <Time at={file.modified} />
                          </div>
                        </Link>
                      </li>
                    ))}
                  </ul>
                </Card>
                <Sample name={name} file={chosen.name} />
              </div>
            ) : (
              <Empty icon={FileSpreadsheet} title="No files yet">
                Each uploaded file shows here with its columns, their types and its first rows.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** A file's name as a path that matches only itself, not as a glob or a parameter. */
export const literalPath = (sandbox: string, file: string) => `${sandbox}/${file.replace(/[*?[{]/g, "[$&]")}`;

function Sample({ name, file }: { name: string; file: string }) {
  const { canEdit } = useCaller();
  const params = { path: { name, file } };
  const sample = useQuery({
    queryKey: ["sandboxes", name, "sample", file],
    queryFn: async ({ signal }) =>
      parseExactly<Schemas["StepPreview"]>(
        await call(api.GET("/sandboxes/{name}/files/{file}/sample", { params, signal, parseAs: "text" })),
      ),
    refetchOnWindowFocus: false,
  });
  const actions = canEdit && (
    <>
      <Remove what={file} run={() => call(api.DELETE("/sandboxes/{name}/files/{file}", { params }))}>
        Jobs that read it will fail.
      </Remove>
      <NewJob file={literalPath(name, file)} />
    </>
  );
  return (
    <Card title={file} actions={actions}>
      <Loaded query={sample}>
        {(step) => (
          <>
            <div className="padded stack">
              {step.error && (
                <Notice tone="bad">
                  <pre>{step.error.message}</pre>
                </Notice>
              )}
              <Facts
                facts={[
                  ["Rows", step.total !== undefined && number(step.total)],
                  ["Columns", step.columns?.length],
                  ...Object.entries(step.decided ?? {})
                    .filter(([key]) => key !== "schema")
                    .map(([key, value]): [string, string] => [
                      sentence(key),
                      JSON.stringify(value).replace(/^"|"$/g, "").replace('\\"', '"'),
                    ]),
                ]}
              />
              {step.notes?.map((note) => (
                <p key={note} className="muted">
                  {note}
                </p>
              ))}
            </div>
            {step.columns && (
              <Scroll label="First rows">
                <Rows {...step} />
              </Scroll>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
