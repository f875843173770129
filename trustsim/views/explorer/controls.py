"""The explorer's widgets. Each asks the page to carry out an action on the scene."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bokeh.layouts import column, row
from bokeh.models import Button, Select, Slider, TextInput

from scenarios.attacks.profiles import PROFILES
from scenarios.attacks.schedules import SCHEDULES
from trustsim.views import markup, style
from trustsim.views.explorer.scene import Scene
from trustsim.views.web.colouring import COLOURINGS
from trustsim.views.web.overview import LAYOUTS, SIZINGS

Action = Callable[[], object]
STRIDES = (1, 10, 100, 1_000, 10_000)


class Controls:
    def __init__(self, scene: Scene, do: Callable[[Action], object]) -> None:
        self.scene, self.do = scene, do
        self.play = Button(name="play", label="Play", button_type="primary", width=70, align="end")
        self.stride = Select(
            name="stride", options=[(n, f"Play {n:,} at a time") for n in STRIDES], value=1_000
        )
        self.time = Slider(
            name="time", start=0, end=len(scene.sim.stream), value=scene.sim.time, title=None,
            show_value=False, bar_color=style.BLUE, sizing_mode="stretch_width", align="center",
        )  # fmt: skip
        self.time.on_change("value_throttled", self._given(scene.go_to))

    def transport(self) -> Any:
        scene = self.scene
        kind = Select(name="kind", options=["user", "item"], value="user")
        subject = TextInput(name="subject", placeholder="id", width=80)
        return row(
            self._button("Back", scene.session.back),
            self.play,
            self._button("Step", partial(scene.advance, 1)),
            self.stride,
            self.time,
            self._box("seek", "Go to: 5000, 50%, a date", scene.go_to),
            self._button(
                "Run to next event of",
                lambda: scene.session.run_to(**{kind.value: subject.value.strip()}),
            ),
            kind,
            subject,
            sizing_mode="stretch_width",
        )

    def search(self) -> Any:
        return self._box("search", "Find a user by id", self.scene.select)

    def looks(self) -> Any:
        menus = []
        for name, choices in (("colour", COLOURINGS), ("size", SIZINGS), ("layout", LAYOUTS)):
            menus.append(menu := _menu(name, choices, self.scene.looks[name]))
            menu.on_change("value", self._given(partial(self._restyle, name)))
        return row(*menus)

    def interventions(self) -> Any:
        scene = self.scene
        attack = [
            _menu("profile", PROFILES, "average"),
            _menu("intent", ("push", "nuke"), "push"),
            _menu("schedule", SCHEDULES, "burst"),
            _field("size", "Fake users", "5%", 90),
            _field("filler", "Filler items", "100%", 90),
            _field("targets", "Target items", "", 340, placeholder="Ids with commas. Blank: drawn"),
        ]
        user = _field("newcomer", "Id", "newcomer", 130)
        ratings = _field("ratings", "Ratings", "", 280, placeholder="item=rating, item=rating")
        path = _field("path", "A new file, for trustsim run to replay", "explored.toml", 420)

        def inject() -> str:
            return scene.inject(**{w.name: text for w in attack if (text := w.value.strip())})

        def save() -> str:
            scene.session.save(name := path.value.strip())
            return f"Saved. To replay it: trustsim run {name}"

        add = self._button("Add", lambda: scene.add_newcomer(user.value, ratings.value))
        return column(
            _heading("Inject an attack now"),
            row(*attack[:5]),
            row(attack[5], self._button("Inject", inject)),
            _heading("Add a newcomer now"),
            row(user, ratings, add),
            _heading("Save what was done"),
            row(path, self._button("Save", save)),
        )

    def _restyle(self, name: str, value: str) -> None:
        self.scene.restyle(**{name: value})

    def _button(self, label: str, action: Action) -> Any:
        button = Button(label=label, align="end")
        button.on_click(lambda: self.do(action))
        return button

    def _box(self, name: str, hint: str, action: Callable[[str], object]) -> Any:
        """A field that acts when Enter is pressed."""
        box = TextInput(name=name, placeholder=hint, width=180)
        box.on_event("value_submit", lambda event: self.do(lambda: action(event.value.strip())))
        return box

    def _given(self, action: Callable[[Any], object]) -> Callable[[str, Any, Any], None]:
        def changed(attr: str, old: Any, new: Any) -> None:
            self.do(lambda: action(new))

        return changed


def _menu(name: str, choices: Any, value: str) -> Any:
    return Select(name=name, title=name.capitalize(), options=list(choices), value=value)


def _field(name: str, title: str, value: str, width: int, **more: Any) -> Any:
    return TextInput(name=name, title=title, value=value, width=width, **more)


def _heading(text: str) -> Any:
    return markup.box(f'<div class="trustsim"><h3>{text}</h3></div>', margin=(18, 5, 0, 5))
