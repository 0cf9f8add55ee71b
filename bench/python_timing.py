"""How the Python benchmarks take a time."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any


def microseconds(call: Callable[[], Any], wait: Callable[[], Any], batch_seconds: float) -> float:
    """Wall time for each call, allocation and Python included: the median of 5 batches, after a call or two."""

    def batch(calls: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    once = batch(1)
    once = batch(1) if once > 0.02 else batch(math.ceil(batch_seconds / 4 / once))
    if once > 0.02:
        return 1e6 * once
    return 1e6 * statistics.median(batch(math.ceil(batch_seconds / once)) for _ in range(5))
