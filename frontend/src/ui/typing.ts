/** Follows typing, so that letters meant for a text box that has vanished never act as shortcuts. */
import { create } from "zustand";

type TextBox = HTMLInputElement | HTMLTextAreaElement;

const TEXT_BOX = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file])";
const ENDS_TYPING = ["Enter", "Escape", "Tab"];

const isTextBox = (target: EventTarget | null): target is TextBox =>
  target instanceof Element && target.matches(TEXT_BOX);

/** What was typed into a box that has gone, and after it. Shortcuts rest while `muting`. */
export const useStranded = create<{ text: string | null; muting: boolean }>(() => ({
  text: null,
  muting: false,
}));

/** The box that someone has entered and not yet left of their own accord. */
let box: TextBox | null = null;
const watcher = new MutationObserver(noticeLoss);

function forget() {
  box = null;
  watcher.disconnect();
}

function noticeLoss() {
  if (!box || (box.isConnected && !box.matches(":disabled"))) return;
  // A password is not shown, and neither is the rest of it.
  useStranded.setState({ text: box.type === "password" ? null : box.value, muting: true });
  forget();
}

function finish() {
  forget();
  useStranded.setState({ muting: false });
}

const EARLY = { capture: true };
addEventListener("pointerdown", finish, EARLY);
addEventListener("submit", finish, EARLY);
addEventListener("popstate", finish);
addEventListener(
  "focusin",
  ({ target }) => {
    if (isTextBox(target)) box = target;
  },
  EARLY,
);
addEventListener(
  "input",
  ({ target }) => {
    if (!isTextBox(target) || target !== document.activeElement) return;
    box = target;
    useStranded.setState({ muting: false });
    watcher.observe(document.body, {
      childList: true,
      subtree: true,
      attributeFilter: ["disabled"],
    });
  },
  EARLY,
);

const typed = new WeakSet<KeyboardEvent>();

addEventListener(
  "keydown",
  (event) => {
    const { key, target } = event;
    noticeLoss();
    const { text, muting } = useStranded.getState();
    if (isTextBox(target)) {
      typed.add(event);
      box = target;
    } else if (muting) {
      typed.add(event);
      const plain = !event.ctrlKey && !event.metaKey;
      if (plain && (key.length === 1 || key === "Enter")) event.preventDefault();
      if (text !== null && plain && key.length === 1) useStranded.setState({ text: text + key });
      if (text !== null && key === "Backspace") useStranded.setState({ text: text.slice(0, -1) });
    } else forget();
    if (key === "Escape") useStranded.setState({ text: null });
    if (ENDS_TYPING.includes(key)) finish();
  },
  EARLY,
);

/** Whether a key press was meant for a text box, present or not. */
export const isTyping = (event: KeyboardEvent) => typed.has(event);
