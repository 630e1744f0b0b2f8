"""Which missing pixels get texture, and what their surroundings hold."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.lines.pairs import Line, find_lines
from kcfa_fast._ops.principal_axes import principal_axes
from kcfa_fast._ops.reduced import Reduced
from kcfa_fast._ops.texture.repeats import Pattern, find_pattern

from .holes import Holes
from .plain import Boundaries

COLOURS = 3  # principal components that the texture pass compares
TEXTURE_DEPTH = 10  # in a shallower hole, texture costs more in error than it gives in looks
TEXTURE_MARGIN = 3  # a deep hole's texture reaches this much further than that, into its corners


class TexturePlan(NamedTuple):
    region: Bools  # for each missing pixel
    any_plain: bool  # judged on whole holes: a piece between two lines is no box on paper
    pattern: Pattern | None = None


def plan_texture(
    canvas: Canvas,
    holes: Holes,
    region: Bools,
    with_structure: bool,
    with_lines: bool,
    kernels: Kernels,
    scope: TaskScope,
) -> tuple[TexturePlan, list[Line]]:
    """Also the lines that cross the region, unless it lies in a pattern."""
    is_plain = partial(_any_plain, canvas, holes.pixels[region & holes.deep], kernels)
    if not (with_structure and holes.any_deep):
        return TexturePlan(region, is_plain()), []
    reduce = partial(Reduced.of, canvas, holes.pixels[region], principal_axes(canvas, COLOURS), kernels)
    small, any_plain = scope.both(reduce, is_plain)
    if not with_lines:
        return TexturePlan(region, any_plain, find_pattern(small, kernels)), []
    lines, pattern = scope.both(partial(find_lines, small, kernels), partial(find_pattern, small, kernels))
    return TexturePlan(region, any_plain, pattern), lines if pattern is None else []


def _any_plain(canvas: Canvas, seeds: Pixels, kernels: Kernels) -> bool:
    return any(Boundaries(canvas, seeds, kernels).plain_holes(textured=True, small_too=True))


def texture_region(holes: Holes, texture: Literal["deep"] | bool | None) -> Bools | None:
    """Which missing pixels get texture, if any do."""
    if texture not in (None, "deep"):
        return np.ones_like(holes.deep) if texture else None
    if not holes.any_deep:
        return None
    deep = holes.squared_depth > TEXTURE_DEPTH**2
    return holes.near(deep, TEXTURE_DEPTH + TEXTURE_MARGIN) if deep.any() else None
