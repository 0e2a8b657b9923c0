"""What every kind of run has: a request, and how it is frozen, computed and published."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from songtree.audio.source import Span
from songtree.pipeline.cache import Cache
from songtree.pipeline.recipes import slow_recordings
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress
from songtree.service.results.job import Job
from songtree.service.storage import ProjectFiles
from songtree.service.web.schemas import Body, Id

if TYPE_CHECKING:
    from songtree.service.editor import Editor
    from songtree.service.runs.freezing import Freezer

RecordingIds = Annotated[list[Id] | None, Field(min_length=1, description="Null means all")]


@dataclass(frozen=True)
class Work:
    """One attempt at a run, as its child process sees it."""

    files: ProjectFiles
    job: Job
    folder: Path
    """For the results."""
    progress: Progress

    @cached_property
    def spans(self) -> list[Span]:
        return self.job.spans(self.files)

    @property
    def cache(self) -> Cache:
        return Cache(self.files.cache)

    def folder_of(self, parent_id: int) -> Path:
        return self.files.attempt(parent_id, self.job.inputs.parent_attempt)

    def naming_the_slow(self, message: str, recipe: Recipe) -> str:
        slow = slow_recordings(self.spans, self.job.recording_names(), recipe)
        return f"{message}. {slow}" if slow else message


@dataclass(frozen=True)
class Basis:
    """What in a project a result depends on, so that it can be marked when that changes."""

    recording_ids: list[int] | None = None
    """It depends on all the units of these recordings, or of the project."""
    own_units_only: bool = False
    """Whether further units leave it as true as it was."""
    tree_id: int | None = None
    """It depends on the units of this clustering instead."""
    cut: Literal["number", "clusters"] | None = None
    """What matters to it about that clustering's cut."""
    labelling: str | None = None


class RunKind(Body):
    def parent(self) -> tuple[int, str] | None:
        """The id and kind of the run that this one builds on, and is deleted with."""
        return None

    @abstractmethod
    def freeze(self, project: "Freezer") -> Job:
        """Take what the run needs from the project, or raise `InputError` if it cannot work."""

    @abstractmethod
    def compute(self, work: Work) -> str:
        """Write the results, and say in a sentence how it came out."""

    def publish(self, editor: "Editor", folder: Path) -> tuple[str, str] | None:
        """For a run that changes the project: do so, and give its message and the edit's name."""
        return None

    def basis(self) -> Basis:
        return Basis()
