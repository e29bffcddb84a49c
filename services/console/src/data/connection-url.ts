// A connection is a URL. These are the forms that build one, and fill themselves from one.

export type Parts = {
  scheme: string;
  host: string;
  port: string;
  user: string;
  password: string;
  path: string;
  options: string;
};
export type Part = Exclude<keyof Parts, "scheme">;

export type Kind = {
  title: string;
  /** Each with its name and its usual port. */
  schemes: Record<string, [title: string, port?: string]>;
  fields: Partial<Record<Part, [label: string, hint?: string]>>;
  /** It reaches the workers' own disks. */
  local?: boolean;
  /** It exists by itself, and cannot be added. */
  builtIn?: boolean;
};

const server = (options: string): Kind["fields"] => ({
  host: ["Host"],
  port: ["Port"],
  user: ["User"],
  password: ["Password"],
  path: ["Database"],
  options: ["Options", `Optional, such as ${options}`],
});

export const clickHouse: Kind = {
  title: "ClickHouse",
  schemes: {
    clickhouse: ["Native", "9000"],
    "clickhouse+http": ["HTTP", "8123"],
    "clickhouse+https": ["HTTPS", "8443"],
  },
  fields: server("secure=true for the native protocol over TLS"),
};

export const kinds: Kind[] = [
  clickHouse,
  {
    title: "PostgreSQL",
    schemes: { postgres: ["postgres", "5432"], postgresql: ["postgresql", "5432"] },
    fields: server("sslmode=verify-full"),
  },
  { title: "MySQL", schemes: { mysql: ["MySQL", "3306"], mariadb: ["MariaDB", "3306"] }, fields: server("tls=true") },
  {
    title: "S3",
    schemes: { s3: ["S3"] },
    fields: {
      host: ["Bucket"],
      user: ["Access key"],
      password: ["Secret key"],
      path: ["Prefix", "Optional"],
      options: ["Options", "Optional, such as endpoint=https://host:9000&region=eu-west-1"],
    },
  },
  {
    title: "Spark",
    schemes: { sc: ["Spark Connect", "15002"] },
    fields: { host: ["Host"], port: ["Port"], path: ["Settings", "Optional, such as ;use_ssl=true;token=…"] },
  },
  {
    title: "Hive metastore",
    schemes: { thrift: ["Thrift", "9083"] },
    fields: {
      host: ["Host"],
      port: ["Port"],
      user: ["User", "Optional. The owner of new tables"],
      options: ["Options", "Optional, such as timeout=2m"],
    },
  },
  {
    title: "Iceberg REST catalog",
    schemes: { https: ["HTTPS", "443"], http: ["HTTP", "80"] },
    fields: {
      host: ["Host"],
      port: ["Port"],
      user: ["Client id", "Optional"],
      password: ["Client secret"],
      path: ["Path", "Optional, such as api/catalog"],
      options: ["Options", "Optional, such as warehouse=sales"],
    },
  },
  { title: "Catalog", builtIn: true, schemes: { builtin: ["Catalog"] }, fields: {} },
  {
    title: "DuckDB",
    local: true,
    schemes: { duckdb: ["DuckDB"] },
    fields: { path: ["File", "Its full path on the workers' machines"] },
  },
  {
    title: "Folder",
    local: true,
    schemes: { file: ["Folder"] },
    fields: { path: ["Folder", "Its full path on the workers' machines"] },
  },
];

export const databases = ["ClickHouse", "PostgreSQL", "MySQL", "DuckDB"];
export const catalogs = ["Catalog", "Hive metastore", "Iceberg REST catalog"];
export const folders = ["S3", "Folder"];

/** What the server shows in place of a credential, and takes to mean the stored one. */
export const mask = "***";

export const kindOf = (address = "") => kinds.find((kind) => (address.split(":")[0] ?? "") in kind.schemes);

export const blankParts = (kind: Kind): Parts => ({
  scheme: Object.keys(kind.schemes)[0] ?? "",
  host: "",
  port: "",
  user: "",
  password: "",
  path: "",
  options: "",
});

const isIPv6 = (host: string) => /^\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?$/i.test(host);

/** Why a part cannot go into a URL. The server could only say that the whole is not one. */
export function objectionTo(part: Part, value: string): string | undefined {
  if (part === "port" && (!/^\d*$/.test(value) || Number(value) > 65_535)) return "A port is a number up to 65535.";
  if (part === "host" && !isIPv6(value) && /[\s/@?#]|:\d+$/.test(value) && !value.includes(","))
    return "Give the name or address alone, with no space, scheme or port.";
  return undefined;
}

export function toURL({ scheme, host, port, user, password, path, options }: Parts): string {
  const credentials =
    user || password ? `${encodeURIComponent(user)}${password && `:${encodeURIComponent(password)}`}@` : "";
  const machine = isIPv6(host) && !host.startsWith("[") ? `[${host}]` : host;
  const place = encodeURI(path.replace(/^\//, "")).replace(/[?#]/g, encodeURIComponent);
  return `${scheme}://${credentials}${machine}${port && `:${port}`}${place && `/${place}`}${options && `?${options}`}`;
}

/** The parts of a URL, unless the form would not put them together in the same way. */
export function toParts(address: string): Parts | undefined {
  const url = URL.parse(address);
  if (!url) return undefined;
  try {
    const parts = {
      scheme: url.protocol.slice(0, -1),
      host: url.hostname,
      port: url.port,
      user: decodeURIComponent(url.username),
      password: decodeURIComponent(url.password),
      path: decodeURIComponent(url.hostname ? url.pathname.slice(1) : url.pathname),
      options: url.search.slice(1),
    };
    const pathOf = ({ pathname }: URL) => decodeURI(pathname).replace(/^\/$/, "");
    return pathOf(new URL(toURL(parts))) === pathOf(url) ? parts : undefined;
  } catch {
    return undefined; // it has an escape that is not UTF-8
  }
}
