"""HTML from templates, which escape whatever they are given."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from trustsim.tables import written

MOST_ROWS = 50

TEMPLATES = Environment(
    loader=PackageLoader("trustsim.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["f"] = format
TEMPLATES.globals |= {"written": written, "MOST_ROWS": MOST_ROWS}


def part(name: str, *arguments: object) -> str:
    """A piece of a page, from a macro in parts.html."""
    return str(getattr(TEMPLATES.get_template("parts.html").module, name)(*arguments))


@cache
def stylesheet(name: str = "parts") -> str:
    return (files("trustsim.views") / "templates" / f"{name}.css").read_text("utf-8")


def box(text: str = "", **options: Any) -> Any:
    """A place for parts among Bokeh's widgets."""
    from bokeh.models import Div

    styles = [stylesheet(), ".bk-clearfix { width: 100%; color: #5d6877 }"]
    return Div(text=text, disable_math=True, stylesheets=styles, **options)
