import { type MouseEvent, useState } from "react";
import { flushSync } from "react-dom";
import type { StepKind } from "../job/job";
import { SearchBox } from "../ui/controls";
import { Tile } from "../ui/display";
import { type Entry, palette } from "./catalogue";
import { dragType } from "./graph";

const groups: [string, StepKind[]][] = [
  ["Read", ["read"]],
  ["Transform", ["sql", "check"]],
  ["Write", ["write", "copy", "exec"]],
];

export function Palette({ onAdd }: { onAdd: (entry: Entry) => void }) {
  const [search, setSearch] = useState("");
  const words = search.toLowerCase().split(/\s+/);
  const found = palette.filter(({ title, about, kind }) =>
    words.every((word) => `${title} ${about} ${kind}er`.toLowerCase().includes(word)),
  );
  // From the keyboard the new step's form is many tab stops away, so the focus goes there.
  const add = (entry: Entry, { detail: clicks }: MouseEvent) => {
    flushSync(() => onAdd(entry));
    if (clicks === 0) document.querySelector<HTMLInputElement>(".inspector input")?.focus();
  };
  return (
    <section className="palette" aria-label="Palette">
      <SearchBox label="Find a step" value={search} onChange={setSearch} />
      {groups.map(([title, kinds]) => {
        const entries = found.filter(({ kind }) => kinds.includes(kind));
        return (
          entries.length > 0 && (
            <div key={title}>
              <h2>{title}</h2>
              {entries.map((entry) => (
                <button
                  key={entry.id}
                  type="button"
                  className="row"
                  title={entry.about}
                  draggable
                  onClick={(event) => add(entry, event)}
                  onDragStart={(event) => event.dataTransfer.setData(dragType, entry.id)}
                >
                  <Tile icon={entry.icon} tone={entry.kind} />
                  {entry.title}
                </button>
              ))}
            </div>
          )
        );
      })}
      {found.length === 0 && <p className="hint padded">No step matches.</p>}
    </section>
  );
}
