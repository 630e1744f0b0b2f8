"""The file of ``--guide``, on the grid of the image that it guides."""

from collections.abc import Sequence

import numpy as np

from kcfa_fast._core.types import Array, Box
from kcfa_fast._pipeline.validation import ChannelGroup

from . import io
from .gaps import Gaps, Windowed
from .io.picture import Picture
from .jobs import FileJob
from .report import errors_for
lazy from .io.raster import Raster


def read_guides(
    job: FileJob, images: Sequence[Raster | Picture], max_pixels: int
) -> list[ChannelGroup | None]:
    """A guide for each page. A raster is reprojected to another as its windows are read."""
    if job.guide is None:
        return [None] * len(images)
    with io.opened(job.guide, max_pixels, close=False) as content, errors_for(job.guide):
        pages = content if isinstance(content, list) else [content]
        if len(pages) not in (1, len(images)):
            raise ValueError(f"has {len(pages)} pages, but {job.image} has {len(images)}")
        return [_fitted(pages[number % len(pages)], image, job) for number, image in enumerate(images)]


def _fitted(guide: Raster | Picture, image: Raster | Picture, job: FileJob) -> ChannelGroup:
    if not isinstance(guide, Picture) and not isinstance(image, Picture):
        guide = guide.on_grid_of(image)
    if guide.shape[:2] != image.shape[:2]:
        (rows, columns), (height, width) = guide.shape[:2], image.shape[:2]
        raise ValueError(f"is {columns} x {rows}, but {job.image} is {width} x {height}; resize it first")
    gaps = Gaps(guide, None)
    alpha = guide.alpha if isinstance(guide, Picture) else guide.alpha_band

    def hidden(box: Box, bands: Sequence[int]) -> Array:
        return gaps.read(box, bands) | (alpha is not None and guide.read(box, [alpha]) == 0)

    shape = *guide.shape[:2], guide.shape[2] - (alpha == guide.shape[2] - 1)
    planes = Windowed.of_bands(shape, guide.dtype, guide.read), Windowed.of_bands(shape, bool, hidden)
    return ChannelGroup(
        planes[0], list(range(shape[2])), np.broadcast_to(False, shape[:2]), None, planes[1], ()
    )
