"""The web of trust as a file, in the format that its extension names."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from engines.errors import InputError, unknown
from principals.simulation import Simulation
from scenarios.data.formats import expanded
from scenarios.measures.web import Web, has_web, joined_at
from scenarios.runs.files import drafting
from trustsim.views.report import web_page
from trustsim.views.web.centred import centred
from trustsim.views.web.overview import Overview
from trustsim.views.web.picture import TitledPicture
from trustsim.views.wording import shortened, without_web

FORMATS = (".html", ".png", ".svg", ".pdf", ".graphml", ".gexf")
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def web_file(name: str | PathLike[str], replace: bool) -> Path:
    """The path to write the web to. One that is taken, or names no format, is refused."""
    if (path := expanded(name)).suffix.lower() not in FORMATS:
        raise unknown("extension", path.suffix, FORMATS)
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file.")
    if path.exists() and not replace:
        raise InputError(
            f"{path} already exists: choose another name, or use --replace (replace=True)."
        )
    return path


def save_web(
    sim: Simulation,
    path: str | PathLike[str],
    *,
    top: int = 5,
    user: object = None,
    colour: str | None = None,
    size: str = "trust",
    layout: str | None = None,
    replace: bool = False,
) -> None:
    """Write the web as of the simulation's position, whole or around one `user`."""
    path = web_file(path, replace)
    if not has_web(sim):
        raise InputError(without_web(sim.policy.label))
    if user is not None and joined_at(sim, user) >= sim.position:
        raise InputError(f"The user {str(user)!r} has rated nothing by position {sim.position:,}.")
    if path.suffix.lower() in (".graphml", ".gexf"):
        _write_graph(sim, path, top, user)
        return

    overview = Overview(Web(sim, top), colour, size, layout)
    around = None if user is None else _around(overview, sim.principal(user).number)
    if path.suffix.lower() == ".html":
        with drafting(path) as draft:
            draft.write_text(web_page(overview, around), "utf-8")
    else:
        from trustsim.views.web.printing import print_web

        print_web(overview, path, around)


def _around(overview: Overview, user: int) -> TitledPicture:
    """Everyone is asked here, however many they are."""
    web, sim = overview.web, overview.web.sim
    edges = web.edges_of(np.flatnonzero(web.present & web.has_web), [sim.position])
    return TitledPicture(
        f"The web of trust around user {shortened(sim.community.users.ids[user], 30)}",
        f"Arrows run from each user to {overview.ends}. The figures are {overview.figures}.",
        centred(overview.colouring, user, sim.position, edges),
    )


def _write_graph(sim: Simulation, path: Path, top: int, user: object) -> None:
    import networkx as nx

    graph = sim.web_of_trust(top)
    if user is not None:
        graph = nx.ego_graph(graph, str(user), undirected=True)
    if unfit := next(filter(NOT_XML.search, graph), None):
        raise InputError(f"The user id {unfit!r} has a control character, which XML cannot hold.")
    nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, "trust"), "weight")  # For Gephi.
    with drafting(path) as draft:
        if path.suffix.lower() == ".gexf":
            nx.write_gexf(graph, draft)
            return
        writer = nx.GraphMLWriter(graph)
        keys = writer.xml.iter("key")
        flags = {key.get("id") for key in keys if key.get("attr.type") == "boolean"}
        for value in (one for one in writer.xml.iter("data") if one.get("key") in flags):
            value.text = value.text.lower()  # networkx writes True, which the schema forbids.
        writer.dump(draft)
