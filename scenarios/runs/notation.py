"""How figures are written, and what a measure's name says of its range."""

import json
import math
import re
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

SHARES = re.compile(
    r"coverage|hit_ratio|hit_rate|fake_weight|fake_edges|share|"
    r"losses_avoided|good_deals_refused|overlap"
)
DIFFERENCES = re.compile(r"shift|change|gain|lift|difference")
FRACTIONS = re.compile(r"(^|_)(auc|map|ndcg|precision|recall|concentration|gini)(_|$)")
ERRORS = re.compile(r"(^|_)(mae|rmse)(_|$)")
COUNTS = re.compile(r"(^|_)(events|users|lists|raters|ratings|profiles)(_|$)")


def range_of(measure: str, span: float = math.inf) -> tuple[float, float]:
    """The least and the most that a measure can be. `span` is that of the rating scale."""
    if DIFFERENCES.search(measure):
        return (-span, span) if "shift" in measure else (-math.inf, math.inf)
    if SHARES.search(measure) or FRACTIONS.search(measure):
        return 0.0, 1.0
    if ERRORS.search(measure):
        return 0.0, span
    return 0.0 if COUNTS.search(measure) else -math.inf, math.inf


def style_of(measure: str, decimals: int = 4) -> str:
    """The format in which a measure is written."""
    return ".2%" if SHARES.search(measure) else "+.3f" if "shift" in measure else f",.{decimals}f"


def with_interval(value: float, low: float, high: float, style: str) -> str:
    """A figure with its margin or, if the interval is lopsided, with its ends."""
    if math.isnan(value):
        return "-"
    if math.isnan(low) or math.isnan(high):
        return f"{value:{style}}"
    if math.isclose(high - value, value - low, rel_tol=1e-6, abs_tol=1e-12):
        return f"{value:{style}} ± {high - value:{style.lstrip('+')}}"
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def as_json(content: object) -> str:
    """Indented JSON, with null for NaN and the infinities."""
    return json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None), indent=2)


def counted(counts: "int | pd.Series", noun: str, plural: str = "") -> str:
    """Such as "1 target", "5 targets" or "3 to 5 targets"."""
    low, high = np.min(counts), np.max(counts)
    words = noun if low == high == 1 else plural or f"{noun}s"
    return f"{low:,} to {high:,} {words}" if low < high else f"{low:,} {words}"


def in_a_row(parts: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
