// What happens between a key that is pressed in a field and the value that its owner gets.
import { type KeyboardEvent, useRef, useState } from "react";
import { edited, type History, redone, undone } from "./history";

type Keys = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

/** The key that is pressed with Ctrl or ⌘, or "". A capital letter is one with Shift. */
export function shortcutOf({ key, ctrlKey, metaKey, altKey, shiftKey }: Keys): string {
  if (!(ctrlKey || metaKey) || altKey) return "";
  if (key.length > 1) return key;
  return shiftKey ? key.toUpperCase() : key.toLowerCase();
}

const undoKeys = new Map([
  ["z", undone],
  ["Z", redone],
  ["y", redone],
]);

/** Gives a field an undo of its own. The browser has one for the whole page, which reaches into other fields. */
export function useFieldUndo(value: string, onChange: (value: string) => void) {
  const history = useRef<History>(null);
  const move = (step: (from: History) => History) => {
    history.current = step(history.current?.text === value ? history.current : { text: value, past: [], future: [] });
    if (history.current.text !== value) onChange(history.current.text);
  };
  return {
    type: (text: string) => move((from) => edited(from, () => text, "field", Date.now())),
    onKeyDown: (event: KeyboardEvent) => {
      const step = undoKeys.get(shortcutOf(event));
      if (!step) return;
      event.preventDefault();
      move(step);
    },
  };
}

/** Shows the space around a value as it is typed, since more words may follow, and keeps it from the owner. */
export function useTrimmed(value: string, onChange: (value: string) => void) {
  const [typed, setTyped] = useState(value);
  return {
    value: typed.trim() === value ? typed : value,
    onChange: (text: string) => {
      setTyped(text);
      onChange(text.trim());
    },
  };
}

/**
 * Text that takes effect when its field is left, as a half-typed value would do harm.
 * Text that meets an objection stays in the field, where `refusedTyping` finds it.
 */
export function useCommitted(
  value: string,
  commit: (value: string) => void,
  objectionTo?: (value: string) => string | undefined,
) {
  const [typing, setTyping] = useState<{ text: string; over: string }>();
  const text = typing?.over === value ? typing.text : value;
  const objection = text === value ? undefined : objectionTo?.(text);
  const onBlur = () => {
    if (objection) return;
    if (text !== value) commit(text);
    setTyping(undefined);
  };
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent) => {
    if (key === "Enter" && currentTarget instanceof HTMLInputElement) onBlur();
  };
  const onChange = (typed: string) => setTyping({ text: typed, over: value });
  return { value: text, onChange, onBlur, onKeyDown, "data-objection": objection };
}

/** Why the text in some field of the page has not taken effect, if there is such a field. */
export function refusedTyping(): string | undefined {
  const field = document.querySelector<HTMLInputElement>("input[data-objection]");
  return field ? `“${field.value}” cannot be used. ${field.dataset.objection}` : undefined;
}
