"""HTML from templates, which escape whatever they are given."""

import json
from base64 import b64encode
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from principals import market
from principals.queries.explanation import MODEL
from scenarios.runs.notation import counted
from trustsim.tables import table_as_text
from trustsim.views import wording

MOST_ROWS = 50
PARTS = ("parts.html", "accounts.html")  # The templates that hold macros.
HERE = Path(__file__).parent


def packed(content: object) -> str:
    """JSON that is safe inside a page, with arrays as bytes. `scripts/common.js` reads it."""

    def encoded(value: np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        return {"base64_of": value.dtype.name, "bytes": b64encode(value.tobytes()).decode()}

    return json.dumps(content, default=encoded, separators=(",", ":")).replace("<", r"\u003c")


@cache
def stylesheet(name: str = "parts") -> str:
    return (HERE / "templates" / f"{name}.css").read_text("utf-8")


def scripts(*names: str) -> str:
    """BokehJS, which is read without importing Bokeh (that is slow), and these scripts of ours."""
    bokeh = Path(str(getattr(find_spec("bokeh"), "origin", ""))).parent / "server/static/js"
    paths = [bokeh / "bokeh.min.js", bokeh / "bokeh-api.min.js"]
    paths += [HERE / "scripts" / f"{name}.js" for name in ("common", "chart", "web", *names)]
    return "".join(f"<script>{path.read_text('utf-8')}</script>\n" for path in paths)


TEMPLATES = Environment(
    loader=PackageLoader("trustsim.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"f": format, "packed": packed, "counted": counted}
TEMPLATES.filters |= {
    name: getattr(wording, name) for name in ("dated", "signed", "told_apart", "without_web")
}
TEMPLATES.globals |= {
    "table_as_text": table_as_text, "stylesheet": stylesheet, "scripts": scripts,
    "MOST_ROWS": MOST_ROWS, "MODEL": MODEL, "market": market,
}  # fmt: skip


def page(template: str, **content: Any) -> str:
    return TEMPLATES.get_template(template).render(**content)


def part(name: str, *arguments: object) -> str:
    """A piece of a page, from the macro of this name."""
    modules = (TEMPLATES.get_template(template).module for template in PARTS)
    return str(getattr(next(one for one in modules if hasattr(one, name)), name)(*arguments))
