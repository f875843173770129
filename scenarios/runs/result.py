"""What a run found."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from engines.compute.arrays import Ints
from principals.simulation import Simulation
from principals.stream import Stream
from scenarios.runs.charts import Chart


@dataclass(repr=False)
class Result:
    """What a run or a sweep found: a `finding` in words, a `summary`, `tables` and `charts`."""

    scenario: str
    settings: dict[str, Any]  # Every setting, as in `scenario.toml`.
    data: dict[str, Any]  # The data's provenance.
    finding: str = ""
    summary: pd.DataFrame = field(default_factory=pd.DataFrame)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    marks: list[tuple[int, str]] = field(default_factory=list)  # Interventions, by position.
    notes: list[str] = field(default_factory=list)
    # By policy and variant, the most telling first. A result opened from a folder has none.
    simulations: dict[tuple[str, str], Simulation] = field(default_factory=dict)
    stream: Stream | None = None
    held_back: Ints | None = None  # Users, by number, whom the scenario made into newcomers.
    stored_predictions: pd.DataFrame | None = None
    documents: dict[str, str] = field(default_factory=dict)  # Such as LaTeX, by file name.

    def __repr__(self) -> str:
        return f"<Result of {self.scenario!r} on {self.data['name']}: {self.finding}>"

    @property
    def timeline(self) -> pd.DataFrame:
        return self.tables["timeline"]

    def predictions(self) -> pd.DataFrame:
        """Every simulation's events and predictions, fake events included and labelled."""
        if self.stored_predictions is not None:
            return self.stored_predictions
        frames = [labelled_events(sim, *key) for key, sim in self.simulations.items()]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def labelled_events(sim: Simulation, policy: str, variant: str) -> pd.DataFrame:
    frame = sim.predictions()
    frame["fake"] = sim.community.labels.fake_events()[: sim.position]
    for column, value in (("variant", variant), ("policy", policy)):
        frame.insert(0, column, pd.Categorical.from_codes(np.zeros(len(frame), "i1"), [value]))
    return frame


def provenance(stream: Stream) -> dict[str, Any]:
    source = stream.source
    return {
        "name": source.name,
        "synthetic": source.synthetic,
        "ratings": len(stream),
        "users": len(stream.user_ids),
        "items": len(stream.item_ids),
        "scale": str(stream.scale),
        "checksum": stream.checksum,
        "credit": source.credit,
        "notes": list(source.notes),
    }
