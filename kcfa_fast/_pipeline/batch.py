"""Filling unrelated images together, so that their regions share the threads."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import part_of
from kcfa_fast._kernels.protocol import Kernels

from .observation import Observation
from .tasks import Others, fill_images

IMAGES_PER_THREAD = 16  # at a time; enough that the threads finish together


def fill_apart(
    kernels: Kernels, images: Iterable[Observation], length: int, options: Options, at_once: int | None = None
) -> Iterator[Observation]:
    """Yield the images with their results, each as if filled alone. ``length`` is for the progress."""
    size, remaining = at_once or IMAGES_PER_THREAD * options.threads, iter(images)
    for number, part in enumerate(iter(lambda: list(islice(remaining, size)), [])):
        progress = part_of(options.progress, number, max(-(-length // size), number + 1))
        fill_images(kernels, part, replace(options, progress=progress), Others())
        yield from part
