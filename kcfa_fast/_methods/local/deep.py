"""The default method's second stage: texture for the deep holes."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.principal_axes import principal_axes
from kcfa_fast._ops.robust_range import RobustRange
from kcfa_fast._ops.texture.nnf import Search
from kcfa_fast._ops.texture.repeats import Pattern
from kcfa_fast._ops.texture.synthesis import Texture, synthesise
from kcfa_fast._ops.texture.tone import TINY
from kcfa_fast._ops.value_range import within_known_range

from .estimate import Assessment
from .holes import Holes
from .params import PRESETS
from .plain import Boundaries, PlainHole, grain
from .plan import COLOURS, TexturePlan
from .unbounded import mirror_known

MOSTLY_EXACT = 0.9  # the share of plain interpolation in an estimate, from which its data has no texture
SEAM_DEPTH = 3  # nearer to the boundary than this,
SEAM_ERRORS = 1.2  # texture departs from the estimate by at most this many predicted errors


def add_texture(
    canvas: Canvas,
    holes: Holes,
    plan: TexturePlan,
    found: Assessment,
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> Array:
    """Texture the target region, and return each missing pixel's offset to its source, or 0.

    Each plain hole copies from its own crop, and the rest together.
    """
    target_region, offsets = plan.region, np.zeros(len(holes.pixels), np.complex64)
    search = Search(PRESETS[options.quality].texture_sweeps, options.seed or 0)
    error = np.sqrt(found.variance.mean(axis=0))
    if options.copyable is not None:
        offsets[target_region] = _copy_chosen(
            canvas,
            holes.pixels[target_region],
            error[target_region],
            options.copyable,
            search,
            kernels,
            scope,
        )
        return offsets
    # Data that is smooth only in places, such as between a pattern's marks, still has texture.
    exact_share = found.exact.compress(target_region, axis=1).mean(axis=1, keepdims=True)
    strength = 1 - found.exact * ((exact_share > MOSTLY_EXACT) & (plan.pattern is None))
    total, rest = np.count_nonzero(target_region), target_region.copy()
    if (unbounded := target_region & found.unbounded).any():
        rest[unbounded] = ~mirror_known(canvas, holes.pixels[unbounded])
    plain: Iterable[PlainHole] = ()
    if plan.any_plain:
        plain = Boundaries(canvas, holes.pixels[rest & holes.deep], kernels).plain_holes(True, small_too=True)
    for missing, part, _ in chain(plain, [(holes.pixels, canvas, None)]):
        # The places of the part's holes among the canvas's
        numbers = np.arange(len(missing)) if part is canvas else holes.pixels.searchsorted(missing)
        pixels, chosen = part.holes[rest[numbers]], numbers[rest[numbers]]
        rest[chosen] = False
        if (own_strength := strength.take(chosen, axis=1)).any():  # Exact data has no texture.
            plane = np.zeros(part.state.shape, np.float32)
            plane.put(part.holes, error[numbers])
            share, is_plain = scope.share(len(pixels) / total), part is not canvas
            values, offsets[chosen] = _textured(
                part,
                pixels,
                plane,
                own_strength,
                is_plain,
                None if is_plain else plan.pattern,
                search,
                kernels,
                share,
            )
            if plan.pattern is None:
                near = np.flatnonzero(holes.squared_depth[chosen] < SEAM_DEPTH**2)
                estimate = canvas.flat.take(holes.pixels[chosen[near]], axis=1)
                values[:, near] = _within_error(values[:, near], estimate, error[chosen[near]])
            canvas.put(holes.pixels[chosen], values)
    return offsets


def _within_error(values: Floats, estimate: Floats, error: Floats) -> Floats:
    """This hides the seam, and yet keeps noise, which the estimate knows that it cannot predict."""
    changes, limits = values - estimate, SEAM_ERRORS * error
    sizes = np.sqrt(np.square(changes).mean(axis=0))
    return values - changes * (np.maximum(sizes - limits, 0) / (sizes + TINY))


def _copy_chosen(
    canvas: Canvas,
    pixels: Pixels,
    error: Floats,
    copyable: Bools,
    search: Search,
    kernels: Kernels,
    scope: TaskScope,
) -> Array:
    """Texture that the user chose is copied in full, however unlike the hole's surroundings it is."""
    plane = np.zeros(canvas.state.shape, np.float32)
    plane.put(pixels, error)
    axes = principal_axes(canvas, COLOURS)
    texture = synthesise(canvas, pixels, axes, plane, search, kernels, scope, copyable)
    if texture is None:
        raise ValueError("texture_from must hold a square of 13 x 13 known pixels, to copy from")
    canvas.put(pixels, within_known_range(texture.values, kernels.cell_extremes(canvas.planes, canvas.state)))
    return texture.offsets


def _textured(
    canvas: Canvas,
    pixels: Pixels,
    error: Floats,
    strength: Floats,
    is_plain: bool,
    pattern: Pattern | None,
    search: Search,
    kernels: Kernels,
    scope: TaskScope,
) -> Texture:
    extremes, estimate = kernels.cell_extremes(canvas.planes, canvas.state), canvas.flat.take(pixels, axis=1)
    robust_range = RobustRange(extremes, canvas.cells(canvas.coordinates(pixels)), kernels)
    axes = principal_axes(canvas, COLOURS)
    texture = synthesise(
        robust_range.without_outliers(canvas), pixels, axes, error, search, kernels, scope, None, pattern
    )
    if texture is None:
        values = estimate + grain(canvas, pixels, search.seed) if is_plain else estimate
        texture = Texture(values, np.zeros(len(pixels), np.complex64))
    values = within_known_range(texture.values, extremes, robust_range.bounds)
    return Texture(
        within_known_range(estimate + strength * (values - estimate), extremes),
        texture.offsets * (strength.mean(axis=0) > 0.5),
    )
