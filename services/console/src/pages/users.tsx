import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { api, call, named, type Schemas, useLive } from "../api/client";
import { useCaller } from "../api/session";
import { Button, IconButton, Input } from "../ui/controls";
import { Dialog, Remove } from "../ui/dialog";
import { Badge, Card, Loaded, Page, Time } from "../ui/display";
import { sentence } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { RoleSelect, Tokens } from "./tokens";

type User = Schemas["User"];

export function Users() {
  const caller = useCaller();
  const users = useLive(["users"], () => api.GET("/users"), 30);
  const [editing, setEditing] = useState<User | "new">();
  const columns: Column<User>[] = [
    { title: "Name", style: "wide", cell: (user) => <strong>{user.name}</strong> },
    {
      title: "Role",
      cell: (user) => <Badge tone={user.role === "admin" ? "accent" : "plain"}>{sentence(user.role)}</Badge>,
    },
    { title: "Created", cell: (user) => <Time at={user.created} /> },
    {
      title: "Actions",
      style: "actions",
      cell: (user) => (
        <div className="row">
          <IconButton label={`Edit ${user.name}`} icon={Pencil} onClick={() => setEditing(user)} />
          {user.name !== caller.user && (
            <Remove what={user.name} run={() => call(api.DELETE("/users/{name}", named(user.name)))}>
              Their sessions and tokens end at once.
            </Remove>
          )}
        </div>
      ),
    },
  ];
  return (
    <Page
      title="Users"
      about="Who may sign in, and the tokens that programs use."
      actions={
        <Button look="primary" icon={Plus} onClick={() => setEditing("new")}>
          New user
        </Button>
      }
    >
      <Card>
        <Loaded query={users}>
          {(rows) => <Table label="Users" rows={rows ?? []} columns={columns} keyOf={(user) => user.name} />}
        </Loaded>
      </Card>
      <Tokens everyone />
      {editing && <UserDialog user={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}

function UserDialog({ user, onClose }: { user?: User; onClose: () => void }) {
  const [name, setName] = useState(user?.name ?? "");
  const [role, setRole] = useState(user?.role ?? "viewer");
  const [password, setPassword] = useState("");
  const run = () =>
    call(
      user
        ? api.PATCH("/users/{name}", { ...named(name), body: { role, password: password || undefined } })
        : api.POST("/users", { body: { name, role, password } }),
    );
  return (
    <Dialog
      title={user ? `Edit ${name}` : "New user"}
      onClose={onClose}
      submit={{ label: user ? "Save" : "Create", run }}
    >
      {!user && <Input label="User name" trimmed required value={name} onChange={setName} />}
      <RoleSelect value={role} onChange={setRole} />
      <Input
        label={user ? "New password" : "Password"}
        type="password"
        autoComplete="new-password"
        required={!user}
        value={password}
        onChange={setPassword}
        hint={
          user ? "Leave it empty to keep the present one. A new one ends their sessions." : "At least 8 characters."
        }
      />
    </Dialog>
  );
}
