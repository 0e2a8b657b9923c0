import "./accounts.css";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Outlet } from "react-router";
import { api, queryClient, reply } from "../api/client";
import { Brand } from "../shell/Brand";
import { Field } from "../ui/controls";
import { Failure, Waiting } from "../ui/states";
import { useSession } from "../workspace/session";

function Door(props: {
  title: string;
  onSubmit: (form: FormData) => Promise<unknown>;
  note: string;
  children: ReactNode;
}) {
  const submit = useMutation({ mutationFn: props.onSubmit });
  return (
    <main className="stack door">
      <title>{`${props.title} · songtree`}</title>
      <Brand />
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate(new FormData(event.currentTarget));
        }}
      >
        <h1>{props.title}</h1>
        {props.children}
        <Failure error={submit.error} />
        <button type="submit" className="primary" disabled={submit.isPending}>
          {props.title}
        </button>
      </form>
      <p className="muted small">{props.note}</p>
    </main>
  );
}

/** Shows the pages inside it once the user is known, or where there are no accounts. */
export function SignedIn() {
  const session = useSession();
  if (!session.data) return <Waiting query={session} />;
  if (session.data.user || !session.data.accounts) return <Outlet />;
  const signIn = async (form: FormData) => {
    const body = { name: form.get("name") as string, password: form.get("password") as string };
    await reply(api.POST("/api/session", { body }));
    await queryClient.resetQueries();
  };
  return (
    <Door
      title="Sign in"
      onSubmit={signIn}
      note="No account, or forgotten your password? Your lab’s administrator can send you a link."
    >
      <Field label="Name">
        <input name="name" required autoComplete="username" autoCapitalize="none" />
      </Field>
      <Field label="Password">
        <input name="password" type="password" required autoComplete="current-password" />
      </Field>
    </Door>
  );
}

export function NewPasswordField() {
  return (
    <Field
      label="New password"
      hint="At least 12 characters. A few unrelated words make a good one."
    >
      <input name="password" type="password" required minLength={12} autoComplete="new-password" />
    </Field>
  );
}

export function PasswordPage() {
  const choose = async (form: FormData) => {
    const body = { token: location.hash.slice(1), password: form.get("password") as string };
    await reply(api.POST("/api/session/password", { body }));
    location.replace("/");
  };
  return (
    <Door title="Set your password" onSubmit={choose} note="This link works once.">
      <NewPasswordField />
    </Door>
  );
}
