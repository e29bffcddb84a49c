import type { UseQueryResult } from "@tanstack/react-query";
import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleX,
  Info,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { moment, relative, sentence } from "./format";
import { useTitle } from "./hooks";

export type Tone =
  | "good"
  | "bad"
  | "warn"
  | "busy"
  | "accent"
  | "plain"
  | "read"
  | "sql"
  | "check"
  | "write"
  | "copy"
  | "exec"
  | "script"
  | "pyspark";

type PageProps = {
  title: string;
  about?: ReactNode;
  beside?: ReactNode;
  crumbs?: [string, string][];
  actions?: ReactNode;
  children: ReactNode;
};

export function Page({ title, about, beside, crumbs, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div className="page">
      <header>
        <div className="grow">
          {crumbs && (
            <nav className="crumbs" aria-label="Breadcrumb">
              {crumbs.map(([label, to]) => (
                <Fragment key={to}>
                  <Link to={to}>{label}</Link>/
                </Fragment>
              ))}
            </nav>
          )}
          <div className="row">
            <h1>{title}</h1>
            {beside}
          </div>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: { title?: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      {title && (
        <header>
          <h2 className="grow clip">{title}</h2>
          {actions}
        </header>
      )}
      {children}
    </section>
  );
}

export function Tile({ icon: Icon, tone }: { icon: LucideIcon; tone: Tone }) {
  return (
    <span className="tile" data-tone={tone}>
      <Icon />
    </span>
  );
}

export function Empty({
  icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="empty">
      <Tile icon={icon} tone="accent" />
      <strong>{title}</strong>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

const statuses: Record<string, [Tone, LucideIcon]> = {
  running: ["busy", LoaderCircle],
  succeeded: ["good", CircleCheck],
  failed: ["bad", CircleX],
  cancelled: ["plain", Ban],
  warning: ["warn", TriangleAlert],
};
export const toneOf = (status: string) => statuses[status]?.[0] ?? "plain";

export function StatusIcon({ status }: { status: string }) {
  const Icon = statuses[status]?.[1] ?? CircleDashed;
  return <Icon className={`toned ${status === "running" ? "spin" : ""}`} data-tone={toneOf(status)} />;
}

export function Status({ status }: { status: string }) {
  return (
    <Badge tone={toneOf(status)}>
      <StatusIcon status={status} />
      {sentence(status)}
    </Badge>
  );
}

const noticeIcons = { good: CircleCheck, bad: CircleAlert, warn: TriangleAlert, busy: Info };

export function Notice({ tone, children }: { tone: keyof typeof noticeIcons; children: ReactNode }) {
  const Icon = noticeIcons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

/** A warning of several lines has a table in them. */
export function Warning({ text }: { text: string }) {
  return <Notice tone="warn">{text.includes("\n") ? <pre>{text}</pre> : text}</Notice>;
}

export function Failure({ error }: { error: Error | null | undefined }) {
  if (!error) return null;
  return <Notice tone="bad">{error.message.includes("\n") ? <pre>{error.message}</pre> : error.message}</Notice>;
}

export function Loading() {
  return (
    <div className="empty muted" role="status" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}

/** Shows a query's data, which stays in view while a later fetch fails. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  return (
    <>
      {query.error && (
        <div className="padded">
          <Failure error={query.error} />
        </div>
      )}
      {query.data === undefined ? !query.error && <Loading /> : children(query.data)}
    </>
  );
}

export function Time({ at }: { at: string | undefined }) {
  return at ? (
    <time dateTime={at} title={moment(at)}>
      {relative(at)}
    </time>
  ) : (
    <span className="muted">–</span>
  );
}

export function Meter({ share, label, tone = "accent" }: { share: number; label: string; tone?: Tone }) {
  const filled = Math.round(Math.min(1, share || 0) * 100);
  return (
    <div className="meter" data-tone={tone} role="progressbar" aria-label={label} aria-valuenow={filled}>
      <div style={{ width: `${filled}%` }} />
    </div>
  );
}

/** Facts that have no value are left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {facts.map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

export type Tab = { to: string; label: ReactNode; current: boolean };

export function Tabs({ label, tabs, replace }: { label: string; tabs: Tab[]; replace?: boolean }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab, at) => (
        <Link key={at} to={tab.to} replace={replace} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

/** A region that scrolls, by keyboard too. */
export function Scroll({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll only what has the focus
    <section className="scroll" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}
