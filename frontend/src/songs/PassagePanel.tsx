import { ChevronLeft, ChevronRight, MousePointerClick, Trash2 } from "lucide-react";
import { useId } from "react";
import { PlayButton } from "../sound/PlayButton";
import { PlayThumb } from "../sound/Thumb";
import { Field, IconButton, InlineInput } from "../ui/controls";
import { count } from "../ui/format";
import { Empty } from "../ui/states";
import { Editable } from "../workspace/Editable";
import { useSelection } from "../workspace/editor/selection";
import { commonScale, type Unit } from "../workspace/units";
import { type Level, type Song, type SongEdits, spanOf, useHeldWhileTyping } from "./song";

const PICTURES = 9;

/** The selected units, and the phrase and theme that they are or could be. */
export function PassagePanel(props: { song: Song; edits: SongEdits }) {
  const { edits } = props;
  const [song, holding] = useHeldWhileTyping(props.song);
  const ids = useSelection((state) => state.ids);
  const bout = song.bouts.find((each) => each.some(({ id }) => ids.has(id)));
  if (!bout) {
    return (
      <Empty icon={MousePointerClick} title="Pick a phrase or a theme">
        <p>
          Click a name to move its edges. Click a unit to hear it, and Shift-click another to mark
          those between as a phrase or theme.
        </p>
      </Empty>
    );
  }
  const range = [
    bout.findIndex(({ id }) => ids.has(id)),
    bout.findLastIndex(({ id }) => ids.has(id)) + 1,
  ] as const;
  const units = bout.slice(...range);
  const scale_s = commonScale(bout);
  return (
    <>
      <div className="row">
        <h2 className="grow">{count(units.length, "unit")} selected</h2>
        <PlayButton units={units} label="Play the selection" />
      </div>
      <div className="row wrap neighbours">
        {units.slice(0, PICTURES).map((unit) => (
          <PlayThumb key={unit.id} unit={unit} scale_s={scale_s} width={86} height={66} />
        ))}
      </div>
      <Editable>
        {(["phrase", "theme"] as const).map((level) => (
          <PassageForm
            key={`${level} ${units[0].id} ${units.length}`}
            {...{ song, edits, level, bout, range, holding }}
          />
        ))}
      </Editable>
    </>
  );
}

function PassageForm(props: {
  song: Song;
  edits: SongEdits;
  level: Level;
  bout: Unit[];
  range: readonly [number, number];
  holding: ReturnType<typeof useHeldWhileTyping>[1];
}) {
  const { song, edits, level, bout } = props;
  const [from, to] = props.range;
  const listId = useId();
  const units = bout.slice(from, to);
  const passage = song[`${level}s`].find(
    (each) => each.units[0].id === units[0].id && each.units.length === units.length,
  );
  const was = passage?.span;
  const mark = (name: string, inside: Unit[]) => {
    const now = spanOf(name, inside);
    const over = song[`${level}s`]
      .map(({ span }) => span)
      .filter((span) => span.recording_id === now.recording_id && span.channel === now.channel)
      .filter((span) => span.onset_s < now.offset_s && span.offset_s > now.onset_s);
    return edits.mark({ level, was, now, over });
  };
  const resize = async (first: number, end: number) => {
    const inside = bout.slice(first, end);
    if (await mark(passage?.name ?? "", inside)) {
      useSelection.getState().select(
        inside.map(({ id }) => id),
        inside[0].id,
      );
    }
  };
  const edge = (name: string, at: (by: number) => [number, number]) => (
    <span className="row tight">
      {name}
      {[-1, 1].map((by) => {
        const [first, end] = at(by);
        return (
          <IconButton
            key={by}
            icon={by < 0 ? ChevronLeft : ChevronRight}
            label={`${name} the ${level} one unit ${by < 0 ? "earlier" : "later"}`}
            disabled={edits.isPending || first < 0 || end > bout.length || first >= end}
            onClick={() => resize(first, end)}
          />
        );
      })}
    </span>
  );
  return (
    <div className="stack tight" {...props.holding}>
      <Field label={passage ? `This ${level} is` : `Mark as a ${level} named`}>
        <InlineInput
          list={listId}
          value={passage?.name ?? ""}
          required={!!passage}
          onCommit={(name) => name && mark(name, units)}
        />
      </Field>
      <datalist id={listId}>
        {song.structure[`${level}s`].map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {passage && (
        <div className="row small">
          {edge("Start", (by) => [from + by, to])}
          {edge("End", (by) => [from, to + by])}
          <span className="grow" />
          <IconButton
            icon={Trash2}
            label={`Unmark this ${level}`}
            onClick={() => edits.mark({ level, was })}
          />
        </div>
      )}
    </div>
  );
}
