"""Whether policies differ by more than the luck of the seeds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats

LEVEL = 0.05


def paired_tests(games: pd.DataFrame, against: str, measures: Sequence[str]) -> pd.DataFrame:
    """Test each other policy against this one, for each attack and measure, pairing by seed.

    `p` is that of a two-sided t-test, and is NaN where the differences do not vary. `p_holm` is
    corrected for all the tests of that measure.
    """
    from scipy.special import stdtr  # SciPy is slow to import.

    keys = ["attack", "seed"]
    reference = games[games["policy"] == against].set_index(keys)
    others = games[games["policy"] != against].set_index(keys)
    tables = []
    for measure in measures:
        gaps = others[measure] - reference[measure].reindex(others.index).to_numpy()
        pairs = others.assign(gap=gaps.to_numpy()).groupby(["policy", "attack"], sort=False)["gap"]
        mean, error = pairs.mean(), pairs.sem().where(pairs.max() - pairs.min() > 1e-12)
        p = 2 * stdtr(pairs.count() - 1, -(mean / error).abs())
        columns = {"against": against, "measure": measure, "difference": mean, "p": p}
        tables.append(pd.DataFrame(columns).assign(p_holm=holm(p.to_numpy())).reset_index())
    return pd.concat(tables, ignore_index=True)


def holm(p: Floats) -> Floats:
    """Holm's step-down correction of p-values for their number. NaN counts as no test."""
    tests = int((~np.isnan(p)).sum())
    order = np.argsort(p)[:tests]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)))
    return corrected
