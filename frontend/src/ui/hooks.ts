import { useCallback, useEffect, useEffectEvent, useState } from "react";

/** A ref callback, and the size of the element that it is put on. */
export function useSize() {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const ref = useCallback((element: Element | null) => {
    if (!element) return;
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setSize({ width: Math.floor(contentRect.width), height: Math.floor(contentRect.height) }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, size] as const;
}

/** The value, once it has stopped changing. Compared as JSON. */
export function useSettled<T>(value: T, delayMs = 200): T {
  const [settled, setSettled] = useState(value);
  const json = JSON.stringify(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(JSON.parse(json)), delayMs);
    return () => clearTimeout(timer);
  }, [json, delayMs]);
  return settled;
}

/** A ref callback for wheel events that may be prevented, which React's own cannot. */
export function useWheel(handle: (event: WheelEvent) => void) {
  const [element, setElement] = useState<SVGElement | null>(null);
  const onWheel = useEffectEvent(handle);
  useEffect(() => {
    const listener = (event: WheelEvent) => onWheel(event);
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, [element]);
  return setElement;
}

export type Keys = Record<string, ((event: KeyboardEvent) => void) | undefined>;

/** Shortcuts by key, such as `p`, `ArrowLeft` or `Mod+z`. They rest while someone types. */
export function useKeys(keys: Keys) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    if (event.altKey || event.defaultPrevented) return;
    if (target.closest("input:not([type=checkbox]), select, textarea, dialog, [popover]")) return;
    const pressable = target.closest("button, a:not([aria-current=page]), summary, input");
    if (pressable && [" ", "Enter"].includes(event.key)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const handle = keys[event.ctrlKey || event.metaKey ? `Mod+${key}` : key];
    if (!handle) return;
    event.preventDefault();
    handle(event);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}
