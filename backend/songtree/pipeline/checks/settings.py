"""The further questions that can be asked of a finished clustering."""

from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from songtree.pipeline.feature_sets import FeatureKind
from songtree.pipeline.settings import (
    ClusterMethod,
    Deltas,
    Dimensions,
    Normalisation,
    States,
    StrictModel,
)

_MOST_TYPES = 100

_Count = Annotated[int, Field(ge=2, le=_MOST_TYPES)]
_Method = Annotated[
    ClusterMethod | None,
    Field(title="Method", description="Leave this empty to use the method that made the tree."),
]
_K = Annotated[
    _Count | None,
    Field(
        title="Number of types", description="Leave this empty to use the tree as it is cut now."
    ),
]
_MaxK = Annotated[
    _Count | None,
    Field(
        title="Most types to try",
        description="Leave this empty for a range that suits your number of units.",
    ),
]
_MaxStates = Annotated[
    States,
    Field(
        title="Most parts per sound to try",
        description="Models with one part (state) up to this many are compared.",
    ),
]
_Splits = Annotated[
    int,
    Field(
        ge=2,
        le=200,
        title="Splits",
        description="How often the units are halved at random. More gives a steadier curve.",
    ),
]
_SplitBy = Annotated[
    Literal["unit", "recording"],
    Field(
        title="Split by",
        description="One singer's units are not independent. Splitting by recording keeps them "
        "together, and so asks whether the types carry over to other recordings.",
    ),
]
_Runs = Annotated[
    int,
    Field(ge=2, le=100, title="Runs", description="How often to cluster, each from its own seed."),
]
_Folds = Annotated[
    int,
    Field(
        ge=2,
        le=50,
        title="Folds",
        description="The units are dealt into this many parts, and each is tested on models "
        "trained on the rest.",
    ),
]
_Classes = Annotated[
    _Count | None,
    Field(
        title="Commonest labels to use",
        description="Leave this empty to use every label that has at least one unit for each fold.",
    ),
]
_ClassCounts = Annotated[
    list[_Count],
    Field(
        max_length=20,
        title="Numbers of commonest labels",
        description="The test is repeated on this many of your commonest labels. Leave it empty "
        "for 3, 5, 7 and 9, as far as you have them.",
    ),
]
_Features = Annotated[
    list[FeatureKind],
    Field(
        min_length=1,
        max_length=7,
        title="Features to compare",
        description="The ways of describing each moment of sound. The band, the window and the "
        "removal of noise stay as they were for the tree.",
    ),
]


class Analysis(StrictModel):
    needs_labels: ClassVar[bool] = False
    has_penalty: ClassVar[bool] = False
    """Whether the report depends on the weight of BIC's penalty."""

    @property
    def uses_cut(self) -> Literal["clusters", "number"] | None:
        """What the result takes from the tree's cut."""
        return None


class BicOverK(Analysis):
    """How many types are worth their complexity? More types always fit better, so BIC charges for
    each. On real recordings its peak tends to split types that a listener would join."""

    model_config = ConfigDict(title="Number of types, by fit (BIC)")
    has_penalty = True

    kind: Literal["bic-over-k"] = "bic-over-k"
    method: _Method = None
    max_k: _MaxK = None


class BicOverStates(Analysis):
    """How intricate is each type? Finds how many distinct parts each type's model needs."""

    model_config = ConfigDict(title="Parts per sound, for each type (BIC)")
    has_penalty = True

    kind: Literal["bic-over-states"] = "bic-over-states"
    k: _K = None
    max_states: _MaxStates = 12

    @property
    def uses_cut(self) -> Literal["clusters"] | None:
        return None if self.k else "clusters"


class BicSurface(Analysis):
    """Few intricate types, or many simple ones? Clusters afresh for every pairing of a number of
    types with a number of parts per sound."""

    model_config = ConfigDict(title="Types and parts together (BIC)")
    has_penalty = True

    kind: Literal["bic-surface"] = "bic-surface"
    method: _Method = None
    max_k: _MaxK = None
    max_states: _MaxStates = 8


class NestedSearch(Analysis):
    """How many types are there if each may be as simple or as intricate as it needs? Every type
    gets its own number of parts before the numbers of types are compared."""

    model_config = ConfigDict(title="Number of types, each with its own parts (BIC)")
    has_penalty = True

    kind: Literal["nested-search"] = "nested-search"
    method: _Method = None
    max_k: _MaxK = None
    max_states: _MaxStates = 10


class SplitHalf(Analysis):
    """Would other units give the same types? Clusters two halves of the units apart and measures
    how much they disagree, for each number of types. It tends to favour few, broad types."""

    model_config = ConfigDict(title="Number of types, by stability")

    kind: Literal["split-half"] = "split-half"
    method: _Method = None
    max_k: _MaxK = None
    splits: _Splits = 20
    split_by: _SplitBy = "unit"


class RepeatedRuns(Analysis):
    """Would another run give the same types? Clusters several times and counts the units that
    change type."""

    model_config = ConfigDict(title="Consistency of repeated runs")

    kind: Literal["repeated-runs"] = "repeated-runs"
    method: _Method = None
    k: _K = None
    runs: _Runs = 10
    resample: bool = Field(
        default=True,
        title="Resample the units",
        description="Gives each run a random two thirds or so of the units, which also tests how "
        "much the types depend on the units that you happened to record.",
    )

    @property
    def uses_cut(self) -> Literal["number"] | None:
        return None if self.k else "number"


class FeaturesByStability(Analysis):
    """Which description of the sound gives the most repeatable types? Needs no labels."""

    model_config = ConfigDict(title="Features compared by stability")

    kind: Literal["features-by-stability"] = "features-by-stability"
    features: _Features = Field(default=["shape", "greenwood"])
    normalisations: list[Normalisation] = Field(
        default=["none", "mean", "mean-and-variance"],
        min_length=1,
        max_length=3,
        title="Levelling to compare",
        description="Each kind of feature is tried as it is, without each unit's own average, or "
        "without its average and its spread.",
    )
    method: _Method = None
    max_k: _MaxK = None
    splits: _Splits = 10
    split_by: _SplitBy = "unit"


class Supervised(Analysis):
    """Can your labels be told apart by sound? Trains a model on each label, tests it on units it
    has not heard, and shows which labels get confused."""

    model_config = ConfigDict(title="Your labels, checked by a classifier")
    needs_labels = True

    kind: Literal["supervised"] = "supervised"
    folds: _Folds = 10
    classes: _Classes = None


class FeaturesByLabels(Analysis):
    """Which description of the sound best captures your labels? Each is tried both ways: by a
    classifier that is taught the labels, and by clustering that never sees them."""

    model_config = ConfigDict(title="Features compared on your labels")
    needs_labels = True

    kind: Literal["features-by-labels"] = "features-by-labels"
    features: _Features = Field(default=["shape", "spectrogram", "cepstra", "ica"])
    dimensions: list[Dimensions] = Field(
        default=[4, 8, 12, 16],
        min_length=1,
        max_length=12,
        title="Numbers per moment to compare",
        description="How many features describe each moment. A spectrogram keeps all its bands.",
    )
    deltas: list[Deltas] = Field(
        default=[0, 1],
        min_length=1,
        max_length=3,
        title="Rates of change to compare",
        description="0 is none, 1 adds deltas, and 2 adds accelerations too.",
    )
    method: _Method = None
    folds: _Folds = 10
    classes: _Classes = None
    runs: _Runs = 3


class MethodsCompared(Analysis):
    """Which of the three methods comes closest to your labels, and how much does each vary?"""

    model_config = ConfigDict(title="Methods compared on your labels")
    needs_labels = True

    kind: Literal["methods-compared"] = "methods-compared"
    class_counts: _ClassCounts = Field(default=[])
    runs: _Runs = 5


class ClustersAgainstLabels(Analysis):
    """Do the clusters describe the sounds better than your labels do? Compares models trained on
    each, on the same units and on units that neither has heard."""

    model_config = ConfigDict(title="Fit of clusters against your labels")
    needs_labels = True

    kind: Literal["clusters-against-labels"] = "clusters-against-labels"
    method: _Method = None
    class_counts: _ClassCounts = Field(default=[])
    folds: _Folds = 5


AnalysisSettings = Annotated[
    BicOverK
    | BicOverStates
    | BicSurface
    | NestedSearch
    | SplitHalf
    | RepeatedRuns
    | FeaturesByStability
    | Supervised
    | FeaturesByLabels
    | MethodsCompared
    | ClustersAgainstLabels,
    Field(discriminator="kind"),
]
