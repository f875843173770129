import shutil
from urllib.parse import urlsplit

import pandas as pd
import pytest

from trustsim import SyntheticCommunity

MARKUP = "<img src=x onerror=alert(1)></script>$$\\x$${{7*7}}"
SPOT = """([figure, user]) => {
    const plot = Bokeh.documents[0].get_model_by_name(figure)
    const view = [...Bokeh.index.all_views()].find((view) => view.model === plot)
    const {data} = Bokeh.documents[0].get_model_by_name(figure + "-nodes")
    const row = data.user.indexOf(user)
    view.el.scrollIntoView({block: "center"})
    const {left, top} = view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame
    return [left + x_scale.compute(data.x[row]), top + y_scale.compute(data.y[row])]
}"""


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    """For a small data set in which every id and title holds markup."""
    folder = tmp_path_factory.mktemp("marked")
    frame = SyntheticCommunity(users=60, items=80, ratings=2000).stream().to_frame()
    frame.assign(user=frame["user"] + MARKUP).to_csv(folder / "marked.csv", index=False)
    items = frame["item"].unique()
    pd.DataFrame({"item": items, "title": MARKUP}).to_csv(folder / "titles.csv", index=False)
    return {"data": str(folder / "marked.csv"), "items": str(folder / "titles.csv")}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


class Tab:
    """A page that notes errors, dialogs and requests that leave this machine."""

    def __init__(self, browser):
        self.page, self.faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
        self.page.set_default_timeout(90_000)
        self.page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.dismiss() or "a dialog"))
        self.page.route(_is_outside, lambda r: self.faults.append(r.abort() or r.request.url))

    def open(self, url):
        self.page.goto(url)
        self.page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")

    def model(self, name, code):
        return self.page.evaluate(code, self._handle(name))

    def spot(self, user, figure="web"):
        return self.page.evaluate(SPOT, [figure, user])

    def shows(self, text):
        self.page.get_by_text(text).locator("visible=true").first.wait_for()

    def _handle(self, name):
        return self.page.evaluate_handle("n => Bokeh.documents[0].get_model_by_name(n)", name)


def _is_outside(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1")


@pytest.fixture
def tab(browser):
    yield (tab := Tab(browser))
    assert tab.page.locator("img").count() == 0
    tab.page.close()
    assert tab.faults == []
