"""numba, with compiled code kept on disk."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

_PACKAGE = Path(__file__).parent


@cache
def _source_digest(folder: Path) -> str:
    """Of all the code that can be compiled into a function in `folder`."""
    files = sorted({*folder.glob("*.py"), *_PACKAGE.glob("networks/*.py"), _PACKAGE / "compiled.py"})
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


class _Cache(FunctionCache):
    """numba's own cache watches only the function's file, and misses a change to what it calls or reads."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._digest = _source_digest(Path(inspect.getfile(function)).parent)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), self._digest)


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError, OSError):  # A read-only executor, or a zipped package, has nowhere to keep the code.
        dispatcher._cache = _Cache(function)
    return dispatcher


# A kernel allocates nothing, so it goes without reference counts, which would cost a fifth of its time.
kernel = partial(compiled, _nrt=False)
