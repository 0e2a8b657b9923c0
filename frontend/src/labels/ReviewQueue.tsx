import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { Editable } from "../accounts/Editable";
import { useProjectId } from "../api/queries";
import { playKeys } from "../sound/player";
import { PlayThumb } from "../sound/Thumb";
import { clamp } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { useSelection } from "../units/selection";
import { commonScale, type Unit } from "../units/units";
import { Labelling } from "./Labelling";
import { useLabels } from "./labels";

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

/** A list to work through by keyboard. */
export function ReviewQueue({ items, intro }: { items: ReviewItem[]; intro: string }) {
  const projectId = useProjectId();
  const labels = useLabels();
  const { focus, only } = useSelection();
  const at = items.findIndex(({ unit }) => unit.id === focus);
  const scale_s = commonScale(items.map(({ unit }) => unit));
  const go = (index: number) => only(items[clamp(index, 0, items.length - 1)].unit.id);
  const accept = (index: number) => {
    const item = items[index];
    if (item?.suggestion && labels.set) labels.give([item.unit.id], item.suggestion);
    go(index + 1);
  };
  const begin = useEffectEvent(() => go(at));
  useEffect(() => begin(), []);
  useKeys({
    ...playKeys(projectId, () => (at < 0 ? [] : [items[at].unit, ...items[at].like.slice(0, 2)])),
    ArrowUp: () => go(at - 1),
    ArrowDown: () => go(at + 1),
    Enter: () => accept(at),
  });
  return (
    <>
      <p className="muted small">
        {intro} <kbd>Space</kbd> plays, <kbd>Enter</kbd> accepts, <kbd>↓</kbd> moves on.
      </p>
      <ul className="card plain-list scroll grow disputes" aria-label="Review queue">
        {items.map((item, index) => (
          <Row
            key={item.unit.id}
            item={item}
            scale_s={scale_s}
            current={index === at}
            onAccept={() => accept(index)}
          />
        ))}
      </ul>
      <Labelling unitIds={at < 0 ? [] : [items[at].unit.id]} onLabelled={() => go(at + 1)} />
    </>
  );
}

function Row(props: { item: ReviewItem; scale_s: number; current: boolean; onAccept: () => void }) {
  const { item, scale_s, current } = props;
  const labels = useLabels();
  const now = labels.of.get(item.unit.id);
  const ref = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (current && !ref.current?.matches(":focus-within"))
      ref.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  const thumb = {
    scale_s,
    ...REVIEW_THUMB,
    onPick: () => useSelection.getState().only(item.unit.id),
  };
  return (
    <li ref={ref} className="dispute" aria-current={current}>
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
        {now === item.label && item.suggestion && (
          <Editable>
            <button type="button" disabled={!labels.set} onClick={props.onAccept}>
              Accept
            </button>
          </Editable>
        )}
      </div>
    </li>
  );
}
