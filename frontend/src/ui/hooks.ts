import { useCallback, useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import { type Keys, offer } from "./keyboard";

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

/** Shortcuts by key, such as `p`, `ArrowLeft` or `Mod+z`. `keyboard.ts` says when they apply. */
export function useKeys(keys: Keys) {
  const current = useEffectEvent(() => keys);
  useLayoutEffect(() => offer(() => current()), []);
}
