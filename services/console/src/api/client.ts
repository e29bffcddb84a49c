import { keepPreviousData, QueryClient, useQueries, useQuery } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import type { components, paths } from "./schema";
import { forConsole } from "./wording";

export type Schemas = components["schemas"];

export const prefix = "/api/v1";
type Routes = { [Path in keyof paths as Path extends `${typeof prefix}${infer Rest}` ? Rest : never]: paths[Path] };

export const api = createClient<Routes>({ baseUrl: prefix });

export class ApiError extends Error {
  /** The refusal as the server worded it. */
  readonly detail: string;

  constructor(
    readonly status: number,
    reply?: Schemas["ErrorModel"],
  ) {
    const details = (reply?.errors ?? []).map(({ location, message }) => `\n${location}: ${message}`).join("");
    const fallback =
      status === 0
        ? "The server cannot be reached. Check that millrace serve is running."
        : `The server answered ${status}.`;
    super(forConsole(reply?.detail ?? fallback) + details);
    this.detail = reply?.detail ?? "";
  }
}

export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

type Reply<T> = { data?: T; error?: Schemas["ErrorModel"]; response: Response };

/** A call's data, or its refusal as an error. */
export async function call<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch((cause) => {
    throw cause instanceof TypeError ? new ApiError(0) : cause;
  });
  // The session may have ended, which the caller's own record will tell.
  if (response.status === 401 && !response.url.endsWith(`${prefix}/me`))
    void queries.invalidateQueries({ queryKey: ["me"] });
  if (!response.ok) throw new ApiError(response.status, error);
  return data as T;
}

/** Answers null in place of one status, such as 404. */
export const nullOn = (status: number) => (error: unknown) => {
  if (error instanceof ApiError && error.status === status) return null;
  throw error;
};

/** A view's data, fetched again every few seconds while the page is visible. */
export function useLive<T>(key: unknown[], request: (signal: AbortSignal) => Promise<Reply<T>>, seconds = 5) {
  return useQuery({
    queryKey: key,
    queryFn: ({ signal }) => call(request(signal)),
    refetchInterval: seconds * 1000,
    placeholderData: keepPreviousData,
  });
}

export const named = (name: string) => ({ params: { path: { name } } });
export const withID = (id: string) => ({ params: { path: { id } } });

export const useConnections = () => useLive(["connections"], () => api.GET("/connections"), 30);
export const useSecrets = () => useLive(["secrets"], () => api.GET("/secrets"), 30);
export const useSandboxes = () => useLive(["sandboxes"], () => api.GET("/sandboxes"), 30);
export const sandboxFiles = (name: string) => ({
  queryKey: ["sandboxes", name, "files"],
  queryFn: () => call(api.GET("/sandboxes/{name}/files", named(name))),
});

/** Every file of every sandbox. */
export function useAllFiles() {
  const sandboxes = useSandboxes();
  const names = (sandboxes.data ?? []).map(({ name }) => name);
  const listings = useQueries({ queries: names.map(sandboxFiles) });
  return {
    files: names.flatMap((sandbox, at) => (listings[at]?.data ?? []).map(({ name }) => ({ sandbox, file: name }))),
    isLoaded: [sandboxes, ...listings].every(({ isPending }) => !isPending),
  };
}

declare global {
  interface JSON {
    rawJSON(text: string): object;
  }
}

/** Parses a reply that holds cells. A number that a double would change keeps its digits, which JSON.stringify gives back. */
export const parseExactly = <T>(text: string): T =>
  JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );

export const fileAddress = (sandbox: string, file: string) =>
  `${prefix}/sandboxes/${encodeURIComponent(sandbox)}/files/${encodeURIComponent(file)}`;

type Upload = {
  sandbox: string;
  file: File;
  /** The version that the user agreed to replace. The server refuses with 412 if it holds any other. */
  replaces?: string;
  onProgress: (share: number) => void;
  signal: AbortSignal;
};

/** Sends a file to a sandbox. Unlike fetch, XMLHttpRequest tells how much has gone. */
export function upload({ sandbox, file, replaces, onProgress, signal }: Upload): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", fileAddress(sandbox, file.name));
    if (replaces) request.setRequestHeader("If-Match", `"${replaces}"`);
    else request.setRequestHeader("If-None-Match", "*");
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () =>
      request.status === 200 ? resolve() : reject(new ApiError(request.status, request.response));
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
