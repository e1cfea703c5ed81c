"""Peak memory, with what torch and numba allocate."""

from concurrent.futures import ThreadPoolExecutor, wait

import psutil


def peak_growth(work):
    """The most that this process grows, in bytes, while `work()` runs."""
    process = psutil.Process()
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while wait([running], timeout=0.002).not_done:
            peak = max(peak, process.memory_info().rss)
    running.result()
    return peak - before
