import { useQuery } from "@tanstack/react-query";
import { api, call, type Schemas } from "../api/client";
import { Badge, Loaded } from "../ui/display";
import { count } from "../ui/format";

type Use = Schemas["Use"];
type Thing = { sandbox: string; file?: string } | { connection: string } | { secret: string };
type Change = "delete" | "replace";

function withoutFile({ dated, other_files, incremental, modes }: Use): string {
  if (dated)
    return "A run for this file's date goes without it, and fails if it has no other. Other dates are not affected.";
  if (!other_files) return "Its runs fail until there is a file for it to read. The rows that it has loaded stay.";
  const goesOn = `It goes on with its ${count(other_files, "other file")}.`;
  if (incremental) return `${goesOn} Rows that it has loaded from this one stay, and any others are never loaded.`;
  if (modes?.includes("overwrite")) return `${goesOn} Its next run removes this file's rows from the target.`;
  if (modes?.includes("overwrite_partitions"))
    return `${goesOn} This file's rows leave each partition that it replaces.`;
  if (modes?.includes("replace_where")) return `${goesOn} This file's rows leave the range that it replaces.`;
  return `${goesOn} The rows that it has loaded stay.`;
}

function withNewFile({ dated, incremental, modes }: Use): string {
  const appends = modes?.includes("append");
  if (incremental === "files" && appends)
    return "If it has loaded this file, other content fails its runs until a full refresh. Put new rows in a new file.";
  if (incremental === "rows") return "It loads only those rows of the new file that are new by its cursor.";
  const reads = `${dated ? "A run for this file's date" : "Its next run"} reads the new file`;
  return appends ? `${reads} and appends all its rows, also those that it has loaded before.` : `${reads}.`;
}

function fateOf(use: Use, thing: Thing, change: Change): string {
  if ("file" in thing) return change === "delete" ? withoutFile(use) : withNewFile(use);
  if (change === "delete") return "Its runs fail from now on.";
  return "secret" in thing ? "It uses the new value from its next run on." : "It goes by the new settings from now on.";
}

/** Names the stored jobs that use a thing, and says what a change does to each. */
export function Uses({ thing, change }: { thing: Thing; change: Change }) {
  const uses = useQuery({
    queryKey: ["uses", thing],
    queryFn: () => call(api.GET("/uses", { params: { query: thing } })),
    gcTime: 0,
  });
  return (
    <Loaded query={uses}>
      {(list) =>
        list?.length ? (
          <section className="field" aria-label="Jobs that use it">
            <h3 className="field-label">Jobs that use it</h3>
            <ul className="uses">
              {list.map((use) => (
                <li key={`${use.job} ${use.step}`}>
                  <div className="row wrap">
                    <a href={`/jobs/${use.job}`} target="_blank" rel="noreferrer">
                      {use.job}
                    </a>
                    <span className="muted grow">step {use.step}</span>
                    {use.active && <Badge tone="accent">Active</Badge>}
                  </div>
                  {fateOf(use, thing, change)}
                </li>
              ))}
            </ul>
          </section>
        ) : (
          <p className="muted">No stored job uses it with its default parameters.</p>
        )
      }
    </Loaded>
  );
}
