import { useVirtualizer } from "@tanstack/react-virtual";
import { useLayoutEffect, useMemo, useRef } from "react";
import { useProjectId } from "../api/queries";
import { useLabels } from "../labels/labels";
import { PlayButton } from "../sound/PlayButton";
import { play, playKeys, usePlayer } from "../sound/player";
import { colour, NO_GROUP } from "../ui/colours";
import { Dot, Picker } from "../ui/controls";
import { clock } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { useSelection, useShownUnits } from "../workspace/editor/selection";
import { useRecordings } from "../workspace/recordings";
import type { Unit } from "../workspace/units";
import { useView } from "../workspace/view";
import { Chip } from "./Chip";
import type { Passage, Song } from "./song";
import { Timeline } from "./Timeline";

const LONGEST_LINE = 200;

/** Consecutive units that lie in the same passage, or in none. */
function stretches(
  units: Unit[],
  passageOf: Map<number, Passage>,
  longest = Number.POSITIVE_INFINITY,
) {
  const found: { passage?: Passage; units: Unit[] }[] = [];
  for (const unit of units) {
    const last = found.at(-1);
    const passage = passageOf.get(unit.id);
    if (last && last.passage === passage && last.units.length < longest) last.units.push(unit);
    else found.push({ passage, units: [unit] });
  }
  return found;
}

const byUnit = (passages: Passage[]) =>
  new Map(passages.flatMap((passage) => passage.units.map(({ id }) => [id, passage] as const)));
const trackOf = ({ recording_id, channel }: Unit) => `${recording_id}.${channel}`;

export function Transcript({ song }: { song: Song }) {
  const view = useView();
  const projectId = useProjectId();
  const labels = useLabels();
  const recordings = useRecordings().byId;
  const { ids, focus, only, select } = useSelection();
  const sounding = usePlayer(({ playing }) => playing?.id);
  const scroller = useRef<HTMLDivElement>(null);
  const tracks = new Map(song.bouts.map(([first]) => [trackOf(first), first]));
  const track = [view.get("track") ?? "", ...tracks.keys()].find((each) => tracks.has(each));
  const phraseOf = useMemo(() => byUnit(song.phrases), [song]);
  const lines = useMemo(() => {
    const themeOf = byUnit(song.themes);
    return song.bouts
      .filter(([first]) => trackOf(first) === track)
      .flatMap((bout) => stretches(bout, themeOf, LONGEST_LINE));
  }, [song, track]);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 60,
    overscan: 3,
  });
  const units = useMemo(() => lines.flatMap((line) => line.units), [lines]);
  const chosen = useShownUnits(units);
  // A passage is an unbroken run within one bout, so that is all that may show as selected.
  useLayoutEffect(() => {
    const bout: Unit[] = song.bouts.find((each: Unit[]) => each.includes(chosen[0])) ?? [];
    const end = bout.findLastIndex(({ id }) => ids.has(id)) + 1;
    const run = bout.slice(bout.indexOf(chosen[0]), end).map(({ id }) => id);
    if (run.length !== chosen.length || run.some((id) => !ids.has(id))) select(run, focus);
  }, [song, chosen, ids, focus, select]);
  const choose = ({ units }: Passage) =>
    select(
      units.map(({ id }) => id),
      units[0].id,
    );
  const pick = (unit: Unit, extend: boolean) => {
    const from = units.findIndex(({ id }) => id === focus);
    if (!extend || from < 0) {
      only(unit.id);
      return play(projectId, [unit]);
    }
    const [first, last] = [from, units.indexOf(unit)].sort((a, b) => a - b);
    select(
      units.slice(first, last + 1).map(({ id }) => id),
      focus,
    );
  };
  useKeys({
    ...playKeys(projectId, () => units.filter(({ id }) => !ids.size || ids.has(id))),
    Escape: () => select([]),
  });
  const themeColour = (name?: string) =>
    name ? colour(song.structure.themes.findIndex((theme) => theme.name === name)) : NO_GROUP;
  const trackName = ({ recording_id, channel }: Unit) =>
    `${recordings.get(recording_id)?.name}${channel ? `, channel ${channel + 1}` : ""}`;

  return (
    <>
      <Timeline
        song={song}
        shown={{ ...units[0], offset_s: (units.at(-1) as Unit).offset_s }}
        tools={
          <Picker
            label="Recording"
            value={track}
            options={[...tracks].map(([key, first]) => [key, trackName(first)])}
            onChange={(value) => view.set({ track: value })}
          />
        }
        onPick={(time_s) =>
          list.scrollToIndex(
            Math.max(
              lines.findLastIndex((line) => line.units[0].onset_s <= time_s),
              0,
            ),
            { align: "start" },
          )
        }
      />
      <section ref={scroller} className="card scroll transcript" aria-label="Transcript">
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const { passage: theme, units: sung } = lines[index];
            return (
              <div
                key={index}
                ref={list.measureElement}
                data-index={index}
                className="line"
                style={{ top: start }}
              >
                <div className="row tight">
                  <PlayButton units={sung} label={`Play from ${clock(sung[0].onset_s)}`} />
                  <span className="muted small">{clock(sung[0].onset_s)}</span>
                  {theme && (
                    <button
                      type="button"
                      className="quiet"
                      title={`Theme ${theme.name}`}
                      onClick={() => choose(theme)}
                    >
                      <Dot colour={themeColour(theme.name)} />
                      <span className="clip">{theme.name}</span>
                    </button>
                  )}
                </div>
                <div className="row wrap">
                  {stretches(sung, phraseOf).map(({ passage: phrase, units: inside }) => (
                    <div
                      key={inside[0].id}
                      className={phrase ? "row wrap phrase" : "row wrap loose"}
                    >
                      {phrase && (
                        <button
                          type="button"
                          className="quiet"
                          title={`Phrase ${phrase.name}`}
                          onClick={() => choose(phrase)}
                        >
                          {phrase.name}
                        </button>
                      )}
                      {inside.map((unit) => (
                        <Chip
                          key={unit.id}
                          label={labels.of.get(unit.id)}
                          data-unit={unit.id}
                          data-selected={ids.has(unit.id)}
                          data-sounding={unit.id === sounding}
                          onClick={(event) => pick(unit, event.shiftKey)}
                        />
                      ))}
                    </div>
                  ))}
                </div>
              </div>
            );
          })}
        </div>
      </section>
    </>
  );
}
