import { keepPreviousData, useMutation } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { useProjectId, useProjectQuery } from "../api/queries";
import { useLabels } from "../labels/labels";
import { commit } from "../workspace/editor/outbox";
import { byTime, lookUp, type Unit, useUnits } from "../workspace/units";
import { useView } from "../workspace/view";

export type Level = "phrase" | "theme";

/** One rendition of a phrase or theme. */
export interface Passage {
  level: Level;
  name: string;
  units: Unit[];
  /** As the API names it. */
  span: Schemas["PassageIn"];
}

/** The label set and settings that every request about the song carries. */
export function useSongParams() {
  const view = useView();
  const path = { project_id: useProjectId(), label_set_id: useLabels().set?.id ?? 0 };
  const query = {
    bout_gap_s: Number(view.get("bout_gap_s")) || undefined,
    fewest_repeats: Number(view.get("fewest_repeats")) || undefined,
  };
  return { path, query };
}

export function useSong() {
  const params = useSongParams();
  const units = useUnits();
  const labelled = useLabels().of.size > 0;
  const query = useProjectQuery(
    ["labels", "song", params],
    () => reply(api.GET("/api/projects/{project_id}/label-sets/{label_set_id}/song", { params })),
    { enabled: labelled, placeholderData: keepPreviousData },
  );
  const { data } = query;
  const song = useMemo(() => {
    if (!data || !units.ready) return;
    const { structure, unit_ids } = data;
    const unitsAt = (positions: number[]) =>
      lookUp(
        positions.map((at) => unit_ids[at]),
        units.byId,
      );
    const passages = (level: Level, found: Schemas["Occurrence"][]): Passage[] =>
      found.flatMap(({ name, channel, onset_s, offset_s, positions }) => {
        const inside = unitsAt(positions);
        if (!inside.length) return [];
        return {
          level,
          name,
          units: inside,
          span: { name, recording_id: inside[0].recording_id, channel, onset_s, offset_s },
        };
      });
    return {
      structure,
      bouts: structure.bouts
        .map(({ positions }) => unitsAt(positions))
        .filter((bout) => bout.length)
        .sort((a, b) => byTime(a[0], b[0])),
      phrases: passages("phrase", structure.phrase_occurrences),
      themes: passages("theme", structure.theme_occurrences),
    };
  }, [data, units]);
  return { song, error: query.error, refetch: query.refetch };
}

export type Song = NonNullable<ReturnType<typeof useSong>["song"]>;

/**
 * The song as it was when someone began to type in the element that gets `holding`. Another's edit
 * can renumber or reshape the phrases, which would take the box away or give it to another phrase.
 */
export function useHeldWhileTyping(song: Song) {
  const [held, setHeld] = useState<Song>();
  const holding = { onInput: () => setHeld(held ?? song), onBlur: () => setHeld(undefined) };
  return [held ?? song, holding] as const;
}

export function spanOf(name: string, units: Unit[]): Schemas["PassageIn"] {
  const { recording_id, channel, onset_s } = units[0];
  return {
    name,
    recording_id,
    channel,
    onset_s,
    offset_s: Math.max(...units.map((unit) => unit.offset_s)),
  };
}

export function useSongEdits() {
  const params = useSongParams();
  const { mutate, mutateAsync, error, isPending } = useMutation({
    mutationFn: (request: Promise<Schemas["Saved"]>) => commit(params.path.project_id, request),
  });
  return {
    error,
    isPending,
    mark: (body: Schemas["Marking"]) =>
      mutateAsync(
        reply(
          api.POST("/api/projects/{project_id}/label-sets/{label_set_id}/song/mark", {
            params,
            body,
          }),
        ),
      ).then(
        () => true,
        () => false,
      ),
    rename: (body: Schemas["Renaming"]) =>
      mutateAsync(
        reply(
          api.POST("/api/projects/{project_id}/label-sets/{label_set_id}/song/rename", {
            params,
            body,
          }),
        ),
      ),
    forget: () =>
      mutate(
        reply(
          api.DELETE("/api/projects/{project_id}/label-sets/{label_set_id}/song", {
            params: { path: params.path },
          }),
        ),
      ),
  };
}

export type SongEdits = ReturnType<typeof useSongEdits>;
