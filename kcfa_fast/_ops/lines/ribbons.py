"""Drawing lines through a hole, as ribbons that carry the profile and the grain of their ends.

Drawing structure before texture is the idea of Sun, Yuan, Jia and Shum (Image completion with structure
propagation, 2005).
"""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN, LINE_HALF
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
    needed: Bools  # (N,); further out, the texture pass does better than a profile with grain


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
    places = (columns + 1j * rows).astype(np.complex64)
    totals, weights = np.zeros((2, len(canvas.planes), len(pixels)), np.float32), np.zeros(len(pixels))
    offsets = np.zeros(len(pixels), np.complex64)
    for line in lines:
        near, shares, across = _on_ribbon(line, places)
        length, own = 2 * line.path.length, near < len(pixels)
        values, grain, boldness, sources, needed = _ribbon(
            canvas, line.ends[0], line.scale, length * shares, across
        )
        if len(line.ends) == 2:
            other = _ribbon(canvas, line.ends[1], line.scale, length * (1 - shares), -across)
            values += shares.clip(0, 1) * (other.values - values)
            turn = np.clip(4 * shares - 1.5, 0, 1)  # The grains are unrelated, so their variances add.
            grain = np.sqrt(1 - turn) * grain + np.sqrt(turn) * other.grain
            sources = np.where(shares < 0.5, sources, other.sources)
            needed |= other.needed
        if own.any() and not own.all():
            misfit = canvas.flat.take(both[near[~own]], axis=1) - values[0][:, ~own]
            values[..., own] += _carried_in(misfit, length * shares + 1j * across, own, line.scale, kernels)
        weight = (np.cos(across / (LINE_HALF * line.scale) * np.pi / 2) ** 2 * boldness * needed)[own]
        totals[..., near[own]] += weight * (values + grain).compress(own, axis=-1)
        on_top = weight > weights[near[own]]
        offsets[near[own][on_top]] = (sources - places[near])[own][on_top]
        weights[near[own]] += weight
    drawn = weights > 0
    return Drawing(drawn, (totals[..., drawn] / weights[drawn]).astype(np.float32), offsets[drawn])


def _on_ribbon(line: Line, places: Array) -> tuple[Pixels, Array, Array]:
    """The places on a line's ribbon, their shares of the way along it, and their distances across."""
    path, half = line.path, LINE_HALF * line.scale
    sides = ((line.points - path.tip) / path.heading).imag
    beside = ((places - np.complex64(path.tip)) * np.complex64(np.conj(path.heading))).imag
    near = np.flatnonzero((beside > sides.min() - 2 * half) & (beside < sides.max() + 2 * half))
    along, across = path.locate(places[near].astype(complex))
    across -= line.aside(along)
    within = (np.abs(across) < DRAWN * half) & (np.abs(along) < path.length + 2 * half)
    return near[within], (along[within] / path.length + 1) / 2, across[within]


def _ribbon(canvas: Canvas, end: Arc, scale: int, along: Array, across: Array) -> Ribbon:
    half, length = LINE_HALF * scale, int(min(end.length, PARAMS.length * scale))
    exact = end.at(-np.arange(length)[:, None], np.arange(-2 * half, 2 * half + 1))
    strip, known = nearest(canvas.planes, exact), nearest(canvas.state, exact) == KNOWN
    # Whole pixels keep the grain sharp, but each lies a little off its place. Places count half pixels.
    places = 2 * (end.locate(exact.round())[1] + 2 * half + 1)
    profile = _profile(strip, known, places, 8 * half + 6)

    middle = np.s_[..., half : 3 * half + 1]
    grain = known[middle] * (strip[middle] - _interpolated(profile, places[middle]))
    sizes = np.sqrt(np.square(grain).sum(axis=0))
    sides = np.s_[:, : half + 1], np.s_[:, half:]
    usual = np.repeat([_median(sizes[side][known[middle][side]]) for side in sides], [half, half + 1])
    limit = PARAMS.grain_limit * usual + TINY
    grain *= limit / np.hypot(limit, sizes)

    # The fill of the rest would smear a thin line that it met at a ribbon's side. A median keeps only edges.
    windows = np.lib.stride_tricks.sliding_window_view(profile[:, 2::2], 3 * half // 2 + 1, axis=1)
    broad = np.sort(windows)[..., 3 * half // 4].repeat(2, axis=1)
    broad = np.pad(broad, ((0, 0), ((profile.shape[1] - broad.shape[1]) // 2,) * 2), "edge")
    inner = profile[:, 2 * half + 2 : 6 * half + 3]
    bold = np.square(profile - np.sort(inner)[:, 2 * half, None]).sum(axis=0) + inner.var(axis=1).sum() / 10
    tables = _interpolated(np.vstack([profile, broad, bold + TINY]), 2 * (across + 2 * half + 1))

    steps, columns = np.rint(along).astype(np.intp), np.rint(across).astype(np.intp)
    to_and_fro = length - 1 - np.abs(np.abs(steps) % (2 * length - 2) - (length - 1))
    return Ribbon(
        tables[:-1].reshape(2, len(strip), -1),
        grain[:, to_and_fro, columns + half],
        tables[-1],
        exact[length - 1 - steps % length, columns + 2 * half],
        _is_needed(inner[:, ::2], usual, scale)[columns + half],
    )


def _median(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0


def _is_needed(profile: Floats, grain: Array, scale: int) -> Bools:
    """The columns out to the last on each side where the profile changes by more than its grain does."""
    padded = np.pad(profile, ((0, 0), (scale, scale)), "edge")
    steps = np.sqrt(np.square(padded[:, 2 * scale :] - padded[:, : -2 * scale]).sum(axis=0))
    columns = np.arange(len(steps))
    clear = np.append(columns[steps > PARAMS.clear_step * grain], len(steps) // 2)
    return (columns >= clear.min() - PARAMS.margin * scale) & (columns <= clear.max() + PARAMS.margin * scale)


def _profile(strip: Array, known: Bools, places: Array, count: int) -> Floats:
    """The known pixels' means at each whole place. Those near the hole count most."""
    bins = np.rint(places[known]).astype(np.intp).clip(0, count - 1)
    nearness = np.exp(-3 * np.nonzero(known)[0] / len(known))
    mass = np.bincount(bins, nearness)
    seen = np.flatnonzero(mass)
    means = (np.bincount(bins, nearness * plane[known])[seen] / mass[seen] for plane in strip)
    return np.array([np.interp(np.arange(count), seen, row) for row in means], np.float32)


def _interpolated(table: Floats, places: Array) -> Floats:
    before = places.astype(np.intp)
    low, high = (table.take(before + step, axis=1, mode="clip") for step in (0, 1))
    return low + (places - before).astype(np.float32) * (high - low)


def _carried_in(misfit: Array, places: Array, own: Bools, scale: int, kernels: Kernels) -> Array:
    """A ribbon's (C, N) misfit at the known places beside the hole, fading along it into its own places."""
    cells = np.array([places.real / PARAMS.seam, places.imag]) / scale
    rows, columns = np.rint(cells - cells.min(axis=1, keepdims=True)).astype(np.intp)
    sums = np.zeros((len(misfit) + 1, rows.max() + 1, columns.max() + 1), np.float32)
    np.add.at(sums, (slice(None), rows[~own], columns[~own]), np.vstack([misfit, np.ones(misfit.shape[1])]))
    sums = kernels.blur(sums, 1.5)[:, rows[own], columns[own]]
    return sums[:-1] / (sums[-1] + 0.03 * scale)  # A boundary gives about ten times that weight.
