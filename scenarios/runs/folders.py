"""Run folders: a result on disk."""

import json
import tomllib
from collections.abc import Callable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from engines.errors import InputError
from principals.stream import Stream
from scenarios.data.formats import expanded
from scenarios.data.formulas import unescaped
from scenarios.data.ratings import read_ratings
from scenarios.framework.sources import anchored
from scenarios.framework.stored import FORMAT, require_known_format, scenario_toml
from scenarios.runs.charts import Chart
from scenarios.runs.files import drafting, write_csv
from scenarios.runs.notation import as_json
from scenarios.runs.result import Result, labelled_events

Reporter = Callable[[Result, Path], None]
REPETITIVE = ["policy", "variant", "user", "item", "rating"]  # Columns of the predictions.
TEXT_TYPES = ("str", "object", "category")


def write_folder(result: Result, folder: Path, report: Reporter) -> None:
    """Write the whole folder or nothing. The caller has reserved it."""
    with drafting(folder) as draft:
        draft.mkdir()
        _write_contents(result, draft, report)
        if folder.exists() and any(folder.iterdir()):
            kept = draft.rename(draft.with_name(draft.name.removeprefix(".")))
            raise InputError(f"Something else has filled {folder}, so the results are in {kept}.")


def _write_contents(result: Result, folder: Path, report: Reporter) -> None:
    settings = result.settings
    if "data" not in settings and result.stream:
        settings = settings | _store(result.stream, folder)
    (folder / "scenario.toml").write_text(scenario_toml(settings), "utf-8")
    (folder / "summary.json").write_text(summary_json(result), "utf-8")
    for name, table in result.tables.items():
        write_csv(table, folder / f"{name}.csv")
    for name, text in result.documents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    _write_predictions(result, folder)
    report(result, folder)


def summary_json(result: Result) -> str:
    content = {
        "format": FORMAT,
        "scenario": result.scenario,
        "finding": result.finding,
        "summary": result.summary.to_dict("records"),
        "notes": result.notes,
        "data": result.data,
        "settings": result.settings,
        "marks": result.marks,
        "documents": list(result.documents),
        "charts": [asdict(chart) for chart in result.charts],
        "tables": {
            name: table.dtypes.astype(str).to_dict() for name, table in result.tables.items()
        },
    }
    return as_json(content)


def open_run(folder: str | PathLike[str]) -> Result:
    """The result that a run folder or a sweep's folder holds."""
    folder = expanded(folder)
    try:
        stored = json.loads((folder / "summary.json").read_text("utf-8"))
        require_known_format(stored["format"])
        tables = {
            name: _read_csv(folder / f"{name}.csv", types)
            for name, types in stored["tables"].items()
        }
        predictions = folder / "predictions.parquet"
        return Result(
            *(stored[part] for part in ("scenario", "settings", "data", "finding")),
            summary=pd.DataFrame(stored["summary"]).fillna(float("nan")).infer_objects(),
            tables=tables,
            charts=[Chart(**chart) for chart in stored["charts"]],
            marks=[(position, label) for position, label in stored["marks"]],
            notes=stored["notes"],
            stream=None if "data" in stored["settings"] else _stored_stream(folder),
            stored_predictions=pd.read_parquet(predictions) if predictions.exists() else None,
            documents={
                name: (folder / name).read_text("utf-8")
                for name in stored.get("documents", ())
                if (folder / name).resolve().is_relative_to(folder.resolve())
                and not (Path(name).is_absolute() or ".." in Path(name).parts)
            },
        )  # type: ignore[misc]
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is not a whole run folder: {error}") from None


def _read_csv(path: Path, types: dict[str, str]) -> pd.DataFrame:
    text = {name: pa.string() for name, kind in types.items() if kind in TEXT_TYPES}
    table = pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=text,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    columns = {name: unescaped(table[name]) if name in text else table[name] for name in types}
    return pa.table(columns).to_pandas().astype(types)


def _write_predictions(result: Result, folder: Path) -> None:
    """Write the predictions, a simulation at a time, and the first attacked stream as CSV."""
    writer, export = None, folder / "attacked.csv"
    for key, sim in result.simulations.items():
        frame = labelled_events(sim, *key)
        table = pa.Table.from_pandas(frame, preserve_index=False)
        writer = writer or pyarrow.parquet.ParquetWriter(
            folder / "predictions.parquet", table.schema, use_dictionary=REPETITIVE
        )
        writer.write_table(table)
        if frame["fake"].any() and not export.exists():
            write_csv(frame[["user", "item", "rating", "timestamp", "fake"]], export)
    if writer:
        writer.close()
    elif result.stored_predictions is not None:
        result.stored_predictions.to_parquet(folder / "predictions.parquet")


def _stored_stream(folder: Path) -> Stream:
    settings = anchored(tomllib.loads((folder / "scenario.toml").read_text("utf-8")), folder)
    return read_ratings(settings["data"], strict=False, **settings["reading"])


def _store(stream: Stream, folder: Path) -> dict[str, Any]:
    """Keep ratings that came from memory, and return the settings that read them again."""
    frame, scale = stream.to_frame(), stream.scale
    reading: dict[str, Any] = {"scale": [scale.low, scale.high, scale.step]}
    reading |= {"order": "time", "copies": "keep", "peers": stream.source.peers}
    if not stream.source.timed:
        frame, reading["order"] = frame.drop(columns="timestamp"), "file"
    frame.to_parquet(folder / "ratings.parquet")
    if stream.areas:
        pairs = [(item, area) for area, items in stream.areas.items() for item in items]
        pd.DataFrame(pairs, columns=["item", "area"]).to_parquet(folder / "items.parquet")
        reading["items"] = "items.parquet"
    return {"data": "ratings.parquet", "reading": reading}
