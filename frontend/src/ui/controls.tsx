import type { LucideIcon } from "lucide-react";
import {
  type ComponentProps,
  cloneElement,
  type ReactElement,
  type ReactNode,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { whole } from "./format";

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: { icon: LucideIcon; label: string } & ComponentProps<"button">) {
  return (
    <button type="button" className="icon quiet" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

/** A control with its label above and its explanation below. */
export function Field(props: {
  label: string;
  hint?: ReactNode;
  children: ReactElement<ComponentProps<"input">>;
}) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {cloneElement(props.children, {
        id,
        "aria-describedby": props.hint ? `${id}-hint` : undefined,
      })}
      {props.hint && <p id={`${id}-hint`}>{props.hint}</p>}
    </div>
  );
}

export type Option = readonly [value: string | number, text: string];

type SelectProps = Omit<ComponentProps<"select">, "onChange"> & {
  options: readonly Option[];
  onChange: (value: string) => void;
};

export function Select({ options, onChange, ...rest }: SelectProps) {
  return (
    <select {...rest} onChange={(event) => onChange(event.target.value)}>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A select whose choice is saved. Keys only propose one, so that passing an option is harmless. */
export function EditingSelect({ value, onChange, ...rest }: SelectProps) {
  const [proposed, propose] = useState<string | null>(null);
  const byKey = useRef(false);
  const pending = proposed !== null && proposed !== String(value);
  const drop = () => {
    byKey.current = false;
    propose(null);
  };
  return (
    <span className="editing-select">
      {pending && (
        <span className="small nowrap" role="status">
          <kbd>Enter</kbd> applies this
        </span>
      )}
      <Select
        {...rest}
        value={proposed ?? value}
        onPointerDown={drop}
        onBlur={drop}
        onChange={(chosen) => (byKey.current ? propose(chosen) : onChange(chosen))}
        onKeyDown={(event) => {
          byKey.current = true;
          if (!pending || !["Enter", "Escape"].includes(event.key)) return;
          event.preventDefault();
          if (event.key === "Enter") onChange(proposed);
          drop();
        }}
      />
    </span>
  );
}

/** A select with its label beside it, for toolbars. */
export function Picker({ label, ...rest }: SelectProps & { label: string }) {
  const id = useId();
  return (
    <div className="row picker">
      <label htmlFor={id} className="muted small nowrap">
        {label}
      </label>
      <Select id={id} {...rest} />
    </div>
  );
}

export function Check(props: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}) {
  return (
    <label className="row">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.target.checked)}
      />
      <span className="grow">{props.children}</span>
    </label>
  );
}

/**
 * An input that reports on Enter or on leaving it, and goes back on Escape or, if `required`, when
 * left empty. A new `value` does not disturb typing: `was` is the value when the typing began.
 */
export function InlineInput({
  value,
  onCommit,
  ...rest
}: { value: string; onCommit: (value: string, was: string) => void } & ComponentProps<"input">) {
  const input = useRef<HTMLInputElement>(null);
  const typedOver = useRef<string | null>(null);
  const [initial] = useState(value);
  useLayoutEffect(() => {
    if (input.current && typedOver.current === null) input.current.value = value;
  }, [value]);
  return (
    <input
      ref={input}
      defaultValue={initial}
      maxLength={500}
      onInput={() => {
        typedOver.current ??= value;
      }}
      onBlur={({ target }) => {
        const [text, was] = [target.value.trim(), typedOver.current];
        typedOver.current = null;
        if (was === null) return;
        const news = text !== was && text !== value && (!!text || !rest.required);
        // A number may be rounded, limited or ignored, so the box shows what came of it.
        if (!news || rest.type === "number") target.value = value;
        if (news) onCommit(text, was);
      }}
      onKeyDown={(event) => {
        const { key, currentTarget, nativeEvent } = event;
        if (nativeEvent.isComposing) return;
        if (key === "Escape") {
          typedOver.current = null;
          currentTarget.value = value;
        }
        if (key === "Enter") {
          // Or the same Enter would go on to press a button in a dialog that the commit opens.
          event.preventDefault();
          // Text that was refused is still in the box, and Enter sends it again.
          typedOver.current ??= value;
        }
        if (["Escape", "Enter"].includes(key)) currentTarget.blur();
      }}
      {...rest}
    />
  );
}

export function Dot({ colour }: { colour: string }) {
  return <span className="dot" style={{ background: colour }} />;
}

export function Pager(props: {
  page: number;
  size: number;
  total: number;
  onPage: (page: number) => void;
}) {
  const { page, size, total, onPage } = props;
  if (total <= size) return null;
  return (
    <div className="row end">
      <span className="muted small">
        {whole(page * size + 1)}–{whole(Math.min((page + 1) * size, total))} of {whole(total)}
      </span>
      <button type="button" disabled={page === 0} onClick={() => onPage(page - 1)}>
        Previous
      </button>
      <button type="button" disabled={(page + 1) * size >= total} onClick={() => onPage(page + 1)}>
        Next
      </button>
    </div>
  );
}
