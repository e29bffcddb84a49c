import { useQuery } from "@tanstack/react-query";
import { Compass, TriangleAlert } from "lucide-react";
import { Component, lazy, type ReactNode, Suspense } from "react";
import { Redirect, Route, Router, Switch, useLocation } from "wouter";
import { api, call, nullOn } from "./api/client";
import { Session, useCaller } from "./api/session";
import { Connections } from "./data/connections";
import { Sandboxes } from "./data/sandboxes";
import { Secrets } from "./data/secrets";
import { Account } from "./pages/account";
import { Jobs } from "./pages/jobs";
import { Overview } from "./pages/overview";
import { Runs } from "./pages/runs";
import { Sidebar } from "./pages/sidebar";
import { SignIn } from "./pages/sign-in";
import { Users } from "./pages/users";
import { Worker, Workers } from "./pages/workers";
import { Button, LinkButton } from "./ui/controls";
import { Toasts } from "./ui/dialog";
import { Empty, Loaded, Loading, Page } from "./ui/display";
import { mayLeave } from "./ui/leaving";

const Editor = lazy(() => import("./editor/editor"));
const Job = lazy(() => import("./pages/job"));
const Sandbox = lazy(() => import("./data/sandbox"));
const Query = lazy(() => import("./query/query"));
const Run = lazy(() => import("./run/run"));

export function App() {
  const me = useQuery({ queryKey: ["me"], queryFn: () => call(api.GET("/me")).catch(nullOn(401)) });
  if (me.data === undefined) return <Loaded query={me}>{() => null}</Loaded>;
  if (me.data === null) return <SignIn />;
  return (
    <Session value={me.data}>
      <Router
        aroundNav={(go, to, options) => (to.split("?")[0] === location.pathname || mayLeave()) && go(to, options)}
      >
        <Shell />
      </Router>
      <Toasts />
    </Session>
  );
}

function Shell() {
  const [path] = useLocation();
  const { canEdit, isAdmin } = useCaller();
  return (
    <div className="shell">
      <a className="skip button" href="#main">
        Skip to the page
      </a>
      <Sidebar />
      <main id="main" key={path} tabIndex={-1}>
        <Boundary>
          <Suspense fallback={<Loading />}>
            <Switch>
              <Route path="/" component={Overview} />
              <Route path="/jobs" component={Jobs} />
              <Route path="/jobs/:name">{({ name }) => <Job name={name} />}</Route>
              <Route path="/jobs/:name/edit">{({ name }) => <Editor name={name} />}</Route>
              <Route path="/runs" component={Runs} />
              <Route path="/runs/:id">{({ id }) => <Run id={id} />}</Route>
              <Route path="/sandboxes" component={Sandboxes} />
              <Route path="/sandboxes/:name">{({ name }) => <Sandbox name={name} />}</Route>
              {canEdit && <Route path="/query" component={Query} />}
              <Route path="/connections" component={Connections} />
              <Route path="/secrets" component={Secrets} />
              <Route path="/workers" component={Workers} />
              <Route path="/workers/:id">{({ id }) => <Worker id={id} />}</Route>
              {isAdmin && <Route path="/users" component={Users} />}
              <Route path="/account" component={Account} />
              <Route path="/setup">
                <Redirect to="/" replace />
              </Route>
              <Route component={NotFound} />
            </Switch>
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page here" action={<LinkButton to="/">Go to the overview</LinkButton>}>
        The address may be mistyped, or the page may need another role.
      </Empty>
    </Page>
  );
}

/** Catches a page that fails to draw, as one does whose script an upgrade has replaced. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty
        icon={TriangleAlert}
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {this.state.error.message}
      </Empty>
    );
  }
}
