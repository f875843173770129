"""`trustsim reproduce`."""

from trustsim.cli import options

TITLES = {
    "worked_example": "The worked example: Alice (user 1) and Bob (user 10) on u1",
    "table_3": "Table 3: error and coverage by k",
    "table_4": "Table 4: the five folds",
    "table_5": "Table 5: predictions by the number of opinions used, at k=5",
    "table_6": "Table 6: the same for trust at k=100",
    "table_7": "Table 7: the trust policy's variants",
}


def reproduce(data: options.Data = None, as_json: options.AsJson = False) -> None:
    """Print the trust paper's tables beside ours. The data is MovieLens 100K."""
    from scenarios.data.ratings import read_ratings
    from scenarios.evaluation import reproduction
    from trustsim.cli.progress import progress_bar
    from trustsim.cli.terminal import print_json, print_table

    with progress_bar():
        tables = reproduction.reproduce(read_ratings(data or "ml-100k", order="file"))
    if as_json:
        return print_json({name: table.to_dict("records") for name, table in tables.items()})
    for name, table in tables.items():
        print_table(table, TITLES[name])
    return None
