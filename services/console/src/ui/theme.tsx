import { createContext, type ReactNode, use, useLayoutEffect, useState } from "react";
import { useMedia, useRemembered } from "./hooks";

type Scheme = "light" | "dark";
const tokens = ["text", "muted", "line", "surface", "accent", "busy", "violet", "warn", "pink", "good", "bad"] as const;
export type Colours = Record<(typeof tokens)[number], string>;

/** The colour tokens as values, for what is drawn on a canvas. */
function resolveColours(): Colours {
  const probe = document.body.appendChild(document.createElement("i"));
  const entries = tokens.map((token) => {
    probe.style.color = `var(--${token})`;
    return [token, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(entries);
}

const Theme = createContext<{ scheme: Scheme; colours?: Colours; toggle: () => void }>({
  scheme: "light",
  toggle: () => {},
});
export const useTheme = () => use(Theme);

/** Follows the system until the other scheme is chosen. */
export function ThemeProvider({ children }: { children: ReactNode }) {
  const system: Scheme = useMedia("(prefers-color-scheme: dark)") ? "dark" : "light";
  const [chosen, choose] = useRemembered<Scheme | null>("theme", null);
  const [colours, setColours] = useState<Colours>();
  const scheme = chosen ?? system;
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = scheme;
    setColours(resolveColours());
  }, [scheme]);
  const toggle = () => choose(scheme !== system ? null : system === "dark" ? "light" : "dark");
  return <Theme value={{ scheme, colours, toggle }}>{children}</Theme>;
}
