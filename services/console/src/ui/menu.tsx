import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";

/** A panel under a button. Escape closes it, and so does a click or the focus anywhere else. */
export function Menu({ label, icon: Icon, children }: { label: string; icon: LucideIcon; children: ReactNode }) {
  const menu = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const stop = new AbortController();
    const closeUnlessInside = ({ target }: Event) => {
      if (target instanceof Node && !menu.current?.contains(target)) menu.current?.removeAttribute("open");
    };
    const closeOnEscape = ({ key }: KeyboardEvent) => {
      if (key !== "Escape" || !menu.current?.open) return;
      menu.current.open = false;
      menu.current.querySelector("summary")?.focus();
    };
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, closeUnlessInside, { signal: stop.signal });
    addEventListener("keydown", closeOnEscape, { signal: stop.signal });
    return () => stop.abort();
  }, []);
  return (
    <details ref={menu} className="menu">
      <summary className="button">
        <Icon />
        {label}
      </summary>
      <div tabIndex={-1}>{children}</div>
    </details>
  );
}
