"""The default method's first stage: the fill with the least error."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.principal_axes import principal_axes
from kcfa_fast._ops.value_range import within_known_range

from .bands import group_channels
from .holes import Holes
from .multiscale import MultiscaleFill
from .params import PRESETS, LocalParams
from .plain import Boundaries, grain
from .plan import TexturePlan
from .unbounded import find_unbounded, known_variance
from .uncertainty import error_variance

SHALLOWEST_PLAIN = 2  # no hole this shallow draws on anything beyond a margin as wide


class Assessment(NamedTuple):
    """What is known of the estimate at its N missing pixels."""

    variance: Floats  # (C, N), the expected squared error
    exact: Floats  # (C, N), the share of the estimate that is plain interpolation
    unbounded: Bools  # (N,), whether the pixel's hole touches no known one


def estimate(
    canvas: Canvas,
    holes: Holes,
    options: Options,
    plan: TexturePlan | None,
    kernels: Kernels,
    scope: TaskScope,
) -> Assessment | None:
    """Fill the canvas, one group of related channels at a time."""
    textured = None if plan is None else plan.region
    assess = textured is not None or bool(options.return_error)
    groups = group_channels(canvas, kernels, options.splits_channels)
    variance, exact = np.zeros((2, len(canvas.planes), len(holes.pixels) * assess), np.float32)
    may_be_plain = holes.squared_depth > SHALLOWEST_PLAIN**2
    if plan is not None and not plan.any_plain and options.texture in (None, "deep"):
        may_be_plain &= ~plan.region
    # A class that barely touches a hole is no stray mark.
    seeds = holes.pixels[:0] if options.categorical else holes.pixels[may_be_plain]
    for channels, shares in groups:
        part = canvas if len(groups) == 1 else Canvas(canvas.planes[channels], canvas.state.copy())
        found = _estimate_group(part, holes, seeds, textured, options, kernels, scope.share(1 / len(groups)))
        if part is not canvas:
            canvas.planes[channels] = part.planes
        if assess:
            variance[channels], exact[channels] = shares * found[0], found[1]
    if not assess:
        return None
    unbounded = find_unbounded(canvas, holes, kernels)
    if unbounded.any():
        variance[:, unbounded], exact[:, unbounded] = known_variance(canvas), 0
    return Assessment(variance, exact, unbounded)


def _estimate_group(
    canvas: Canvas,
    holes: Holes,
    seeds: Pixels,
    textured: Bools | None,
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> Floats:
    """As `_estimate_together`, but a seed's hole is filled from a crop of its own if it is plain."""
    params, assess = PRESETS[options.quality], textured is not None or bool(options.return_error)
    boundaries, plain = Boundaries(canvas, seeds, kernels) if len(seeds) else None, []
    for pixels, crop, marks in boundaries.plain_holes(textured is not None) if boundaries else ():
        own_holes, own = Holes(crop, params.thin_depth, kernels), holes.pixels.searchsorted(pixels)
        terms = _estimate_together(crop, own_holes, params, assess, kernels, scope.share(0))
        terms[0] += marks.var(axis=1).mean()
        values = crop.flat.take(own_holes.pixels, axis=1) + marks.mean(axis=1, keepdims=True)
        if options.texture in (None, "deep") and (textured is None or not textured[own].any()):
            values += grain(crop, own_holes.pixels, options.seed or 0)
            values = within_known_range(values, kernels.cell_extremes(crop.planes, crop.state))
        plain.append((own, values, terms))

    if sum(len(own) for own, _, _ in plain) < len(holes.pixels):
        found = _estimate_together(canvas, holes, params, assess, kernels, scope)
        if boundaries:
            boundaries.mend_small_strays()
    else:
        found = np.empty((2, len(holes.pixels) * assess), np.float32)
        scope.finish()
    for own, values, terms in plain:
        canvas.put(holes.pixels[own], values)
        if assess:
            found[:, own] = terms
    return found


def _estimate_together(
    canvas: Canvas, holes: Holes, params: LocalParams, assess: bool, kernels: Kernels, scope: TaskScope
) -> Floats:
    """Returns the mean variance and the exact share as two rows, which are empty unless ``assess``."""
    multiscale = MultiscaleFill(principal_axes(canvas, params.components), params, assess, kernels)
    terms = multiscale.fill(canvas, holes, scope)
    if terms is None:
        return np.empty((2, 0), np.float32)
    return np.array([error_variance(terms, kernels).take(holes.pixels), terms.exact])
