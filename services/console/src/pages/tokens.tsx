import { Plus, Ticket } from "lucide-react";
import { useState } from "react";
import { api, call, type Schemas, useLive, withID } from "../api/client";
import { useCaller } from "../api/session";
import { Button, Input, Select } from "../ui/controls";
import { Dialog, Remove } from "../ui/dialog";
import { Card, Empty, Loaded, Time } from "../ui/display";
import { sentence } from "../ui/format";
import { randomText } from "../ui/random";
import { type Column, Table } from "../ui/table";

type Role = Schemas["User"]["role"];
const roles: Role[] = ["viewer", "editor", "admin"];
const rights: Record<Role, string> = {
  viewer: "Sees jobs, runs and data, and changes nothing.",
  editor: "Also builds and runs jobs, and manages files, connections and secrets.",
  admin: "Also manages users.",
};

/** Offers no role above the caller's own. */
export function RoleSelect({ value, onChange }: { value: Role; onChange: (role: Role) => void }) {
  const offered = roles.slice(0, roles.indexOf(useCaller().role) + 1);
  return (
    <Select
      label="Role"
      hint={rights[value]}
      value={value}
      options={offered.map((role) => [role, sentence(role)])}
      onChange={(chosen) => onChange(roles.find((role) => role === chosen) ?? value)}
    />
  );
}

const columns: Column<Schemas["Token"]>[] = [
  { title: "Name", style: "wide", cell: (token) => <strong>{token.name}</strong> },
  { title: "User", cell: (token) => token.user ?? "–" },
  { title: "Role", cell: (token) => sentence(token.role) },
  { title: "Created", cell: (token) => <Time at={token.created} /> },
  { title: "Expires", cell: (token) => (token.expires ? <Time at={token.expires} /> : "Never") },
  {
    title: "Actions",
    style: "actions",
    cell: (token) => (
      <Remove verb="Revoke" what={token.name} run={() => call(api.DELETE("/tokens/{id}", withID(token.id)))}>
        Programs that use it are refused from now on.
      </Remove>
    ),
  },
];

export function Tokens({ everyone }: { everyone?: boolean }) {
  const caller = useCaller();
  const tokens = useLive(["tokens"], () => api.GET("/tokens"), 30);
  const [creating, setCreating] = useState(false);
  const shown = (tokens.data ?? []).filter((token) => everyone || token.user === caller.user);
  return (
    <Card
      title={everyone ? "Everyone's API tokens" : "API tokens"}
      actions={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <Loaded query={tokens}>
        {() =>
          shown.length > 0 ? (
            <Table label="Tokens" rows={shown} columns={columns} keyOf={(token) => token.id} />
          ) : (
            <Empty icon={Ticket} title="No tokens yet">
              Make one to use the command line or the API against this server.
            </Empty>
          )
        }
      </Loaded>
      {creating && <TokenDialog onClose={() => setCreating(false)} />}
    </Card>
  );
}

function TokenDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>(useCaller().canEdit ? "editor" : "viewer");
  const [days, setDays] = useState("90");
  const [value, setValue] = useState("");
  const [request_id] = useState(() => randomText(16));
  const run = async () => {
    const expires = days ? new Date(Date.now() + Number(days) * 86_400_000).toISOString() : undefined;
    setValue((await call(api.POST("/tokens", { body: { name, role, expires, request_id } }))).value);
  };
  return (
    <Dialog title="New token" onClose={onClose} submit={value ? undefined : { label: "Create", stayOpen: true, run }}>
      {value ? (
        <Input
          label="Token"
          readOnly
          autoFocus
          value={value}
          onFocus={(event) => event.target.select()}
          hint={`Copy it now: it is not shown again. Set it as MILLRACE_TOKEN, with MILLRACE_SERVER=${location.origin}.`}
        />
      ) : (
        <>
          <Input label="Name" trimmed required hint="What it is for." value={name} onChange={setName} />
          <RoleSelect value={role} onChange={setRole} />
          <Select
            label="Expires"
            value={days}
            onChange={setDays}
            options={[
              ["30", "In 30 days"],
              ["90", "In 90 days"],
              ["365", "In a year"],
              ["", "Never"],
            ]}
          />
        </>
      )}
    </Dialog>
  );
}
