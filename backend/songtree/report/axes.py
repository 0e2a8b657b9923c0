"""Numbers as people write them, and round ones for axes."""

from dataclasses import dataclass
from math import ceil, floor, isfinite, log10


def number(value: str | float | None, digits: int = 3) -> str:
    """Whole numbers in full, and others to so many significant digits."""
    if isinstance(value, str):
        return value
    if value is None or not isfinite(value):
        return "–"
    if isinstance(value, int) or value == 0:
        decimals = 0
    else:
        decimals = min(max(digits - 1 - floor(log10(abs(value))), 0), 6)
    return f"{value:,.{decimals}f}".replace("-", "−")


def exact(value: float) -> str:
    """With all its digits and no more."""
    return f"{value + 0.0:,.10g}".replace("-", "−")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, drawn from the position `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, most: int, *, whole: bool = False) -> list[tuple[float, str]]:
        """Positions and texts, with at most so many steps between them."""
        least = max((self.high - self.low) / most, 1 if whole else 1e-12)
        decade = 10.0 ** floor(log10(least))
        step = next(decade * m for m in (1, 2, 5, 10) if decade * m >= least * 0.999)
        steps = range(ceil(self.low / step - 1e-9), floor(self.high / step + 1e-9) + 1)
        decimals = max(-floor(log10(step) + 1e-9), 0)
        texts = (f"{step * n:,.{decimals}f}".replace("-", "−") if n else "0" for n in steps)
        return [(self(step * n), text) for n, text in zip(steps, texts, strict=True)]
