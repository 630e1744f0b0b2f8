"""Where a hole's surroundings repeat, whole pieces of them are a better start than a smooth estimate."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import KNOWN, PAD
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.guided.octaves import close_gaps
from kcfa_fast._ops.reduced import Reduced

from .params import PARAMS

LONGEST_SIDE = 128  # shifts are found at a size no larger than this
RING = 8  # pixels round the hole, at that size, that a shift must fit
LEAST_OVERLAP = 0.3  # the share of the ring that it must take to known pixels
MOST_SHIFTS = 16
TIE = 0.01  # fits that differ by less are as good as each other
GOLDEN = (5**0.5 - 1) / 2  # the fractions of its multiples are evenly spread
FFT_STEP = 32  # its multiples up to twice the longest side have only small factors


class Pattern(NamedTuple):
    """A pattern round a hole, at a reduced size and without padding."""

    plane: Floats
    known: Bools
    ring: Bools
    scale: int
    shifts: list[Array]


def find_pattern(small: Reduced, kernels: Kernels) -> Pattern | None:
    while max(small.known.shape) - 2 * PAD > LONGEST_SIDE:
        small = small.halved(kernels)
    plane, known = small.colours[0][INNER], small.known[INNER]
    ring = known & (kernels.squared_distance(small.hole, RING)[INNER] < RING**2)
    shifts = _good_shifts(_fits(plane, ring, known), kernels) if ring.any() else []
    return Pattern(plane, known, ring, small.scale, shifts) if shifts else None


def with_repeats(canvas: Canvas, pixels: Pixels, pattern: Pattern, kernels: Kernels) -> tuple[Canvas, Pixels]:
    """A copy in which the pixels hold shifted pieces of the pattern, and each one's source, or -1."""
    plane, usable, ring, scale, shifts = pattern
    # Each pixel takes the shift that fits best on the ring near it, of those that lead to a known pixel.
    places = canvas.coordinates(pixels)
    cells = np.ravel_multi_index(tuple((places - PAD) // scale), plane.shape)
    sources, least = np.full(len(pixels), -1), np.full(len(pixels), 2 * plane[ring].var())
    for shift in shifts:
        moved = places + np.rint(scale * shift).astype(np.intp)[:, None]
        others = np.ravel_multi_index(tuple(moved), canvas.state.shape, mode="clip")
        misfit = _misfit(plane, ring, usable, shift, kernels).take(cells)
        better = (misfit < least) & (canvas.state.take(others) == KNOWN)
        sources[better], least[better] = others[better], misfit[better]

    copy, found = Canvas(canvas.planes.copy(), canvas.state), sources >= 0
    copy.put(pixels[found], canvas.flat.take(sources[found], axis=1))
    return copy, sources


def _fits(plane: Floats, ring: Bools, usable: Bools) -> Array:
    """For each shift, with none in the middle: 1 if the ring matches what lies there, and 0 if by chance.

    It is -1 where too little of the ring lands on known pixels.
    """
    shape = [-(-2 * side // FFT_STEP) * FFT_STEP for side in plane.shape]
    values = plane - plane[ring].mean(dtype=np.float64)
    powers = np.array([np.ones_like(values), values, values**2])
    own, other = (np.fft.rfft2(flags * powers, shape) for flags in (ring, usable))
    pairs = [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1)]
    count, a, b, aa, bb, ab = np.fft.irfft2([own[i].conj() * other[j] for i, j in pairs], shape)
    count = np.maximum(count, 1)
    spread = aa - a**2 / count + bb - b**2 / count
    fits = 1 - (aa + bb - 2 * ab) / np.maximum(spread, 1e-3 * spread.max() + 1e-12)
    return np.fft.fftshift(np.where(count > LEAST_OVERLAP * ring.sum(), np.maximum(fits, -0.5), -1))


def _good_shifts(fits: Array, kernels: Kernels) -> list[Array]:
    """The peaks that fit, from the best; none unless one of them is a true repeat."""
    plane, middle = fits.astype(np.float32)[None], np.array(fits.shape) // 2
    is_peak = (plane == kernels.maximum(plane, 2))[0] & (fits > PARAMS.repeat_fit / 2)
    peaks = np.argwhere(is_peak[1:-1, 1:-1]) + 1
    peaks = peaks[(peaks != middle).any(axis=1)]
    # In an exact pattern all the peaks tie, and the first ones would all point one way.
    ranks = TIE * (np.arange(len(peaks)) * GOLDEN % 1) - fits[tuple(peaks.T)]
    peaks = peaks[np.argsort(ranks, kind="stable")[:MOST_SHIFTS]]
    # Any shift fits a flat sky, and any along an edge fits that. A repeat fits both ways, and not on the way.
    both_ways = np.minimum(fits[tuple(peaks.T)], fits[tuple((2 * middle - peaks).T)])
    is_repeat = (both_ways > PARAMS.repeat_fit) & (_lowest_on_way(fits, peaks - middle) < 0)
    angles = np.linspace(0, np.pi, 48, endpoint=False)
    rays = np.array([np.sin(angles), np.cos(angles)]).T * min(2 * RING, *(middle - 1))
    are_stripes = _lowest_on_way(fits, rays).max() > PARAMS.repeat_fit
    if not (is_repeat & (both_ways > (PARAMS.stripes_fit if are_stripes else 0))).any():
        return []
    return [peak - middle + _vertex(fits, *peak) for peak in peaks]


def _lowest_on_way(fits: Array, shifts: Array) -> Array:
    """The worst fit of any part of each shift, among those that could be measured."""
    ways = np.rint(np.array(fits.shape) // 2 + np.linspace(0, 1, 32)[:, None, None] * shifts).astype(np.intp)
    on_way = fits[ways[..., 0], ways[..., 1]]
    return np.where(on_way > -1, on_way, 1).min(axis=0)


def _vertex(fits: Array, row: int, column: int) -> Array:
    """How far a parabola through a peak and its neighbours puts its top from the peak."""
    before, top, after = np.array([fits[row - 1 : row + 2, column], fits[row, column - 1 : column + 2]]).T
    return np.clip((after - before) / (2 * (2 * top - before - after) + 1e-12), -0.5, 0.5)


def _misfit(plane: Floats, ring: Bools, usable: Bools, shift: Array, kernels: Kernels) -> Floats:
    """A shift's squared error on the ring, carried into the holes. Unknown places count as by chance."""
    rows, columns = np.nonzero(ring)
    moved = np.array([rows, columns]) + np.rint(shift).astype(np.intp)[:, None]
    inside = ((moved >= 0) & (moved < np.array(plane.shape)[:, None])).all(axis=0)
    others = np.ravel_multi_index(tuple(moved), plane.shape, mode="clip")
    squares = np.zeros((1, *plane.shape), np.float32)
    errors = np.square(plane[ring] - plane.take(others))
    squares[0][ring] = np.where(inside & usable.take(others), errors, plane[ring].var())
    close_gaps(squares, ring[None].astype(np.float32), kernels)
    return kernels.blur(squares, RING / 2)
