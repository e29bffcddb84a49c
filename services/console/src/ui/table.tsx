import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./controls";
import { Scroll } from "./display";
import { number } from "./format";
import { useAddress } from "./hooks";

export type Column<Row> = {
  title: string;
  cell: (row: Row) => ReactNode;
  /** The key to sort by at the first click, after a - for descending. */
  sort?: string;
  style?: "number" | "wide" | "prose" | "actions";
};

type Props<Row> = { label: string; rows: Row[]; columns: Column<Row>[]; keyOf: (row: Row) => string; sort?: string };

export function Table<Row>({ label, rows, columns, keyOf, sort }: Props<Row>) {
  return (
    <Scroll label={label}>
      <table className="table listing">
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.title} column={column} sort={sort} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} className={column.style} data-title={column.title}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroll>
  );
}

function Heading<Row>({ column, sort }: { column: Column<Row>; sort?: string }) {
  const address = useAddress();
  const key = column.sort?.replace("-", "");
  if (!key || sort === undefined) {
    return (
      <th className={column.style}>
        <span className={column.style === "actions" ? "unseen" : undefined}>{column.title}</span>
      </th>
    );
  }
  const order = sort === key ? "ascending" : sort === `-${key}` ? "descending" : undefined;
  const next = order === "ascending" ? `-${key}` : order ? key : column.sort;
  return (
    <th className={column.style} aria-sort={order}>
      <button type="button" onClick={() => address.set({ sort: next, offset: 0 })}>
        {column.title}
        {order && (order === "ascending" ? <ArrowUp /> : <ArrowDown />)}
      </button>
    </th>
  );
}

export const pageSize = 25;

export function Pager({ total }: { total: number }) {
  const address = useAddress();
  const offset = Number(address.get("offset")) || 0;
  if (total <= pageSize && offset === 0) return null;
  return (
    <footer>
      <span className="muted grow">
        {number(Math.min(total, offset + 1))}–{number(Math.min(total, offset + pageSize))} of {number(total)}
      </span>
      <IconButton
        label="Previous page"
        icon={ChevronLeft}
        disabled={offset === 0}
        onClick={() => address.set({ offset: Math.max(0, offset - pageSize) })}
      />
      <IconButton
        label="Next page"
        icon={ChevronRight}
        disabled={offset + pageSize >= total}
        onClick={() => address.set({ offset: offset + pageSize })}
      />
    </footer>
  );
}
