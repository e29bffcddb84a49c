import { useQuery } from "@tanstack/react-query";
import { FileSpreadsheet, Pencil } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, named, sandboxFiles, useSandboxes } from "../api/client";
import { useCaller } from "../api/session";
import { IconButton, Input } from "../ui/controls";
import { Dialog, Remove } from "../ui/dialog";
import { Card, Empty, Loaded, Page, Time } from "../ui/display";
import { bytes, count } from "../ui/format";
import { useAddress } from "../ui/hooks";
import { Sample } from "./sample";
import { sandboxPage } from "./sandboxes";
import { Uploads } from "./uploads";
import { Uses } from "./uses";

/** Scrolls the list alone, since the page must stay where the sample is in view. */
function showInList(item: HTMLElement | null) {
  const list = item?.parentElement;
  if (!item || !list) return;
  list.scrollTop = Math.min(
    item.offsetTop,
    Math.max(list.scrollTop, item.offsetTop + item.offsetHeight - list.clientHeight),
  );
}

function Describe({ name, description }: { name: string; description: string }) {
  const [typed, setTyped] = useState<string>();
  const run = () => call(api.PATCH("/sandboxes/{name}", { ...named(name), body: { description: typed ?? "" } }));
  return (
    <>
      <IconButton label="Edit the description" icon={Pencil} onClick={() => setTyped(description)} />
      {typed !== undefined && (
        <Dialog title={`Describe ${name}`} onClose={() => setTyped(undefined)} submit={{ label: "Save", run }}>
          <Input label="Description" value={typed} onChange={setTyped} />
        </Dialog>
      )}
    </>
  );
}

export default function Sandbox({ name }: { name: string }) {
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
          <>
            <Describe name={name} description={about ?? ""} />
            <Remove what={`sandbox ${name}`} run={remove}>
              <p>This deletes {count(list.length, "file")}.</p>
              <Uses thing={{ sandbox: name }} change="delete" />
            </Remove>
          </>
        )
      }
    >
      <Loaded query={files}>
        {() => (
          <>
            {canEdit && (
              <Uploads
                sandbox={name}
                onUploaded={(file) => location.pathname === sandboxPage(name) && address.set({ file })}
              />
            )}
            {chosen ? (
              <div className="columns aside">
                <Card title="Files">
                  <ul className="choices">
                    {list.map((file) => (
                      <li key={file.name} ref={file === chosen ? showInList : undefined}>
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
                <Sample key={chosen.name} sandbox={name} file={chosen.name} />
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
