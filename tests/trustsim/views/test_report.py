import numpy as np
import pandas as pd
import pytest

import trustsim
from trustsim import Chart, InputError, Result
from trustsim.views.charts.plan import plans_of
from trustsim.views.report import report_page, write_report


@pytest.fixture(scope="module")
def result(settings):
    return trustsim.run("attack", **settings, policy="trust,pearson", targets="70", size="10%")


def result_of(table, *charts, marks=()):
    data = trustsim.run("replay", data=trustsim.Stream.of([1, 2], [1, 1], [1, 5])).data
    return Result("own", {}, data, "Found.", tables={"t": table}, charts=[*charts], marks=marks)


def chart(**style):
    return Chart("c", "Title", "t", "x", "y", "X", "Y", **style)


def test_the_web_follows_the_slider_the_pointer_and_a_click(result, tab, tmp_path):
    write_report(result, tmp_path / "report.html")
    tab.open((tmp_path / "report.html").as_uri())
    assert result.finding.startswith(tab.page.locator("h1").inner_text())
    sim = result.simulations["trust", "attacked"]
    graph = sim.web_of_trust()
    count, places = "edges => edges.get_length()", "nodes => [...nodes.data.y]"
    assert tab.model("web-edges", count) == len(graph.edges)

    hub = max(graph, key=lambda user: graph.nodes[user]["received"] * ("<" in user))
    tab.page.mouse.move(*tab.spot(hub))
    tab.page.locator(".bk-tooltip-content").get_by_text(hub).first.wait_for()
    tab.page.mouse.click(*tab.spot(hub))
    tab.shows(
        f"User {hub} trusts {', '.join(graph[hub])}, and is trusted by {graph.in_degree(hub)}"
    )
    assert tab.model("web-edges", "edges => edges.selected.indices.length") == graph.degree(hub)

    before = tab.model("web-nodes", places)
    for _ in range(12):
        tab.page.get_by_role("slider").press("ArrowLeft")
    tab.shows("After 800 genuine events")
    try:
        assert tab.model("web-edges", count) == len(sim.seek(800).web_of_trust().edges)
    finally:
        sim.run()
    assert tab.model("web-nodes", places) == before


def test_any_chart_draws_and_keeps_markup_as_text(markup, tab, tmp_path):
    rows = [(x, f"{c}{markup}", p, x - 1.5) for x in (1, 2) for c in "ab" for p in (markup, "")]
    table = pd.DataFrame(rows, columns=["position", "c", "p", "y"]).assign(y_low=-1, y_high=1)
    text = (markup, markup, "t")
    result = result_of(
        table,
        Chart(*text, "position", "y", markup, markup, colour="c", dash="p", caption=markup),
        Chart(*text, "c", "y", markup, markup, "bar", colour="position", panel="p"),
        Chart(*text, "c", "p", markup, markup, "heat", colour="y"),
        marks=[(1, markup)],
    )
    result.finding, result.tables[markup] = markup, table
    write_report(result, tmp_path / "report.html")
    tab.open((tmp_path / "report.html").as_uri())
    assert tab.page.locator("h1").inner_text() == markup
    assert tab.page.locator(".bk-Figure").count() == 4
    assert tab.page.get_by_role("cell", name=f"a{markup}").count() == 4
    files = trustsim.save_figures(result, tmp_path / "figures", "svg")
    assert len(files) == 3
    assert all(file.parent == tmp_path / "figures" for file in files)


def test_a_policy_keeps_its_colour_and_a_lone_value_needs_no_key():
    table = pd.DataFrame({"x": [1, 1, 2], "y": 1.0, "policy": ["a", "b", "b"], "variant": ""})
    style = {"colour": "policy", "dash": "variant", "panel": "variant"}
    both, one = plans_of(result_of(table, chart(**style), chart(**style, where={"x": 2})))
    assert [label for label, *_ in both.keys] == ["a", "b"]
    assert (one.keys, one.panels[0].title) == ([], "")
    a, b = both.panels[0].series
    assert a.colour != b.colour == one.panels[0].series[0].colour


def test_a_heat_map_of_signed_values_is_centred_on_zero():
    table = pd.DataFrame({"x": ["p", "q"], "y": "r", "v": [-0.5, 2.0]})
    [plan] = plans_of(result_of(table, chart(kind="heat", colour="v")))
    assert plan.limits == (-2, 2)
    assert plan.panels[0].cells["text"].tolist() == ["-0.50", "+2.00"]


def test_a_chart_of_a_missing_column_is_named_and_an_empty_one_left_out():
    with pytest.raises(InputError, match="column of the chart 'c': 'y'"):
        plans_of(result_of(pd.DataFrame({"x": [1]}), chart()))
    assert plans_of(result_of(pd.DataFrame({"x": [1], "y": np.nan}), chart())) == []


def test_a_table_that_no_chart_uses_is_shown_capped():
    page = report_page(result_of(pd.DataFrame({"name": [f"row-{n}" for n in range(1200)]})))
    assert "row-49<" in page
    assert "row-50<" not in page
    assert "The first 50 of 1,200 rows" in page


def test_a_reopened_run_has_charts_but_no_web(result, tmp_path):
    trustsim.save(result, tmp_path / "run")
    page = report_page(trustsim.open_run(tmp_path / "run"))
    assert 'id="web"' in (tmp_path / "run" / "report.html").read_text("utf-8")
    assert 'id="web"' not in page
    assert "Prediction shift on the targets" in page


def test_synthetic_data_is_labelled(result):
    small = {"synthetic.users": 20, "synthetic.items": 20, "synthetic.ratings": 100}
    assert "Synthetic data" in report_page(trustsim.run("replay", policy="bias", **small))
    assert "Synthetic data" not in report_page(result)


def test_figures_for_papers(settings, tmp_path):
    result = trustsim.run("replay", **settings)
    trustsim.save_figures(result, folder := tmp_path / "figures")
    for suffix, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        for name in ("mae", "coverage", "web-of-trust", "web-churn"):
            assert (folder / f"{name}.{suffix}").read_bytes().startswith(start)
    with pytest.raises(InputError, match="already exists"):
        trustsim.save_figures(result, folder)
    with pytest.raises(InputError, match="Unknown format 'bmp'"):
        trustsim.save_figures(result, tmp_path / "other", "bmp")
