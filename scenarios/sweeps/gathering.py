"""Gathering a sweep's cells into one result."""

import pandas as pd

from engines.errors import InputError
from engines.policy import Policy
from scenarios.framework.by_member import EVERYONE
from scenarios.framework.policies import notes_on_repeating
from scenarios.runs.notation import counted, style_of, with_interval
from scenarios.runs.result import Result, provenance
from scenarios.sweeps.cells import Grid, Rows
from scenarios.sweeps.intervals import in_words, interval_charts, over_seeds, settings_in_words
from scenarios.sweeps.journal import Entry


def gathered(grid: Grid, done: dict[int, Entry], failures: Rows) -> Result:
    """The result: the table `sweep` has the cells' summaries, and `intervals` their means."""
    cells = [(grid.cells[index].labels, done[index]["rows"]) for index in sorted(done)]
    table = pd.DataFrame([labels | row | labels for labels, rows in cells for row in rows])
    if "member" in table:  # Only mixed communities' cells have it.
        table["member"] = table["member"].fillna(EVERYONE)
    measures = [
        name for name in table.select_dtypes("number") if name not in (*grid.values, "seed")
    ]
    labels = [name for name in table if name not in (*measures, "seed")]
    headline = [name for name in grid.scenario.headline if name in measures] or measures[:3]
    if not headline:
        raise InputError("A sweep needs a scenario that puts numbers in its summary.")
    means = over_seeds(table, labels, measures, grid.span)
    means, charts = interval_charts(means, labels, headline)
    varying = [name for name in labels if name in grid.values or means[name].nunique() > 1]
    shown = [name + end for name in headline for end in ("", "_low", "_high")]

    tables = {"sweep": table, "intervals": means}
    notes = [_note_on_seeds(grid, len(done))]
    if (means["seeds"] > 1).any() and means[f"{headline[0]}_low"][means["seeds"] > 1].isna().any():
        notes.append("A figure on which all seeds agree has no interval.")
    notes += sorted(set.intersection(*(set(entry["notes"]) for entry in done.values())))
    if not grid.scenario.script_file:
        varied = (value for values in grid.values.values() for value in values)
        policies = [value for value in varied if isinstance(value, Policy)]
        notes += [note for note in notes_on_repeating(policies) if note not in notes]
    if failures:
        tables["failures"] = pd.DataFrame(failures)
        notes.append(f"{len(failures):,} of the cells failed. The first: {failures[0]['error']}")
    return Result(
        grid.scenario.name,
        grid.resolved(),
        provenance(grid.stream),
        _finding(means, varying, headline[0]),
        means[[*varying, "seeds", *shown]],
        tables,
        charts,
        notes=notes,
        stream=grid.stream,
    )


def _finding(means: pd.DataFrame, labels: list[str], measure: str) -> str:
    def figure(index: int) -> str:
        value, low, high = (means.loc[index, measure + end] for end in ("", "_low", "_high"))
        return with_interval(value, low, high, style_of(measure))

    def account(index: int) -> str:
        where = settings_in_words(means, labels)[index]
        return figure(index) + f" with {where}" * bool(where)

    values, name = means[measure].dropna(), in_words(measure)
    if len(values) < 2:
        return f"{name} is {account(values.index[0]) if len(values) else 'undefined'}."
    least, most = values.idxmin(), values.idxmax()
    if len({f"{values[end]:{style_of(measure)}}" for end in (least, most)}) == 1:
        where = "every setting" + " at which it is defined" * (len(values) < len(means))
        return f"{name} is {values[least]:{style_of(measure)}} at {where}."
    overlap = means.loc[least, f"{measure}_high"] >= means.loc[most, f"{measure}_low"]
    caveat = " The two intervals overlap." if overlap else ""
    return f"{name} runs from {account(least)} to {account(most)}.{caveat}"


def _note_on_seeds(grid: Grid, cells: int) -> str:
    opening, seeds = f"A sweep of {counted(cells, 'cell')}", grid.seeds
    used = {cell.labels["seed"] for cell in grid.cells}
    if len(used) == 1 < len(seeds) and not grid.cells[0].scenario.draws():
        return f"{opening}. The seed changes nothing here, so each ran once and has no interval."
    consecutive = isinstance(seeds, range) and len(seeds) > 2
    listed = f"{seeds[0]} to {seeds[-1]}" if consecutive else ", ".join(map(str, seeds))
    return f"{opening}, with the seed{'s' * (len(seeds) > 1)} {listed}."
