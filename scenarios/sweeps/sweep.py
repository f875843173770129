"""Running a sweep's cells."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import NamedTuple

from engines.errors import InputError
from principals import progress
from principals.prediction.crew import Crew, Threads
from principals.stream import Stream
from scenarios.framework.lab import Memory
from scenarios.runs.result import Result
from scenarios.sweeps.cells import Cell, Grid
from scenarios.sweeps.cluster import KilledWorkersError
from scenarios.sweeps.gathering import gathered
from scenarios.sweeps.journal import Entry, Journal

Outcome = tuple[Entry | str, Memory]


class Supplies(NamedTuple):
    """What every cell of a batch is sent."""

    streams: dict[str, Stream]
    memory: Memory
    return_memory: bool


def run_sweep(grid: Grid, crew: Crew, journal: Journal | None = None) -> Result:
    """Run the cells that the journal lacks, and gather all into one result.

    Of the cells that share a clean twin, one runs first and hands its measurements on.
    """
    stored = (journal.get(cell) for cell in grid.cells) if journal else ()
    done = {index: entry for index, entry in enumerate(stored) if entry}
    waiting = {index: cell for index, cell in enumerate(grid.cells) if index not in done}
    twins = {(cell.data, cell.scenario.twin()): index for index, cell in reversed(waiting.items())}
    leaders = {index for (_, twin), index in twins.items() if twin is not None}
    memory: Memory = {}
    errors: dict[int, str] = {}
    for batch, leading in ((sorted(leaders), True), (sorted(waiting.keys() - leaders), False)):
        supplies = Supplies(grid.streams, dict(memory), leading)
        progress.report("Running cells", len(done) + len(errors), len(grid.cells))
        for place, (entry, learnt) in _outcomes(crew, supplies, [waiting[i] for i in batch]):
            memory |= learnt
            if isinstance(entry, str):
                errors[batch[place]] = entry
            else:
                done[batch[place]] = entry
                if journal:
                    journal.put(waiting[batch[place]], entry)
            progress.report("Running cells", len(done) + len(errors), len(grid.cells))
    failures = [waiting[index].labels | {"error": errors[index]} for index in sorted(errors)]
    if not done:
        raise InputError(f"Every cell failed. The first: {failures[0]['error']}")
    return gathered(grid, done, grid.failures + failures)


def _outcomes(crew: Crew, supplies: Supplies, cells: list[Cell]) -> Iterator[tuple[int, Outcome]]:
    try:
        yield from crew.work(_run_cell, supplies, cells)
    except KilledWorkersError as error:
        yield from ((place, (str(error), {})) for place in error.parts)


def _run_cell(supplies: Supplies, cell: Cell) -> Outcome:
    """What the cell found or why it failed, and what later cells can reuse."""
    memory = dict(supplies.memory)
    try:
        with progress.reporting_to(None):
            result = cell.scenario.run(Threads(1), supplies.streams.get(cell.data or ""), memory)
    except CancelledError:
        raise
    except Exception as error:  # A user's engine or attack may raise anything.
        return f"{error}" if isinstance(error, InputError) else f"{error!r}", {}
    entry = Entry(rows=result.summary.to_dict("records"), notes=result.notes)
    return entry, memory if supplies.return_memory else {}
