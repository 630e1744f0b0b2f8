"""Holes with a plain boundary, such as a box on paper.

Coarse levels, and copied patches, would bring in what lies beyond a narrow margin. So a large hole of this
kind is filled from a crop of its own, in which whatever stands out from the boundary is hidden, unless it
runs into the hole from afar. A small one is interpolated from its boundary if its estimate has strayed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import EXCLUDED, HOLE, KNOWN, PAD
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.types import Array, Bools, Box, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.pyramid import spread_from

SMALL = 1000  # pixels in a hole
THIN = 2.5  # pixels for each of the boundary's; a web of scratches has fewer, and needs no crop
THICK = 4.5  # a word's box has more, and needs one however small it is
STRAY = 0.5  # how far an estimate may pass the boundary's range, as a share of that range
SHORTEST_BOUNDARY = 16
BOUNDARY_SAMPLES = 512
PLAIN_SHARE = 0.8  # of a plain boundary follows its shading; the rest may be marks that reach the hole
TOLERANCE = 3  # times the deviation within which that share lies: four standard deviations of noise
LEAST_TOLERANCE = 1e-4  # over the rounding of planes whose contrast is near 1
BOLD = 2  # tolerances; an edge this steep is no part of the grain
FAINT = 0.12  # of the contrast round a hole; no mark is fainter
FAIR_SAMPLE = 0.5  # a boundary with this share of its surroundings' marks cuts through a pattern of them
SMALL_CONTEXT = 12  # pixels round a small hole, from which its estimate can take a stray
CONTEXT = 32  # pixels round the hole, besides its depth
FIT_ROUNDS = 2
FIT_RIDGE = 1e-4  # a round or one-sided boundary does not fix every term of a quadratic


class PlainHole(NamedTuple):
    pixels: Pixels  # in the whole canvas, in the order of the crop's holes
    crop: Canvas
    marks: Floats  # (C, N), what a pattern of hidden marks adds to a sample of pixels; zeros if there is none


class Boundaries:
    """The holes that hold some pixels, each with the known pixels beside it."""

    def __init__(self, canvas: Canvas, seeds: Pixels, kernels: Kernels) -> None:
        self._canvas, self._kernels = canvas, kernels
        self._members, self._starts, self._boundary, self._ends = kernels.connected_holes(canvas.state, seeds)
        sizes, lengths = self._starts[1:] - self._starts[:-1], self._ends[1:] - self._ends[:-1]
        self._bounded = lengths >= SHORTEST_BOUNDARY
        self._large = self._bounded & (sizes > np.clip(SMALL, THIN * lengths, THICK * lengths))
        self._small = self._bounded & ~self._large & (sizes <= SMALL)

    def plain_holes(self, textured: bool, small_too: bool = False) -> Iterator[PlainHole]:
        """Texture can continue a pattern of marks. Without it they would only smear, and are hidden too."""
        for pixels, boundary in self._holes(self._bounded if small_too else self._large):
            if hole := _if_plain(self._canvas, pixels, boundary, textured, self._kernels):
                yield hole

    def mend_small_strays(self) -> None:
        """Where a bold edge nearby has drawn a small hole's estimate out of range, interpolate instead."""
        canvas = self._canvas
        if not self._small.any():
            return
        low, high = self._kernels.run_extremes(canvas.planes, self._boundary, self._ends)
        lowest, highest = self._kernels.run_extremes(canvas.planes, self._members, self._starts)
        widths = high - low + LEAST_TOLERANCE
        strayed = self._small & (np.maximum(low - lowest, highest - high) > STRAY * widths).any(axis=0)
        for (pixels, boundary), width in zip(self._holes(strayed), widths.T[strayed], strict=True):
            places = canvas.coordinates(pixels)
            if _has_bold_edge(canvas, _box_round(canvas, places, SMALL_CONTEXT), width, self._kernels):
                squares = np.square(places[:, :, None] - canvas.coordinates(boundary)[:, None]).sum(axis=0)
                weights = squares**-1.5  # inverse distances, to the power that continues a slope
                values = np.einsum("cb,pb->cp", canvas.flat.take(boundary, axis=1), weights)
                canvas.put(pixels, values / weights.sum(axis=1))

    def _holes(self, chosen: Bools) -> Iterator[tuple[Pixels, Pixels]]:
        for i in np.flatnonzero(chosen).tolist():
            starts, ends = self._starts, self._ends
            yield self._members[starts[i] : starts[i + 1]], self._boundary[ends[i] : ends[i + 1]]


def _box_round(canvas: Canvas, places: Pixels, margin: int) -> Box:
    """The places' bounding box with a margin, short of the padding."""
    rows, columns = (
        slice(max(int(lines.min()) - margin, PAD), min(int(lines.max()) + 1 + margin, length - PAD))
        for lines, length in zip(places, canvas.state.shape, strict=True)
    )
    return rows, columns


def _if_plain(
    canvas: Canvas, pixels: Pixels, boundary: Pixels, textured: bool, kernels: Kernels
) -> PlainHole | None:
    """The hole's surroundings with their marks hidden, if its boundary is plain and there are any."""
    shading = _Shading(canvas, boundary[:: len(boundary) // BOUNDARY_SAMPLES + 1])
    places = canvas.coordinates(pixels)
    depth = 2 * len(pixels) // len(boundary)  # as for a disc
    box = rows, columns = _box_round(canvas, places, CONTEXT + depth)
    if not _has_bold_edge(canvas, box, shading.tolerances, kernels):
        return None

    planes, known = canvas.planes[:, rows, columns], canvas.state[box] == KNOWN
    crop, corner = canvas.crop(box), np.array([[rows.start], [columns.start]]) - PAD
    own, own_boundary = (
        np.ravel_multi_index(tuple(lines - corner), crop.state.shape)
        for lines in (places, canvas.coordinates(boundary))
    )
    deviation = np.zeros(crop.state.shape, np.float32)
    deviation[INNER] = shading.deviation(planes, *np.ogrid[rows, columns]) * known
    # On a very even boundary, a JPEG's ringing would pass for marks too.
    sample = deviation[INNER][::2, ::2].ravel()
    rank = round(0.995 * (len(sample) - 1))
    bold = deviation > max(BOLD, FAINT * float(np.partition(sample, rank)[rank]))
    long = _long_marks(bold, own_boundary, kernels)
    short = bold & ~long
    if not (deviation[short] > 2 * BOLD).any():
        return None
    is_pattern = short.take(own_boundary).mean() > FAIR_SAMPLE * short.sum() / known.sum()
    if is_pattern and textured:
        return None
    # The soft edge of a mark goes with it.
    hidden = kernels.squared_distance(deviation > 1, 2) < 4
    hidden.put(own_boundary, deviation.take(own_boundary) > 1)
    hidden &= kernels.squared_distance(long, 3) > 4
    crop.state[INNER] = np.where(known & ~hidden[INNER], np.uint8(KNOWN), np.uint8(EXCLUDED))
    crop.state.put(own, HOLE)
    spread_from(crop, crop.state < EXCLUDED, kernels)  # to leave no trace of the marks
    marks = canvas.flat.take(boundary, axis=1) - crop.flat.take(own_boundary, axis=1)
    return PlainHole(np.sort(pixels), crop, marks * is_pattern) if (crop.state == KNOWN).any() else None


def _long_marks(marks: Bools, boundary: Pixels, kernels: Kernels) -> Bools:
    """The marks that run from the boundary to the crop's edge: lines and outlines that the fill continues."""
    inner = np.zeros_like(marks)
    inner[INNER][1:-1, 1:-1] = True
    for seeds in boundary, np.flatnonzero(marks & ~inner):
        members = kernels.connected_holes(marks * np.uint8(HOLE), seeds[marks.take(seeds)])[0]
        marks = np.zeros_like(marks)
        marks.put(members, True)
    return marks


def _has_bold_edge(canvas: Canvas, box: Box, tolerances: Array, kernels: Kernels) -> bool:
    """Whether known pixels both step and bend by more than the grain does. Smooth data only steps."""
    return kernels.has_bold_edge(canvas.planes, canvas.state, box, (BOLD * tolerances).astype(np.float32))


class _Shading:
    """A quadratic surface through most of a boundary's pixels, and how closely they follow it."""

    def __init__(self, canvas: Canvas, boundary: Pixels) -> None:
        values, places = canvas.flat.take(boundary, axis=1).astype(np.float64), canvas.coordinates(boundary)
        self._centre, self._size = places.mean(axis=1).tolist(), float(np.ptp(places, axis=1).max()) / 2 + 1
        terms = np.array(np.broadcast_arrays(*self._terms(*places)))
        self._level = np.sort(values)[:, len(boundary) // 2]
        residuals = values = values - self._level[:, None]
        for _ in range(FIT_ROUNDS):  # least trimmed squares
            sizes = np.abs(residuals)
            kept = (sizes <= self._quantile(sizes)[:, None])[:, None] * terms
            normal = np.einsum("cai,bi->cab", kept, terms) + FIT_RIDGE * len(boundary) * np.eye(len(terms))
            self._weights = np.linalg.solve(normal, np.einsum("cai,ci->ca", kept, values)[..., None])[..., 0]
            residuals = values - np.einsum("ca,ai->ci", self._weights, terms)

        beside = canvas.neighbours(boundary)
        changes = canvas.flat.take(beside, axis=1) - canvas.flat.take(boundary, axis=1)[:, None]
        changes = np.sort(np.abs(changes[:, canvas.state.take(beside) == KNOWN]))
        slope = changes[:, changes.shape[1] // 2] if changes.size else 0
        self.tolerances = TOLERANCE * np.maximum(self._quantile(np.abs(residuals)), slope) + LEAST_TOLERANCE

    @staticmethod
    def _quantile(sizes: Array) -> Array:
        return np.sort(sizes)[:, int(PLAIN_SHARE * (sizes.shape[1] - 1))]

    def _terms(self, rows: Array, columns: Array) -> list[Array]:
        y, x = (rows - self._centre[0]) / self._size, (columns - self._centre[1]) / self._size
        return [np.ones_like(y), y, y * y, x, x * x, y * x]

    def deviation(self, planes: Floats, rows: Array, columns: Array) -> Floats:
        """Each pixel's largest distance from the surface in any channel, in tolerances."""
        terms = [term.astype(np.float32) for term in self._terms(rows, columns)]
        largest = np.zeros(planes.shape[1:], np.float32)
        for channel, plane in enumerate(planes):
            weights = self._weights[channel].tolist()
            surface = sum(
                (w * term for w, term in zip(weights, terms, strict=True)), self._level[channel].item()
            )
            np.maximum(largest, np.abs(plane - surface) / self.tolerances[channel].item(), out=largest)
        return largest


def grain(crop: Canvas, pixels: Pixels, seed: int) -> Floats:
    """Noise like that of the crop's known pixels, as (C, N), for a margin too narrow to hold a patch."""
    known = (crop.state == KNOWN).ravel()
    firsts = np.flatnonzero(known[:-1] & known[1:])
    if not len(firsts):
        return np.zeros((len(crop.planes), len(pixels)), np.float32)
    draws = firsts[import_lazily("numpy.random").default_rng(seed).integers(len(firsts), size=len(pixels))]
    changes = crop.flat.take(draws + 1, axis=1) - crop.flat.take(draws, axis=1)
    return (changes - changes.mean(axis=1, keepdims=True)) / np.float32(np.sqrt(2))
