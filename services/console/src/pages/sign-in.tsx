import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../api/client";
import { become } from "../api/session";
import { Button, Input } from "../ui/controls";
import { Failure, Loaded } from "../ui/display";
import { useTitle } from "../ui/hooks";

export function SignIn() {
  const setup = useQuery({ queryKey: ["setup"], queryFn: () => call(api.GET("/setup")) });
  return (
    <main className="gate">
      <div className="brand">
        <img src="/icon.svg" alt="" width={36} height={36} />
        Millrace
      </div>
      <Loaded query={setup}>{({ needed }) => <Form first={needed} />}</Loaded>
    </main>
  );
}

function Form({ first }: { first: boolean }) {
  const linked = new URLSearchParams(location.hash.slice(1)).get("code");
  const [code, setCode] = useState(linked ?? "");
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const enter = useMutation({
    mutationFn: () =>
      call(
        first
          ? api.POST("/setup", { body: { code, name, password } })
          : api.POST("/login", { body: { name, password } }),
      ),
    onSuccess: become,
  });
  const title = first ? "Create the first admin" : "Sign in";
  useTitle(title);
  return (
    <form
      className="card stack"
      onSubmit={(event) => {
        event.preventDefault();
        enter.mutate();
      }}
    >
      <div>
        <h1>{title}</h1>
        <p className="muted">{first ? "This account can add everyone else." : "An admin can make you an account."}</p>
      </div>
      {first && (!linked || enter.isError) && (
        <Input
          label="Setup code"
          trimmed
          required
          value={code}
          onChange={setCode}
          hint="From the link that millrace serve printed, or its MILLRACE_TOKEN."
        />
      )}
      <Input label="User name" trimmed required autoFocus autoComplete="username" value={name} onChange={setName} />
      <Input
        label="Password"
        type="password"
        required
        autoComplete={first ? "new-password" : "current-password"}
        hint={first && "At least 8 characters."}
        value={password}
        onChange={setPassword}
      />
      <Failure error={enter.error} />
      <Button type="submit" look="primary" busy={enter.isPending}>
        {first ? "Create admin" : "Sign in"}
      </Button>
    </form>
  );
}
