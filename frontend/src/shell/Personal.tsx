import { Keyboard, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { IconButton, InlineInput } from "../ui/controls";
import { useKeys } from "../ui/hooks";
import { usePreferences, useTheme } from "../ui/preferences";
import { useSession } from "../workspace/session";
import { Shortcuts } from "./Shortcuts";

export function ThemeButton() {
  const dark = useTheme() === "dark";
  return (
    <IconButton
      icon={dark ? Sun : Moon}
      label={dark ? "Light theme" : "Dark theme"}
      onClick={() => usePreferences.setState({ theme: dark ? "light" : "dark" })}
    />
  );
}

/** Who is working, the theme, and the shortcuts. */
export function Personal() {
  const author = usePreferences((state) => state.author);
  const user = useSession().data?.user;
  const [help, setHelp] = useState(false);
  useKeys({ "?": () => setHelp(true) });
  return (
    <div className="row tight">
      {user ? (
        <Link className="me grow small clip" to="/account" title="Your account">
          {user.name}
        </Link>
      ) : (
        <InlineInput
          className="quiet grow small"
          aria-label="Your name"
          title="Your edits are recorded under this name"
          placeholder="Your name"
          maxLength={50}
          value={author}
          onCommit={(name) => usePreferences.setState({ author: name })}
        />
      )}
      <ThemeButton />
      <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => setHelp(true)} />
      {help && <Shortcuts onClose={() => setHelp(false)} />}
    </div>
  );
}
