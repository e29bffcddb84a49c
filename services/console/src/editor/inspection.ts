// What the server says of a draft: its problems, its columns and its first rows.

import { keepPreviousData, queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useRef } from "react";
import { ApiError, api, call, parseExactly, type Schemas } from "../api/client";
import { useCaller } from "../api/session";
import { type Job, readJob, type Step, upstreamOf } from "../job/job";
import { blanksOf, withoutUnfinished } from "../job/keys";
import { byStep } from "../job/positions";
import { blockItem } from "../job/yaml-render";
import { useDebounced } from "../ui/hooks";
import { askFor } from "./labels";
import { secretsStored } from "./secret-store";

export type Validation = Schemas["Validation"] & { source: string };
export type Preview = Schemas["Preview"] & { source: string };
/** The stored job whose files the text may read. */
export type Stored = Pick<Schemas["Draft"], "job" | "version">;
export type Columns = Map<string, Schemas["Column"][]>;

export const validationOf = (source: string, stored: Stored) =>
  queryOptions({
    queryKey: ["validation", stored, source],
    queryFn: async ({ signal }): Promise<Validation> => ({
      ...(await call(api.POST("/validate", { body: { source, ...stored }, signal }))),
      source,
    }),
    gcTime: 10_000,
  });

export function useValidation(text: string, stored: Stored) {
  const source = useDebounced(text, 400);
  return useQuery({
    ...validationOf(source, stored),
    enabled: useCaller().canEdit && source !== "",
    placeholderData: keepPreviousData,
    // The server does not wait for a slow source, and has its columns a little later.
    refetchInterval: ({ state }) => {
      const isWaiting = state.data?.steps?.some(({ kind, columns }) => kind === "read" && !columns);
      return isWaiting && state.dataUpdateCount < 4 ? 4000 : false;
    },
  });
}

/** The columns of a step's inputs. They are asked for without the rest of the job, which may be half written. */
export function useInputColumns(job: Job, step: Step, stored: Stored): Columns {
  const upstream = upstreamOf(job, step.name);
  const steps = job.steps.filter(({ name }) => upstream.has(name)).map(({ values }) => values);
  const { data } = useValidation(steps.length > 0 ? `${blockItem({ ...job.values, steps }, "")}\n` : "", stored);
  return useMemo(() => new Map(data?.steps?.map(({ name, columns }) => [name, columns ?? []])), [data]);
}

export function usePreview(stored: Stored) {
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const preview = useMutation({
    mutationFn: async (source: string): Promise<Preview> => {
      running.current?.abort();
      running.current = new AbortController();
      await secretsStored();
      const body = { source: withoutUnfinished(source), ...stored };
      for (const step of readJob(body.source).steps) {
        const [blank] = blanksOf(step);
        if (blank) throw new Error(`Step ${step.name}: ${askFor(blank)}`);
      }
      const reply = await call(api.POST("/preview", { body, signal: running.current.signal, parseAs: "text" })).catch(
        (error) => {
          throw error instanceof ApiError ? new Error(byStep(error.message, body.source)) : error;
        },
      );
      return { ...parseExactly<Schemas["Preview"]>(reply), source };
    },
  });
  const stop = () => {
    running.current?.abort();
    preview.reset();
  };
  return { ...preview, stop };
}
