"""Timing, scoring and printing, for all the benchmarks."""

import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import scores
from peers import PEERS, Method
from scores import Array

import kcfa_fast

OURS: dict[str, Method] = {
    **{quality: partial(kcfa_fast.inpaint, quality=quality) for quality in ("fast", "balanced", "best")},
    "no-texture": partial(kcfa_fast.inpaint, texture=False),
    **{method: partial(kcfa_fast.inpaint, method=method) for method in ("kcfa", "kcca", "criminisi")},
}
METHODS = OURS | PEERS
PATIENCE = 0.3  # seconds of repeats, after which the median is steady enough


def _once(call: Callable[[], object]) -> tuple[object, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def timed(call: Callable[[], object], patience: float = PATIENCE) -> tuple[object, float]:
    """The call's result, and the median of its times over as many repeats as fit in the patience."""
    times: list[float] = []
    while sum(times) <= patience:
        result, time_taken = _once(call)
        times.append(time_taken)
    return result, float(np.median(times))


def seconds(call: Callable[[], object], patience: float = PATIENCE) -> float:
    return timed(call, patience)[1]


def milliseconds(calls: Iterable[Callable[[], object]], repeats: int = 3) -> Array:
    """Each call's least time. They take turns, so that a slow spell of the machine falls on all of them."""
    times = [_once(call)[1] for call in list(calls) * repeats]
    return 1e3 * np.reshape(times, (repeats, -1)).min(axis=0)


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most that the call allocates at once through Python and NumPy, its result included."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def damaged(truth: Array, mask: Array) -> Array:
    image = truth.copy()
    image[mask] = 0
    return image


def fill_and_time(
    method: Method, truth: Array, mask: Array, patience: float = PATIENCE
) -> tuple[Array, float]:
    """The method sees zeros in the holes, and only its values there count."""
    fill = damaged(truth, mask)
    result, time_taken = timed(partial(method, fill, mask), patience)
    values = np.asarray(result)[mask]
    fill[mask] = np.clip(np.rint(values), 0, scores.PEAK) if truth.dtype == np.uint8 else values
    return fill, time_taken


def header(*names: str) -> None:
    print()
    row(names)
    print("|---" * len(names) + "|")


def row(cells: Iterable[object]) -> None:
    """Print one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(time_taken: float) -> str:
    return f"{1000 * time_taken:.0f}" if time_taken >= 0.1 else f"{1000 * time_taken:#.3g}"
