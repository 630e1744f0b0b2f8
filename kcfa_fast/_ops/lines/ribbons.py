"""Drawing lines through a hole, as ribbons that carry the profile and the grain of their ends.

Drawing structure before texture is the idea of Sun, Yuan, Jia and Shum (Image completion with structure
propagation, 2005).
"""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN, LINE_HALF
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .arcs import Arc
from .pairs import Line
from .params import PARAMS
from .sampling import nearest

DRAWN = 0.85  # of a profile's width; beyond it the window's weight is nearly 0
TINY = 1e-12


class Ribbon(NamedTuple):
    """What an end gives at N places."""

    values: Array  # (2, C, N): its profile, and that without thin lines
    grain: Array  # (C, N)
    boldness: Array  # (N,); where ribbons cross, the bolder is on top
    sources: Array  # (N,), known places at the same distance across the line


class Drawing(NamedTuple):
    drawn: Bools  # which of the pixels lie on the lines; there are N of them
    values: Floats  # (2, C, N): theirs, and those without thin lines
    offsets: Array  # (N,), from each to a known place like it


def draw_lines(canvas: Canvas, pixels: Pixels, lines: list[Line], kernels: Kernels) -> Drawing:
    marked = np.zeros(canvas.state.shape, bool)
    marked.put(pixels, True)
    beside = np.flatnonzero((kernels.squared_distance(marked, 2) == 1) & (canvas.state == KNOWN))
    both = np.concatenate([pixels, beside])
    rows, columns = canvas.coordinates(both)
    places = columns + 1j * rows
    totals, weights = np.zeros((2, len(canvas.planes), len(pixels)), np.float32), np.zeros(len(pixels))
    offsets = np.zeros(len(pixels), np.complex64)
    for line in lines:
        near, shares, across = _on_ribbon(line, places)
        length, own = 2 * line.path.length, near < len(pixels)
        values, grain, boldness, sources = _ribbon(canvas, line.ends[0], line.scale, length * shares, across)
        if len(line.ends) == 2:
            other = _ribbon(canvas, line.ends[1], line.scale, length * (1 - shares), -across)
            values += shares.clip(0, 1) * (other.values - values)
            turn = np.clip(4 * shares - 1.5, 0, 1)  # The grains are unrelated, so their variances add.
            grain = np.sqrt(1 - turn) * grain + np.sqrt(turn) * other.grain
            sources = np.where(shares < 0.5, sources, other.sources)
        if own.any() and not own.all():
            misfit = canvas.flat.take(both[near[~own]], axis=1) - values[0][:, ~own]
            values[..., own] += _carried_in(misfit, length * shares + 1j * across, own, line.scale, kernels)
        weight = (np.cos(across / (LINE_HALF * line.scale) * np.pi / 2) ** 2 * boldness)[own]
        totals[..., near[own]] += weight * (values + grain)[..., own]
        on_top = weight > weights[near[own]]
        offsets[near[own][on_top]] = (sources - places[near])[own][on_top]
        weights[near[own]] += weight
    drawn = weights > 0
    return Drawing(drawn, (totals[..., drawn] / weights[drawn]).astype(np.float32), offsets[drawn])


def _on_ribbon(line: Line, places: Array) -> tuple[Pixels, Array, Array]:
    """The places on a line's ribbon, their shares of the way along it, and their distances across."""
    path, half = line.path, LINE_HALF * line.scale
    along, across = path.locate(places)
    widest = half + abs(line.sway) * path.length
    near = np.flatnonzero((np.abs(across) < widest) & (np.abs(along) < path.length + 2 * half))
    along, across = along[near], across[near] - line.aside(along[near])
    within = np.abs(across) < DRAWN * half
    return near[within], (along[within] / path.length + 1) / 2, across[within]


def _ribbon(canvas: Canvas, end: Arc, scale: int, along: Array, across: Array) -> Ribbon:
    half, length = LINE_HALF * scale, int(min(end.length, PARAMS.length * scale))
    exact = end.at(-np.arange(length)[:, None], np.arange(-2 * half, 2 * half + 1))
    strip, known = nearest(canvas.planes, exact), nearest(canvas.state, exact) == KNOWN
    # Whole pixels keep the grain sharp, but each lies a little off its place.
    offsets = end.locate(exact.round())[1]
    places, profile = _profile(strip, known, offsets)

    def at(table: Array, wanted: Array) -> Array:
        return np.array([np.interp(wanted, places, row) for row in table])

    grain = np.where(known, strip - at(profile, offsets), 0)
    sizes = np.sqrt(np.square(grain).sum(axis=0))
    limit = PARAMS.grain_limit * np.median(sizes[known]) + TINY
    grain *= limit / np.hypot(limit, sizes)
    to_and_fro = length - 1 - np.abs(np.abs(np.rint(along).astype(np.intp)) % (2 * length - 2) - (length - 1))

    # The fill of the rest would smear a thin line that it met at a ribbon's side. A median keeps only edges.
    broad = import_lazily("scipy.ndimage").median_filter(profile, (1, 3 * half + 1), mode="nearest")
    middle = at(profile, np.arange(-half, half + 1))
    bold = np.square(profile - np.median(middle, axis=1, keepdims=True)).sum(axis=0, keepdims=True)
    return Ribbon(
        np.array([at(profile, across), at(broad, across)]),
        grain[:, to_and_fro, np.rint(across + 2 * half).astype(np.intp)],
        at(bold, across)[0] + middle.var(axis=1).sum() / 10 + TINY,
        end.at(along % length - length, across),
    )


def _profile(strip: Array, known: Bools, offsets: Array) -> tuple[Array, Array]:
    """Offsets in half pixels, and the known pixels' means there. Those near the hole count most."""
    first = np.floor(offsets.min())
    bins = np.rint(2 * (offsets[known] - first)).astype(np.intp)
    nearness = np.exp(-3 * np.nonzero(known)[0] / len(known))
    mass = np.bincount(bins, nearness)
    seen = np.flatnonzero(mass)
    return first + seen / 2, np.array(
        [np.bincount(bins, nearness * p[known])[seen] / mass[seen] for p in strip]
    )


def _carried_in(misfit: Array, places: Array, own: Bools, scale: int, kernels: Kernels) -> Array:
    """A ribbon's (C, N) misfit at the known places beside the hole, fading along it into its own places."""
    cells = np.array([places.real / PARAMS.seam, places.imag]) / scale
    rows, columns = np.rint(cells - cells.min(axis=1, keepdims=True)).astype(np.intp)
    sums = np.zeros((len(misfit) + 1, rows.max() + 1, columns.max() + 1), np.float32)
    for plane, terms in zip(sums, [*misfit, 1], strict=True):
        np.add.at(plane, (rows[~own], columns[~own]), terms)
    sums = kernels.blur(sums, 1.5)[:, rows[own], columns[own]]
    return sums[:-1] / (sums[-1] + 0.03 * scale)  # A boundary gives about ten times that weight.
