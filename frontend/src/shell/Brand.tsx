import "./shell.css";
import { Link } from "react-router";

export function Brand() {
  return (
    <Link to="/" className="brand row" title="All projects">
      <img src="/logo.svg" alt="" width={26} height={26} />
      songtree
    </Link>
  );
}
