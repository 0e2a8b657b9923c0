import type { LucideIcon } from "lucide-react";
import { type ComponentProps, useRef } from "react";

interface Props extends Pick<ComponentProps<"input">, "accept" | "multiple"> {
  label: string;
  icon: LucideIcon;
  folder?: boolean;
  onFiles: (files: File[]) => void;
}

export function FileButton({ label, icon: Icon, folder, onFiles, ...rest }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        <Icon />
        {label}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        {...rest}
        {...(folder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          if (target.files?.length) onFiles([...target.files]);
          target.value = "";
        }}
      />
    </>
  );
}
