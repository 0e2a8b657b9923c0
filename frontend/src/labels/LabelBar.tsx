import "./labels.css";
import { useId, useRef } from "react";
import { Dot } from "../ui/controls";
import { useKeys } from "../ui/hooks";
import type { Labels } from "./labels";

const KEYS = "1234567890";

interface Props {
  labels: Labels;
  /** The units that a key or a click labels. */
  unitIds: Iterable<number>;
  onLabelled?: () => void;
}

/** Labelling by key, by click, or by typing a name. */
export function LabelBar({ labels, unitIds, onLabelled }: Props) {
  const listId = useId();
  const input = useRef<HTMLInputElement>(null);
  const cameFrom = useRef<Element | null>(null);
  const ids = [...unitIds];
  const idle = !ids.length || !labels.ready;
  const give = (name: string | null) => {
    if (idle) return;
    labels.give(ids, name);
    onLabelled?.();
  };
  const leave = () => {
    input.current?.form?.reset();
    input.current?.blur();
    (cameFrom.current as HTMLElement | null)?.focus();
  };
  const quick = labels.names.slice(0, KEYS.length);
  useKeys({
    ...Object.fromEntries(quick.map((name, index) => [KEYS[index], () => give(name)])),
    x: () => give(null),
    l: () => {
      cameFrom.current = document.activeElement;
      input.current?.focus();
    },
  });
  return (
    <div className="row wrap label-bar">
      {quick.map((name, index) => (
        <button
          key={name}
          type="button"
          title={name}
          disabled={idle}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => give(name)}
        >
          <kbd>{KEYS[index]}</kbd>
          <Dot colour={labels.colours.get(name) as string} />
          <span className="clip">{name}</span>
        </button>
      ))}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const name = input.current?.value.trim();
          if (name) give(name);
          leave();
        }}
      >
        <input
          ref={input}
          list={listId}
          aria-label="Label as"
          placeholder={quick.length ? "Other or new type (L)" : "Name a type (L)"}
          maxLength={500}
          disabled={idle}
          onKeyDown={(event) => event.key === "Escape" && leave()}
        />
        <datalist id={listId}>
          {labels.names.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </form>
      <button type="button" disabled={idle} onClick={() => give(null)}>
        <kbd>X</kbd>
        Clear
      </button>
    </div>
  );
}
