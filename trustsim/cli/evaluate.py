"""`trustsim evaluate`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from engines.errors import InputError
from trustsim.cli import options

if TYPE_CHECKING:
    import pandas as pd

    from principals.stream import Stream
    from scenarios.scripts.replay import Replay

    Pairs = dict[str, tuple[Stream, Stream]]

ERRORS = ("events", "mae", "rmse", "coverage", "mae_all")


def evaluate(
    train: Annotated[str | None, Option(metavar="FILE", help="Training ratings.")] = None,
    test: Annotated[str | None, Option(metavar="FILE", help="Test ratings.")] = None,
    data: options.Data = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="Cut --data into N random folds. The default: 5.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="TIME", help="Or test from this time on: 80%, or a date.")
    ] = None,
    ranking: Annotated[
        bool, Option("--ranking", help="Score whole lists: P@N, recall, NDCG, MAP and AUC.")
    ] = False,
    area: Annotated[
        str | None, Option(metavar="NAME", help="Rank only this area's items, such as a genre.")
    ] = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    as_json: options.AsJson = False,
) -> None:
    """Score policies on train and test files, or on folds or a split in time of one file."""
    from principals.prediction.crew import Threads
    from scenarios.framework.loading import load_scenario
    from scenarios.scripts.replay import Replay
    from trustsim.cli.progress import progress_bar
    from trustsim.cli.terminal import print_json, print_table, say
    from trustsim.estimates import seconds_of_test, warn_if_long

    if (
        (train is None) != (test is None)
        or (train and (data or folds or split))
        or (folds and split)
    ):
        raise InputError("Give --train with --test, or --data with either --folds or --split.")
    given = {"data": train or data, "policies": policy, "seed": seed, "area": area}
    settings = options.settings_from(assignments, **given, ranking=ranking or None)
    setup = load_scenario(Replay(sample=None), **settings)  # type: ignore[call-arg]
    assert isinstance(setup, Replay)
    ranking = bool(setup.ranking or setup.lists.area)
    with progress_bar():
        pairs, notes = _pairs(setup, test, split, 5 if folds is None else folds)
        first = next(iter(pairs.values()))[0]
        seconds = len(pairs) * seconds_of_test(setup.policies, first, ranking)
        warn_if_long(seconds, Threads().size, setup)
        table = _scores(setup, pairs, ranking)
    if as_json:
        print_json({"data": first.source.name, "scores": table.to_dict("records")})
        return
    if ranking:
        wanted = "like" if setup.lists.relevant == "liked" else "rate"
        notes.append(f"The relevant items are those that a user went on to {wanted}.")
        notes.append("Means over the users asked. auc is the expertise paper's Eq. 10.")
    else:
        notes.append("mae and rmse are over covered events. mae all lets bias fill the gaps.")
    for note in first.source.notes:
        say(note, "dim")
    print_table(table, first.source.name)
    for note in notes:
        say(note, "dim")


def _pairs(
    setup: "Replay", test: str | None, split: str | None, folds: int
) -> tuple["Pairs", list[str]]:
    """The training and test sets by name, and any notes on how they were cut."""
    from scenarios.evaluation import splits

    stream, order = setup.stream(), setup.reading.order
    if test:
        return {"test": (stream, setup.using(data=test).stream())}, []
    if split:
        return {split: splits.split(stream, split)}, []
    if not order and len(stream) == splits.U_DATA_LINES:  # MovieLens' own folds are by line.
        lines = setup.using(order="file").stream()
        stream, order = (lines, "file") if splits.is_u_data(lines) else (stream, order)
    cut = splits.folds(stream, folds, seed=setup.seed, by_line=order == "file")
    how = "by line" if order == "file" else f"at random, seed {setup.seed}"
    return {str(n): pair for n, pair in enumerate(cut, 1)}, [f"Folds are cut {how}."]


def _scores(setup: "Replay", pairs: "Pairs", ranking: bool) -> "pd.DataFrame":
    """A row for each policy and pair and, if there are several pairs, each policy's mean."""
    import pandas as pd

    from scenarios.evaluation import ratings
    from scenarios.evaluation.ranking import evaluate_ranking

    rows = []
    for policy in setup.policies:
        for fold, pair in pairs.items():
            if ranking:
                measures = evaluate_ranking(*pair, policy, seed=setup.seed, **dict(setup.lists))
            else:
                score = ratings.evaluate(*pair, policy, seed=setup.seed)
                measures = {name: getattr(score, name) for name in ERRORS}
            rows.append({"policy": policy.label, "fold": fold} | measures)
    table = pd.DataFrame(rows)
    if len(pairs) == 1:
        return table
    means = table.groupby("policy", sort=False, as_index=False).mean(numeric_only=True)
    counts = dict.fromkeys(table.select_dtypes(int), int)
    return pd.concat([table, means.assign(fold="mean").astype(counts)])
