"""Writing files and folders so that they appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from filelock import FileLock, Timeout

from engines.errors import InputError
from scenarios.data.formulas import escaped


class FolderTakenError(InputError):
    """The folder for the results holds something, or another run has reserved it."""


def require_free(folder: Path) -> None:
    """Refuse a folder that holds anything, or that could not be made."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FolderTakenError(
            f"{folder} already exists and is not an empty folder: choose another."
        )
    if folder.resolve() == Path.cwd():
        raise InputError("Name a new folder for the results, not the current one.")
    if os.path.ismount(folder.resolve()):
        raise InputError(f"{folder} is a mount point: name a new folder inside it.")
    if not (ancestor := next(p for p in folder.resolve().parents if p.exists())).is_dir():
        raise InputError(f"{ancestor} is not a folder.")


@contextmanager
def reserving(folder: Path) -> Iterator[None]:
    """Keep other runs from this folder. One that could not be written is refused at once.

    The lock ends with the process, so a run that was killed leaves the name free.
    """
    require_free(folder)
    place = folder.resolve()
    made = [parent for parent in place.parents if not parent.exists()]
    marker = place.with_name(f".{place.name}.lock")
    try:
        lock = FileLock(marker, timeout=0).acquire()
    except Timeout:
        raise FolderTakenError(f"Another run is writing {folder}: choose another.") from None
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
    try:
        with lock:
            require_free(folder)  # Its last holder may have just filled it.
            yield
    finally:
        with suppress(OSError):
            marker.unlink(missing_ok=True)
            for parent in made:
                parent.rmdir()  # Only if nothing was written.


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A name to write a file or folder under. It becomes `path` if all goes well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid4().hex[:8]}-{path.name[-100:]}")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rmdir()  # Fails, as it should, unless empty.
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        codes, texts = pd.factorize(table[name].astype("str"))
        texts = escaped(pa.array(texts, pa.string())).to_pylist()
        safe[name] = pd.array(texts, dtype="str").take(codes, allow_fill=True)
    pyarrow.csv.write_csv(pa.Table.from_pandas(safe, preserve_index=False), path)
