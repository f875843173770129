import numpy as np
import pandas as pd
import pytest

import trustsim
from trustsim import Chart, InputError, Result
from trustsim.views.charts.results import plots_of
from trustsim.views.report import report_page, write_report

TICKS = "view.model.axes.flatMap((a) => [...a.major_label_overrides.values()].map((t) => t.text))"


@pytest.fixture(scope="module")
def result(settings):
    return trustsim.run(
        "attack", **settings, policy="trust,pearson", targets="70", size="30%", filler="100%"
    )


def result_of(table, *charts, marks=()):
    data = trustsim.run("replay", data=trustsim.Stream.of([1, 2], [1, 1], [1, 5])).data
    return Result("own", {}, data, "Found.", tables={"t": table}, charts=[*charts], marks=marks)


def chart(**style):
    return Chart("c", "Title", "t", "x", "y", "X", "Y", **style)


def show(result, tab, folder):
    write_report(result, folder / "report.html")
    tab.open((folder / "report.html").as_uri())


def test_the_web_follows_the_slider_the_pointer_and_a_click(result, tab, tmp_path):
    show(result, tab, tmp_path)
    assert result.finding.startswith(tab.page.locator("h1").inner_text())
    tab.shows("Veterans are the genuine users", "header")
    tab.shows("Policy trust (attacked)")
    sim = result.simulations["trust", "attacked"]
    graph = sim.web_of_trust()
    count, places = "sources.trust.get_length()", "sources.nodes.data.y.join()"
    assert tab.drawing("#picture", count) == len(graph.edges)

    for fake in [user for user, fake in graph.nodes("fake") if fake][::2]:
        tab.page.mouse.click(*tab.user(fake))
        tab.shows(f"User {fake} trusts {', '.join(graph[fake])}, and", "#choice")
    hub = max(graph, key=lambda user: graph.nodes[user]["received"] * ("<" in user))
    tab.page.mouse.click(*tab.user(hub))
    tab.shows(f"User {hub}", "#tip")
    tab.shows(
        f"User {hub} trusts {', '.join(graph[hub])}, and is trusted by {graph.in_degree(hub)}"
    )
    tab.shows("Captured: most of their trust")

    before = tab.drawing("#picture", places)
    tab.page.get_by_role("slider").fill("7")
    tab.shows("After 800 genuine events")
    try:
        assert tab.drawing("#picture", count) == len(sim.seek(800).web_of_trust().edges)
    finally:
        sim.run()
    assert tab.drawing("#picture", places) == before

    tab.resize(390)
    assert tab.spills() == []
    box = tab.page.locator("#picture canvas").first.bounding_box()
    assert box["height"] / box["width"] == pytest.approx(1.2 / 1.26, abs=0.01)  # Still a circle.


def test_charts_stay_legible_and_whole(tab, tmp_path):
    attacks = [f"profile-{n} push sleeper" for n in range(36)]
    cells = [(attack, policy, n / 50) for n, attack in enumerate(attacks) for policy in "abc"]
    shifts = pd.DataFrame(cells, columns=["attack", "policy", "shift"])
    curve = pd.DataFrame({"position": [1, 50, 100], "y": [0.1, 0.2, 0.95]})
    costs = pd.DataFrame({"cost": [1, 1, 300], "y": [0.1, 0.1, 0.2], "name": ["mf", "knn", "safe"]})
    result = result_of(
        curve,
        Chart("curve", "", "t", "position", "y", "X", "Y", percent=True),
        Chart("heat", "", "shifts", "attack", "policy", "Attack", "Policy", "heat", "shift"),
        Chart("costs", "", "costs", "cost", "y", "Cost", "Y", "scatter", label="name", x_log=True),
        marks=[(100, "sleepers wake")],
    )
    result.tables |= {"shifts": shifts, "costs": costs}
    show(result, tab, tmp_path)
    tab.page.get_by_text("The values").click()
    for width in (1366, 640, 390):
        tab.resize(width)
        curve, heat, costs = (f"[data-name={name}] .panel" for name in ("curve", "heat", "costs"))
        assert tab.labels(curve) == ["sleepers wake"]
        assert tab.labels(costs) == ["mf", "knn", "safe"]
        assert len(tab.labels(heat)) in (0, len(cells))
        assert {*attacks} <= {name.replace("\n", " ") for name in tab.drawing(heat, TICKS)}
        tab.page.mouse.move(*tab.spot(curve, (100, 0.95)))
        tab.shows("Y: 95.0%", "#tip")
        tab.shows("+0.70", "[data-name=heat] table")
        assert tab.spills() == []


def test_any_chart_draws_and_keeps_markup_as_text(markup, tab, tmp_path):
    rows = [(x, f"{c}{markup}", p, x - 1.5) for x in (1, 2) for c in "ab" for p in (markup, "")]
    table = pd.DataFrame(rows, columns=["position", "c", "p", "y"]).assign(y_low=-1, y_high=1)
    text = (markup, markup, "t")
    result = result_of(
        table,
        Chart(*text, "position", "y", markup, markup, colour="c", dash="p", caption=markup),
        Chart(*text, "c", "y", markup, markup, "bar", colour="position", panel="p"),
        Chart(*text, "c", "p", markup, markup, "heat", colour="y"),
        Chart(*text, "position", "c", markup, markup, "scatter", label="p", x_unit="date"),
        marks=[(1, markup)],
    )
    result.finding, result.tables[markup] = markup, table
    show(result, tab, tmp_path)
    assert tab.page.locator("h1").inner_text() == markup
    assert tab.page.locator(".bk-Figure").count() == 5
    assert tab.page.get_by_role("cell", name=f"a{markup}").count() == 4
    files = trustsim.save_figures(result, tmp_path / "figures", "svg")
    assert len(files) == 4
    assert all(file.parent == tmp_path / "figures" for file in files)


def test_a_policy_keeps_its_colour_and_a_lone_value_needs_no_key():
    table = pd.DataFrame({"x": [1, 1, 2], "y": 1.0, "policy": ["a", "b", "b"], "variant": ""})
    style = {"colour": "policy", "dash": "variant", "panel": "variant"}
    both, one = plots_of(result_of(table, chart(**style), chart(**style, where={"x": 2})))
    assert [label for label, *_ in both.keys] == ["a", "b"]
    assert (one.keys, one.panels[0].title) == ([], "")
    a, b = both.panels[0].series
    assert a.colour != b.colour == one.panels[0].series[0].colour


def test_a_long_line_is_thinned_and_keeps_its_ends_and_spikes():
    y = np.sin(np.arange(100_000) / 9_000)
    y[[123, 77_777]], y[40_000:50_000] = (5, -5), np.nan
    [plot] = plots_of(result_of(pd.DataFrame({"x": range(len(y)), "y": y}), chart()))
    [line] = plot.panels[0].series
    assert len(line.x) <= 500
    assert {0, 123, 77_777, 99_999} <= set(line.x)
    assert np.array_equal(line.y, y[line.x.astype(int)], equal_nan=True)
    assert np.isnan(line.y).any()
    assert "highs and lows" in plot.caption


def test_a_heat_map_of_signed_values_is_centred_on_zero():
    table = pd.DataFrame({"x": ["p", "q"], "y": "r", "v": [-0.5, 2.0]})
    [plot] = plots_of(result_of(table, chart(kind="heat", colour="v")))
    assert plot.limits == (-2, 2)
    assert plot.panels[0].cells["text"] == ["-0.50", "+2.00"]


def test_heat_maps_of_one_column_share_their_colours():
    table = pd.DataFrame({"x": ["p", "q"], "y": "r", "v": [1.0, 5.0]})
    charts = [chart(kind="heat", colour="v", where={"x": x}) for x in "pq"]
    assert [plot.limits for plot in plots_of(result_of(table, *charts))] == [(1, 5), (1, 5)]


def test_numbers_in_a_legend_are_named():
    table = pd.DataFrame({"x": 1, "y": 1.0, "size": [0.05, 0.1], "k": [5, 30]})
    plots = plots_of(result_of(table, chart(colour="size"), chart(colour="k")))
    labels = [[label for label, *_ in plot.keys] for plot in plots]
    assert labels == [["size 5%", "size 10%"], ["k 5", "k 30"]]


def test_an_axis_suits_a_lone_point_and_a_share_of_nothing():
    [plot] = plots_of(result_of(pd.DataFrame({"x": [6], "y": 0.0}), chart(percent=True)))
    assert plot.x.limits == pytest.approx((4.9, 7.1))
    assert plot.y.limits == pytest.approx((-0.05, 1.05))


def test_a_sweep_names_its_settings_and_its_data(settings, tmp_path):
    quick = {"targets": "70", "checkpoints": 1, "hit_sample": 0, "seeds": 1}
    grid = {"at": ["25%", "75%"], "size": ["5%", "10%"]}
    alone, both = (
        plots_of(trustsim.sweep("attack", grid, policy=policy, **quick, **settings))[0]
        for policy in ("trust", "trust,bias")
    )
    assert ([key[0] for key in alone.keys], alone.x.unit) == (["at 25%", "at 75%"], "percent")
    assert [key[0] for key in both.keys] == ["trust", "bias"]
    assert [panel.title for panel in both.panels] == ["at = 25%", "at = 75%"]

    pd.read_csv(settings["data"]).head(900).to_csv(other := tmp_path / "other.csv", index=False)
    page = report_page(trustsim.sweep("replay", {"data": [settings["data"], str(other)]}, seeds=1))
    assert "replay on marked.csv, other.csv" in page


def test_letters_that_no_font_has_are_reported(tmp_path, caplog):
    for folder, name in (("latin", "Émile"), ("unheard-of", "\U0010fffd")):
        table = pd.DataFrame({"x": ["a"], "y": 1.0})
        result = result_of(table, Chart("c", name, "t", "x", "y", "X", "Y", "bar"))
        trustsim.save_figures(result, tmp_path / folder, "png")
        assert ("drawn as boxes" in caplog.text) == (folder == "unheard-of")


def test_a_chart_of_a_missing_column_is_named_and_an_empty_one_left_out():
    with pytest.raises(InputError, match="column of the chart 'c': 'y'"):
        plots_of(result_of(pd.DataFrame({"x": [1]}), chart()))
    assert plots_of(result_of(pd.DataFrame({"x": [1], "y": np.nan}), chart())) == []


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
    assert f'data-name="{result.charts[0].name}"' in page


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
