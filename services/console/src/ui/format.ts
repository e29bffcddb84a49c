const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const number = (value: number) => whole.format(value);
export const count = (value: number, noun: string) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const shortCount = (value: number, noun: string) =>
  value < 10_000 ? count(value, noun) : `${short.format(value)} ${noun}s`;
export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");

/** Rounded down, so that 100% means that nothing failed. */
export const percent = (share: number | undefined) =>
  share === undefined ? "–" : `${Math.floor(share * 100 + 1e-9)}%`;

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))} ms`;
  if (seconds < 60) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min${seconds % 60 ? ` ${seconds % 60} s` : ""}`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export const elapsed = (span: { started: string; finished?: string }) =>
  duration((span.finished ? Date.parse(span.finished) : Date.now()) - Date.parse(span.started));

export function relative(time: string, now = Date.now()): string {
  const minutes = (Date.parse(time) - now) / 60_000;
  const size = Math.abs(minutes);
  if (size < 1) return minutes > 0.1 ? "in under a minute" : "just now";
  const length =
    size < 60
      ? `${Math.floor(size)} min`
      : size < 2880
        ? `${Math.floor(size / 60)} h`
        : count(Math.round(size / 1440), "day");
  return minutes > 0 ? `in ${length}` : `${length} ago`;
}

const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const precise = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

export const moment = (time: string) => full.format(new Date(time));
export const clock = (time: string) => precise.format(new Date(time));
