"""Where a date is mostly cloud, its own pixels say little, so the dates before and after it count too."""

from collections.abc import Callable

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import CELL, PAD
from kcfa_fast._core.types import Bools, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.guided.octaves import TINY, close_gaps
from kcfa_fast._ops.guided.params import PARAMS
from kcfa_fast._ops.value_range import within_known_range


def blend_with_time(
    canvas: Canvas,
    known: Bools,
    variance: Floats,
    between: Callable[[], tuple[Floats, Bools]],
    kernels: Kernels,
) -> None:
    """Move a filled canvas's deep pixels, and their variance, towards the interpolation in time.

    ``between`` gives that as planes without padding, and where it exists. Its difference from this date is
    carried into the holes, as in the delta surface fill of Grohman, Kroenung and Strebeck (2006).
    """
    if known.mean() > 0.5 or min(known.shape) < CELL:
        return
    rows, columns = canvas.hole_coordinates - PAD
    depth = np.sqrt(kernels.squared_distance(known, PARAMS.time_depths[1])[rows, columns])
    share = np.interp(depth, PARAMS.time_depths, (0, 1)).astype(np.float32)
    if not share.any():
        return
    planes, exists = between()
    if not (both := known & exists).any():
        return
    change = (canvas.planes[INNER] - planes) * both
    own_variance = change[:, both].var(axis=1, keepdims=True)
    close_gaps(change, both[None].astype(np.float32), kernels)
    extremes = (
        kernels.cell_extremes(planes, (~exists).view(np.uint8)),
        kernels.cell_extremes(np.ascontiguousarray(canvas.planes[INNER]), (~known).view(np.uint8)),
    )
    other = within_known_range((planes + change)[:, rows, columns], np.maximum(*extremes))
    values = canvas.flat.take(canvas.holes, axis=1)
    # A date that shows little understates its own error, since it cannot know what it hides.
    doubt = variance + (1 - known.mean()) ** PARAMS.doubt_power * (other - values) ** 2
    share = share * exists[rows, columns] * doubt / (doubt + PARAMS.time_variance * own_variance + TINY)
    canvas.put(canvas.holes, values + share * (other - values))
    variance += share * (1 - share) * (other - values) ** 2
