"""Spreads a compiled kernel over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
import numpy as np

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

# Plain threads over GIL-free kernels compile in a fraction of the time of `parallel=True`,
# and start no second OpenMP runtime beside torch's.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


def in_parallel(work: Callable[..., Any], count: int, *arguments: Any, grain: int = 1) -> list[Any]:
    """Call `work(start, stop, *arguments)` over `range(count)`, at least `grain` items a thread."""
    parts = min(THREADS, count // grain)
    if parts <= 1:
        return [work(0, count, *arguments)]
    spans = pairwise(np.linspace(0, count, parts + 1).astype(int).tolist())
    with ThreadPoolExecutor(parts) as threads:
        return list(threads.map(lambda span: work(*span, *arguments), spans))
