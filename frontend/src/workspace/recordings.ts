import { useMemo } from "react";
import { api, reply, type Schemas } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { byName } from "../ui/format";

export type Recording = Schemas["RecordingOut"];

/** `all` leaves out removed recordings; `byId` has them too, for older runs. */
export function useRecordings() {
  const { data, error, refetch } = useProjectQuery(["recordings"], (path) =>
    reply(api.GET("/api/projects/{project_id}/recordings", { params: { path } })),
  );
  return useMemo(() => {
    const all = (data ?? [])
      .filter(({ removed }) => !removed)
      .sort((a, b) => byName(a.name, b.name));
    const fields = [...new Set(all.flatMap((recording) => Object.keys(recording.fields)))];
    const audible = all.filter(({ lost }) => !lost);
    return {
      ready: !!data,
      error,
      refetch,
      all,
      fields,
      /** For a run over all that can be heard: null, which means all, while nothing is lost. */
      audibleIds:
        audible.length && audible.length < all.length ? audible.map(({ id }) => id) : null,
      byId: new Map(data?.map((r) => [r.id, r])),
    };
  }, [data, error, refetch]);
}
