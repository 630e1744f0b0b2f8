"""Filling a workpiece in priority order.

Patches are learned from planes that do not change, so groups of holes that share no patch cannot affect one
another. Each keeps its own order on its own thread, and the result is that of one queue for the whole image.
"""

from functools import partial

from ..._kernels import Filler
from ..._threads import Crew
from .workpiece import Workpiece

PARTS_PER_THREAD = 5  # enough to balance them
LEAST_PART = 256  # pixels; a smaller task is not worth handing over
PAUSE = 32  # targets between reports, at which a call can be cancelled


def fill_in_order(work: Workpiece, filler: Filler, crew: Crew, pause: int = PAUSE) -> None:
    """Fill every hole that the front can reach."""
    report = partial(_report, crew.share(1 / len(work.holes)))
    size = max(len(work.holes) // (PARTS_PER_THREAD * crew.threads), LEAST_PART)
    parts = work.split(size) if crew.threads > 1 else [work.holes]
    crew.share(0).run(partial(filler.fill_by_priority, pause=pause, report=report), parts)


def _report(each_pixel: Crew, filled: int) -> None:
    each_pixel.team.advance(each_pixel.work * filled)
