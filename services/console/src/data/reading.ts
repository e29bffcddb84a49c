// How a sandbox's file is read. Options that were set on its page go with it into a query or a new job.
import { api, call, parseExactly, type Schemas } from "../api/client";
import { remembered, useRemembered } from "../ui/hooks";

export type SandboxFile = { sandbox: string; file: string };
export type ReadOptions = Record<string, string>;

/** A file's name as a path that matches only itself, not as a glob or a parameter. */
export const literalPath = ({ sandbox, file }: SandboxFile) => `${sandbox}/${file.replace(/[*?[{]/g, "[$&]")}`;

export const useReadOptions = (file: SandboxFile) => useRemembered<ReadOptions>(`reading.${literalPath(file)}`, {});
export const readOptionsOf = (path: string) => remembered<ReadOptions>(`reading.${path}`) ?? {};

/** The keys of a read step for a path. */
export function readOf(path: string): ReadOptions {
  const options = Object.entries(readOptionsOf(path)).map(([key, value]) => [key, value.replaceAll("${", () => "$${")]);
  return { sandbox: path, ...Object.fromEntries(options) };
}

/** A name for the table that a file holds. */
export const tableNameOf = (path: string) =>
  path
    .replace(/^.*\/|\..*$/g, "")
    .replace(/\W+/g, "_")
    .replace(/^[\d_]+|_+$/g, "") || "source";

export const sampleOf = ({ sandbox, file }: SandboxFile, options: ReadOptions) => ({
  queryKey: ["sandboxes", sandbox, "sample", file, options],
  queryFn: async ({ signal }: { signal: AbortSignal }) => {
    const query = { option: Object.entries(options).map(([key, value]) => `${key}=${value}`) };
    const params = { path: { name: sandbox, file }, query };
    const reply = await call(api.GET("/sandboxes/{name}/files/{file}/sample", { params, signal, parseAs: "text" }));
    return parseExactly<Schemas["StepPreview"]>(reply);
  },
  refetchOnWindowFocus: false,
});
