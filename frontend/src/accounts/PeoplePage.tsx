import { useMutation } from "@tanstack/react-query";
import { UserMinus } from "lucide-react";
import { api, reply, type Schemas } from "../api/client";
import { refresh, useProjectQuery } from "../api/queries";
import { useLabelSets } from "../labels/labels";
import { Page } from "../shell/Page";
import { AddRow } from "../ui/AddRow";
import { EditingSelect, IconButton, type Option } from "../ui/controls";
import { Failure } from "../ui/states";
import { rememberFinal } from "../workspace/editor/outbox";
import { useProject } from "../workspace/project";

const ROLES: Option[] = [
  ["viewer", "Viewer: looks, listens and exports"],
  ["annotator", "Annotator: also edits and starts runs"],
  ["owner", "Owner: also manages people"],
];

function addMember(project_id: number, user_name: string) {
  return reply(
    api.POST("/api/projects/{project_id}/members", {
      params: { path: { project_id } },
      body: { user_name },
    }),
  );
}

function setMember(project_id: number, user_name: string, body: Schemas["Membership"]) {
  return reply(
    api.PUT("/api/projects/{project_id}/members/{user_name}", {
      params: { path: { project_id, user_name } },
      body,
    }),
  );
}

export function PeoplePage() {
  const { id: project_id, role } = useProject();
  const members = useProjectQuery(["members"], (path) =>
    reply(api.GET("/api/projects/{project_id}/members", { params: { path } })),
  );
  const samples = useLabelSets().data?.filter(({ sample }) => sample) ?? [];
  const change = useMutation({
    mutationFn: (request: Promise<unknown>) => request,
    onSuccess: () => {
      rememberFinal(project_id, "A change of the project’s people");
      return refresh(project_id, ["members"]);
    },
  });
  const blind = (id: number | null): Option[] => [
    ...samples.map((set) => [`blind:${set.id}`, `Blind observer of “${set.name}”`] as const),
    ...(id && !samples.some((set) => set.id === id)
      ? [[`blind:${id}`, "Blind observer of a deleted sample"] as const]
      : []),
  ];
  const membership = (value: string): Schemas["Membership"] =>
    value.startsWith("blind:")
      ? { role: "annotator", blind_set_id: Number(value.slice(6)) }
      : { role: value as Schemas["Membership"]["role"] };
  return (
    <Page title="People">
      <fieldset className="card stack" disabled={role !== "owner"}>
        <p className="muted">
          Only these people, and the server’s administrators, can see this project.
        </p>
        <AddRow
          label="Account name"
          action="Add as annotator"
          onAdd={(name) => change.mutateAsync(addMember(project_id, name))}
        />
        <Failure error={members.error ?? change.error} />
        <ul className="plain-list offers">
          {members.data?.map(({ user_name, role, blind_set_id }) => (
            <li key={user_name} className="row">
              <p className="grow">{user_name}</p>
              <EditingSelect
                aria-label={`Role of ${user_name}`}
                value={blind_set_id ? `blind:${blind_set_id}` : role}
                options={[...ROLES, ...blind(blind_set_id)]}
                onChange={(value) =>
                  change.mutate(setMember(project_id, user_name, membership(value)))
                }
              />
              <IconButton
                icon={UserMinus}
                label={`Remove ${user_name}`}
                onClick={() =>
                  change.mutate(
                    reply(
                      api.DELETE("/api/projects/{project_id}/members/{user_name}", {
                        params: { path: { project_id, user_name } },
                      }),
                    ),
                  )
                }
              />
            </li>
          ))}
        </ul>
      </fieldset>
    </Page>
  );
}
