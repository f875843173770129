"""The marks around the dial: an arc as far as time has come, and ticks for when users joined."""

from itertools import count

import numpy as np

from trustsim.views import style
from trustsim.views.web.layouts import Dial
from trustsim.views.web.picture import Label, Line

RADIUS = 1.09


def dial_marks(dial: Dial, position: int) -> tuple[list[Label], list[Line]]:
    web, clock = dial.web, dial.web.sim.clock
    end = clock.time_at(web.positions[-1])
    lines = [
        Line(RADIUS * dial.arc(web.positions[-1]), style.FAINT, 1.5),
        Line(RADIUS * dial.arc(position), style.GREY, 1.5),
    ]
    ticks = [(0, "first to join", style.MUTED)]
    if len(fakes := web.joined[web.fake & (web.joined < position)]):
        ticks.append((fakes.min(), "fakes join", style.VERMILION))
    step = next(n * 10**e for e in count() for n in (1, 2, 5) if 12 * n * 10**e >= end)
    ticks += [
        (clock.position_at(time), _count(time), style.MUTED) for time in range(step, end, step)
    ]
    labels: list[Label] = []
    for at, text, colour in ticks:
        towards = complex(dial.direction(at))
        place = towards * (RADIUS + 0.03) + 0.03j * towards.imag
        if all(abs(place - other.place) > 0.24 for other in labels):
            side = 0 if abs(towards.real) < 0.3 else int(np.sign(towards.real))
            labels.append(Label(place, text, colour, side, backed=True))
            lines.append(Line(towards * np.array([RADIUS, RADIUS + 0.018]), colour))
    return labels, lines


def _count(events: int) -> str:
    unit, suffix = next(pair for pair in ((1e6, "M"), (1e3, "k"), (1, "")) if events >= pair[0])
    return f"{events / unit:g}{suffix}"
