"""The default method's second stage: texture for the deep holes."""

from itertools import chain
from typing import Literal

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.principal_axes import principal_axes
from kcfa_fast._ops.robust_range import RobustRange
from kcfa_fast._ops.texture.nnf import Search
from kcfa_fast._ops.texture.repeats import Pattern
from kcfa_fast._ops.texture.synthesis import synthesise
from kcfa_fast._ops.value_range import within_known_range

from .estimate import Assessment
from .holes import Holes
from .params import PRESETS
from .plain import Boundaries, grain
from .unbounded import mirror_known

COLOURS = 3  # principal components that the texture pass compares
MOSTLY_EXACT = 0.9  # the share of plain interpolation in an estimate, from which its data has no texture
TEXTURE_DEPTH = 10  # in a shallower hole, texture costs more in error than it gives in looks
TEXTURE_MARGIN = 3  # a deep hole's texture reaches this much further than that, into its corners


def texture_region(
    canvas: Canvas, holes: Holes, texture: Literal["deep"] | bool | None, kernels: Kernels
) -> Bools | None:
    """Which missing pixels get texture, if any do."""
    if texture not in (None, "deep"):
        return np.ones_like(holes.deep) if texture else None
    if not holes.any_deep:
        return None
    squared_depth = kernels.squared_distance(canvas.state == KNOWN, TEXTURE_DEPTH + 1).take(holes.pixels)
    deep = squared_depth > TEXTURE_DEPTH**2
    return holes.near(deep, TEXTURE_DEPTH + TEXTURE_MARGIN) if deep.any() else None


def add_texture(
    canvas: Canvas,
    holes: Holes,
    target_region: Bools,
    found: Assessment,
    pattern: Pattern | None,
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> None:
    """Texture the target region. Each plain hole copies from its own crop, and the rest together."""
    search = Search(PRESETS[options.quality].texture_sweeps, options.seed or 0)
    error = np.sqrt(found.variance.mean(axis=0))
    if options.copyable is not None:
        _copy_chosen(
            canvas,
            holes.pixels[target_region],
            error[target_region],
            options.copyable,
            search,
            kernels,
            scope,
        )
        return
    # Data that is smooth only in places, such as between a pattern's marks, still has texture.
    strength = 1 - found.exact * (found.exact[:, target_region].mean(axis=1, keepdims=True) > MOSTLY_EXACT)
    total, rest = np.count_nonzero(target_region), target_region.copy()
    if (unbounded := target_region & found.unbounded).any():
        rest[unbounded] = ~mirror_known(canvas, holes.pixels[unbounded])
    plain = Boundaries(canvas, holes.pixels[rest & holes.deep], kernels).plain_holes(
        textured=True, small_too=True
    )
    for missing, part, _ in chain(plain, [(holes.pixels, canvas, None)]):
        numbers = holes.pixels.searchsorted(missing)  # the places of the part's holes among the canvas's
        pixels, chosen = part.holes[rest[numbers]], numbers[rest[numbers]]
        rest[chosen] = False
        if strength[:, chosen].any():  # Exact data has no texture.
            plane = np.zeros(part.state.shape, np.float32)
            plane.put(part.holes, error[numbers])
            share, is_plain = scope.share(len(pixels) / total), part is not canvas
            values = _textured(
                part,
                pixels,
                plane,
                strength[:, chosen],
                is_plain,
                None if is_plain else pattern,
                search,
                kernels,
                share,
            )
            canvas.put(holes.pixels[chosen], values)


def _copy_chosen(
    canvas: Canvas,
    pixels: Pixels,
    error: Floats,
    copyable: Bools,
    search: Search,
    kernels: Kernels,
    scope: TaskScope,
) -> None:
    """Texture that the user chose is copied in full, however unlike the hole's surroundings it is."""
    plane = np.zeros(canvas.state.shape, np.float32)
    plane.put(pixels, error)
    axes = principal_axes(canvas, COLOURS)
    texture = synthesise(canvas, pixels, axes, plane, search, kernels, scope, copyable)
    if texture is None:
        raise ValueError("texture_from must hold a square of 12 x 12 known pixels, to copy from")
    canvas.put(pixels, within_known_range(texture, kernels.cell_extremes(canvas.planes, canvas.state)))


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
) -> Floats:
    extremes, estimate = kernels.cell_extremes(canvas.planes, canvas.state), canvas.flat.take(pixels, axis=1)
    robust_range = RobustRange(extremes, canvas.cells(canvas.coordinates(pixels)), kernels)
    axes = principal_axes(canvas, COLOURS)
    texture = synthesise(
        robust_range.without_outliers(canvas), pixels, axes, error, search, kernels, scope, None, pattern
    )
    if texture is None:
        texture = estimate + grain(canvas, pixels, search.seed) if is_plain else estimate
    texture = within_known_range(texture, extremes, robust_range.bounds)
    return within_known_range(estimate + strength * (texture - estimate), extremes)
