"""Display in notebooks. Nothing is loaded from the network."""

import sys
from html import escape

from principals.principal import Principal
from principals.queries.explanation import Explanation
from principals.queries.step import Step
from principals.simulation import Simulation
from scenarios.runs.result import Result
from trustsim.views.wording import without_web

ROWS = 10  # Of a principal's tables.


def show_in_notebooks() -> None:
    """Tell IPython, if it is running, how to show our objects, which know no HTML themselves."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        for kind in (Simulation, Principal, Explanation, Step, Result):
            shell.display_formatter.formatters["text/html"].for_type(kind, as_html)


def as_html(shown: Simulation | Principal | Explanation | Step | Result) -> str:
    from scenarios.measures.web import Web, has_web  # Only notebooks need these.
    from trustsim.views.markup import part, stylesheet
    from trustsim.views.report import report_page, web_page
    from trustsim.views.web.overview import Overview

    match shown:
        case Result():
            return _framed(report_page(shown))
        case Simulation():
            body = part("clock", shown)
            if not has_web(shown):
                body += part("message", without_web(shown.policy.label))
            elif shown.position:
                body += _framed(web_page(Overview(Web(shown))))
        case Principal():
            body = part("principal_heading", shown) + part("principal_tables", shown, ROWS)
        case Explanation():
            body = part("explanation", shown)
        case Step():
            body = part("step", shown)
    return f'<style>{stylesheet()}</style><div style="background: #fff; padding: 8px">{body}</div>'


def _framed(page: str) -> str:
    """In a frame of its own, a page brings its own BokehJS and cannot clash with the notebook's."""
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)  # For links within it.
    return (
        f'<iframe srcdoc="{escape(page)}" style="width: 100%; height: 840px; border: 0"></iframe>'
    )
