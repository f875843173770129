"""Three of our packages have everyday names, which a user's own files could hide."""

from importlib.util import find_spec
from pathlib import Path

HOME = Path(__file__).resolve().parent.parent


def require_own_packages() -> None:
    for name in ("engines", "principals", "scenarios"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != HOME / name:
            raise ImportError(
                f"{spec.origin} clashes with trustsim's own package {name!r}. "
                f"Rename it, for instance to my_{name}."
            )
