"""What the explorer is looking at. Every page shows the one scene, and holds nothing of its own."""

import re
import shlex
from collections.abc import Callable
from typing import Any

from engines.errors import InputError
from principals.moments import Time, events_before
from principals.simulation import Simulation
from scenarios.attacks.attack import Attack
from scenarios.framework.session import Session
from scenarios.measures.web import Web, has_web
from scenarios.runs.notation import counted
from trustsim.views.web.overview import Overview
from trustsim.views.wording import dated

FRAMES = 10  # Times from which the layout and the measures are made.
RATING = re.compile(r"\s*(.+?)\s*=\s*([-+]?[\d.]+)\s*(?:,|$)", re.MULTILINE)
ACTIONS: dict[str, Callable[..., str | None]] = {}


def action(method: Callable[..., str | None]) -> Callable[..., str | None]:
    """Let pages call this method, with a form's fields as text. It may return a message."""
    ACTIONS[method.__name__] = method
    return method


class Scene:
    """A session, with whether it is playing, what is chosen, and how its web is drawn."""

    overview: Overview | None  # A shared model has no web.

    def __init__(self, session: Session, top: int = 5, at: Time = 0) -> None:
        self.session, self.top = session, top
        self.playing = False
        self.chosen = {"user": "", "other": "", "item": ""}
        self.looks: dict[str, Any] = {"colour": "", "size": "trust", "layout": ""}
        self._lay_out()
        self.strides = [10**power for power in range(len(str(self.end // 10)))]
        self.stride = self.strides[-2:][0]
        self.go_to(at)
        if self.sim.position and not self.sim.genuine()[-1] and not self.sim.finished:
            self.step()  # Open on a genuine event.

    @property
    def sim(self) -> Simulation:
        return self.session.sim

    @property
    def end(self) -> int:
        return len(self.sim.stream)

    def advance(self) -> None:
        """Play on by one stride of genuine events, and stop at the end."""
        self.sim.seek(self.sim.position_at(min(self.sim.time + self.stride, self.end)))
        self.playing = not self.sim.finished

    def pause_at(self, position: int) -> None:
        """Stop playing, where a page has got to."""
        if self.playing:
            self.playing = False
            self.sim.seek(position)

    @action
    def play(self) -> None:
        self._require_more()
        self.playing = True

    @action
    def pause(self) -> None:
        self.playing = False

    @action
    def pace(self, stride: str) -> None:
        self.stride = int(stride)

    @action
    def step(self) -> None:
        self._require_more()
        self.sim.seek(self.sim.position + 1)

    @action
    def back(self) -> None:
        self.session.back()

    @action
    def go_to(self, time: Time) -> str | None:
        stream = self.sim.stream
        self.sim.seek(self.sim.position_at(events := events_before(time, stream)))
        if events in (0, self.end) and re.match(r"\s*\d{4}-", str(time)):
            return (
                f"The data run from {dated(stream.timestamp[0])} to {dated(stream.timestamp[-1])}."
            )
        return None

    @action
    def run_to(self, kind: str, name: str) -> None:
        self.session.run_to(**{kind: name.strip()})

    @action
    def choose(self, **ids: str) -> None:
        """Choose a `user`, an `other` user or an `item`. Blank text chooses none."""
        community = self.sim.community
        for role, name in ids.items():
            if name := name.strip():
                (community.items if role == "item" else community.users).number(name)
            self.chosen[role] = name

    @action
    def restyle(self, **looks: Any) -> None:
        self.overview = self.overview and Overview(self.overview.web, **(self.looks | looks))
        self.looks |= looks

    @action
    def inject(
        self, fakes: str = "5%", filler: str = "", targets: str = "", **settings: Any
    ) -> str:
        if not (amount := re.fullmatch(r"(\d+)|(\d*\.?\d+ ?%)", fakes.strip())):
            raise InputError(
                f"Give the fake users as a count or a share, like 20 or 5%: not {fakes!r}."
            )
        settings |= {"profiles": amount[1]} if amount[1] else {"size": amount[2]}
        settings |= {"filler": filler.strip() or "auto", "targets": self._items_in(targets)}
        attack = Attack.of_those_that_apply(**settings)
        plan = self.session.inject(**attack.effective())
        self._lay_out()
        return f"An attack by {counted(len(plan.ids), 'fake user')} starts at event {plan.start:,}."

    @action
    def add_newcomer(self, user: str, ratings: str) -> str:
        given: Any = dict(RATING.findall(ratings))
        if not (user.strip() and given) or RATING.sub("", ratings).strip():
            raise InputError("Give the newcomer an id, and ratings such as 50=5, 100=3.")
        self.session.add_newcomer(user.strip(), given)
        self._lay_out()
        self.choose(user=user)
        return f"User {user.strip()} has given {counted(len(given), 'rating')}."

    @action
    def remove(self, kind: str, name: str) -> str:
        self.session.remove(kind, name)
        self._lay_out()
        users = self.sim.community.users.ids
        self.chosen |= {role: "" for role in ("user", "other") if self.chosen[role] not in users}
        return f"Removed the {kind} {name!r}."

    @action
    def save(self, path: str) -> str:
        saved = self.session.save(path.strip()).resolve()
        return f"Saved. To replay it: trustsim run {shlex.quote(str(saved))}"

    def _items_in(self, text: str) -> list[str]:
        """Ids, parted by lines or commas. A line that is an id as it stands keeps its commas."""
        lines, known = map(str.strip, text.splitlines()), self.sim.stream.item_ids
        parts = (part for line in lines for part in ([line] if line in known else line.split(",")))
        return list(filter(None, map(str.strip, parts)))

    def _require_more(self) -> None:
        if self.sim.finished:
            raise InputError("This is the end of the stream.")

    def _lay_out(self) -> None:
        """Look ahead to the end, so that every user has its place before it joins."""
        position = self.sim.position
        try:
            web = Web(sim, self.top, FRAMES) if has_web(sim := self.sim.run()) else None
            self.overview = Overview(web, **self.looks) if web else None
        finally:
            self.sim.seek(position)
