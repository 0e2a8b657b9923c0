"""What the browser and server benchmarks share: a running server, and real data in a project."""

from pathlib import Path
from typing import Any

from songtree.audio.decoding import find_audio
from tests.projects import Project

DATA = Path(__file__).parents[2] / "shared" / "data"


def project_of(
    client: Any, folder: Path, table: str = "units.csv", units: int | None = None
) -> Any:
    """A project holding a folder's recordings, and all or the first few of a table's units."""
    project = Project(client, folder.name)
    lines = (folder / table).read_bytes().splitlines(keepends=True)[: units and units + 1]
    content = b"".join(lines)
    for name, path in find_audio(folder).items():
        if name.encode() in content:
            project.post("recordings", path.read_bytes(), name=name)
    project.post("tables", content, name=table)
    return project
