import { useMutation, useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { AddRow } from "../ui/AddRow";
import { Check } from "../ui/controls";
import { SecretDialog } from "../ui/SecretDialog";
import { Failure } from "../ui/states";

/** An administrator's list of all accounts. */
export function Users({ me }: { me: string }) {
  const users = useQuery({
    queryKey: ["users"],
    queryFn: () => reply(api.GET("/api/users")),
    staleTime: 0,
  });
  const onSuccess = () => users.refetch();
  const invite = useMutation({
    mutationFn: (request: Promise<Schemas["Invitation"]>) => request,
    onSuccess,
  });
  const change = useMutation({
    mutationFn: ({ name, ...body }: Schemas["UserOut"]) =>
      reply(api.PUT("/api/users/{user_name}", { params: { path: { user_name: name } }, body })),
    onSuccess,
  });
  return (
    <section className="card stack">
      <div>
        <h2>Accounts</h2>
        <p className="muted small">Administrators manage accounts and own every project.</p>
      </div>
      <AddRow
        label="Name of the new account"
        action="Make an account"
        onAdd={(name) => invite.mutateAsync(reply(api.POST("/api/users", { body: { name } })))}
      />
      <Failure error={users.error ?? invite.error ?? change.error} />
      <ul className="plain-list offers">
        {users.data?.map((user) => (
          <li key={user.name}>
            <fieldset className="row tools-row" aria-label={user.name} disabled={user.name === me}>
              <p className="grow">{user.name}</p>
              <Check
                checked={user.administrator}
                onChange={(administrator) => change.mutate({ ...user, administrator })}
              >
                Administrator
              </Check>
              <Check
                checked={user.disabled}
                onChange={(disabled) => change.mutate({ ...user, disabled })}
              >
                Disabled
              </Check>
              <button
                type="button"
                disabled={user.disabled}
                onClick={() =>
                  invite.mutate(
                    reply(
                      api.POST("/api/users/{user_name}/reset", {
                        params: { path: { user_name: user.name } },
                      }),
                    ),
                  )
                }
              >
                Reset password
              </button>
            </fieldset>
          </li>
        ))}
      </ul>
      {invite.data && (
        <SecretDialog
          title="Link to set the password"
          secret={location.origin + invite.data.link}
          onClose={invite.reset}
        >
          Send this to the account’s owner. It works once, within three days. Any earlier password,
          session or API token of the account no longer works.
        </SecretDialog>
      )}
    </section>
  );
}
