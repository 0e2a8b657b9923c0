import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const ICONS = { info: Info, caution: TriangleAlert, error: CircleAlert };

export function Notice(props: { tone?: keyof typeof ICONS; children: ReactNode }) {
  const { tone = "info", children } = props;
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "error" ? "alert" : undefined}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

export function Failure({ error }: { error: Error | null }) {
  return error && <Notice tone="error">{error.message}</Notice>;
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty stack">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading() {
  return (
    <div className="empty stack loading" role="status">
      <LoaderCircle className="spin" />
      Loading…
    </div>
  );
}

/** What to show in place of a query's data: that it is coming, or why it is not. */
export function Waiting({ query }: { query: { error: Error | null; refetch: () => unknown } }) {
  if (!query.error) return <Loading />;
  return (
    <Empty icon={CircleAlert} title="This could not be loaded">
      <p role="alert">{query.error.message}</p>
      <button type="button" onClick={() => query.refetch()}>
        Try again
      </button>
    </Empty>
  );
}
