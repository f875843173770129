import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

import trustsim
from scenarios.measures import web as web_module
from scenarios.measures.experts import experts
from scenarios.measures.web import Web
from tests.streams import stream_of
from trustsim import Attack, InputError, Simulation
from trustsim.cli import app
from trustsim.views import style
from trustsim.views.report import report_page
from trustsim.views.web.overview import Overview
from trustsim.views.wording import told_apart


@pytest.fixture
def sim(settings):
    stream = trustsim.read_ratings(settings["data"])
    return Simulation(stream, interventions=[Attack(targets=["70"], size=0.1)]).run()


def latest(overview):
    now = overview.web.sim.position
    return overview.picture(now, overview.web.at(now))


@pytest.mark.parametrize(("suffix", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_graph_files_hold_the_whole_web(sim, suffix, read, tmp_path):
    trustsim.save_web(sim, path := tmp_path / f"web.{suffix}", top=3)
    graph, expected = read(path), sim.web_of_trust(3)
    assert graph.is_directed()
    assert set(graph.edges(data="weight")) == set(expected.edges(data="trust"))
    assert dict(graph.nodes("fake")) == dict(expected.nodes("fake"))
    assert "True" not in path.read_text("utf-8")


def test_a_page_around_one_user(sim, markup, tab, tmp_path):
    trustsim.save_web(sim, path := tmp_path / "web.html", user=(user := f"1{markup}"))
    tab.open(path.as_uri())
    shown = tab.drawing("#centred", "picture.nodes.user")
    assert shown[0] == user
    assert shown[-5:] == list(sim.principal(user).trusted(5))
    labels = tab.labels("#centred")
    tab.resize(390)
    assert (tab.labels("#centred"), tab.spills()) == (labels, [])


def test_a_small_web_is_a_labelled_digraph(tab, tmp_path):
    users = [f"customer-{n:04}-of-the-northern-region" for n in range(5)]
    rows = [(user, item, 1 + (n * item) % 5) for item in range(6) for n, user in enumerate(users)]
    sim = Simulation(trustsim.Stream.of(*zip(*rows, strict=True))).run()
    trustsim.save_web(sim, path := tmp_path / "web.html")
    tab.open(path.as_uri())
    labels, graph = tab.labels("#picture"), sim.web_of_trust()
    assert len(set(labels[:5])) == 5
    assert sorted(labels[5:]) == sorted(f"{trust:.2f}" for *_, trust in graph.edges(data="trust"))
    assert tab.drawing("#picture", "sources.lines.get_length()") == len(graph.edges) == 10


def test_a_hub_outside_the_sample_is_not_said_to_trust_nobody(sim, tab, tmp_path, monkeypatch):
    assert "sample" not in Overview(Web(sim)).reading
    monkeypatch.setattr(web_module, "MOST_EDGES", 100)
    nodes = latest(overview := Overview(Web(sim))).nodes
    assert "a sample of 20 of the" in overview.reading
    trustsim.save_web(sim, path := tmp_path / "web.html")
    tab.open(path.as_uri())
    tab.page.mouse.click(*tab.user(nodes["user"][np.flatnonzero(nodes["asked"] == 0)[-1]]))
    tab.shows("is outside the sample")


def test_long_ids_are_told_apart():
    ids = ["ann", "x" * 40, "x" * 41, *(f"customer-0000{n}-northern-region" for n in range(3))]
    short = told_apart(ids, 14)
    assert len(set(short.values())) == len(ids)
    assert (short["ann"], short[ids[-1]]) == ("ann", "…0002-norther…")


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("colour", ["cohort", "community"])
def test_a_web_with_hardly_anyone_in_it(position, colour, tmp_path):
    sim = Simulation(stream_of("ann a 5, bob a 4")).seek(position)
    for name in ("web.svg", "web.html"):
        trustsim.save_web(sim, tmp_path / name, colour=colour)
        assert "The web of trust" in (tmp_path / name).read_text("utf-8")


def test_size_follows_trust_or_expertise(sim):
    nodes, looks, *_ = latest(Overview(Web(sim)))
    genuine = [looks[look].marker == "circle" for look in nodes["look"]]
    sizes = nodes["size"][genuine][np.argsort(nodes["received"][genuine])]
    assert (np.diff(sizes) >= 0).all()
    assert sizes[0] < sizes[-1]
    nodes = latest(Overview(Web(sim), size="expertise")).nodes
    expertise = experts(sim, 100).set_index("user")["expertise"][nodes["user"]].to_numpy()
    assert np.corrcoef(nodes["size"][genuine], expertise[genuine])[0, 1] == pytest.approx(1)


def test_flagged_users_are_ringed_from_when_they_are_flagged():
    def detector(sim):
        yield sim.at(3)
        sim.community.labels.flag(sim.community.users.numbers(["bob"]))

    stream = stream_of("ann a 5, bob a 4, cy a 5, dan a 1")
    sim = Simulation(stream, interventions=[detector]).run()
    overview = Overview(Web(sim))
    for position, expected in ((2, []), (3, ["bob"]), (4, ["bob"])):
        picture = overview.picture(position, edges := overview.web.at(position))
        looks = zip(picture.nodes["user"], picture.nodes["look"], strict=True)
        assert [
            user for user, look in looks if picture.looks[look].outline == style.INK
        ] == expected
        assert ("Flagged by a detector" in [key.label for key in picture.keys]) == bool(expected)
        assert overview.facts(position, edges)["flagged"] == len(expected)
    assert [user for user, flagged in sim.web_of_trust().nodes("flagged") if flagged] == ["bob"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("web.jpg", {}, "Unknown extension"),
        ("web.png", {"colour": "age"}, "Unknown colouring"),
        ("web.png", {"user": "nobody"}, "no user 'nobody'"),
        ("web.gexf", {"user": "cy"}, "has rated nothing"),
        ("web.graphml", {}, "control character"),
        ("mine.png", {}, "already exists"),
    ],
)
def test_mistakes_leave_the_folder_as_it_was(name, options, message, tmp_path):
    (tmp_path / "mine.png").write_text("mine")
    sim = Simulation(stream_of("a\x01 a 5, bob a 4, cy a 1")).seek(2)
    with pytest.raises(InputError, match=message):
        trustsim.save_web(sim, tmp_path / name, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_commands(settings, tmp_path):
    def command(*words):
        outcome = CliRunner().invoke(app, [*map(str, words), "--data", settings["data"]])
        assert outcome.exit_code == 0, outcome.exception

    path = tmp_path / "web.graphml"
    for at, fakes in (("40%", 0), ("1500", 3)):
        attack = ("attack", "--set", "targets=70", "--set", "profiles=3")
        command("graph", *attack, "--at", at, "--out", path, "--replace")
        assert sum(fake for _, fake in nx.read_graphml(path).nodes("fake")) == fakes
    command("run", "replay", "--out", tmp_path / "run", "--figures", "svg")
    assert (tmp_path / "run" / "figures" / "web-of-trust.svg").is_file()


def test_a_shared_model_has_no_web_to_draw_and_its_report_says_so(settings, tmp_path):
    result = trustsim.run("replay", policy="mf", liked_events=0, **settings)
    with pytest.raises(InputError, match="has no web of trust"):
        trustsim.save_web(result.simulations["mf", ""], tmp_path / "web.png")
    page = report_page(result)
    assert "mf is one model that its users share" in page
    assert 'id="web"' not in page
