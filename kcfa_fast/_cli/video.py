"""Filling a video file, a few frames at a time."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kcfa_fast._core.options import Options
from kcfa_fast._core.stack import Stack
from kcfa_fast._core.types import Bools
from kcfa_fast._kernels.loader import in_use
from kcfa_fast._pipeline.batch import fill_apart
from kcfa_fast._pipeline.observation import Observation
from kcfa_fast._pipeline.sequence import fill_in_order
from kcfa_fast._pipeline.validation import ChannelGroup

from .holes import HoleFinder
from .io.atomic import drafts
from .io.video import copying
from .io.video_frame import Frame
from .jobs import FileJob, images_in_order
from .report import errors_for, print_message


def fill_video(job: FileJob, finder: HoleFinder, arguments: Namespace, given: dict[str, Any]) -> None:
    stack = Stack(arguments.stack or "video")
    options = stack.options_for(Options(**given), np.dtype(np.uint8), 3, has_mask=True)
    waiting: deque[tuple[Frame, Bools]] = deque()
    with (
        drafts([job.output], arguments.overwrite) as draft,
        copying(job.image, job.output, draft[job.output], arguments.max_pixels) as copy,
    ):

        def observed() -> Iterator[Observation]:
            for number, (frame, marks, holes, source) in enumerate(
                _with_holes(copy.frames(), job, finder, arguments)
            ):
                waiting.append((frame, marks))
                image: Any = frame
                yield Observation(
                    [ChannelGroup(image, list(range(frame.shape[2])), holes, source, None, ())], time=number
                )

        any_hole = False
        for image in _filled(observed(), copy.length, stack, options, job.image):
            frame, marks = waiting.popleft()
            if fills := [result.fill for result in image.filled]:
                rows, columns = np.hstack(
                    [np.add(fill.places, [[side.start] for side in fill.core]) for fill in fills]
                )
                frame.put(rows, columns, np.hstack([fill.values for fill in fills]), marks)
                any_hole = True
            copy.write(frame)
    if not any_hole:
        print_message(f"{job.image}: nothing is marked, so the result is a copy")


def _filled(
    images: Iterator[Observation], length: int, stack: Stack, options: Options, path: Path
) -> Iterator[Observation]:
    with errors_for(path):
        if stack.is_in_time:
            yield from fill_in_order(in_use(), images, length, stack.kind == "video", options)
        else:
            yield from fill_apart(in_use(), images, length, options, at_once=options.threads)


def _with_holes(
    frames: Iterator[Frame], job: FileJob, finder: HoleFinder, arguments: Namespace
) -> Iterator[tuple[Frame, Bools, Bools, Bools | None]]:
    """Each frame with its marks as displayed, and its holes and source as stored."""
    masks = images_in_order(job.mask) if job.mask is not None and job.mask.is_dir() else None
    count = len(masks) if masks is not None else 1 if job.mask is None else len(finder.mask(job.mask).pages)
    is_fixed, number = job.mask is not None and masks is None and count == 1, -1
    for number, frame in enumerate(frames):
        if number >= count and not is_fixed and job.mask is not None:
            raise ValueError(f"has more frames than the {count} masks in {job.mask}")
        if not number or not is_fixed:
            own = job if masks is None else replace(job, mask=masks[number])
            found = finder.find(own, frame.picture(with_pixels=job.mask is None), number, count)
            marks = found.groups[0][1]
            holes = frame.whole_blocks(marks)
            source = None if found.source is None else ~frame.whole_blocks(~found.source)
        yield frame, marks, holes, source
    if number + 1 < count or not count:
        raise ValueError(f"has {number + 1} frames, but there are {count} masks in {job.mask}")
