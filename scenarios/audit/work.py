"""An audit's work, in parts that are shared out and that outlast an interruption."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from engines.policy import Policy
from principals import progress
from principals.prediction.crew import Threads
from scenarios.audit.costs import cost_of
from scenarios.audit.quality import quality_of
from scenarios.audit.site import Site, Target
from scenarios.framework.lab import Lab


class Part(NamedTuple):
    """The search for an attack on a target or, with no target, the policy's quality."""

    policy: Policy
    target: Target | None = None
    limit: int = 0
    budget: int = 0

    def identity(self) -> str:
        """A name for its row in the journal, which no other part of one audit has."""
        return hashlib.sha256(repr((self.policy.label, *self[1:])).encode()).hexdigest()[:24]


def rows_of(lab: Lab, site: Site, parts: Sequence[Part], task: str) -> list[dict[str, Any]]:
    """Each part's row: from the lab's journal if it is there, and otherwise from its crew."""
    journal = lab.journal
    stored = (journal.get(part) for part in parts) if journal else ()
    rows = {index: entry["rows"][0] for index, entry in enumerate(stored) if entry}
    waiting = [index for index in range(len(parts)) if index not in rows]
    if waiting:
        progress.report(task, len(rows), len(parts))
        for place, row in (lab.crew or Threads()).work(_do, site, [parts[i] for i in waiting]):
            rows[waiting[place]] = row
            if journal:
                journal.put(parts[waiting[place]], {"rows": [row], "notes": []})
            progress.report(task, len(rows), len(parts))
    return [rows[index] for index in range(len(parts))]


def _do(site: Site, part: Part) -> dict[str, Any]:
    policy, target, limit, budget = part
    with progress.reporting_to(None):
        if target is None:
            return quality_of(site, policy)
        return cost_of(site, policy, target, budget, limit)
