"""The planes that these methods fill, and the fill front's bookkeeping."""

import numpy as np

from ..._canvas import CELL, KNOWN, OUTSIDE, PAD, Canvas
from ..._fork_safe import import_lazily
from ..._kernels import Kernels
from ..._types import Array, Pixels
from ..axes import principal_axes

OVERSHOOT = 4  # rows that a search may read past a patch
ISOPHOTE_REACH = 2  # gradients are averaged this far round a pixel; src/front.pxd repeats it
CERTAIN = 1 << 16  # the confidence of a known pixel, in fixed point; src/front.pxd repeats it
LEAST_DATA = 1e-3  # of the guide's range round the holes; flat areas then go by confidence alone


class Workpiece:
    """A canvas with room for any patch size. A pixel becomes KNOWN here once it is filled.

    It shares the canvas's arrays if their padding is wide enough, as it is for the papers' patch sizes.
    """

    def __init__(self, canvas: Canvas, patch_size: int, guides: int, kernels: Kernels) -> None:
        self.half = patch_size // 2
        self.planes, self.state, self.holes = canvas.planes, canvas.state, canvas.holes
        # The channels along their principal axes: the first carries most of any distance.
        self.axes = principal_axes(canvas, guides)
        rim = self.axes[0] @ canvas.flat.take(canvas.rim, axis=1)
        self.least_data = LEAST_DATA * (float(np.ptp(rim)) or 1)

        extra = max(self.half + OVERSHOOT - PAD, 0)
        self.border = PAD + extra
        if extra:
            self.planes = np.pad(canvas.planes, ((0, 0), (extra, extra), (extra, extra)), "edge")
            self.state = np.pad(canvas.state, extra, constant_values=OUTSIDE)
            self.holes = Canvas(self.planes, self.state).holes
        self.flat = self.planes.reshape(len(self.planes), -1)
        self.guides = kernels.project(self.axes, self.planes)
        # One block is large enough for the system's big pages, which spares most of the page faults.
        block = np.zeros((3 + len(self.planes) + 1, *self.state.shape), np.int32)
        self.confidence, self.slots, self.groups = block[:3]  # slots are places in the priority heaps
        self.spare = block[3:].view(np.float32)  # for the method: a plane for each channel, and one more
        np.multiply(self.state == KNOWN, np.int32(CERTAIN), out=self.confidence)

    def split(self, size: int) -> list[Pixels]:
        """Group the missing pixels, and return whole groups of about ``size`` together, the largest first."""
        groups = self._group_holes()
        self.groups.put(self.holes, groups)
        numbers = np.bincount(groups).cumsum() // size
        numbers = numbers.astype(np.min_scalar_type(numbers[-1])).take(groups)  # short integers sort by radix
        parts = np.split(self.holes[np.argsort(numbers, kind="stable")], np.bincount(numbers).cumsum())
        return sorted((part for part in parts if len(part)), key=len, reverse=True)

    def _group_holes(self) -> Array:
        """Number the missing pixels so that no patch, and no priority, spans two numbers."""
        ndimage = import_lazily("scipy.ndimage")
        height, width = self.state.shape
        rows = self.holes // width
        cells = np.zeros((height // CELL + 1, width // CELL + 1), bool)
        places = rows // CELL * cells.shape[1] + (self.holes - rows * width) // CELL
        cells.put(places, True)
        reach = -(-max(self.half, ISOPHOTE_REACH + 1) // CELL)
        labels: Array = ndimage.label(ndimage.maximum_filter(cells, reach), np.ones((3, 3)))[0]
        return labels.take(places)
