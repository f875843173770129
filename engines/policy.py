"""A policy: a trust engine and a risk engine, with their settings."""

from copy import copy
from typing import Any, Self

from engines.errors import InputError, unknown
from engines.ledgers.ledger import Ledger
from engines.risk.engine import RiskEngine
from engines.risk.recommenders import Recommenders
from engines.settings import pick
from engines.trust.engine import TrustEngine


class Policy:
    """Each keyword goes to those of the trust engine, risk engine and ledger that know it."""

    def __init__(
        self,
        name: str,
        trust: type[TrustEngine],
        risk: type[RiskEngine] = Recommenders,
        ledger: type[Ledger] = Ledger,
        *,
        summary: str = "",
        **settings: Any,
    ) -> None:
        self.name, self.summary = name, summary
        self.label = name  # In results, where one policy may appear with several settings.
        self.trust, self.risk, self.ledger = trust, risk, ledger
        self.fields = (
            trust.Settings.model_fields | risk.Settings.model_fields | ledger.Settings.model_fields
        )
        for setting in settings:
            if not self.fields:
                raise InputError(f"The policy {name!r} has no settings, so no {setting!r}.")
            if setting not in self.fields:
                raise unknown(f"setting of the policy {name!r}:", setting, self.fields)
        self.chosen = settings
        self.trust_settings = pick(trust.Settings, settings)
        self.risk_settings = pick(risk.Settings, settings)
        self.ledger_settings = pick(ledger.Settings, settings)

    def __repr__(self) -> str:
        settings = "".join(f", {name}={value!r}" for name, value in self.settings.items())
        return f"Policy({self.name!r}{settings})"

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, defaults included."""
        parts = (self.trust_settings, self.risk_settings, self.ledger_settings)
        return {name: value for part in parts for name, value in part}

    def labelled(self, label: str) -> Self:
        policy = copy(self)
        policy.label = label
        return policy

    def using(self, **settings: Any) -> Self:
        """This policy with some settings changed."""
        parts = (self.trust, self.risk, self.ledger)
        changed = type(self)(self.name, *parts, summary=self.summary, **(self.chosen | settings))
        return changed.labelled(self.label)
