import { type UseQueryOptions, useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { queryClient } from "./client";

export function useProjectId(): number {
  return Number(useParams().projectId);
}

/** What an edit can make stale. `fixed` is for results, which never change. */
export type Topic =
  "recordings" | "units" | "labels" | "runs" | "cuts" | "display" | "history" | "members" | "fixed";

export function useProjectQuery<T>(
  key: [Topic, ...unknown[]],
  fetch: (path: { project_id: number }, signal: AbortSignal) => Promise<T>,
  options: Omit<UseQueryOptions<T>, "queryKey" | "queryFn"> = {},
) {
  const project_id = useProjectId();
  return useQuery({
    queryKey: [project_id, ...key],
    queryFn: ({ signal }) => fetch({ project_id }, signal),
    ...options,
  });
}

/** Fetch again what a change may have touched: these topics, or everything that can change. */
export function refresh(projectId: number, topics?: Topic[]): Promise<void> {
  return queryClient.invalidateQueries({
    predicate: ({ queryKey: [id, topic] }) =>
      id === projectId && (topics ? topics.includes(topic as Topic) : topic !== "fixed"),
  });
}

const revisions = new Map<number, number>();

/** Fetch everything again if the project has changed in a way that this tab has not followed. */
export function noteRevision(projectId: number, revision: number) {
  const known = revisions.get(projectId) ?? revision;
  revisions.set(projectId, Math.max(known, revision));
  if (revision > known) refresh(projectId);
}

/** This tab's own edit needs no such fetch, unless someone else's came before it. */
export function noteOwnRevision(projectId: number, revision: number) {
  if (revisions.get(projectId) === revision - 1) revisions.set(projectId, revision);
}
