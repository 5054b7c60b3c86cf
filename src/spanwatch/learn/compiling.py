"""How this package's inner loops are compiled and cached."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys


class _QuickCache(FunctionCache):
    """Loads machine code without first importing the whole compiler and SciPy, as Numba would.

    That is most of a short command's time. Numba still imports them before it compiles anything.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


@functools.cache
def _digest(*folders: Path) -> str:
    """Numba checks only a function's own file for changes, though callees are compiled into it."""
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, releasing the interpreter's lock and caching it."""
    function.__qualname__ += "_" + _digest(
        Path(__file__).parent, Path(function.__code__.co_filename).parent
    )
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder can be written
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls, and that allocates nothing.

    Leaving out the Python wrapper and the reference counts makes it quick to compile and to call.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    compile_step = cast(Any, numba.njit)(error_model="numpy", forceinline=True, **options)
    return cast(Function, compile_step(function))
