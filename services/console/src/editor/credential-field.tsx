import { KeyRound } from "lucide-react";
import { useSecrets } from "../api/client";
import { holdsCredential, isAddress } from "../job/credentials";
import type { Path } from "../job/yaml-render";
import { Field, IconButton } from "../ui/controls";
import { TextBox } from "../ui/text-box";
import { useCommitted } from "../ui/typing";
import { useProtect } from "./secret-store";
import { type KeyProps, useKey } from "./use-key";

/** For a value that is or may hold a key. It reaches the job's text when it is left, with the key made a secret. */
export function useCredential(path: Path, value: string, set: (value: string) => void) {
  const secrets = useSecrets().data ?? [];
  const protect = useProtect();
  const commit = (text: string) => set(protect(path, text));
  const field = useCommitted(value, commit);
  const asKey = {
    className: /^\$|\$\{/.test(field.value) ? "input" : "input masked",
    suggestions: secrets.map(({ name }) => `\${secrets.${name}}`),
  };
  return {
    box: isAddress(path) ? field : { ...field, ...asKey },
    storeButton: holdsCredential(path, value) && (
      <IconButton label="Store it as a secret" icon={KeyRound} onClick={() => commit(value)} />
    ),
  };
}

export function CredentialField(props: KeyProps) {
  const { set, text, labelled } = useKey(props);
  const { box, storeButton } = useCredential(props.path, text, set);
  const hint = isAddress(props.path) ? labelled.hint : "Pick a secret, or type the value to store it as one.";
  return (
    <Field {...labelled} hint={hint}>
      {(wiring) => (
        <div className="row">
          <TextBox {...box} {...wiring} />
          {storeButton}
        </div>
      )}
    </Field>
  );
}
