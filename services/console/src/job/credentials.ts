// Finds keys and passwords in a step. Every viewer can read a job's text, so they belong in secrets.
import { pathsWhere } from "./keys";
import { endOf, parse, startOf, valuesOf } from "./yaml-edit";
import { type Path, quoted, textAt } from "./yaml-render";

const credentialName = new RegExp(
  [
    "^(proxy-)?authorization$|^cookie$|^(key|token|appid)$",
    "(secret|password|passwd|signature)$",
    "(api|access|auth|private|secret|subscription)[-_]?(key|token)$",
    "^x-.*token$",
  ].join("|"),
  "i",
);

/** Whether the value at a path of the job is a credential, to judge by its key. */
export function isCredential(path: Path): boolean {
  const [group, name] = [path.at(-2), String(path.at(-1))];
  // In a body, a bare key or token is more often a filter or a place among the pages.
  if (path.includes("body")) return credentialName.test(name) && !/^(key|token)$/i.test(name);
  if (group === "env") return credentialName.test(name) || /_(key|token)$/i.test(name);
  return ["auth", "headers", "query"].includes(String(group)) && credentialName.test(name);
}

export const isAddress = (path: Path) => ["http.url", "auth.token_url"].includes(path.slice(-2).join("."));

/** Turns a credential into the reference that takes its place. */
export type Store = (name: string, credential: string) => string;

const isClear = (text: string) => text !== "" && !/\$\{(secrets|params|row)\./.test(text);

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a % that begins no escape stands for itself
  }
}

/** A value with each credential in it replaced. A scheme such as Bearer stays, and so does the rest of an address. */
export function withoutCredentials(path: Path, value: string, store: Store): string {
  if (isAddress(path)) {
    return value
      .replace(/^(\w+:\/\/[^/:@]*:)([^/@]+)(?=@)/, (all, start: string, password: string) =>
        isClear(password) ? start + store("password", decoded(password)) : all,
      )
      .replace(/(?<=[?&])([^=&#]+)=([^&#]*)/g, (all, name: string, text: string) =>
        credentialName.test(name) && isClear(text) ? `${name}=${store(name, decoded(text.replaceAll("+", " ")))}` : all,
      );
  }
  if (!isCredential(path) || !isClear(value)) return value;
  const scheme = (path.at(-2) === "headers" && /^(bearer|basic|token) +(?=\S)/i.exec(value)?.[0]) || "";
  return scheme + store(String(path.at(-1)), value.slice(scheme.length));
}

export const holdsCredential = (path: Path, value: string) => withoutCredentials(path, value, () => "") !== value;

/** Passes each credential in a body of YAML or JSON through `protect`, and leaves the rest of its text alone. */
export function protectBody(body: string, protect: (path: Path, value: string) => string): string {
  const document = parse(body);
  const values = valuesOf(document);
  const exposed = pathsWhere(
    values,
    (path, value) => typeof value === "string" && holdsCredential(["body", ...path], value),
  );
  return exposed.reduceRight((text, path) => {
    const node = document.getIn(path, true);
    if (!node) return text; // it lies behind an alias, and is replaced at its anchor
    const reference = quoted(protect(["body", ...path], textAt(values, path)), '"');
    return text.slice(0, startOf(node)) + reference + text.slice(endOf(body, node));
  }, body);
}
