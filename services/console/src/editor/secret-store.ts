import { api, call, named, queries } from "../api/client";
import { withoutCredentials } from "../job/credentials";
import type { Path } from "../job/yaml-render";
import { toast } from "../ui/dialog";
import { randomText } from "../ui/random";
import { useForm } from "./form";

const pending = new Set<Promise<unknown>>();

/** Waits for the keys that have just been typed, which a save or a preview needs. It fails if one is not stored. */
export const secretsStored = () => Promise.all(pending);

/**
 * Returns a function that stores the credentials in a value as secrets, and gives the value with references to them.
 * Each gets a name of its own, so that a draft never changes a secret which a saved job uses.
 */
export function useProtect() {
  const { job, edit } = useForm();
  const store = (key: string, value: string) => {
    const name = `${`${job.name}_${key}`.replace(/\W+/g, "_").slice(0, 50)}_${randomText(5)}`;
    const reference = `\${secrets.${name}}`;
    const storing = call(api.PUT("/secrets/{name}", { ...named(name), body: { value } }));
    pending.add(storing);
    storing
      .then(
        () => {
          toast(`The key is stored as the secret ${name}.`);
          void queries.invalidateQueries({ queryKey: ["secrets"] });
        },
        (error: Error) => {
          toast(`The key was not stored, so type it again. ${error.message}`, "bad");
          edit((text) => text.replace(`: ${reference}\n`, ": ''\n").replace(reference, ""));
        },
      )
      .finally(() => pending.delete(storing));
    return reference;
  };
  return (path: Path, value: string) => withoutCredentials(path, value.trim(), store);
}
