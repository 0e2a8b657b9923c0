"""What every result has in common: one entry for each unit that was passed in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from songtree.formats.sheets import distinct
from songtree.formats.units import Units, as_html

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = dict[str, tuple[str, Sequence[Any]]]
"""By name, each with its pandas dtype, and None where a unit has no value."""


@dataclass(frozen=True, eq=False, repr=False)
class UnitResults(ABC):
    units: Units
    """As they were passed in, whether they could be used or not."""
    _frame: "DataFrame | None"
    """The DataFrame that they came in, if they did."""

    @abstractmethod
    def _columns(self) -> Columns: ...

    def __len__(self) -> int:
        return len(self.units)

    def to_frame(self) -> "DataFrame":
        """The units' table with the results beside it. A DataFrame passed in keeps its index.

        A column of yours that has the name of a result is kept, as `name (2)`.
        """
        import pandas as pd

        frame, added = (
            self.units.to_frame() if self._frame is None else self._frame,
            self._columns(),
        )
        return frame.rename(columns=_making_room(frame.columns, added)).assign(
            **{
                name: pd.Series(values, frame.index, dtype)
                for name, (dtype, values) in added.items()
            }
        )

    def to_units(self) -> Units:
        """The units, with the results as further columns of labels."""
        added = self._columns()
        renamed = _making_room(self.units.columns, added)

        def labels(at: int) -> dict[str, str]:
            own = {renamed.get(name, name): text for name, text in self.units[at].labels.items()}
            cells = {name: values[at] for name, (_, values) in added.items()}
            return own | {name: "" if cell is None else str(cell) for name, cell in cells.items()}

        rows = (replace(unit, labels=labels(at)) for at, unit in enumerate(self.units))
        return Units(rows, self.units.source)

    def _repr_html_(self) -> str:
        return as_html(repr(self)[1:-1], self.to_frame())


def _making_room(own: Iterable[str], added: Columns) -> dict[str, str]:
    """A free name for each of a table's own columns that a result would replace."""
    taken = [name for name in own if name in added]
    others = [str(name) for name in own if name not in added]
    return dict(
        zip(taken, distinct([*others, *added, *taken])[len(others) + len(added) :], strict=True)
    )
