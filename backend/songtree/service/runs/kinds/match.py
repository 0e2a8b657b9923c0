from collections import Counter
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from songtree.pipeline.dictionary import Dictionary, apply_dictionary, check_applying
from songtree.service.results.job import DICTIONARY_FILE, MATCHES_FILE, Job
from songtree.service.runs.kinds.kind import Basis, RecordingIds, RunKind, Work
from songtree.service.web.schemas import Id

if TYPE_CHECKING:
    from songtree.service.runs.freezing import Freezer


class MatchRequest(RunKind):
    """Ask a dictionary what it makes of the units of recordings. It changes no label."""

    kind: Literal["match"]
    run_id: Id = Field(description="The dictionary")
    recording_ids: RecordingIds = None

    def parent(self) -> tuple[int, str]:
        return self.run_id, "dictionary"

    def freeze(self, project: "Freezer") -> Job:
        job = project.units(self.recording_ids)
        check_applying(project.dictionary(self.run_id), job.spans(project.files))
        return job

    def compute(self, work: Work) -> str:
        path = work.folder_of(self.run_id) / DICTIONARY_FILE
        dictionary = Dictionary.load(path, "The dictionary")
        matches = apply_dictionary(dictionary, work.spans, work.progress)
        (work.folder / MATCHES_FILE).write_text(matches.model_dump_json(), encoding="utf-8")
        tally = Counter(matches.verdict)
        message = f"{tally['known']:,} known, {tally['between']:,} between two types"
        message += f", {tally['new']:,} new"
        message += f", {tally['unusable']:,} unusable" * bool(tally["unusable"])
        return work.naming_the_slow(message, dictionary.recipe)

    def basis(self) -> Basis:
        return Basis(self.recording_ids)
