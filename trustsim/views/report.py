"""The report: one offline HTML file."""

from html import escape
from pathlib import Path

from scenarios.result import Result


def write_report(result: Result, path: Path) -> None:
    path.write_text(f"<p>{escape(result.finding)}</p>{result.summary.to_html()}", "utf-8")
