"""The default method: kernel ridge regression of each patch on its nearest patches, then texture."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.lines.pairs import Line, find_lines
from kcfa_fast._ops.lines.ribbons import draw_lines
from kcfa_fast._ops.principal_axes import principal_axes
from kcfa_fast._ops.pyramid import pull_push, spread_from
from kcfa_fast._ops.reduced import Reduced
from kcfa_fast._ops.texture.repeats import Pattern, find_pattern
from kcfa_fast._ops.value_range import within_known_range

from .deep import COLOURS, add_texture, texture_region
from .estimate import estimate
from .holes import Holes
from .params import PRESETS

TEXTURE_SHARE = 0.5  # of the work
LINE_DOUBT = 0.5  # of a fill's squared difference from a smooth one, that lines add to its variance
CHANGE_SIGMA = 2.0  # texture's effect on the error is known only as a local mean


def fill(canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope) -> Floats | None:
    """With ``options.return_error``, returns the expected squared error of the holes, as (C, N)."""
    holes = Holes(canvas, PRESETS[options.quality].thin_depth, kernels)
    target_region = texture_region(canvas, holes, options.texture, kernels)
    pattern = None
    if target_region is not None and holes.any_deep and not options.texture_from:
        pattern, lines = _find_structure(canvas, holes.pixels[target_region], kernels)
        if lines:
            return _fill_with_lines(canvas, holes, target_region, lines, options, kernels, scope)
    return _fill(canvas, holes, target_region, pattern, options, kernels, scope)


def _find_structure(canvas: Canvas, pixels: Pixels, kernels: Kernels) -> tuple[Pattern | None, list[Line]]:
    """The pattern round the pixels, or else the lines that cross them."""
    small = Reduced.of(canvas, pixels, principal_axes(canvas, COLOURS), kernels)
    pattern = find_pattern(small, kernels)
    return pattern, find_lines(small, kernels) if pattern is None else []


def _fill_with_lines(
    canvas: Canvas,
    holes: Holes,
    target_region: Bools,
    lines: list[Line],
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> Floats | None:
    """Draw the lines, and fill the rest with those as known."""
    drawn = np.zeros_like(target_region)
    drawn[target_region], values = draw_lines(canvas, holes.pixels[target_region], lines, kernels)
    if not (target_region & ~drawn).any():
        return _fill(canvas, holes, target_region, None, options, kernels, scope)
    whole, broad = within_known_range(values, kernels.cell_extremes(canvas.planes, canvas.state))
    rest = Canvas(canvas.planes, canvas.state.copy())
    rest.put(holes.pixels[drawn], broad)
    rest.state.put(holes.pixels[drawn], KNOWN)
    own_holes = Holes(rest, PRESETS[options.quality].thin_depth, kernels)
    variance = _fill(rest, own_holes, target_region[~drawn], None, options, kernels, scope)
    canvas.put(holes.pixels[drawn], whole)
    if variance is None:
        return None
    # A line is as doubtful as what lies beside it, and may be wrong by some of what it has added.
    spread, given = Canvas(np.zeros_like(canvas.planes), canvas.state), np.zeros(canvas.state.shape, bool)
    spread.put(own_holes.pixels, variance)
    given.put(own_holes.pixels, True)
    spread_from(spread, given, kernels)
    smooth = Canvas(canvas.planes.copy(), canvas.state)
    pull_push(smooth, kernels)
    added = _local_change(canvas, holes.pixels, smooth.flat.take(holes.pixels, axis=1), kernels)
    return spread.flat.take(holes.pixels, axis=1) + LINE_DOUBT * added


def _fill(
    canvas: Canvas,
    holes: Holes,
    target_region: Bools | None,
    pattern: Pattern | None,
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> Floats | None:
    """The estimate, and then any texture."""
    share = 1 if target_region is None else 1 - TEXTURE_SHARE
    found = estimate(canvas, holes, options, target_region, kernels, scope.share(share))
    if found is None or target_region is None:
        return None if found is None else found.variance
    before = canvas.flat.take(holes.pixels, axis=1) if options.return_error else None
    add_texture(canvas, holes, target_region, found, pattern, options, kernels, scope.share(TEXTURE_SHARE))
    return None if before is None else found.variance + _local_change(canvas, holes.pixels, before, kernels)


def _local_change(canvas: Canvas, pixels: Pixels, before: Floats, kernels: Kernels) -> Floats:
    """The mean square, round each pixel, of the canvas's change from those (C, N) values."""
    change = Canvas(np.zeros_like(canvas.planes), canvas.state)
    change.put(pixels, (canvas.flat.take(pixels, axis=1) - before) ** 2)
    return kernels.blur(change.planes, CHANGE_SIGMA).reshape(len(before), -1)[:, pixels]
