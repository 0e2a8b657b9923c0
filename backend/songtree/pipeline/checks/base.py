"""What every check is, and the settings that several share."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from songtree.pipeline.checks.subject import Subject
from songtree.pipeline.feature_sets import FEATURE_SETS, FeatureChoice
from songtree.pipeline.findings import Findings
from songtree.pipeline.settings import MethodChoice, Recipe, StrictModel
from songtree.progress import Progress

Numbers = dict[str, Any]
"""A check's raw results: named arrays, or what NumPy can turn into one."""

_MOST_TYPES = 100
TypeCount = Annotated[int, Field(ge=2, le=_MOST_TYPES)]
Method = Annotated[
    MethodChoice | None,
    Field(title="Method", description="Leave this empty to use the method that made the tree."),
]
K = Annotated[
    TypeCount | None,
    Field(
        title="Number of types", description="Leave this empty to use the tree as it is cut now."
    ),
]
MaxK = Annotated[
    TypeCount | None,
    Field(
        title="Most types to try",
        description="Leave this empty for a range that suits your number of units.",
    ),
]
Runs = Annotated[
    int,
    Field(ge=2, le=100, title="Runs", description="How often to cluster, each from its own seed."),
]
Features = Annotated[
    list[FeatureChoice],
    Field(
        min_length=1,
        max_length=len(FEATURE_SETS),
        title="Features to compare",
        description="The ways of describing each moment of sound. The band, the window and the "
        "removal of noise stay as they were for the tree.",
    ),
]


class Analysis(StrictModel):
    """A check. Its fields are its settings, and its docstring is the question that users read.

    A subclass gives itself a title and a literal `kind`. The web process imports every one, so
    whatever loads the kernels is imported inside `compute`.
    """

    kind: str

    needs_labels: ClassVar[bool] = False
    has_penalty: ClassVar[bool] = False
    """Whether the findings depend on the weight of BIC's penalty."""
    cites_adi: ClassVar[bool] = False
    """Whether a report that shows it must credit the measures of Adi et al."""

    @property
    def uses_cut(self) -> Literal["clusters", "number"] | None:
        """What the result takes from the tree's cut."""
        return None

    def recipes(self, recipe: Recipe) -> list[Recipe]:
        """The descriptions of the units that it works with, given the tree's."""
        return [recipe]

    def require(self, subject: Subject) -> None:
        """Raise `InputError` for what cannot work, before anything is queued."""

    @abstractmethod
    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        """The slow part, whose results are stored."""

    @abstractmethod
    def findings(self, numbers: Numbers, weight: float) -> Findings:
        """What stored numbers say, those of earlier versions too. `weight` is BIC's penalty's."""
