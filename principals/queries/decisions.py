"""Whether to act: the risk of a loss, held against what is at stake."""

import math
from numbers import Real
from typing import Any, NamedTuple, Self

from engines.compute.arrays import Flags, Floats
from engines.errors import InputError
from engines.store.scale import Scale


class Terms(NamedTuple):
    """A rating under `below` is a loss. Acting gains 1, or loses `stake`. Refusing gives 0."""

    below: float
    stake: float

    @classmethod
    def of(cls, scale: Scale, below: Any, stake: Any) -> Self:
        """Check the terms. By default a loss is under the middle of the scale."""
        if not (isinstance(stake, Real) and 0 < float(stake) < math.inf):
            raise InputError(f"stake must be a number above 0, not {stake!r:.80}.")
        if below is None:
            below = round((scale.low + scale.high) / 2, 12)
        elif not (isinstance(below, Real) and scale.low < float(below) <= scale.high):
            raise InputError(
                f"A loss is a rating under `below`, which must be over {scale.low:g} and at most "
                f"{scale.high:g}, not {below!r:.80}."
            )
        return cls(float(below), float(stake))

    @property
    def limit(self) -> float:
        """The risk at which acting and refusing pay the same."""
        return 1 / (1 + self.stake)

    def acts(self, risks: Floats) -> Flags:
        """Whether acting pays more than refusing. A tie is a refusal, however it was rounded."""
        return risks < self.limit * (1 - 1e-12)


class Decision(NamedTuple):
    """Whether to `act` on an item, the `risk` of a loss, and the `reason`."""

    item: str
    act: bool
    risk: float
    terms: Terms
    grounds: str = "the ratings so far"

    @property
    def reason(self) -> str:
        return (
            f"The risk of a rating under {self.terms.below:g} is {self.risk:.1%}, from "
            f"{self.grounds}. At a stake of {self.terms.stake:g}, "
            f"{'it acts below' if self.act else 'it refuses from'} {self.terms.limit:.1%}."
        )
