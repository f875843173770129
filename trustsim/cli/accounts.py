"""Accounts of a step, a prediction and a user, for the terminal."""

from math import isnan

from principals.principal import Principal
from principals.queries.decisions import Decision
from principals.queries.explanation import Explanation
from principals.queries.step import Step
from scenarios.runs.notation import counted
from trustsim.cli.terminal import print_rows, say
from trustsim.views.wording import signed, without_web

ROWS = 10  # Of each table.


def print_step(step: Step, decision: Decision | None) -> None:
    say(event_in_words(step), "bold")
    if decision:
        print_decision(decision)
    print_explanation(step.explanation, ROWS)
    if changes := [(user, f"{old:.4f}", f"{new:.4f}") for user, old, new in step.learnt[:ROWS]]:
        print_rows([f"trust in ({counted(len(step.learnt), 'rater')})", "before", "after"], changes)


def print_decision(decision: Decision) -> None:
    say(f"{'Act' if decision.act else 'Refuse'}. {decision.reason}")


def print_explanation(account: Explanation, rows: int | None = None) -> None:
    if account.prediction is None:
        return say(f"No prediction: {account.reason}.\n")
    advice = sum(part.contribution for part in account.parts)
    clipping = f" {account.clipping:+.3f} (clipping)" if account.clipping else ""
    advised = f" {signed(advice, 3)} ({counted(len(account.parts), 'recommender')})"
    say(
        f"{account.prediction:.3f} = {account.base:.3f} ({account.base_name})"
        f"{advised * bool(account.parts)}{clipping}"
    )
    parts = [
        (user, f"{rating:g}", f"{heard:.2f}", f"{weight:.4f}", f"{contribution:+.3f}")
        for user, rating, heard, weight, contribution in account.parts[:rows]
    ]
    if rest := account.parts[len(parts) :]:
        total = sum(part.contribution for part in rest)
        parts.append((f"{len(rest):,} more", "", "", "", f"{total:+.3f}"))
    header = ["recommender", "rating", "transposed", "weight", "contribution"]
    return print_rows(header, parts) if parts else say()


def print_trusted(principal: Principal) -> None:
    if not principal.policy.has_web:
        return say(without_web(principal.policy.label) + "\n")
    rows = []
    for other, trust in principal.trusted(ROWS).items():
        shifts = principal.transposition(other)
        rows.append(
            (other, f"{trust:.4f}", "" if shifts is None else " ".join(map(signed, shifts)))
        )
    return print_rows(["trusts", "trust", "added to its ratings, by fifth of the scale"], rows)


def print_list(principal: Principal, heading: str) -> None:
    rows = [
        (item, principal.community.titles.get(item, ""), "-" if isnan(value) else f"{value:.3f}")
        for item, value in principal.recommend(ROWS)
    ]
    print_rows([heading, "title", "prediction"], rows)


def event_in_words(step: Step) -> str:
    title = step.explanation.title
    item = step.item if title == step.item else f"{step.item} ({title})"
    outcome = "uncovered" if step.prediction is None else f"predicted {step.prediction:.3f}"
    return f"Event {step.position:,}: user {step.user} gives item {item} {step.rating:g}; {outcome}"
