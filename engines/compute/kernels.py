"""The ways in which kernels are compiled, and where their compiled code is kept."""

import hashlib
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])
config: Any = numba.config  # Its settings are made at run time.
FunctionCache: Any = caching.FunctionCache  # It has no annotations.
UNUSED_FOR = 30 * 86_400  # Seconds, after which another version's kernels are removed.
EVERY_KERNEL: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that a damaged file or a full disk only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
            # Two processes that save at once can leave the index pointing at the other's file.
            return compiled if compiled and compiled.signature.args == tuple(signature) else None
        except Exception:  # Unpickling can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def _cache_folder(home: Path) -> Path | None:
    """A folder for this version's kernels, or None if there is nowhere to write.

    Numba notices a change to a kernel's own file, but not to one that it calls or reads.
    """
    digest = hashlib.sha256(b"checked" * bool(config.BOUNDSCHECK))
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    folder = home / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError:
        return None
    with suppress(OSError):
        folder.touch()
        for other in home.glob("[0-9a-f]" * 16):
            if other.stat().st_mtime < time.time() - UNUSED_FOR:
                shutil.rmtree(other)
    return folder


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(**EVERY_KERNEL, **options)(function)
        if CACHE_FOLDER and not config.DISABLE_JIT:
            others, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_FOLDER)
            try:
                with suppress(RuntimeError):  # A function with no source file cannot be cached.
                    dispatcher._cache = _Cache(function)
            finally:
                config.CACHE_DIR = others
        return cast(Function, dispatcher)

    return compiled


_HOME = Path(config.CACHE_DIR, "trustsim") if config.CACHE_DIR else user_cache_path("trustsim")
CACHE_FOLDER = _cache_folder(_HOME / "kernels")

kernel = _compiler(nogil=True)
# For loops that slice or pass arrays at every turn: it counts no references, and cannot allocate.
lean_kernel = _compiler(nogil=True, _nrt=False)
# For calls that are over sooner than the GIL could change hands.
brief_kernel = _compiler()


def piece(function: Function) -> Function:
    """Make a part that kernels take into their own code. It cannot allocate there.

    It compiles quicker than a kernel, and called from Python it is an ordinary function.
    """
    options = {"_nrt": False, "forceinline": True, **EVERY_KERNEL}
    return register_jitable(**options)(function)
