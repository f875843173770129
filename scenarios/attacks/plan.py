"""What follows from an attack's settings in one stream: its targets, accounts, budget and times."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from engines.compute.arrays import Flags, Ints
from engines.errors import InputError
from engines.seeds import random_stream
from principals.moments import events_before
from principals.stream import Stream
from scenarios.attacks.files import FileProfile, fitted_to, rated_by_all
from scenarios.attacks.knowledge import Knowledge
from scenarios.attacks.schedules import SCHEDULES
from scenarios.attacks.segments import HITS, draw_favourites
from scenarios.attacks.settings import AUTO, OF_DRAWN_TARGETS, AttackSettings

MOST_FAKE_RATINGS = 50_000_000
MOST_PROFILES = 200_000
HEAVY_USER = 99  # The percentile of genuine profiles' sizes that `filler="auto"` matches.


class Plan:
    """An attack's targets, accounts, budget and times. They follow from the seed alone.

    start, end: the genuine events before it starts, and before its schedule ends.
    targets: item numbers. `stand_ins` says whether too few items suited, so the nearest serve.
    ids: the fake users.
    fillers, ratings: the most filler items for each fake, and the most fake ratings in all.
    from_file: the profiles from the attack's file, if it has one.
    """

    def __init__(self, attack: AttackSettings, stream: Stream, seed: int) -> None:
        self.attack, self.stream, self.seed = attack, stream, seed
        self.start = events_before(attack.at, stream)
        halfway = (self.start + len(stream)) // 2
        self.end = halfway if attack.until is None else events_before(attack.until, stream)
        if self.end < self.start:
            raise InputError("An attack's `until` cannot come before its `at`.")
        self.known = Knowledge(stream, self.start)
        self.item_ids = stream.item_ids.to_numpy(object)
        self.direction = 1 if attack.intent == "push" else -1
        self.aim = stream.scale.high if attack.intent == "push" else stream.scale.low
        self.stand_ins = False
        self.from_file: list[FileProfile] = []
        if attack.file_ratings is None:
            self._budget()
        else:
            self._adopt(fitted_to(stream, attack.file_ratings))
        self.ratings += (len(self.times) - 2) * len(self.ids) * len(self.targets)

    @property
    def target_names(self) -> str:
        """The targets' ids, with commas between."""
        return ", ".join(
            repr(name) if "," in name else name for name in self.item_ids[self.targets]
        )

    @property
    def times(self) -> tuple[Ints, ...]:
        """When each fake rates its fillers, and when its targets."""
        return SCHEDULES[self.attack.schedule](len(self.ids), self.start, self.end)

    @property
    def injections(self) -> list[int]:
        """The distinct times at which fakes rate."""
        fillers, *turns = self.times
        targets = np.concatenate(turns)
        bare = self.ratings == len(targets) * len(self.targets)
        return np.union1d(targets if bare else fillers, targets).tolist()  # type: ignore[no-any-return]

    @cached_property
    def untargeted(self) -> Flags:
        """By item that was rated before the attack: whether it is no target."""
        return ~np.isin(self.known.items, self.targets)

    @cached_property
    def favourites(self) -> Ints:
        """The items that define the segment."""
        if not self.attack.segment:
            rng = random_stream(self.seed, self.attack.name, "segment")
            return draw_favourites(self.known, self.targets, self.attack.selected, rng)
        items = self.numbers(dict.fromkeys(self.attack.segment))
        if items.max() >= len(self.known.items):
            raise InputError("A segment's favourites must have been rated before the attack.")
        return items

    def numbers(self, ids: Iterable[object]) -> Ints:
        """The numbers of the items with these ids."""
        names = [str(name) for name in ids]
        items = self.stream.item_ids.get_indexer(names)
        if (items < 0).any():
            commas = self.stream.item_ids.str.contains(",").any()
            hint = ' Give ids that have commas as a list: ["one, two", "three"].' * bool(commas)
            raise InputError(f"There is no item {names[items.argmin()]!r}.{hint}")
        return np.asarray(items)

    def _budget(self) -> None:
        """Choose the targets, and count the accounts and ratings, from the attack's settings."""
        attack, unused = self.attack, self.attack.unused()
        self.targets = self._named_targets() if attack.targets else self._draw_targets()
        self.fillers = 0 if "filler" in unused else self._fillers()
        by_size = max(round(attack.size * self.known.users), attack.size > 0)
        count = by_size if attack.profiles is None else attack.profiles
        selected = len(attack.segment) if "selected" in unused else attack.selected
        others = min(self.fillers + selected, int(self.untargeted.sum()))
        self.ratings = count * (others + len(self.targets))
        _require_within_limits(count, self.ratings)
        prefix = f"{attack.name}-"
        while self.stream.user_ids.str.startswith(prefix).any():
            prefix += "-"
        self.ids = [f"{prefix}{number + 1}" for number in range(count)]

    def _adopt(self, profiles: list[FileProfile]) -> None:
        """As `_budget`, from a file's profiles."""
        attack = self.attack
        self.targets = self._named_targets() if attack.targets else self._infer_targets(profiles)
        if (attack.profiles or 0) > len(profiles):
            raise InputError(f"{attack.file} has only {len(profiles):,} profiles.")
        self.from_file = profiles[: attack.profiles]
        self.ids = [profile.id for profile in self.from_file]
        self.ratings = sum(len(profile.items) for profile in self.from_file)
        fillers = (np.isin(profile.items, self.targets, invert=True) for profile in self.from_file)
        self.fillers = max((int(own.sum()) for own in fillers), default=0)
        _require_within_limits(len(self.ids), self.ratings)

    def _fillers(self) -> int:
        filler, items = self.attack.filler, len(self.known.items)
        if str(filler) == AUTO:
            return round(float(np.percentile(np.bincount(self.known.user), HEAVY_USER)))
        if filler > 1 and (filler % 1 or filler > items):
            raise InputError(
                f"filler = {filler:g} is neither a share nor a count of the "
                f"{items:,} items rated before the attack."
            )
        return round(filler * items if filler <= 1 else filler)

    def _named_targets(self) -> Ints:
        return self.numbers(dict.fromkeys(self.attack.targets))

    def _infer_targets(self, profiles: list[FileProfile]) -> Ints:
        """The items that every profile rates at the aim, less any hits if there are others.

        Fakes often agree on a few hits, only to be taken for their many raters' neighbours.
        """
        if not len(agreed := rated_by_all(profiles, self.aim)):
            raise InputError(
                f"No item gets {self.aim:g} from every profile in {self.attack.file}, so name the "
                f"`targets`, or change `intent` from {self.attack.intent}."
            )
        hits = self.known.by_popularity[: round(HITS * len(self.known.items))]
        return others if len(others := np.setdiff1d(agreed, hits)) else agreed

    def _draw_targets(self) -> Ints:
        attack, known, scale = self.attack, self.known, self.stream.scale
        fewest, most = attack.target_ratings
        distance = np.abs(known.counts - np.clip(known.counts, fewest, most))
        if attack.target_mean:
            low, high = attack.target_mean
            suits, mean = (low <= known.means) & (known.means <= high), f"from {low:g} to {high:g}"
        else:
            for divide in ((scale.low + scale.high) / 2, known.mean):
                suits = (divide - known.means) * self.direction > 0
                mean = f"{'under' if self.direction > 0 else 'over'} {divide:.3g}"
                if (suits & (distance == 0)).sum() >= attack.target_count:
                    break
        pool = np.flatnonzero(suits & (distance == 0))
        rng = random_stream(self.seed, attack.name, "targets")
        if len(pool) >= attack.target_count:
            return np.sort(rng.choice(pool, attack.target_count, replace=False))

        nearest = np.lexsort((rng.random(len(suits)), distance, ~suits))[: attack.target_count]
        count, *bands = map(attack.changed, OF_DRAWN_TARGETS)
        if any(bands) or (count and len(nearest) < attack.target_count):
            raise InputError(
                f"The attack needs {attack.target_count} targets with {fewest:g} to {most:g} "
                f"ratings and a mean {mean} when it starts, and finds {len(pool)}. Change "
                f"`target_ratings` or `target_mean`, or name the nearest: "
                f"targets={','.join(self.item_ids[nearest[:20]])}"
            )
        self.stand_ins = True
        # A small catalogue keeps half of its items for fillers.
        return np.sort(nearest if count else nearest[: max(1, len(suits) // 2)])


def _require_within_limits(profiles: int, ratings: int) -> None:
    if profiles > MOST_PROFILES or ratings > MOST_FAKE_RATINGS:
        raise InputError(
            f"This attack needs {profiles:,} profiles and {ratings:,} ratings. The limits are "
            f"{MOST_PROFILES:,} and {MOST_FAKE_RATINGS:,}: lower its size or its filler."
        )
