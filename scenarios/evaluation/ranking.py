"""Train/test evaluation of whole lists."""

from typing import Any

from engines.errors import InputError
from engines.policies import policy_named
from engines.policy import Policy
from engines.settings import pick
from principals.simulation import Simulation
from principals.stream import Stream
from scenarios.evaluation.fairness import require_fair_test
from scenarios.evaluation.ratings import numbered, trained
from scenarios.measures.ranking import Ranking, RankingCase, cases_at, score_lists


def evaluate_ranking(
    train: Stream, test: Stream, policy: str | Policy = "trust", **settings: Any
) -> dict[str, float]:
    """Mean measures over the users who like a new item in the test set.

    Keywords are `area`, `relevant`, `liked`, `top` and `sample`, and those of `evaluate`.
    """
    ranking = pick(Ranking, settings)
    others = {name: value for name, value in settings.items() if name not in Ranking.model_fields}
    sim, cases, users = held_out_cases(train, test, policy_named(policy), ranking, **others)
    means, empty = score_lists(sim, cases, ranking)
    counts = {"users": users, "users_asked": len(cases), "users_without_list": empty}
    return counts | dict(zip(ranking.measures, means.tolist(), strict=True))


def held_out_cases(
    train: Stream, test: Stream, policy: Policy, ranking: Ranking, **settings: Any
) -> tuple[Simulation, list[RankingCase], int]:
    """A trained simulation, a case for each sampled user, and the users that there are in all."""
    require_fair_test(train, test)
    sim = trained(train, liking(within(policy, ranking.area), ranking.liked), **settings)
    cases, users = cases_at(sim, sim.position, *numbered(sim, test), test.rating, ranking)
    if not cases:
        where = "" if ranking.area is None else f" in the area {ranking.area!r}"
        raise InputError(
            f"Nothing to rank: no user has {ranking.relevant} a new item{where} in the test set."
        )
    return sim, cases, users


def liking(policy: Policy, liked: float | None) -> Policy:
    """The policy with this idea of a like, if it counts likes and has no idea of its own."""
    if liked is None or "liked" not in policy.fields or policy.settings.get("liked") is not None:
        return policy
    return policy.using(liked=liked)


def within(policy: Policy, area: str | None) -> Policy:
    """The policy hearing the area's experts, if it hears experts and has no area of its own."""
    if area is None or policy.settings.get("area", area) is not None:
        return policy
    return policy.using(area=area)
