"""Choosing which ends are joined across a hole."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.constants import LINE_HALF, LINE_SLACK, OUTSIDE, PAD
from kcfa_fast._core.types import Array, Bools
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.reduced import Reduced

from .arcs import Arc
from .ends import TINY, Ends, find_ends
from .params import PARAMS
from .sampling import nearest

PARALLEL = 0.9  # the cosine from which two ends side by side are one
IN_HOLE = 0.5  # the least share of a line; known pixels on its way are no evidence against two matching ends
LONE_IN_HOLE = 0.85
NOISE = 0.02  # the unlikeness of two profiles of one line
SHARES = np.linspace(-1, 1, 32)  # of a path's length, at which it is sampled
CORNER = (PAD - 0.5) * (1 + 1j)  # of the image in a canvas, at any size


class Line(NamedTuple):
    """An arc through the hole, with a sway to each side so that it meets its ends smoothly."""

    path: Arc  # with its tip in the middle; it runs its length each way
    sway: float  # the slope at which the line leaves that arc, at both ends
    ends: tuple[Arc, ...]  # one, if the line runs on out of the image
    scale: int = 1  # of the size at which it was found

    @classmethod
    def between(cls, start: Arc, stop: Arc) -> Line:
        chord = stop.tip - start.tip
        first, last = np.angle([chord / start.heading, -stop.heading / chord])
        angle, way = (first + last) / 2, chord / abs(chord)
        half = abs(chord) / 2 / np.sinc(angle / np.pi)
        middle = start.tip + chord / 2 * (1 - 1j * np.tan(angle / 2))
        return cls(Arc(middle, way, angle / half, half), np.tan((last - first) / 2), (start, stop))

    def aside(self, along: Array) -> Array:
        """How far the line is from its arc."""
        return self.sway * along * ((along / self.path.length) ** 2 - 1) / 2

    @property
    def points(self) -> Array:
        along = self.path.length * SHARES
        return self.path.at(along, self.aside(along))

    def shares_an_end(self, other: Line) -> bool:
        """Whether two of their ends lie side by side and point the same way."""
        scale = max(self.scale, other.scale)
        return any(
            abs(apart := (own.tip - theirs.tip) / theirs.heading) < PARAMS.length * scale
            and abs(apart.imag) < LINE_HALF / 2 * scale
            and (own.heading / theirs.heading).real > PARALLEL
            for own, theirs in product(self.ends, other.ends)
        )

    def enlarged(self, scale: int) -> Line:
        path, *ends = (
            Arc((arc.tip - CORNER) * scale + CORNER, arc.heading, arc.bend / scale, arc.length * scale)
            for arc in (self.path, *self.ends)
        )
        return Line(path, self.sway, tuple(ends), scale)


class Offer(NamedTuple):
    cost: float
    line: Line


def find_lines(small: Reduced, kernels: Kernels) -> list[Line]:
    """The lines that cross a hole, at the full size. Soft or wide ones may show only at a smaller size."""
    offers, depth = [], small.depth(kernels)
    for level in range(max(math.ceil(math.log2(max(depth, 1) / PARAMS.search_depths[1])), 1) + 1):
        small = small.halved(kernels) if level else small
        if depth <= PARAMS.search_depths[0] * small.scale:
            offers += _offers(small, kernels)
    lines: list[Line] = []
    for _, line in sorted(offers, key=lambda offer: offer.cost):
        if not any(line.shares_an_end(other) for other in lines):
            lines.append(line)
    return lines


def _offers(small: Reduced, kernels: Kernels) -> list[Offer]:
    ends, outside = find_ends(small, kernels), small.canvas.state == OUTSIDE
    unseen = small.hole | outside
    return [
        Offer(cost, line.enlarged(small.scale))
        for offers, least in [(_pairs(ends), IN_HOLE), (_lone(ends, outside), LONE_IN_HOLE)]
        for cost, line in offers
        if nearest(unseen, line.points).mean() > least
    ]


def _pairs(ends: Ends) -> list[Offer]:
    """The ends that point at each other and look alike."""
    pairs = np.array(np.triu_indices(len(ends.profiles), 1))
    costs = _shape_costs(*(ends.arcs.select(numbers) for numbers in pairs))
    (one, other), costs = pairs[:, np.isfinite(costs)], costs[np.isfinite(costs)]

    own = ends.profiles[one, :, None, LINE_SLACK:-LINE_SLACK]
    theirs = np.lib.stride_tricks.sliding_window_view(ends.profiles[other, :, ::-1], own.shape[3], axis=2)
    # A difference in level counts for a quarter, since light changes along a line.
    difference = (own - theirs).var(axis=3) + np.square((own - theirs).mean(axis=3)) / 4
    unlike = difference.sum(axis=1) / ((own.var(axis=3) + theirs.var(axis=3)).sum(axis=1) + TINY)
    shifts, unlike = unlike.argmin(axis=1) - LINE_SLACK, unlike.min(axis=1)
    costs += np.log(unlike + NOISE)
    offers = []
    for n in np.flatnonzero((costs < PARAMS.dearest) & (unlike < 1 - PARAMS.alike)):
        start, stop = ends.arcs.select(one[n]), ends.arcs.select(other[n])
        offers.append(Offer(costs[n], Line.between(start, stop._replace(tip=stop.at(0, -shifts[n])))))
    return offers


def _shape_costs(start: Arc, stop: Arc) -> Array:
    """How unlikely a line between two ends is, as a logarithm. It is infinite if they do not face."""
    chord = stop.tip - start.tip + TINY
    gap, first, last = np.abs(chord), np.angle(chord / start.heading), np.angle(-stop.heading / chord)
    turn, skew = np.abs(first + last), np.abs(first - last)
    surprise = np.abs(first + last - gap * (start.bend - stop.bend) / 2)  # what the bends do not explain
    facing = (turn < PARAMS.turn) & (gap > 2 * LINE_HALF)
    facing &= (skew < PARAMS.skew + turn / 2) & (surprise < PARAMS.surprise + turn / 2)
    costs = 0.8 * turn + 2 * surprise / (0.3 + turn) + np.log1p(skew * gap / 4) / 2
    return np.where(facing, costs + np.log(gap / (start.length + stop.length)), np.inf)


def _lone(ends: Ends, outside: Bools) -> list[Offer]:
    """The lines from long ends to beyond the image's edge, where that is near; from the longest."""
    offers = []
    for number in np.argsort(-ends.arcs.length, kind="stable").tolist():
        end = ends.arcs.select(number)
        if end.length < PARAMS.lone_length or ends.steadiness[number] < PARAMS.lone_steady:
            continue
        profile, radius = ends.profiles[number, 0], 1 / (abs(end.bend) + TINY)
        if np.abs(np.diff(profile)).max() < PARAMS.lone_sharp * np.ptp(profile):
            continue
        reach = min(PARAMS.lone_reach * end.length, PARAMS.lone_turn * radius)
        reach = min(reach, max(PARAMS.curved_reach * end.length, PARAMS.straight_turn * radius))
        if (beyond := nearest(outside, end.at(np.arange(reach)))).any():
            half = beyond.argmax() / 2 + LINE_HALF
            path = Arc(end.at(half), end.heading * np.exp(1j * end.bend * half), end.bend, half)
            offers.append(Offer(np.inf, Line(path, 0, (end,))))
    return offers
