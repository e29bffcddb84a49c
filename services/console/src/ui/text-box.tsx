import { type ChangeEvent, type InputHTMLAttributes, type KeyboardEvent, useId, useState } from "react";
import { useFieldUndo, useTrimmed } from "./typing";

type Box = HTMLInputElement | HTMLTextAreaElement;

export type TextBoxProps = Omit<InputHTMLAttributes<Box>, "value" | "onChange"> & {
  value: string;
  onChange?: (value: string) => void;
  /** Whether space around the text is dropped, as for a name, where it would be invisible and mean another thing. */
  trimmed?: boolean;
  /** Whether it takes several lines. It does so by itself for a value that has them, which one line would join. */
  lines?: boolean;
  suggestions?: string[];
  /** Takes a suggestion that was picked, in place of onChange. */
  onPick?: (value: string) => void;
};

/** Every place where text is typed, but for code. */
export function TextBox({ value, onChange, trimmed, lines, suggestions, onPick, onKeyDown, ...rest }: TextBoxProps) {
  const list = useId();
  const [hadLines] = useState(value.includes("\n"));
  const whole = { value, onChange: (text: string) => onChange?.(text) };
  const bare = useTrimmed(whole.value, whole.onChange);
  const field = trimmed ? bare : whole;
  const undo = useFieldUndo(field.value, field.onChange);
  const shared = {
    className: "input",
    autoComplete: "off",
    spellCheck: false,
    value: field.value,
    onChange: ({ target, nativeEvent }: ChangeEvent<Box>) => {
      const picked = !("inputType" in nativeEvent) || nativeEvent.inputType === "insertReplacementText";
      if (picked && onPick) onPick(target.value);
      else undo.type(target.value);
    },
    onKeyDown: (event: KeyboardEvent<Box>) => {
      undo.onKeyDown(event);
      onKeyDown?.(event);
    },
    ...rest,
  };
  if (lines || hadLines || value.includes("\n")) return <textarea {...shared} />;
  return (
    <>
      <input list={suggestions && list} {...shared} />
      {suggestions && (
        <datalist id={list}>
          {[...new Set(suggestions)].map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}
