/** A text with what can be undone and redone. */
export type History = {
  text: string;
  past: string[];
  future: string[];
  /** The field that is being typed in, and the text before that began. */
  typing?: { field: string; base: string; at: number };
};

export type Edit = (change: (text: string) => string, field?: string) => void;

const depth = 200;
const pause = 700;

/**
 * Each keystroke in a field is applied to the text from before the first, so that emptying a value and typing another
 * keeps its place, its quotes and its comment. Keystrokes without a pause are undone together.
 */
export function edited(
  history: History,
  change: (text: string) => string,
  field: string | undefined,
  now: number,
): History {
  const typing = field !== undefined && history.typing?.field === field ? history.typing : undefined;
  const base = typing?.base ?? history.text;
  const text = change(base);
  if (text === history.text) return history;
  const past = typing && now - typing.at < pause ? history.past : [...history.past.slice(-depth), history.text];
  return { text, past, future: [], typing: field === undefined ? undefined : { field, base, at: now } };
}

export function undone(history: History): History {
  const text = history.past.at(-1);
  return text === undefined
    ? history
    : { text, past: history.past.slice(0, -1), future: [...history.future, history.text] };
}

export function redone(history: History): History {
  const text = history.future.at(-1);
  return text === undefined
    ? history
    : { text, past: [...history.past, history.text], future: history.future.slice(0, -1) };
}
