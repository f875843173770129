"""How a table's column lies along an axis of a chart."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from trustsim.views.wording import dated, told_apart

MOST_TICKS = 80
LONGEST_TICK = 30
MARGIN = 0.05  # Of an axis's length, at each end.


class Axis:
    """An axis of numbers, or else of `names`, which stand at 0, 1, 2 and so on."""

    def __init__(
        self, label: str, values: pd.Series, named: bool = False, unit: str = "", log: bool = False
    ) -> None:
        self.label, self.unit = label, unit
        self.named = named or not is_numeric(values)
        self.names = names_in(values, unit) if self.named else []
        self.log = log and not self.named
        self.whole = not (self.named or unit or (values.dropna() % 1).any())
        self.shares = unit == "percent" and not self.named and not (values > 1).any()
        self.limits = (-0.5, len(self.names) - 0.5)

    @property
    def ticks(self) -> dict[float, str]:
        """The places that are named. If there are none, the drawing library chooses."""
        if self.named:
            shown = range(0, len(self.names), 1 + (len(self.names) - 1) // MOST_TICKS)
            short = told_apart((self.names[at] for at in shown), LONGEST_TICK)
            return {at: short[self.names[at]] for at in shown}
        if not self.log:
            return {}
        low, high = self.limits
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        steps = (1, 2, 3, 4, 6, 8) if high / low < 12 else (1, 2, 5) if high / low < 1000 else (1,)
        places = np.outer(decades, steps).ravel().tolist()
        return {at: text_of(at, self.unit) for at in places if low <= at <= high}

    def places(self, values: pd.Series) -> Floats:
        """Where the values stand. A logarithmic axis has no place for zero."""
        if self.named:
            return np.asarray(pd.Index(self.names).get_indexer(texts_of(values, self.unit)), float)
        places = values.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(places) & (places > 0 if self.log else True), places, np.nan)

    def written(self, place: float) -> str:
        if self.named:
            return self.names[round(place)]
        if self.unit:
            return dated(place) if self.unit == "date" else f"{place:z.1%}"
        return f"{place:,.0f}" if abs(place) >= 1000 else f"{place:z.4g}"

    def tips(self, places: Floats, *interval: Floats) -> Iterator[str]:
        """A tooltip's line for each place, with the ends of its interval if they are given."""
        for place, *ends in zip(places, *interval, strict=True):
            known = bool(ends) and ends[0] <= ends[1]
            within = f" ({' to '.join(map(self.written, ends))})" if known else ""
            yield f"{self.label}: {self.written(place)}{within}" if math.isfinite(place) else ""

    def fit(self, places: Floats, headroom: float = MARGIN, from_zero: bool = False) -> None:
        """Set the limits so that they hold these places, with more room above if asked."""
        if self.named:
            return
        places = places[np.isfinite(places)]
        places = np.log10(places[places > 0]) if self.log else places
        low, high = (float(places.min()), float(places.max())) if len(places) else (0.0, 0.0)
        if from_zero:
            low, high = min(low, 0), max(high, 0)
        if low == high and self.shares and not self.log:
            low, high = 0.0, 1.0
        elif high - low <= 1e-9 * abs(high):
            reach = 3600 if self.unit == "date" else 1 if self.whole else abs(low) / 10 or 1
            low, high = low - reach, high + reach
        below = 0 if from_zero and low == 0 else MARGIN
        low, high = low - below * (high - low), high + headroom * (high - low)
        self.limits = (10**low, 10**high) if self.log else (low, high)


def is_numeric(values: pd.Series) -> bool:
    return bool(pd.api.types.is_any_real_numeric_dtype(values))


def text_of(value: object, unit: str = "") -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return {"": f"{value:,.10g}", "percent": f"{100 * value:.10g}%"}.get(unit) or dated(value)


def texts_of(values: pd.Series, unit: str = "") -> list[str]:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    texts = [text_of(value, unit) for value in distinct.tolist()]
    return [texts[code] for code in codes.tolist()]


def names_in(values: pd.Series, unit: str = "") -> list[str]:
    """The distinct values as text: numbers in order, others as they come."""
    values = values.drop_duplicates()
    return list(
        dict.fromkeys(texts_of(values.sort_values() if is_numeric(values) else values, unit))
    )
