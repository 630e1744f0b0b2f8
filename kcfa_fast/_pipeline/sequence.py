"""Filling dates, or the frames of a video, in order, with only a few of them at hand at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from kcfa_fast._core.constants import MAX_GUIDES
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import part_of
from kcfa_fast._kernels.protocol import Kernels

from .lost import interpolate_lost
from .observation import Observation
from .tasks import Others, fill_images
from .thumbnail import Thumbnail

VIDEO_REACH = 2  # frames on each side that guide one
DATES_REACH = MAX_GUIDES  # dates on each side, of which the nearest that show a hole guide it


def fill_in_order(
    kernels: Kernels, images: Iterable[Observation], length: int, is_video: bool, options: Options
) -> Iterator[Observation]:
    """Yield the images with their results.

    ``length`` is the number of images, as nearly as it is known, for the progress.
    """
    return interpolate_lost(kernels, _fill_shown(kernels, iter(images), length, is_video, options), options)


def _fill_shown(
    kernels: Kernels, images: Iterator[Observation], length: int, is_video: bool, options: Options
) -> Iterator[Observation]:
    """Fill the channels of which an image has any known pixel."""
    reach = VIDEO_REACH if is_video else DATES_REACH
    before: deque[Observation] = deque(maxlen=reach)
    waiting: deque[Observation] = deque()
    for number in count():
        while sum(not image.is_lost for image in waiting) <= reach and (new := next(images, None)):
            new.find_lost()
            if is_video and not new.is_lost:
                new.thumbnail = Thumbnail.of(
                    next(g for n, g in enumerate(new.groups) if n not in new.lost), new.time
                )
            waiting.append(new)
        if not waiting:
            return
        image = waiting.popleft()
        others = [other for other in (*before, *waiting) if not other.is_lost]
        others.sort(key=lambda other: abs(other.time - image.time))
        own_options = replace(options, progress=part_of(options.progress, number, max(length, number + 1)))
        wanted = [image] if image.is_wanted else []
        fill_images(kernels, wanted, own_options, Others(others, is_video))
        if not image.is_lost:
            before.append(image)
        yield image
