import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Navigate } from "react-router";
import { api, reply } from "../api/client";
import { Brand } from "../shell/Brand";
import { ThemeButton } from "../shell/Personal";
import { AddRow } from "../ui/AddRow";
import { Field } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { moment } from "../ui/format";
import { SecretDialog } from "../ui/SecretDialog";
import { Failure } from "../ui/states";
import { signOut, useSession } from "../workspace/session";
import { NewPasswordField } from "./SignIn";
import { Users } from "./Users";

export function AccountPage() {
  const user = useSession().data?.user;
  const [changing, setChanging] = useState(false);
  const leave = useMutation({ mutationFn: signOut });
  if (!user) return <Navigate to="/" replace />;
  const change = async (form: FormData) => {
    const body = {
      current: form.get("current") as string,
      password: form.get("password") as string,
    };
    await reply(api.PUT("/api/account/password", { body }));
    location.reload();
  };
  return (
    <main className="stack home">
      <title>Your account · songtree</title>
      <header className="row">
        <Brand />
        <span className="grow" />
        <ThemeButton />
      </header>
      <div className="row account-name">
        <h1 className="grow">{user.name}</h1>
        <button type="button" onClick={() => setChanging(true)}>
          Change password
        </button>
        <button type="button" onClick={() => leave.mutate()}>
          Sign out
        </button>
      </div>
      <Failure error={leave.error} />
      <Tokens />
      {user.administrator && <Users me={user.name} />}
      {changing && (
        <FormDialog
          title="Change your password"
          action="Change"
          onSubmit={change}
          onClose={() => setChanging(false)}
        >
          <p className="muted">This signs you out everywhere else and revokes your API tokens.</p>
          <Field label="Current password">
            <input name="current" type="password" required autoComplete="current-password" />
          </Field>
          <NewPasswordField />
        </FormDialog>
      )}
    </main>
  );
}

function Tokens() {
  const tokens = useQuery({
    queryKey: ["tokens"],
    queryFn: () => reply(api.GET("/api/account/tokens")),
    staleTime: 0,
  });
  const onSuccess = () => tokens.refetch();
  const create = useMutation({
    mutationFn: (purpose: string) => reply(api.POST("/api/account/tokens", { body: { purpose } })),
    onSuccess,
  });
  const revoke = useMutation({
    mutationFn: (digest: string) =>
      reply(api.DELETE("/api/account/tokens/{digest}", { params: { path: { digest } } })),
    onSuccess,
  });
  return (
    <section className="card stack">
      <div>
        <h2>API tokens</h2>
        <p className="muted small">A token lets a script do whatever you can.</p>
      </div>
      <AddRow label="What the token is for" action="Make a token" onAdd={create.mutateAsync} />
      <Failure error={tokens.error ?? create.error ?? revoke.error} />
      <ul className="plain-list offers">
        {tokens.data?.map(({ digest, purpose, created_at }) => (
          <li key={digest} className="row">
            <p className="grow">{purpose}</p>
            <span className="muted small">{moment(created_at)}</span>
            <button type="button" onClick={() => revoke.mutate(digest)}>
              Revoke
            </button>
          </li>
        ))}
      </ul>
      {create.data && (
        <SecretDialog title="Your new token" secret={create.data.token} onClose={create.reset}>
          Copy it now: it is not shown again.
        </SecretDialog>
      )}
    </section>
  );
}
