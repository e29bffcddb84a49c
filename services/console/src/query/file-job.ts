// A query over sandbox files is a job of reads and one SQL step, so "Make this a job" gives the same rows.
import { literalPath, readOf, type SandboxFile, tableNameOf } from "../data/reading";
import { addStep, blankJob, freeName, isName, readJob, sameName } from "../job/job";
import { definesName, renameTable, tableUses } from "../job/sql-names";

export type FileTable = SandboxFile & { name: string };

/** A file is known by its name without the extension, or by its whole path if another file has that name too. */
export function asTables(files: SandboxFile[]): FileTable[] {
  const counts = new Map<string, number>();
  const keyOf = ({ file }: SandboxFile) => tableNameOf(file).toLowerCase();
  for (const each of files) counts.set(keyOf(each), (counts.get(keyOf(each)) ?? 0) + 1);
  return files.map((each) => ({
    ...each,
    name: counts.get(keyOf(each)) === 1 ? tableNameOf(each.file) : `${each.sandbox}/${each.file}`,
  }));
}

/** The tables that a query reads, each once, as it spells them. */
export function namesIn(sql: string): string[] {
  const spelled = tableUses(sql, "spark").map(({ text, from, to }): [string, string] => [
    text,
    sql.slice(from, to).replace(/^`|`$/g, "").replaceAll("``", "`"),
  ]);
  return [...new Map(spelled).values()];
}

const namesakesOf = (tables: FileTable[], name: string) =>
  tables.filter(({ file }) => sameName(file, name) || sameName(tableNameOf(file), name));

/** The file at a path, or the only one that has this name with or without its extension. */
export function tableNamed(tables: FileTable[], name: string): FileTable | undefined {
  if (name.includes("/")) return tables.find((table) => name === `${table.sandbox}/${table.file}`);
  const namesakes = namesakesOf(tables, name);
  return namesakes.length === 1 ? namesakes[0] : undefined;
}

function pathOf(tables: FileTable[], name: string): string {
  const table = tableNamed(tables, name);
  if (table) return literalPath(table);
  if (name.includes("/")) return name;
  const namesakes = namesakesOf(tables, name).map((each) => `\`${each.name}\``);
  if (namesakes.length > 0)
    throw new Error(`Several files are called ${name}. Write ${namesakes.slice(0, 3).join(" or ")}.`);
  throw new Error(`No sandbox has a file called ${name}. Choose a table from the list.`);
}

export function fileJob(jobName: string, sql: string, tables: FileTable[]): string {
  const names = namesIn(sql);
  let job = readJob(blankJob(jobName));
  let query = sql.trim();
  for (const name of names) {
    let step = name;
    if (!isName(name)) {
      step = freeName(job, tableNameOf(name));
      while (definesName(sql, "spark", step) || names.some((other) => sameName(other, step)))
        step = freeName(job, `${step}_file`);
      query = renameTable(query, "spark", name.replaceAll("`", "``"), step);
    }
    job = readJob(addStep(job, step, { read: readOf(pathOf(tables, name)) }));
  }
  return addStep(job, freeName(job, "query"), { sql: `${query}\n` });
}
