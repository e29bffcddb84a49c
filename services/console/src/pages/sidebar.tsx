import {
  Activity,
  CircleUser,
  FolderOpen,
  KeyRound,
  LayoutDashboard,
  LogOut,
  type LucideIcon,
  Moon,
  Plug,
  Server,
  Sun,
  TextSearch,
  Users,
  Workflow,
} from "lucide-react";
import { Link, useLocation } from "wouter";
import { api, call } from "../api/client";
import { become, useCaller } from "../api/session";
import { useAction } from "../ui/dialog";
import { useMedia } from "../ui/hooks";
import { mayLeave } from "../ui/leaving";
import { useTheme } from "../ui/theme";

function Item({ to, icon: Icon, label }: { to: string; icon: LucideIcon; label: string }) {
  const [path] = useLocation();
  return (
    <Link
      to={to}
      className="nav-item"
      title={label}
      aria-current={path === to || path.startsWith(`${to}/`) ? "page" : undefined}
    >
      <Icon />
      <span className="clip">{label}</span>
    </Link>
  );
}

export function Sidebar() {
  const [[path], caller, theme, narrow] = [useLocation(), useCaller(), useTheme(), useMedia("(width < 900px)")];
  const signOut = useAction(
    () => call(api.POST("/logout")),
    () => {
      sessionStorage.clear();
      become(null);
    },
  );
  const other = theme.scheme === "dark" ? "Light theme" : "Dark theme";
  return (
    <nav className={`sidebar ${narrow || /^\/jobs\/.+\/edit$/.test(path) ? "rail" : ""}`} aria-label="Main">
      <Link to="/" className="brand">
        <img src="/icon.svg" alt="" width={28} height={28} />
        <span>Millrace</span>
      </Link>
      <Item to="/" icon={LayoutDashboard} label="Overview" />
      <Item to="/jobs" icon={Workflow} label="Jobs" />
      <Item to="/runs" icon={Activity} label="Runs" />
      <div className="nav-group">
        <span>Data</span>
      </div>
      <Item to="/sandboxes" icon={FolderOpen} label="Sandboxes" />
      {caller.canEdit && <Item to="/query" icon={TextSearch} label="Query" />}
      <Item to="/connections" icon={Plug} label="Connections" />
      <Item to="/secrets" icon={KeyRound} label="Secrets" />
      <div className="nav-group">
        <span>System</span>
      </div>
      <Item to="/workers" icon={Server} label="Workers" />
      {caller.isAdmin && <Item to="/users" icon={Users} label="Users" />}
      <div className="grow" />
      <Item to="/account" icon={CircleUser} label={caller.name} />
      <button type="button" className="nav-item" title={other} onClick={theme.toggle}>
        {theme.scheme === "dark" ? <Sun /> : <Moon />}
        <span>{other}</span>
      </button>
      <button type="button" className="nav-item" title="Sign out" onClick={() => mayLeave() && signOut.mutate()}>
        <LogOut />
        <span>Sign out</span>
      </button>
    </nav>
  );
}
