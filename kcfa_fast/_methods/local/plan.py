"""Which missing pixels get texture."""

from typing import Literal, NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.types import Bools
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.texture.repeats import Pattern

from .holes import Holes
from .plain import Boundaries

TEXTURE_DEPTH = 10  # in a shallower hole, texture costs more in error than it gives in looks
TEXTURE_MARGIN = 3  # a deep hole's texture reaches this much further than that, into its corners


class TexturePlan(NamedTuple):
    region: Bools  # for each missing pixel
    any_plain: bool  # judged on whole holes: a piece between two lines is no box on paper
    pattern: Pattern | None = None


def plan_texture(
    canvas: Canvas, holes: Holes, texture: Literal["deep"] | bool | None, kernels: Kernels
) -> TexturePlan | None:
    """None if no pixel gets texture."""
    region = texture_region(canvas, holes, texture, kernels)
    if region is None:
        return None
    boundaries = Boundaries(canvas, holes.pixels[region & holes.deep], kernels)
    return TexturePlan(region, any(boundaries.plain_holes(textured=True, small_too=True)))


def texture_region(
    canvas: Canvas, holes: Holes, texture: Literal["deep"] | bool | None, kernels: Kernels
) -> Bools | None:
    if texture not in (None, "deep"):
        return np.ones_like(holes.deep) if texture else None
    if not holes.any_deep:
        return None
    squared_depth = kernels.squared_distance(canvas.state == KNOWN, TEXTURE_DEPTH + 1).take(holes.pixels)
    deep = squared_depth > TEXTURE_DEPTH**2
    return holes.near(deep, TEXTURE_DEPTH + TEXTURE_MARGIN) if deep.any() else None
