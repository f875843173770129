"""A synthetic community on which whole scenarios run in a moment."""

SMALL = {"synthetic": {"users": 80, "items": 120, "ratings": 3000}}
SMALL_ATTACK = SMALL | {"target_ratings": (3, 30), "target_count": 2, "checkpoints": 3}


def assignments(settings):
    """The settings as arguments of the command line."""
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from assignments({f"{name}.{key}": part for key, part in value.items()})
        else:
            yield from ("--set", f"{name}={list(value) if isinstance(value, tuple) else value}")
