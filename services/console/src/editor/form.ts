import { createContext, use } from "react";
import { type Job, readJob } from "../job/job";
import type { Path } from "../job/yaml-render";
import type { Edit } from "../ui/history";
import type { Stored, Validation } from "./inspection";
import type { Problem } from "./problems";

/** The part of JSON Schema that describes a job file. */
export type Schema = {
  type?: string | string[];
  description?: string;
  enum?: string[];
  oneOf?: Schema[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
};

/** The server's own schema, so that the forms have a field for every key that it takes. */
export async function fetchJobSchema(): Promise<Schema> {
  const response = await fetch("/job.schema.json");
  if (!response.ok) throw new Error(`The server answered ${response.status} for the schema of job files.`);
  return response.json();
}

export const propertiesOf = (schema?: Schema) =>
  schema?.properties ?? schema?.oneOf?.find((each) => each.properties)?.properties;

export const schemaAt = (root: Schema, path: Path) =>
  path.reduce<Schema | undefined>(
    (schema, key) => (typeof key === "number" ? schema?.items : propertiesOf(schema)?.[key]),
    root,
  );

type FormState = { job: Job; edit: Edit; schema: Schema; stored: Stored; validation?: Validation; problems: Problem[] };

export const Form = createContext<FormState>({
  job: readJob(""),
  edit: () => {},
  schema: {},
  stored: {},
  problems: [],
});
export const useForm = () => use(Form);
