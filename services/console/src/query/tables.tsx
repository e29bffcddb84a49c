import { TextCursorInput } from "lucide-react";
import { useState } from "react";
import { IconButton, SearchBox } from "../ui/controls";
import { Failure, Loading } from "../ui/display";
import { number } from "../ui/format";
import type { Source, Table } from "./sources";

type Props = {
  source: Source;
  onOpen?: (table: Table) => void;
  onTable: (table: Table) => void;
  onColumn: (name: string) => void;
};

const mostShown = 200;

export function Tables({ source, ...actions }: Props) {
  const [search, setSearch] = useState("");
  const words = search.toLowerCase().split(/\s+/);
  const found = source.tables.filter(({ group, title, columns = [] }) => {
    const text = [group, title, ...columns.map(({ name }) => name)].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const shown = found.slice(0, mostShown);
  return (
    <>
      <SearchBox label="Find a table" value={search} onChange={setSearch} />
      <Failure error={source.error} />
      {source.isLoading && <Loading />}
      <section className="tables" aria-label="Tables">
        {[...new Set(shown.map(({ group }) => group))].map((group) => (
          <div key={group}>
            <h2 className="clip">{group}</h2>
            {shown
              .filter((table) => table.group === group)
              .map((table) => (
                <Branch key={table.title} table={table} {...actions} />
              ))}
          </div>
        ))}
      </section>
      {found.length > mostShown && <p className="hint">Search to see the other {number(found.length - mostShown)}.</p>}
      {found.length === 0 && !source.isLoading && !source.error && (
        <p className="hint">{search ? "No table matches." : "There are no tables yet."}</p>
      )}
    </>
  );
}

function Branch({ table, onOpen, onTable, onColumn }: Omit<Props, "source"> & { table: Table }) {
  const [isOpen, setOpen] = useState(false);
  const toggle = () => {
    setOpen(!isOpen);
    onOpen?.(table);
  };
  return (
    <>
      <div className="row">
        <button type="button" className="branch grow clip" title={table.title} aria-expanded={isOpen} onClick={toggle}>
          {table.title}
        </button>
        <IconButton label={`Insert ${table.title}`} icon={TextCursorInput} onClick={() => onTable(table)} />
      </div>
      {isOpen && (
        <ul>
          {table.columns?.map(({ name, type }) => (
            <li key={name}>
              <button type="button" className="row" title={`${name} ${type}`} onClick={() => onColumn(name)}>
                <span className="clip grow">{name}</span> <span className="muted mono clip">{type}</span>
              </button>
            </li>
          ))}
          {!table.columns && <li className="hint">{table.error ?? "Reading its columns…"}</li>}
        </ul>
      )}
    </>
  );
}
