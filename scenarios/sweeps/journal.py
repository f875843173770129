"""The record of a sweep's finished cells, or a long run's parts, from which it resumes."""

import json
import re
import shutil
from pathlib import Path
from typing import Any, Protocol, TypedDict

from engines.errors import InputError
from scenarios.framework.stored import FORMAT, require_known_format
from scenarios.runs.files import drafting, require_free
from scenarios.sweeps.cells import Grid, Rows
from scenarios.sweeps.code import release

LABEL = "sweep.json"
OURS = re.compile(r"(\.draft-.*)?(sweep|[0-9a-f]{24})\.json")


class Work(Protocol):
    def identity(self) -> str:
        """24 hexadecimal digits that no other cell or part has."""


class Entry(TypedDict):
    rows: Rows
    notes: list[str]


class Journal:
    """Keeps finished work in `NAME.partial`, so that the folder `NAME` only appears whole.

    Work that other code computed, or whose file is damaged, counts as not yet run.
    """

    def __init__(self, folder: Path, grid: Grid) -> None:
        self.partial = partial_of(folder)
        self._label = {"format": FORMAT, "sweep": grid.signature(), "release": release()}
        self._code = grid.code()
        if not any(OURS.fullmatch(file.name) for file in self.partial.glob("*")):
            require_free(self.partial)
        label = _read(self.partial / LABEL)
        require_known_format(label.get("format", FORMAT))
        # Another release may write the same settings differently.
        if label.get("release") == release() and label != self._label:
            raise InputError(
                f"{self.partial} holds part of a run with other settings or data. Finish that "
                "one, delete the folder, or choose another name."
            )

    def get(self, work: Work) -> Entry | None:
        stored = _read(self._file(work))
        if stored.get("code") != self._code or stored.keys() != {"code", "rows", "notes"}:
            return None
        return Entry(rows=stored["rows"], notes=stored["notes"])

    def put(self, work: Work, entry: Entry) -> None:
        if _read(self.partial / LABEL) != self._label:
            _write(self.partial / LABEL, self._label)
        _write(self._file(work), {"code": self._code, **entry})

    def clear(self) -> None:
        shutil.rmtree(self.partial)

    def _file(self, work: Work) -> Path:
        return self.partial / f"{work.identity()}.json"


def partial_of(folder: Path) -> Path:
    return folder.resolve().with_name(f"{folder.resolve().name}.partial")


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _write(path: Path, content: dict[str, Any]) -> None:
    with drafting(path) as draft:
        draft.write_text(json.dumps(content))
