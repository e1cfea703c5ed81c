"""How time and memory grow with the pool. It doubles, and stops before it can fill a machine."""

import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from time import process_time

import psutil
from rich.filesize import decimal

from .subject import Fault

Work = Callable[[], object]

_SIZES = (320, 625, 1250, 2500, 5000, 10_000, 20_000, 40_000)
_MUCH_MEMORY = 500_000_000  # bytes. Less may well be a block or a sample of fixed size.
_MUCH_TIME, _LONG = 1.0, 6.0  # seconds of all cores together
# Doubling the pool doubles linear work, and makes quadratic work four times as much.
_MEMORY_IF_SQUARE, _TIME_IF_SQUARE = 3, 10  # over one doubling, and over two


@dataclass(frozen=True)
class Usage:
    size: int
    seconds: float
    memory: int


def peak_growth(work: Work) -> int:
    """The most that this process grows while `work()` runs, with what torch and numba allocate."""
    process, done = psutil.Process(), Event()

    def watch() -> int:
        peak = 0
        while not done.wait(0.002):
            peak = max(peak, process.memory_info().rss)
        return peak

    before = process.memory_info().rss
    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(watch)
        try:
            work()
        finally:
            done.set()
    return max(0, watching.result() - before)


def require_linear(
    at_size: Callable[[int], Work], advice: str, largest: int = 20_000, most_a_row: int = 0
) -> str | None:
    """`at_size(n)` sets up the work on `n` examples. `advice` is for a matrix over all of them."""
    at_size(_SIZES[0])()  # which imports and compiles
    found = [_usage(at_size, _SIZES[0])]
    for size in _SIZES[1 : _SIZES.index(largest) + 1]:
        found.append(last := _usage(at_size, size))
        before = found[-2]
        if last.memory > _MUCH_MEMORY and last.memory > _MEMORY_IF_SQUARE * before.memory:
            raise Fault(
                f"Its memory grows with the square of the pool, as an n × n matrix does: "
                f"{decimal(before.memory)} for {before.size:,} examples, and "
                f"{decimal(last.memory)} for {size:,}. {advice}"
            )
        if most_a_row and last.memory - found[0].memory > max(_MUCH_MEMORY, most_a_row * size):
            raise Fault(
                f"It takes {decimal(last.memory // size)} of memory for each candidate, as an "
                "n × classes × width matrix does. Keep the factors apart, or work in blocks."
            )
        # What looks square may only be a sample that is not yet full, so that goes on.
        if len(found) > 2 and last.seconds > _LONG * (5 if _is_square(found[-3], last) else 1):
            break
    early, last = found[-3], found[-1]
    if _is_square(early, last) and _is_square(early, last := _usage(at_size, last.size)):
        raise Fault(
            f"Its time grows with the square of the pool: {early.seconds:.2g} s for "
            f"{early.size:,} examples, and {last.seconds:.2g} s for {last.size:,}. Compare each "
            "example with a sample of fixed size, and not with all the others."
        )
    if last.size < largest:
        return f"To save time, it was tried only up to {last.size:,} examples."
    return None


def _is_square(early: Usage, last: Usage) -> bool:
    return last.seconds > max(_MUCH_TIME, _TIME_IF_SQUARE * early.seconds)


def _usage(at_size: Callable[[int], Work], size: int) -> Usage:
    """NumPy reports each array, even one that is never touched; the process shows the rest."""
    work, was_tracing = at_size(size), tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        held, start = tracemalloc.get_traced_memory()[0], process_time()
        resident = peak_growth(work)
        seconds, traced = process_time() - start, tracemalloc.get_traced_memory()[1] - held
    finally:
        if not was_tracing:
            tracemalloc.stop()
    return Usage(size, seconds, max(resident, traced))
