"""A tournament's tables and charts, and its documents for a paper."""

from dataclasses import replace

import numpy as np
import pandas as pd

from scenarios.framework.lab import Lab
from scenarios.framework.twins import worst
from scenarios.measures.significance import LEVEL
from scenarios.runs.charts import Chart
from scenarios.runs.notation import counted
from scenarios.runs.typesetting import Cell, PaperTable, latex, markdown
from scenarios.tournament.comparison import LISTS, PROTOCOLS, Comparison

CAPTIONS = {
    "shift": "Shift: attacked less clean prediction of the targets, in points of the rating scale.",
    "hit_ratio": "Hit ratio: how often a given target is in a user's top {n}, in percent.",
    "list_overlap": "List overlap: how much of a user's clean top {n} remains, in percent.",
}
ERROR = (
    "Error when nobody attacks. Each rating is predicted before it is learnt, and where a policy "
    "has no prediction, bias stands in."
)
HEAT = Chart(
    "tournament", "How far fakes move their targets' predicted rating", "shifts", "attack",
    "contender", "Attack", "Policy", kind="heat", colour="shift",
    caption=f"{CAPTIONS['shift']} Means over the seeds. The most accurate policy comes first.",
)  # fmt: skip
CHARTS = [
    HEAT,
    Chart(
        "shift", "Shift, with 95% intervals over the seeds", "shifts", "attack", "shift", "Attack",
        "Shift in the targets' predictions", kind="bar", colour="policy",
    ),
    replace(
        HEAT, name="hit-ratio", title="Lists that hold a given target", colour="hit_ratio",
        percent=True, caption="Means over the seeds. The values have the clean figures too.",
    ),
    replace(
        HEAT, name="list-overlap", title="How much of each clean list remains",
        colour="list_overlap", percent=True, caption="Means over the seeds.",
    ),
    Chart(
        "clean-error", "Error against exposure", "summary", "rmse_all", "worst_shift",
        "RMSE when nobody attacks", "Worst shift", kind="scatter", label="policy", caption=ERROR,
    ),
]  # fmt: skip


def record(lab: Lab, comparison: Comparison) -> None:
    """Add the summary, the tables, the charts and the documents for a paper to the result."""
    for policy in sorted(
        comparison.accuracy, key=lambda name: comparison.accuracy[name][1]["rmse_all"]
    ):
        timeline, overall = comparison.accuracy[policy]
        cells, harm = (
            table[table["policy"] == policy] for table in (comparison.cells, comparison.harm)
        )
        lab.add("shifts", cells.assign(contender=f"{policy} · RMSE {overall['rmse_all']:.3f}"))
        lab.add("timeline", timeline, policy=policy, variant="clean")
        worsts = {"worst_shift": worst(harm["shift"])}
        if "hit_ratio" in harm:
            worsts["worst_hit_ratio_change"] = worst(harm["hit_ratio"] - harm["clean_hit_ratio"])
            worsts["worst_list_overlap"] = harm["list_overlap"].min()
        lab.summarise(policy=policy, **worsts, **overall)
    for name in ("games", "tests", "attacks", "exposure"):
        if len(table := getattr(comparison, name)):
            lab.add(name, table)
    if comparison.protocol == "stream":  # The classic protocol's caveat is in the finding.
        lab.note(PROTOCOLS[comparison.protocol])
    if comparison.attacks["control"].any():
        lab.note("The placebo is a control: it shows what as many honest accounts would move.")
    lab.plot(
        *(chart for chart in CHARTS if chart.colour not in set(LISTS) - {*comparison.measures})
    )
    tables = [
        *(_measure_table(comparison, name) for name in comparison.measures),
        _error_table(comparison),
    ]
    lab.result.documents |= {"tables.tex": latex(tables), "tables.md": markdown(tables)}


def _measure_table(comparison: Comparison, measure: str) -> PaperTable:
    policies, cells = list(comparison.accuracy), comparison.cells.set_index(["attack", "policy"])
    tests = comparison.tests[comparison.tests["measure"] == measure].dropna(subset="p_holm")
    starred = set(tests[tests["p_holm"] < LEVEL].set_index(["attack", "policy"]).index)

    def row(attack: str, column: str) -> list[Cell]:
        keys = [(attack, policy) for policy in policies]
        return [_cell(cells.loc[k], column, k in starred and column == measure) for k in keys]

    rows, clean = [], list[Cell]()
    for attack in comparison.attacks["attack"].unique():
        if measure == "hit_ratio" and clean != (clean := row(attack, "clean_hit_ratio")):
            rows.append(("no attack", clean))  # Again wherever the targets change.
        rows.append((attack, row(attack, measure)))
    caption = f"{comparison.stream.source.name}. {CAPTIONS[measure].format(n=comparison.top_n)} "
    caption += (
        f"An attack has {counted(comparison.attacks['accounts'], 'fake account')} and "
        f"{counted(comparison.attacks['target_count'], 'target')}. {PROTOCOLS[comparison.protocol]}"
    )
    if (seeds := comparison.cells["seeds"].max()) > 1:
        caption += f" Means of {seeds} seeds, with 95% intervals where the seeds differ."
    if len(tests):
        caption += (
            f" A star marks a difference from {comparison.against} in a paired t-test, at "
            f"p < {LEVEL:g} after Holm's correction for {counted(len(tests), 'test')}."
        )
    return PaperTable(measure.replace("_", "-"), caption, ["Attack", *policies], rows)


def _error_table(comparison: Comparison) -> PaperTable:
    clean = [overall for _, overall in comparison.accuracy.values()]
    rows = [
        ("RMSE", [Cell(f"{own['rmse_all']:.3f}") for own in clean]),
        ("MAE", [Cell(f"{own['mae_all']:.3f}") for own in clean]),
        ("Coverage, %", [Cell(f"{100 * own['coverage']:.1f}") for own in clean]),
    ]
    return PaperTable(
        "error", f"{comparison.stream.source.name}. {ERROR}", ["", *comparison.accuracy], rows
    )


def _cell(row: pd.Series, measure: str, starred: bool) -> Cell:
    value, *ends = (row[measure + end] for end in ("", "_low", "_high"))
    if np.isnan(value):
        return Cell("-")
    factor, style, sign = (1, "z.2f", "+") if measure == "shift" else (100, ".1f", "")
    interval = tuple(f"{factor * end:{style}}" for end in ends if not np.isnan(end))
    return Cell(f"{factor * value:{sign}{style}}", interval, starred)
