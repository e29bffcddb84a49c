import { useEffect, useEffectEvent } from "react";
import { flushSync } from "react-dom";
import { shortcutOf } from "../ui/typing";

/** Some fields hold their text back until they are left, so the one with the focus is left and entered again. */
function commitTyping() {
  const field = document.activeElement;
  if (!(field instanceof HTMLElement) || !field.closest(".inspector")) return;
  flushSync(() => field.blur());
  field.focus({ preventScroll: true });
}

/** Keys with Ctrl or ⌘, unless the field that has the focus takes them. Each acts on all that has been typed. */
export function useShortcuts(actions: Record<string, (() => void) | undefined>) {
  const has = useEffectEvent((key: string) => Object.hasOwn(actions, key));
  const act = useEffectEvent((key: string) => actions[key]?.());
  useEffect(() => {
    const pressed = (event: KeyboardEvent) => {
      const key = shortcutOf(event);
      if (!has(key) || event.defaultPrevented || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      commitTyping();
      act(key);
    };
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
}
