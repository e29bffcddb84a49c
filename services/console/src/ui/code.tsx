import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  insertBracket,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, redo } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
  placeholder as showPlaceholder,
  tooltips,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef, useState } from "react";

export type Mark = { at: number; message: string; warning?: boolean };

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.operatorKeyword], color: "var(--violet)" },
  { tag: [tags.propertyName, tags.typeName, tags.standard(tags.name)], color: "var(--busy)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null, tags.labelName], color: "var(--warn)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
]);

const wavy = (colour: string) => ({
  backgroundImage: "none",
  textDecoration: `underline wavy var(--${colour})`,
  textUnderlineOffset: "3px",
});

const theme = EditorView.theme({
  ".cm-scroller": { font: "var(--size-small) / 1.7 var(--mono)", fontVariantLigatures: "none" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-gutters": { border: "none", background: "var(--sunken)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 8px" },
  ".cm-line": { padding: "0 10px" },
  ".cm-activeLine": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: "var(--sunken)" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-tooltip": {
    maxWidth: "440px",
    border: "1px solid var(--line-strong)",
    borderRadius: "6px",
    background: "var(--surface)",
    boxShadow: "var(--shadow-high)",
    overflow: "hidden",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { font: "var(--size-small) var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 10px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-tint)", color: "var(--text)" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
  ".cm-lintRange-error": wavy("bad"),
  ".cm-lintRange-warning": wavy("warn"),
});

/**
 * Typing over a selection is done here. Left to Chromium, it copies the old text's colour into a style attribute,
 * which the content security policy refuses.
 */
const overtyping = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty || view.state.readOnly)
      return false;
    view.dispatch(insertBracket(view.state, data) ?? { ...view.state.replaceSelection(data), userEvent: "input.type" });
    return true;
  },
});

/** Tab takes the first offer. Enter takes only one that was chosen with the arrows, and otherwise breaks the line. */
function takeOffer(view: EditorView): boolean {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
}

const ownUndo = [history(), keymap.of([...historyKeymap, { key: "Mod-Shift-z", run: redo, preventDefault: true }])];

const common = [
  overtyping,
  EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? ""),
  keymap.of([{ key: "Tab", run: takeOffer }, ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter")]),
  [
    lineNumbers(),
    highlightActiveLine(),
    bracketMatching(),
    closeBrackets(),
    autocompletion({ icons: false, selectOnOpen: false }),
    tooltips({ parent: document.body }),
  ],
  [syntaxHighlighting(colours), theme, EditorView.lineWrapping],
];

const fromOutside = Annotation.define<boolean>();
const options = new Compartment();

/** The least change between two texts, which leaves the cursor where it was. */
function difference(old: string, next: string) {
  let [from, tail] = [0, 0];
  const shortest = Math.min(old.length, next.length);
  while (from < shortest && old[from] === next[from]) from++;
  while (tail < shortest - from && old[old.length - 1 - tail] === next[next.length - 1 - tail]) tail++;
  return { from, to: old.length - tail, insert: next.slice(from, next.length - tail) };
}

type Props = {
  label: string;
  value: string;
  language: Extension;
  /** Without it the text is read-only. */
  onChange?: (value: string) => void;
  onBlur?: () => void;
  /** Whether Ctrl+Z is left to the page, as this text is all that the page edits. */
  sharedUndo?: boolean;
  /** Each new object moves the cursor to its line. */
  reveal?: { line: number };
  /** Each new object puts its text at the cursor. */
  insert?: { text: string };
  /** Whether the owner drops the space around the text, which the editor then keeps to itself. */
  trimmed?: boolean;
  marks?: Mark[];
  placeholder?: string;
  className?: string;
};

export function Code(props: Props) {
  const { label, value, language, onChange, onBlur, sharedUndo, reveal, insert, trimmed, marks } = props;
  const { placeholder = "", className = "" } = props;
  const parent = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const left = useEffectEvent(() => onBlur?.());
  const initial = useEffectEvent(() => value);
  const readOnly = !onChange;

  useEffect(() => {
    const listener = EditorView.updateListener.of((update) => {
      if (update.docChanged && !update.transactions.some((each) => each.annotation(fromOutside)))
        changed(update.state.doc.toString());
    });
    const made = new EditorView({
      parent: parent.current ?? undefined,
      doc: initial(),
      extensions: [common, listener, EditorView.domEventObservers({ blur: () => left() }), options.of([])],
    });
    setView(made);
    return () => made.destroy();
  }, []);

  useEffect(() => {
    const attributes = EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
    const hint = placeholder ? showPlaceholder(placeholder) : [];
    const undo = sharedUndo ? [] : ownUndo;
    view?.dispatch({
      effects: options.reconfigure([language, attributes, hint, undo, EditorState.readOnly.of(readOnly)]),
    });
  }, [view, language, label, placeholder, readOnly, sharedUndo]);

  useEffect(() => {
    if (!view || !reveal) return;
    const { from } = view.state.doc.line(Math.min(reveal.line, view.state.doc.lines));
    view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    view.focus();
  }, [view, reveal]);

  useEffect(() => {
    if (!view || !insert) return;
    const { from } = view.state.selection.main;
    const gap = /[\w`"]/.test(view.state.sliceDoc(Math.max(0, from - 1), from)) ? " " : "";
    view.dispatch(view.state.replaceSelection(gap + insert.text));
    view.focus();
  }, [view, insert]);

  useEffect(() => {
    const [shown, wanted] = [view?.state.doc.toString() ?? "", value.replaceAll("\r\n", "\n")];
    if ((trimmed ? shown.trim() : shown) === wanted) return;
    view?.dispatch({
      changes: difference(shown, wanted),
      annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
    });
  }, [view, value, trimmed]);

  // Marks are placed when they arrive, and from then on move with the text.
  useEffect(() => {
    if (!view || !marks) return;
    const text = view.state.doc.toString();
    const lead = trimmed ? text.length - text.trimStart().length : 0;
    const diagnostics = marks.map(({ at, message, warning }) => {
      const from = Math.max(0, Math.min(at + lead, text.trimEnd().length - 1));
      const to = from + (/^([\p{L}\p{N}_]+|\S)/u.exec(text.slice(from))?.[0].length ?? 0);
      return { from, to, message, severity: warning ? ("warning" as const) : ("error" as const) };
    });
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [view, marks, trimmed]);

  return <div ref={parent} className={`code ${className}`} />;
}
