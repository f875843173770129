"""The tables of Lathia, Hailes and Capra, "Trust-Based Collaborative Filtering", beside ours."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from engines.errors import InputError
from principals import progress
from principals.stream import Stream
from scenarios.evaluation.ratings import Score, evaluate, trained
from scenarios.evaluation.splits import folds, is_u_data

METHODS = ("trust", "pearson", "corated")
ALICE, BOB = "1", "10"

# As published. MAE, then coverage in percent, for each of the methods.
TABLE_3: dict[int, tuple[float, ...]] = {
    1: (0.8705, 99.84, 0.8723, 45.44, 0.9164, 38.45),
    2: (0.8226, 99.84, 0.8513, 63.18, 0.8946, 54.02),
    5: (0.7913, 99.84, 0.8195, 81.32, 0.8464, 74.28),
    10: (0.7821, 99.84, 0.7906, 90.42, 0.8139, 85.24),
    30: (0.7791, 99.84, 0.7565, 96.80, 0.7781, 94.77),
    50: (0.7794, 99.84, 0.7476, 97.94, 0.7673, 97.02),
    100: (0.7804, 99.84, 0.7434, 99.0, 0.7590, 98.65),
}
TABLE_4: dict[int, tuple[float, ...]] = {
    1: (0.7916, 99.84, 0.8195, 81.32, 0.8464, 74.28),
    2: (0.7793, 99.82, 0.8159, 79.16, 0.8380, 76.58),
    3: (0.7729, 99.82, 0.8158, 79.84, 0.8488, 77.04),
    4: (0.7717, 99.87, 0.8247, 80.24, 0.8399, 76.68),
    5: (0.7752, 99.82, 0.8263, 81.52, 0.8461, 74.26),
}
TABLE_5 = {  # Predictions with 1 to 5 opinions. Our copy of the paper lacks some cells.
    "trust": (38, 53, 97, 65, 19715),
    "pearson": (4119, 4020, 3686, 2863, 1575),
    "corated": (None, None, None, 2345, 1500),
}
# trust's predictions at k=100, by opinions used. The paper's row for pearson repeats Table 5's.
TABLE_6 = {(1, 1): 38, (2, 25): 1945, (26, 50): 2538, (51, 75): 2417, (76, 100): 13030}
TABLE_7 = {
    "trust-knn": (0.8785, 67.54),
    "trust-knr": (0.9191, 99.84),
    "trust": (0.8705, 99.84),
    "trust-to": (0.8301, 65.4),
    "trust-top": (0.8182, 59.24),
    "trust-topb": (0.8177, 59.03),
}
BOBS_STARS = (1.0, 2.0, 4.0, 4.07, 4.43)
EXAMPLE_MAE = {
    ("eq4", False): 0.888,
    ("eq4", True): 0.710,
    ("eq5", False): 0.948,
    ("eq5", True): 0.791,
}


def reproduce(lines: Stream) -> dict[str, pd.DataFrame]:
    """The paper's tables with our figures beside its own, from MovieLens 100K in file order."""
    if not is_u_data(lines):
        raise InputError(
            f"The paper used MovieLens 100K's u.data, and {lines.source.name} is not it."
        )
    pairs = dict(enumerate(folds(lines), 1))

    @cache
    def score(policy: str, k: int, fold: int) -> Score:
        progress.report(f"Scoring {policy} at k={k} on u{fold}", 0, 1)
        return evaluate(*pairs[fold], policy, k=k, clip="top")

    def row(policy: str, k: int, fold: int, mae: float, coverage: float) -> dict[str, Any]:
        ours = score(policy, k, fold)
        return {
            "policy": policy, "k": k, "fold": f"u{fold}", "mae": ours.mae, "paper_mae": mae,
            "coverage": ours.coverage, "paper_coverage": round(coverage / 100, 6),
        }  # fmt: skip

    methods = [(policy, slice(2 * n, 2 * n + 2)) for n, policy in enumerate(METHODS)]
    participation = [
        {"policy": policy, "opinions": n, "predictions": score(policy, 5, 1).participation[n]}
        | {"paper_predictions": float("nan") if count is None else count}
        for policy, counts in TABLE_5.items()
        for n, count in enumerate(counts, 1)
    ]
    used = score("trust", 100, 1).participation
    by_quarter = [
        {"policy": "trust", "opinions": f"{least} to {most}" if most > 1 else "1"}
        | {"predictions": sum(used.get(n, 0) for n in range(least, most + 1))}
        | {"paper_predictions": count}
        for (least, most), count in TABLE_6.items()
    ]
    tables = {
        "worked_example": worked_example(*pairs[1]),
        "table_3": [row(p, k, 1, *its[at]) for p, at in methods for k, its in TABLE_3.items()],
        "table_4": [row(p, 5, n, *its[at]) for p, at in methods for n, its in TABLE_4.items()],
        "table_5": participation,
        "table_6": by_quarter,
        "table_7": [row(policy, 1, 1, *its) for policy, its in TABLE_7.items()],
    }
    return {name: pd.DataFrame(rows) for name, rows in tables.items()}


def worked_example(train: Stream, test: Stream) -> list[dict[str, Any]]:
    """Section 2.3.1: Bob is Alice's only recommender."""
    pair = train.take(np.isin(train.user, train.user_ids.get_indexer([ALICE, BOB])))
    hers = test.take(test.user == test.user_ids.get_loc(ALICE))
    shifts = trained(pair).principal(ALICE).transposition(BOB)
    assert shifts is not None
    rows = [
        (f"Bob's {stars} transposed", stars + shifts[stars - 1], published)
        for stars, published in enumerate(BOBS_STARS, 1)
    ]
    for (aggregate, transpose), published in EXAMPLE_MAE.items():
        score = evaluate(pair, hers, aggregate=aggregate, transpose=transpose, clip="top")
        rows.append(
            (f"MAE by Eq. {aggregate[-1]}{', transposed' * transpose}", score.mae, published)
        )
    rows.append(("Predictions", score.coverage * score.events, 18))
    return [{"figure": figure, "ours": ours, "paper": paper} for figure, ours, paper in rows]
