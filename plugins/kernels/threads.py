"""Compiles kernels, and spreads them over the cores.

Plain threads over GIL-free kernels compile in a fraction of the time of numba's `parallel=True`,
and start no second OpenMP runtime beside torch's.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numba
import numpy as np

THREADS: int = numba.config.NUMBA_NUM_THREADS
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, free of the GIL, and keep the result on disk."""
    # numba notices edits only to a kernel's own file, but kernels also call those beside them.
    function.__qualname__ += _source_stamp(Path(function.__code__.co_filename).parent)
    return numba.njit(function, cache=True, nogil=True, error_model="numpy")


@cache
def _source_stamp(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return f"_{crc32(b''.join(source for source in sources if b'@kernel' in source)):08x}"


def in_parallel(work: Callable[..., Any], count: int, *arguments: Any, grain: int = 1) -> list[Any]:
    """Call `work(start, stop, *arguments)` over `range(count)`, at least `grain` items a thread."""
    parts = min(THREADS, count // grain)
    if parts <= 1:
        return [work(0, count, *arguments)]
    spans = pairwise(np.linspace(0, count, parts + 1).astype(int).tolist())
    return map_in_parallel(lambda span: work(*span, *arguments), spans)


def map_in_parallel(work: Callable[..., T], *items: Iterable[Any]) -> list[T]:
    """`map`, for a few jobs of uneven size."""
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(work, *items))
