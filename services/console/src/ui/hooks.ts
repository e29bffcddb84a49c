import { useEffect, useState, useSyncExternalStore } from "react";
import { useLocation, useSearch } from "wouter";

type Changes = Record<string, string | number | undefined>;

/** The view's state in the address. A key that is set to nothing is left out. */
export function useAddress() {
  const [, navigate] = useLocation();
  useSearch();
  const to = (changes: Changes) => {
    const query = new URLSearchParams(location.search);
    for (const [key, value] of Object.entries(changes)) {
      if (value) query.set(key, String(value));
      else query.delete(key);
    }
    return location.pathname + (query.size > 0 ? `?${query}` : "");
  };
  const query = new URLSearchParams(location.search);
  return {
    get: (key: string) => query.get(key) ?? "",
    to,
    set: (changes: Changes) => navigate(to(changes), { replace: true }),
  };
}

export function useDebounced<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

export const remember = <T>(key: string, value: T, storage = localStorage) =>
  storage.setItem(`millrace.${key}`, JSON.stringify(value));

export const remembered = <T>(key: string, storage = localStorage): T | null =>
  JSON.parse(storage.getItem(`millrace.${key}`) ?? "null");

/** A preference that this browser remembers, or with sessionStorage this tab. */
export function useRemembered<T>(key: string, initial: T, storage = localStorage): [T, (value: T) => void] {
  const [value, setValue] = useState<T>(() => remembered<T>(key, storage) ?? initial);
  const change = (next: T) => {
    remember(key, next, storage);
    setValue(next);
  };
  return [value, change];
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Millrace`;
  }, [title]);
}

export function useSize(element: HTMLElement | null): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useEffect(() => {
    if (!element) return;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

export function useMedia(query: string): boolean {
  return useSyncExternalStore(
    (notify) => {
      const media = matchMedia(query);
      media.addEventListener("change", notify);
      return () => media.removeEventListener("change", notify);
    },
    () => matchMedia(query).matches,
  );
}
