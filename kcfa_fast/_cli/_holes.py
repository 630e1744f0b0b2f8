"""From a job's files and options to the pixels to fill and the pixels to learn from."""

from argparse import Namespace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import _formats, _masks
from ._jobs import Job
from ._picture import Picture
from ._report import CommandError, blaming, say


class HoleFinder:
    """Applies the options to each job, decoding a mask that they share only once."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._mask = lru_cache(maxsize=1)(self._read_mask)
        self._source = None
        if arguments.source is not None:
            self._source = _masks.marked(_formats.read(arguments.source, arguments.max_pixels))
        if arguments.mask is not None and not arguments.mask.is_dir():
            self._mask(arguments.mask)  # A bad one fails here, not once for each image.

    def find(self, job: Job, picture: Picture) -> tuple[NDArray[np.bool_], NDArray[np.bool_] | None]:
        """Return the holes as (rows, columns, 1 or channels), and the source pixels if not all are."""
        arguments = self._arguments
        holes = None
        if job.mask is not None:
            holes = _fitted(self._mask(job.mask), job.mask, job, picture)[..., None]
        elif arguments.mask_color is not None:
            holes = self._marked(picture)[..., None]

        blank = _masks.blank(picture, arguments.nodata)
        if blank is not None and (holes is None or arguments.nodata is not None):
            holes = blank if holes is None else holes | blank
        if holes is None:
            raise ValueError("nothing says what to fill; give MASK, --mask-color or --nodata")
        if arguments.dilate:
            from scipy.ndimage import maximum_filter

            side = 2 * min(arguments.dilate, max(holes.shape)) + 1
            holes = maximum_filter(holes, size=(side, side, 1))

        source = None if self._source is None else _fitted(self._source, arguments.source, job, picture)
        if blank is not None and (left := blank & ~holes).any():
            has_data = ~np.asarray(left.any(axis=2))
            source = has_data if source is None else source & has_data
        return holes, source

    def _marked(self, picture: Picture) -> NDArray[np.bool_]:
        arguments = self._arguments
        if arguments.mask_color is None:
            marked = _masks.marked(picture)
        else:
            marked = _masks.coloured(picture, arguments.mask_color, arguments.tolerance)
        return ~marked if arguments.invert else marked

    def _read_mask(self, path: Path) -> NDArray[np.bool_]:
        with blaming(path):
            mask = self._marked(_formats.read(path, self._arguments.max_pixels))
            if mask.all():
                raise ValueError("marks every pixel, so nothing is left to learn from")
        if (share := np.count_nonzero(mask) / mask.size) > 0.5:
            say(f"{path}: marks {share:.0%} of the pixels; if that is the wrong way round, see --invert")
        return mask


def _fitted(mask: NDArray[np.bool_], path: Path, job: Job, picture: Picture) -> NDArray[np.bool_]:
    if mask.shape != picture.pixels.shape[:2]:
        image_size, mask_size = (f"{array.shape[1]} x {array.shape[0]}" for array in (picture.pixels, mask))
        raise CommandError(f"{job.image}: is {image_size} as displayed, but {path} is {mask_size}")
    return mask
