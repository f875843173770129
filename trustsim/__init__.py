"""A streaming, event-driven simulator of trust in recommender systems.

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trustsim.clashes import require_own_packages

if TYPE_CHECKING:
    from trustsim.api import *  # noqa: F403

require_own_packages()


def __getattr__(name: str) -> Any:
    if name == "__all__" or (name[0] != "_" and name in __getattr__("__all__")):
        return getattr(import_module("trustsim.api"), name)
    raise AttributeError(f"module 'trustsim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
