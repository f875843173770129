"""How good decisions were: what they paid, and how well their risks ranked and matched losses."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags, Floats

RISK_BANDS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1)


def decision_measures(risk: Floats, act: Flags, lost: Flags, stake: float) -> dict[str, float]:
    """Payoffs are means over all the events, refused ones included.

    `calibration_error` is the mean gap between the risk and the share of losses in its band.
    """
    gain, bands = np.where(lost, -stake, 1.0), calibration(risk, lost)
    gaps = (bands["risk"] - bands["losses"]).abs()
    return {
        "losses_avoided": share_of(~act[lost]),
        "good_deals_refused": share_of(~act[~lost]),
        "payoff": float((gain * act).mean()),
        "payoff_always": float(gain.mean()),
        "payoff_hindsight": share_of(~lost),
        **auc_and_precision(risk, lost),
        "calibration_error": float(np.average(gaps, weights=bands["events"])),
    }


def auc_and_precision(risk: Floats, lost: Flags) -> dict[str, float]:
    """AUC and average precision of the risks as a ranking of losses. Equal risks rank together."""
    if lost.all() or not lost.any():
        return {"auc": np.nan, "average_precision": np.nan}
    rank = np.unique(-risk, return_inverse=True)[1]
    bad, good = np.bincount(rank, lost), np.bincount(rank, ~lost)
    found = bad.cumsum()
    return {
        "auc": float(good @ (found - bad / 2) / (good.sum() * found[-1])),
        "average_precision": float(bad @ (found / (found + good.cumsum())) / found[-1]),
    }


def calibration(risk: Floats, lost: Flags) -> pd.DataFrame:
    """For each band of risk that has events: their mean `risk`, and their share of `losses`."""
    band = np.searchsorted(RISK_BANDS[1:-1], risk, side="right")
    events, risks, losses = (np.bincount(band, weights) for weights in (None, risk, lost))
    held = events > 0
    means = {"risk": risks[held] / events[held], "losses": losses[held] / events[held]}
    return pd.DataFrame({"events": events[held], **means})


def share_of(flags: Flags) -> float:
    """The share of the flags that are set. NaN if there are none."""
    return float(flags.mean()) if len(flags) else np.nan
