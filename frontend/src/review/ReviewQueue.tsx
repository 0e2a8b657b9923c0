import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { useProjectId } from "../api/queries";
import { Labelling } from "../labels/Labelling";
import { useLabels } from "../labels/labels";
import { playKeys } from "../sound/player";
import { PlayThumb } from "../sound/Thumb";
import { clamp } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { useCanEdit } from "../workspace/Editable";
import { useSelection, useShownUnits } from "../workspace/editor/selection";
import { commonScale, type Unit } from "../workspace/units";
import { NEW_SOUND, useAnswers } from "./answers";

export interface ReviewItem {
  unit: Unit;
  /** The unit's label when the queue was drawn up. */
  label: string | undefined;
  /** What accepting would label it, if anything. */
  suggestion: string | null;
  reason: ReactNode;
  /** Sounds to compare it with: units of this project, or anything else. */
  like: Unit[];
  examples?: ReactNode;
}

export const REVIEW_THUMB = { width: 92, height: 72 };

const asked = ({ suggestion }: ReviewItem) => suggestion ?? NEW_SOUND;

/** A list to work through by keyboard. The selection is its highlighted row, or nothing. */
export function ReviewQueue({ items, intro }: { items: ReviewItem[]; intro: string }) {
  const projectId = useProjectId();
  const labels = useLabels();
  const answers = useAnswers();
  const canEdit = useCanEdit() && !!labels.set;
  const { focus, only, select } = useSelection();
  const units = items.map(({ unit }) => unit);
  useShownUnits(units);
  const at = units.findIndex(({ id }) => id === focus);
  const current: ReviewItem | undefined = items[at];
  const scale_s = commonScale(units);
  const go = (index: number) => only(units[clamp(index, 0, units.length - 1)].id);
  // After the last row nothing is highlighted, so one key too many changes nothing.
  const leave = (index: number) => (index + 1 < units.length ? go(index + 1) : select([]));
  const unchanged = (item: ReviewItem) => labels.of.get(item.unit.id) === item.label;
  const isOpen = (item: ReviewItem) =>
    unchanged(item) && !answers.rejected(item.unit.id, asked(item));
  const decide = (index: number, accepted: boolean) => {
    const item = items[index];
    if (!item) return;
    if (canEdit && isOpen(item) && (item.suggestion || !accepted))
      labels.give([item.unit.id], accepted ? item.suggestion : (item.label ?? null), asked(item));
    leave(index);
  };
  const begin = useEffectEvent(() => go(at));
  useLayoutEffect(() => begin(), []);
  useKeys({
    ...playKeys(projectId, () => (current ? [current.unit, ...current.like.slice(0, 2)] : [])),
    ArrowUp: () => go(current ? at - 1 : units.length),
    ArrowDown: () => go(at + 1),
    Enter: () => decide(at, true),
    r: () => decide(at, false),
    Escape: () => select([]),
  });
  return (
    <>
      <p className="muted small">
        {intro} <kbd>Space</kbd> plays, <kbd>Enter</kbd> accepts, <kbd>R</kbd> rejects, <kbd>↓</kbd>{" "}
        moves on.
      </p>
      <ul className="card plain-list scroll grow disputes" aria-label="Review queue">
        {items.map((item, index) => (
          <Row
            key={item.unit.id}
            item={item}
            scale_s={scale_s}
            current={index === at}
            onPick={() => go(index)}
          >
            {isOpen(item) ? (
              <>
                {item.suggestion && (
                  <button type="button" disabled={!canEdit} onClick={() => decide(index, true)}>
                    Accept
                  </button>
                )}
                <button
                  type="button"
                  className="quiet"
                  disabled={!canEdit}
                  onClick={() => decide(index, false)}
                >
                  Reject
                </button>
              </>
            ) : (
              unchanged(item) && <span className="badge">Rejected</span>
            )}
          </Row>
        ))}
      </ul>
      <Labelling
        unitIds={current ? [current.unit.id] : []}
        suggestion={current && asked(current)}
        onLabelled={() => leave(at)}
      />
    </>
  );
}

function Row(props: {
  item: ReviewItem;
  scale_s: number;
  current: boolean;
  onPick: () => void;
  children: ReactNode;
}) {
  const { item, scale_s, current } = props;
  const labels = useLabels();
  const now = labels.of.get(item.unit.id);
  const ref = useRef<HTMLLIElement>(null);
  useEffect(() => {
    // Scrolling a row that is being clicked would move it from under the pointer.
    if (current && !ref.current?.matches(":active"))
      ref.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  const thumb = { scale_s, ...REVIEW_THUMB };
  return (
    <li
      ref={ref}
      className="dispute"
      data-unit={item.unit.id}
      aria-current={current}
      onPointerDown={props.onPick}
      onFocus={props.onPick}
    >
      <PlayThumb unit={item.unit} {...thumb} />
      <div className="grow">
        <p>
          {item.label ? (
            <>
              Labelled <strong>{item.label}</strong>
            </>
          ) : (
            "No label"
          )}
        </p>
        <p className="muted small">{item.reason}</p>
      </div>
      <div className="row tight">
        {item.like.slice(0, 3).map((unit) => (
          <PlayThumb key={unit.id} unit={unit} {...thumb} />
        ))}
        {item.examples}
      </div>
      <div className="row end verdict">
        {now !== item.label && <span className="badge clip">{now ? `Now ${now}` : "Cleared"}</span>}
        {props.children}
      </div>
    </li>
  );
}
