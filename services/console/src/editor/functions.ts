import type { Completion } from "@codemirror/autocomplete";
import reference from "../../../../docs/spark-functions.md?raw";

/** Spark's functions and their aliases, from the page that the translator's own catalogue generates. */
export const sparkFunctions: Completion[] = [...reference.matchAll(/^\| `(\w+)(\(.*?)` \|(.*?)\|/gm)].flatMap(
  ([, name = "", detail = "", aliases = ""]) =>
    [name, ...(aliases.match(/\w+/g) ?? [])].map((label) => ({
      label,
      detail: detail.split(` or ${name}(`)[0],
      boost: -1,
    })),
);
