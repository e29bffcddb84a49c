import type { Schemas } from "../api/client";
import { download, toCSV } from "../ui/csv";

type Sample = Pick<Schemas["StepPreview"], "sample"> & { columns?: Pick<Schemas["Column"], "name" | "type">[] | null };

const textOf = (cell: unknown) => (typeof cell === "string" ? cell : JSON.stringify(cell));
const isNumeric = (type = "") => /^(tinyint|smallint|int|bigint|float|double|decimal)\b/.test(type);

export function Rows({ columns, sample }: Sample) {
  return (
    <table className="table rows">
      <thead>
        <tr>
          {columns?.map(({ name, type }, at) => (
            <th key={at} className={isNumeric(type) ? "number" : undefined}>
              {name}
              <span className="mono">{type}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {sample?.map((row, line) => (
          <tr key={line}>
            {row?.map((cell, at) => (
              <td
                key={at}
                className={isNumeric(columns?.[at]?.type) ? "number" : undefined}
                title={cell === null ? undefined : textOf(cell)}
              >
                {cell === null ? <i className="muted">NULL</i> : textOf(cell).replace(/\r?\n/g, "↵")}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function downloadRows(name: string, { columns, sample }: Sample) {
  const rows = (sample ?? []).map((row) => (row ?? []).map((cell) => (cell === null ? "" : textOf(cell))));
  download(`${name}.csv`, toCSV([(columns ?? []).map((column) => column.name), ...rows]), "text/csv");
}
