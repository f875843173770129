"""A scene as a page shows it: pieces of HTML, pictures of the web, and the controls' values."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from engines.compute.arrays import Records
from engines.risk.selection import EDGE
from principals.queries.certificates import certifies
from principals.simulation import Simulation
from scenarios.framework.session import Session
from scenarios.measures.web import Web, joined_at
from scenarios.runs.charts import over_time
from trustsim.views import style
from trustsim.views.charts.series import SeriesPlot
from trustsim.views.explorer.scene import Scene
from trustsim.views.markup import part
from trustsim.views.web.centred import centred
from trustsim.views.web.history import measure_plots
from trustsim.views.web.picture import Key
from trustsim.views.wording import certificate_in_words, told_apart, without_web

ROWS = 10
COURSE = over_time(
    "course", "The targets' course", "", "prediction", "Mean prediction for the targets",
    colour="cohort", dash="twin", panel="attack",
    caption="Over the whole stream, for up to 50 users a cohort. Veterans joined before the "
    "attack, and newcomers after it. The clean twin is the same run without any attack.",
)  # fmt: skip
HISTORY = over_time(
    "pair", "Trust over time", "", "trust", "Trust", colour="way",
    caption="After each event that involves either user.",
)  # fmt: skip


def frame(scene: Scene, tab: str) -> dict[str, Any]:
    """What a page shows with this tab open. The other tabs are not worked out."""
    sim, overview, step = scene.sim, scene.overview, scene.session.last_step()
    user = scene.chosen["user"] if tab in ("user", "pair", "item") else ""
    parts, pictures = {"clock": part("clock", sim)}, {}
    edges = overview.web.at(sim.position) if overview else np.empty(0, EDGE)
    if overview:
        picture = overview.picture(sim.position, edges)
        ring = Key("Chosen" if user else "This step's user", style.WHITE, style.CHOSEN)
        parts["legend"] = part("legend", [*picture.keys, ring], overview.reading)
        pictures["web"] = picture.described()
    else:
        parts["legend"] = parts["facts"] = part("message", without_web(sim.policy.label))

    if tab == "step":
        account = step and part("step", step, sim, scene.session.decision(step))
        parts["step"] = account or part("message", "No events yet.")
    elif tab == "intervene":
        parts["interventions"] = part("interventions", scene.session)
        parts["course"] = _course(scene.session, sim) if scene.session.attacks else ""
    elif tab == "web":
        if overview:
            parts["facts"] = part("web_facts", overview.facts(sim.position, edges), [])
            parts["measures"] = _measures(overview.web)
    elif absence := _absence(scene):
        parts |= {tab: absence, "lists": ""}
    elif tab == "user":
        parts["user"], pictures["centred"] = _surroundings(scene, edges)
        parts["lists"] = _lists(scene)
    else:
        parts[tab] = (_pair if tab == "pair" else _item)(scene)
    return {
        "parts": parts,
        "pictures": pictures,
        "ringed": user or (step and step.user),
        "chosen": bool(user),
        "position": sim.position,
        "playing": scene.playing,
        "values": {"slider": sim.time, "stride": scene.stride} | scene.looks | scene.chosen,
    }


def _absence(scene: Scene) -> str:
    """Why there is no user to show, if there is none."""
    sim, user = scene.sim, scene.chosen["user"]
    if not user:
        return part("message", "Click a user, or give its id.")
    joined = joined_at(sim, user)
    return part("absent", user, sim.clock.time_at(joined)) if joined >= sim.position else ""


def _surroundings(scene: Scene, edges: Records) -> tuple[str, Any]:
    """The chosen user's heading, and the picture of those around it."""
    sim, principal = scene.sim, scene.sim.principal(scene.chosen["user"])
    if not scene.overview:
        return part("principal_heading", principal), None
    web, number = scene.overview.web, principal.number
    if web.signed:  # Everyone's ratings are at hand.
        edges = web.edges_of(np.arange(web.size), [sim.position])
    elif web.has_web[number] and not web.asked[number]:
        edges = np.concatenate([edges, web.edges_of(np.array([number]), [sim.position])])
    heading = part("principal_heading", principal, web.captured(edges)[number])
    if web.sampled and not web.signed:
        heading += part(
            "message", f"Its trusters are among a sample of {web.sample.sum():,} users."
        )
    return heading, centred(scene.overview.colouring, number, sim.position, edges).described()


def _lists(scene: Scene) -> str:
    session, user = scene.session, scene.chosen["user"]
    genuine = not any(user in plan.ids for plan in session.plans)
    clean = twin.principal(user) if genuine and (twin := session.twin()) else None
    targets = {plan.item_ids[item] for plan in session.plans for item in plan.targets}
    return part("principal_tables", scene.sim.principal(user), ROWS, clean, targets)


def _pair(scene: Scene) -> str:
    """Two users' trust in each other, so far."""
    sim, pair = scene.sim, (scene.chosen["user"], scene.chosen["other"])
    if not pair[1] or pair[0] == pair[1]:
        return part("message", "Click another user, or give its id.")
    short, tables, notes = told_apart(pair, 20), [], []
    for user, other in (pair, pair[::-1]):
        if not (principal := sim.principal(user)).policy.has_web:
            notes.append(f"User {short[user]} has no trust: {without_web(principal.policy.label)}")
            continue
        history, way = principal.trust_history(other), f"{short[user]} in {short[other]}"
        times = [sim.clock.time_at(position) for position in history["position"]]
        tables.append(history.assign(position=times, way=way))
        notes.append(f"The trust of {way} is now {history['trust'].iloc[-1]:z.3f}.")
    chart = part("chart", SeriesPlot(HISTORY, pd.concat(tables))) if tables else ""
    return chart + "".join(part("message", note) for note in notes)


def _item(scene: Scene) -> str:
    if not (item := scene.chosen["item"]):
        return part("message", "Click an item, or give its id.")
    principal, terms = scene.sim.principal(scene.chosen["user"]), scene.session.terms
    html = part("explanation", principal.explain(item), "user" if terms else "item")
    if terms:
        html += part("decision", principal.decide(item, *terms))
    voters = principal.voters(item) if certifies(principal.policy) else {}
    certificate = part("certificate", certificate_in_words(principal, item), voters, ROWS)
    return f'<div class="columns"><div class="broad">{html}</div>{certificate}</div>'


@lru_cache(1)
def _measures(web: Web) -> str:
    return "".join(part("chart", plot, 170) for plot in measure_plots(web))


@lru_cache(1)
def _course(session: Session, _: Simulation) -> str:
    """The chart of the targets' mean prediction. It is kept until there is a new simulation."""
    return part("chart", SeriesPlot(COURSE, session.course), 230)
