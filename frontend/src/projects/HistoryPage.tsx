import { keepPreviousData, useMutation } from "@tanstack/react-query";
import { History } from "lucide-react";
import { api, reply, type Schemas } from "../api/client";
import { useProjectId, useProjectQuery } from "../api/queries";
import { Page } from "../shell/Page";
import { moment } from "../ui/format";
import { Empty, Failure, Waiting } from "../ui/states";
import { Editable } from "../workspace/Editable";
import { reverseListed } from "../workspace/editor/actions";
import { useAuthor } from "../workspace/session";
import { useView } from "../workspace/view";

const PAGE = 100;

export function HistoryPage() {
  const projectId = useProjectId();
  const view = useView();
  const before = Number(view.get("before")) || undefined;
  const query = useProjectQuery(
    ["history", before],
    (path) =>
      reply(
        api.GET("/api/projects/{project_id}/edits", {
          params: { path, query: { before, limit: PAGE } },
        }),
      ),
    { refetchOnMount: "always", placeholderData: keepPreviousData },
  );
  const me = useAuthor();
  const undo = useMutation({
    mutationFn: (edit: Schemas["EditOut"]) => reverseListed(projectId, edit, edit.author === me),
  });
  const edits = query.data;
  return (
    <Page title="History">
      <Failure error={undo.error} />
      {!edits && <Waiting query={query} />}
      {edits?.length === 0 && (
        <Empty icon={History} title="No edits yet">
          <p>Every import, label and correction will be listed here, with who made it.</p>
        </Empty>
      )}
      {!!edits?.length && (
        <div className="card stack">
          <table>
            <thead>
              <tr>
                <th>Edit</th>
                <th>By</th>
                <th>When</th>
                <th>Now</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {edits.map((edit) => (
                <tr key={edit.id} className={edit.undone ? "muted" : ""}>
                  <th scope="row">
                    <p>{edit.description}</p>
                  </th>
                  <td>{edit.author}</td>
                  <td className="nowrap">{moment(edit.made_at)}</td>
                  <td>
                    {edit.undone && (
                      <span className="badge">{edit.reverses ? "Superseded" : "Undone"}</span>
                    )}
                  </td>
                  <td className="number">
                    {!(edit.undone && edit.reverses) && (
                      <Editable>
                        <button
                          type="button"
                          className="quiet"
                          disabled={undo.isPending}
                          onClick={(event) => event.detail < 2 && undo.mutate(edit)}
                        >
                          {edit.undone ? "Redo" : "Undo"}
                        </button>
                      </Editable>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
          {(before || edits.length === PAGE) && (
            <div className="row end">
              <button type="button" disabled={!before} onClick={() => view.set({ before: null })}>
                Newest
              </button>
              <button
                type="button"
                disabled={edits.length < PAGE}
                onClick={() => view.set({ before: edits.at(-1)?.id })}
              >
                Older
              </button>
            </div>
          )}
        </div>
      )}
    </Page>
  );
}
