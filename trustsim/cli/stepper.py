"""The commands of `trustsim step`."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import signature
from itertools import count

import numpy as np

from engines.errors import InputError, unknown
from principals.queries.step import Step
from principals.simulation import Simulation
from scenarios.framework.session import Session
from scenarios.runs.notation import counted
from trustsim.cli import accounts
from trustsim.cli.options import settings_from
from trustsim.cli.terminal import complain, print_rows, say
from trustsim.views.wording import certificate_in_words

MOST_CHANGES = 20  # That `trust` shows.
PLAY_PAUSE = 0.2  # Seconds.


class Stepper:
    """Each method named `do_...` is a command, and its docstring is its help."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.commands: dict[str, Callable[..., None]] = {
            name[3:]: getattr(self, name) for name in vars(Stepper) if name.startswith("do_")
        }

    @property
    def sim(self) -> Simulation:
        return self.session.sim

    def converse(self) -> None:
        """Obey commands until the input ends. A mistake stops a script, but not a person."""
        stream = self.sim.stream
        say(f"{self.sim.policy.label} on {stream.source.name}: {len(stream):,} events. Try help.")
        for line in self._lines():
            if line.strip() in ("quit", "exit"):
                return
            try:
                self._obey(line)
            except (InputError, OSError) as error:
                if not sys.stdin.isatty():
                    raise
                complain(error)

    def do_step(self, events: str = "1") -> None:
        """step [N]: consume N events and give an account of each. Enter does one."""
        for _ in range(_count(events)):
            self._account(self.sim.step())

    def do_back(self) -> None:
        """back: undo one event."""
        if last := self.session.back():
            return self._account(last)
        return self._where()

    def do_play(self, events: str = "") -> None:
        """play [N]: a line an event, for N events or until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            for _ in range(_count(events)) if events else count():
                if self.sim.finished:
                    break
                say(accounts.event_in_words(self.sim.step()))
                time.sleep(PLAY_PAUSE * sys.stdin.isatty())

    def do_seek(self, where: str) -> None:
        """seek WHERE: go to a position, a share such as 50%, or a date."""
        self.sim.seek(int(where) if where.isdecimal() else self.sim.position_at(where))
        self._where()

    def do_next(self, kind: str, name: str) -> None:
        """next user ID, next item ID: run to its next event."""
        if kind not in ("user", "item"):
            raise InputError("Say next user ID, or next item ID.")
        self._account(self.session.run_to(**{kind: name}))

    def do_user(self, user: str) -> None:
        """user ID: whom it trusts, who trusts it, how it reads them, and what it is recommended."""
        principal = self.sim.principal(user)
        say(f"User {user} has rated {counted(len(principal.ratings), 'item')}.", "bold")
        if self.sim.policy.members[1:]:
            say(f"Its policy is {principal.policy.label}.")
        accounts.print_trusted(principal)
        if self.sim.policy.has_web:
            trusters = self.session.trusters(user)
            shown = [(other, f"{trust:.4f}") for other, trust in trusters.items()][: accounts.ROWS]
            print_rows([f"in the top 5 of ({len(trusters):,})", "trust"], shown)
        accounts.print_list(principal, "recommended")
        fake = any(user in plan.ids for plan in self.session.plans)
        if not fake and (twin := self.session.twin()):
            accounts.print_list(twin.principal(user), "without the attack")

    def do_explain(self, user: str, item: str) -> None:
        """explain USER ITEM: what would be predicted now, and why."""
        accounts.print_explanation(self.sim.principal(user).explain(item))

    def do_trust(self, user: str, other: str) -> None:
        """trust USER OTHER: how the user's trust in the other has changed."""
        history = self.sim.principal(user).trust_history(other)
        changes = history[history["trust"].diff() != 0]
        shown = changes.iloc[np.unique(np.linspace(0, len(changes) - 1, MOST_CHANGES).astype(int))]
        rows = [(f"{row.position:,}", f"{row.trust:.4f}") for row in shown.itertuples()]
        title = f"{len(shown)} of its {len(changes):,} values" * (len(shown) < len(changes))
        print_rows(["position", "trust"], rows, title)

    def do_certificate(self, user: str, item: str) -> None:
        """certificate USER ITEM: how many new accounts it takes to put the item in its top 10."""
        say(certificate_in_words(self.sim.principal(user), item))

    def do_decide(self, user: str, item: str) -> None:
        """decide USER ITEM: whether it would act now, and why."""
        accounts.print_decision(self.sim.principal(user).decide(item, *self.session.terms or ()))

    def do_inject(self, *settings: str) -> None:
        """inject [KEY=VALUE]...: start an attack now, such as inject profile=clone size=10%."""
        before = self.sim.position
        plan = self.session.inject(**settings_from(settings))
        added = counted(self.sim.position - before, "rating")
        say(f"The attack {plan.attack.name!r} on {plan.target_names} has added {added} so far.")
        self._where()

    def do_newcomer(self, user: str, *ratings: str) -> None:
        """newcomer ID ITEM=RATING...: have a new user rate some items now."""
        self.session.add_newcomer(user, settings_from(ratings))
        self._where()

    def do_list(self) -> None:
        """list: the attacks and newcomers so far."""
        rows: list[tuple[object, ...]] = [
            ("attack", plan.attack.name, plan.start, f"{plan.attack.intent} {plan.target_names}")
            for plan in self.session.plans
        ]
        for arrival in self.session.scenario.arrivals:
            ratings = " ".join(f"{item}={rating:g}" for item, rating in arrival.ratings.items())
            rows.append(("newcomer", arrival.user, arrival.at, ratings))
        print_rows(["kind", "name", "at", "does"], rows) if rows else say("None so far.")

    def do_remove(self, kind: str, name: str) -> None:
        """remove attack NAME, remove newcomer ID: take it back."""
        self.session.remove(kind, name)
        self._where()

    def do_save(self, path: str) -> None:
        """save FILE.toml: write a scenario that replays what was done."""
        say(f"Saved {self.session.save(path)}")

    def do_help(self) -> None:
        """help: this list. quit leaves."""
        print_rows(["", ""], [str(c.__doc__).split(": ", 1) for c in self.commands.values()])

    def _lines(self) -> Iterator[str]:
        if not sys.stdin.isatty():
            yield from (line for line in sys.stdin if line.strip() and line.strip()[0] != "#")
            return
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` history and editing)
        with suppress(EOFError):
            while True:
                yield input(f"{self.sim.position}> ").strip() or "step"

    def _obey(self, line: str) -> None:
        try:
            name, *words = shlex.split(line)
        except ValueError as error:
            raise InputError(f"{error} in {line.strip()!r}.") from None
        if (command := self.commands.get(name.lower())) is None:
            raise unknown("command", name, [*self.commands, "quit"])
        try:
            signature(command).bind(*words)
        except TypeError:
            raise InputError(f"Usage: {command.__doc__}") from None
        command(*words)

    def _where(self) -> None:
        say(f"At position {self.sim.position:,}.")

    def _account(self, step: Step) -> None:
        accounts.print_step(step, self.session.decision(step))


def _count(text: str) -> int:
    if not text.isdecimal():
        raise InputError(f"Expected a number of events, not {text!r}.")
    return int(text)
