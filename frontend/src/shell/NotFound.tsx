import { Compass } from "lucide-react";
import { Link } from "react-router";
import { Empty } from "../ui/states";

export function NotFound({ reason = "There is no page at this address." }: { reason?: string }) {
  return (
    <main>
      <title>Not found · songtree</title>
      <Empty icon={Compass} title="Nothing here">
        <p>{reason}</p>
        <Link to="/" className="button">
          See all projects
        </Link>
      </Empty>
    </main>
  );
}
