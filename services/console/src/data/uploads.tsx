import { Upload, X } from "lucide-react";
import { useState } from "react";
import { nullOn, queries, type Schemas, sandboxFiles, upload } from "../api/client";
import { IconButton } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Meter, Tile, Time } from "../ui/display";
import { bytes, percent } from "../ui/format";
import { useLeaveGuard } from "../ui/leaving";
import { Uses } from "./uses";

type Transfer = { file: File; stop: AbortController; share: number; error?: string };
type Props = { sandbox: string; onUploaded: (name: string) => void };
type Question = { file: File; stored: Schemas["SandboxFile"]; answer: (replace: boolean) => void };

export function Uploads({ sandbox, onUploaded }: Props) {
  const [transfers, setTransfers] = useState<Transfer[]>([]);
  const [questions, setQuestions] = useState<Question[]>([]);
  const [over, setOver] = useState(false);
  const change = (file: File, changes: Partial<Transfer>) =>
    setTransfers((all) => all.map((each) => (each.file === file ? { ...each, ...changes } : each)));
  const forget = (file: File) => setTransfers((all) => all.filter((each) => each.file !== file));
  useLeaveGuard(transfers.some(({ error }) => !error) && "Leave, and stop the uploads?", () => {
    for (const { stop } of transfers) stop.abort();
  });

  async function mayReplace(file: File, stored: Schemas["SandboxFile"]): Promise<boolean> {
    const replace = await new Promise<boolean>((answer) => setQuestions((all) => [...all, { file, stored, answer }]));
    setQuestions((all) => all.filter((each) => each.file !== file));
    return replace;
  }

  /** Asks about the file that is there now, and again if a colleague's arrives before this one does. */
  async function store(file: File, signal: AbortSignal): Promise<boolean> {
    const stored = (await queries.fetchQuery(sandboxFiles(sandbox)))?.find(({ name }) => name === file.name);
    if (stored && !(await mayReplace(file, stored))) return false;
    const onProgress = (share: number) => change(file, { share });
    const sent = await upload({ sandbox, file, replaces: stored?.version, onProgress, signal }).catch(nullOn(412));
    return sent !== null || store(file, signal);
  }

  async function send(files: File[]) {
    const added = files.map((file) => ({ file, stop: new AbortController(), share: 0 }));
    setTransfers((all) => [...all, ...added]);
    for (const { file, stop } of added) {
      try {
        const isStored = await store(file, stop.signal);
        forget(file);
        await queries.invalidateQueries({ queryKey: ["sandboxes", sandbox] });
        if (isStored) onUploaded(file.name);
      } catch (error) {
        change(file, { error: error instanceof Error ? error.message : String(error) });
      }
    }
  }

  return (
    <>
      <label
        className={`dropzone ${over ? "over" : ""}`}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(true);
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          void send([...event.dataTransfer.files]);
        }}
      >
        <Tile icon={Upload} tone="accent" />
        <div>
          <strong>Drop files here, or choose them</strong>
          <div className="muted">CSV, Excel, JSON, JSON Lines or Parquet, also compressed</div>
        </div>
        <input
          className="unseen"
          type="file"
          multiple
          onChange={({ target }) => {
            void send([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </label>
      {questions.slice(0, 1).map((question) => (
        <Replace key={question.file.name + question.stored.version} sandbox={sandbox} {...question} />
      ))}
      {transfers.map(({ file, stop, share, error }, at) => (
        <div key={at} className="card padded row">
          <div className="grow field">
            <div className="row">
              <strong className="grow clip">{file.name}</strong>
              <span className="muted">
                {percent(share)} of {bytes(file.size)}
              </span>
            </div>
            {error ? (
              <div role="alert" className="toned" data-tone="bad">
                {error}
              </div>
            ) : (
              <Meter label={`Upload of ${file.name}`} share={share} />
            )}
          </div>
          <IconButton
            label={`${error ? "Dismiss" : "Stop"} ${file.name}`}
            icon={X}
            onClick={() => {
              stop.abort();
              forget(file);
            }}
          />
        </div>
      ))}
    </>
  );
}

function Replace({ sandbox, file, stored, answer }: Question & { sandbox: string }) {
  return (
    <Dialog
      title={`Replace ${file.name}?`}
      onClose={() => answer(false)}
      submit={{ label: "Replace", danger: true, run: () => answer(true) }}
    >
      <p>
        The sandbox has a file of this name, of {bytes(stored.size)}, uploaded <Time at={stored.modified} />. Yours has{" "}
        {bytes(file.size)}.
      </p>
      <Uses thing={{ sandbox, file: file.name }} change="replace" />
    </Dialog>
  );
}
