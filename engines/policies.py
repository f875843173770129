"""The named policies."""

from typing import Any

from engines.errors import InputError, unknown
from engines.ledgers.baseline import Baseline
from engines.ledgers.expertise import Expertise, Judgement
from engines.ledgers.likes import Likes
from engines.ledgers.profile_trust import ProfileTrust
from engines.ledgers.surprises import GuardedSurprises, Surprises
from engines.models.factorisation import Factorisation
from engines.models.item_knn import ItemKnn
from engines.models.model import Model
from engines.models.river import river_named
from engines.models.surprise import surprise_named
from engines.policy import ModelPolicy, Policy
from engines.risk.baseline import BaselineRisk
from engines.risk.beta import BetaReputation
from engines.risk.corrections import Corrections
from engines.risk.popular import Popular
from engines.risk.recommenders import Recommenders
from engines.risk.vouching import Vouching
from engines.risk.wary import Wary
from engines.trust.correlation import Correlation
from engines.trust.limiter import LimitedMoves, Stakes
from engines.trust.nobody import NoTrust
from engines.trust.pearson import Pearson
from engines.trust.random import RandomTrust
from engines.trust.recent import RecentTrust
from engines.trust.similarity import CoRated, Cosine
from engines.trust.slope import SlopeTrust
from engines.trust.standing import Standing
from engines.trust.value import ValueTrust

PolicyLike = str | Policy | Model | type[Model]
POLICIES: dict[str, Policy] = {}
LIBRARIES = {"river": river_named, "surprise": surprise_named}


def register(policy: Policy | Model | type[Model]) -> Policy:
    """Let a policy or a model be chosen by its name. A built-in's name is refused."""
    policy = policy_named(policy)
    if policy.name in BUILT_IN or policy.name.partition(":")[0] in LIBRARIES:
        raise InputError(f"{policy.name!r} is the name of a built-in policy: choose another.")
    POLICIES[policy.name] = policy
    return policy


def policy_named(policy: PolicyLike, /, **settings: Any) -> Policy:
    """The policy that a name, a model or a policy stands for, with some settings changed."""
    if isinstance(policy, Model) or (isinstance(policy, type) and issubclass(policy, Model)):
        return ModelPolicy(policy, **settings)
    if not isinstance(policy, Policy):
        if (library := type(policy).__module__.partition(".")[0]) in LIBRARIES:
            raise InputError(f"Make a policy of this model first: from_{library}(model).")
        library, colon, name = str(policy).partition(":")
        if colon and library in LIBRARIES:
            policy = LIBRARIES[library](name)
        elif str(policy) in POLICIES:
            policy = POLICIES[str(policy)]
        else:
            raise unknown("policy", str(policy), [*POLICIES, *(f"{n}:NAME" for n in LIBRARIES)])
    return policy.using(**settings) if settings else policy


def _define(name: str, summary: str, *parts: Any, **settings: Any) -> None:
    if issubclass(parts[0], Model):
        POLICIES[name] = ModelPolicy(parts[0], name, summary=summary, **settings)
    else:
        POLICIES[name] = Policy(name, *parts, summary=summary, **settings)


TO = {"transpose": True, "positive_only": True}
EVERY_RATER = {"select": "threshold", "aggregate": "eq4"}
EXPERT_TRUST = (ValueTrust, Recommenders, Expertise)
INFORMED = (SlopeTrust, Corrections)

_define("trust", "The trust paper's kNR with transposition", ValueTrust, transpose=True)
_define("trust-knn", "Learnt trust with fixed neighbourhoods", ValueTrust, select="knn")
_define("trust-knr", "Learnt trust without transposition", ValueTrust)
_define("trust-to", "trust, only where some opinion is positive", ValueTrust, **TO)
_define("trust-top", "trust-to, rewarding potential", ValueTrust, **TO, potential=0.1)
_define("trust-topb", "trust-top with initial trust", ValueTrust, **TO, potential=0.1, beta=0.5)
_define("pearson", "kNN on significance-weighted correlation", Pearson, select="knn")
_define("corated", "kNN on the share of co-rated items", CoRated, select="knn")
_define("cosine", "Every rater, by cosine similarity", Cosine, **EVERY_RATER)
_define("ewcf", "cosine, weighted by expertise", Cosine, Recommenders, Expertise, **EVERY_RATER)
_define("jcb", "cosine, weighted by judgement", Cosine, Recommenders, Judgement, **EVERY_RATER)
_define("trust-expert", "trust, weighted by expertise", *EXPERT_TRUST, transpose=True)
_define("random", "The control: fixed random weights", RandomTrust)
_define("bias", "The yardstick: a running baseline, no trust", NoTrust, BaselineRisk, Baseline)
_define("calibrated", "A baseline, corrected by informative raters", *INFORMED, Surprises)
_define("robust", "calibrated, with a band on each item", *INFORMED, GuardedSurprises, sway=0.15)
_define("user-knn", "The textbook's kNN on users", Correlation, k=40)
_define("item-knn", "The textbook's kNN on items, refitted", ItemKnn)
_define("mf", "Online matrix factorisation", Factorisation)
_define("wary", "Learns the warning signs of a bad dealing", Standing, Wary)
_define("beta-reputation", "Each item's share of good feedback, fading", NoTrust, BetaReputation)
_define("profile-trust", "pearson, by advice that was right", Pearson, Recommenders, ProfileTrust)
_define("influence-limiter", "Raters stake a reputation on each move", Stakes, LimitedMoves)
_define("vouched", "Lists with a certificate", RecentTrust, Vouching, Likes, sway=0.05)
_define("popular", "The yardstick for lists: most liked lately", NoTrust, Popular, Likes)

BUILT_IN = frozenset(POLICIES)
