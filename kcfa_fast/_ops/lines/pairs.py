"""Choosing which ends are joined across a hole."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.constants import OUTSIDE, PAD
from kcfa_fast._core.types import Array, Bools
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.reduced import Reduced

from .ends import SLACK, TINY, Ends, find_ends
from .params import PARAMS
from .sampling import nearest

PARALLEL = 0.9  # the cosine from which two ends side by side are one
IN_HOLE = 0.5  # the least share of a line; known pixels on its way are no evidence against two matching ends
LONE_IN_HOLE = 0.85
CORNER = (PAD - 0.5) * (1 + 1j)  # of the image in a canvas, at any size


class End(NamedTuple):
    tip: complex
    heading: complex


class Line(NamedTuple):
    start: End
    stop: End
    is_lone: bool  # whether ``stop`` is only where it has left the image
    scale: int = 1  # of the size at which it was found

    def bulge(self, shares: Array) -> Array:
        """How far the cubic that leaves both tips along their headings is from the chord, over its length."""
        chord = self.stop.tip - self.start.tip
        first, last = np.tan(np.angle([self.start.heading / chord, -self.stop.heading / chord]))
        return shares * (1 - shares) * (first * (1 - shares) - last * shares)

    @property
    def points(self) -> Array:
        shares = np.linspace(0, 1, 32)
        return self.start.tip + (self.stop.tip - self.start.tip) * (shares + 1j * self.bulge(shares))

    def enlarged(self, scale: int) -> "Line":
        start, stop = (End((end.tip - CORNER) * scale + CORNER, end.heading) for end in self[:2])
        return Line(start, stop, self.is_lone, scale)


Offer = tuple[list[int], Line]  # with the numbers of its ends


def find_lines(small: Reduced, kernels: Kernels) -> list[Line]:
    """The lines that cross a hole, at the full size. Soft or wide ones may show only at a smaller size."""
    limit = PARAMS.search_depth
    while small.known.any() and kernels.squared_distance(small.known, limit + 1)[small.hole].max() > limit**2:
        small = small.halved(kernels)
    lines = _choose(small, kernels)
    for line in _choose(small.halved(kernels), kernels):
        apart = (np.abs(line.points[:, None] - other.points).min(axis=1).mean() for other in lines)
        if min(apart, default=np.inf) > PARAMS.half_width * line.scale:
            lines.append(line)
    return lines


def _choose(small: Reduced, kernels: Kernels) -> list[Line]:
    """The best pairs first, and then the long lines that are left. No end is used twice."""
    ends, outside = find_ends(small, kernels), small.canvas.state == OUTSIDE
    free, unseen, lines = np.ones(len(ends.tips), bool), small.hole | outside, []
    for numbers, line in _pairs(ends) + _lone(ends, outside):
        if free[numbers].all() and nearest(unseen, line.points).mean() > (
            LONE_IN_HOLE if line.is_lone else IN_HOLE
        ):
            lines.append(line.enlarged(small.scale))
            for number in numbers:
                apart = (ends.tips - ends.tips[number]) / ends.headings[number]
                is_beside = (np.abs(apart.imag) < PARAMS.half_width / 2) & (np.abs(apart) < PARAMS.length)
                free &= ~(is_beside & ((ends.headings / ends.headings[number]).real > PARALLEL))
    return lines


def _pairs(ends: Ends) -> list[Offer]:
    """The ends that point at each other and look alike, from the best."""
    one, other = np.triu_indices(len(ends.tips), 1)
    chords = ends.tips[other] - ends.tips[one] + TINY
    first, last = np.angle(chords / ends.headings[one]), np.angle(-ends.headings[other] / chords)
    turn = np.abs(first + last)
    skew = np.abs(first - last) / (1 + 2 * turn)
    facing = (turn < PARAMS.turn) & (skew < PARAMS.skew) & (np.abs(chords) > 2 * PARAMS.half_width)
    one, other, turn, skew = (own[facing] for own in (one, other, turn, skew))

    own = ends.profiles[one, :, None, SLACK:-SLACK]
    theirs = np.lib.stride_tricks.sliding_window_view(ends.profiles[other, :, ::-1], own.shape[3], axis=2)
    # A difference in level counts for a quarter, since light changes along a line.
    difference = (own - theirs).var(axis=3) + np.square((own - theirs).mean(axis=3)) / 4
    likeness = 1 - difference.sum(axis=1) / ((own.var(axis=3) + theirs.var(axis=3)).sum(axis=1) + TINY)
    shifts, likeness = likeness.argmax(axis=1) - SLACK, likeness.max(axis=1)
    stops = ends.tips[other] - 1j * ends.headings[other] * shifts
    costs = turn / PARAMS.turn + skew / PARAMS.skew + (1 - likeness) / (1 - PARAMS.alike)
    offers = []
    for n in np.argsort(costs, kind="stable"):
        if likeness[n] > PARAMS.alike:
            start, stop = (
                End(ends.tips[one[n]], ends.headings[one[n]]),
                End(stops[n], ends.headings[other[n]]),
            )
            offers.append(([one[n], other[n]], Line(start, stop, is_lone=False)))
    return offers


def _lone(ends: Ends, outside: Bools) -> list[Offer]:
    """The straight lines from long ends to beyond the image's edge, where that is near."""
    offers = []
    for number in np.flatnonzero(ends.is_long).tolist():
        tip, heading = ends.tips[number], ends.headings[number]
        points = tip + heading * np.arange(PARAMS.lone_reach * PARAMS.length)
        if (beyond := nearest(outside, points)).any():
            stop = End(points[beyond.argmax()] + 2 * PARAMS.half_width * heading, -heading)
            offers.append(([number], Line(End(tip, heading), stop, is_lone=True)))
    return offers
