/**
 * Who gets a key: the page's shortcuts, or the thing that has the focus.
 *
 * A dialog and a text box get every key. A button or a dropdown gets only the keys that work it,
 * and only if the keyboard brought the focus there: one that was clicked has done its job.
 */
import { isTyping } from "./typing";

export type Keys = Record<string, ((event: KeyboardEvent) => void) | undefined>;

const MOVES = [
  "ArrowUp",
  "ArrowDown",
  "ArrowLeft",
  "ArrowRight",
  "Home",
  "End",
  "PageUp",
  "PageDown",
];
const PRESSES = [" ", "Enter"];
const SLIDING = "[type=range], [type=radio], [role=slider]";
const CONTROL = "button, [role=button], summary, a[href], select, input, [role=slider]";

function keysOf(control: Element): string[] {
  if (control.matches("select")) return [...PRESSES, ...MOVES];
  if (control.matches(SLIDING)) return [" ", ...MOVES];
  if (control.matches("[role=button]")) return ["Enter"];
  if (control.matches("a")) return control.matches("[aria-current=page]") ? [] : ["Enter"];
  return PRESSES;
}

const controlAt = ({ target }: Event) => {
  const element = target instanceof Element ? target : null;
  return (element?.closest("label")?.control ?? element)?.closest<HTMLElement>(CONTROL) ?? null;
};

// The focus need not be in the dialog: it falls to the body when a button there is disabled.
const dialogIsOpen = () => !!document.querySelector("dialog[open]");

/** The control that was last clicked. A dialog hands the focus back to it, so it outlasts one. */
let clicked: Element | null = null;
/** The control that was last worked by key. */
let keyed: Element | null = null;

function watch(type: string, note: (control: Element | null) => void) {
  addEventListener(type, (event) => dialogIsOpen() || note(controlAt(event)), { capture: true });
}
watch("pointerdown", (control) => {
  clicked = control;
});
watch("focusin", (control) => {
  if (control !== clicked) clicked = null;
  keyed = null;
});
// A choice made by voice or by touch comes with no press of a key or of the pointer.
watch("change", (control) => {
  if (control?.matches("select") && control !== keyed) clicked = control;
});

const listeners = new Set<() => Keys>();

/** Offer shortcuts until the returned function is called. */
export function offer(keys: () => Keys) {
  listeners.add(keys);
  return () => void listeners.delete(keys);
}

function shortcutFor(event: KeyboardEvent) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const name = event.ctrlKey || event.metaKey ? `Mod+${key}` : key;
  return [...listeners].map((keys) => keys()[name]).find(Boolean);
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!key || event.defaultPrevented || isTyping(event) || dialogIsOpen()) return;
  // `:is` forgives a browser that does not know `:open`.
  if (target instanceof Element && target.closest(":is(select:open)")) return;
  if (key === "Escape" && document.querySelector(":popover-open")) return;
  if (key === "Tab") clicked = null;
  const control = controlAt(event);
  const own = !!control && keysOf(control).includes(key);
  const spent = !!control && control === clicked && !control.matches(SLIDING);
  if (!spent) keyed = control;
  if (event.altKey || (own && !spent)) return;

  const shortcut = shortcutFor(event);
  const chord = event.ctrlKey || event.metaKey;
  // A closed dropdown would jump to the option that starts with any letter or digit.
  const withheld = spent && !chord && (own || (key.length === 1 && control.matches("select")));
  if (!shortcut && !withheld) return;
  event.preventDefault();
  // Work has moved to the page, so the next Space is the page's too. Tab goes on from here.
  if (spent || !chord) control?.blur();
  clicked = null;
  shortcut?.(event);
});
