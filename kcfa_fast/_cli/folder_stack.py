"""Filling a folder as one stack. Each result is written once the images near it have been read."""

import re
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from kcfa_fast._core.types import Array

from . import io
from .guide import read_guides
from .holes import HoleFinder, Holes
from .io.picture import Picture
from .jobs import FileJob, natural_order
from .output import missing_drafts, put_results, report, view, with_format, write_pages, write_raster
from .report import CommandError, errors_for
from .stack import fill_stack
lazy from .io.raster import Raster

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:\d{4}|\d{6})?(?!\d)")


def fill_folder(jobs: list[FileJob], finder: HoleFinder, arguments: Namespace, given: dict[str, Any]) -> int:
    """Return how many results were written. Those that are already there are left."""
    for job in jobs:
        if job.refusal is not None:
            raise CommandError(f"{job.image}: {job.refusal}")
    jobs, times = _in_order(jobs, arguments.stack == "dates")
    finder.survey((str(job.image), _image(job, arguments)) for job in jobs)
    waiting: deque[tuple[FileJob, Raster | Picture, int]] = deque()

    def contents() -> Iterator[tuple[Raster | Picture, Holes, Any]]:
        for job in jobs:
            image = _image(job, arguments)
            with errors_for(job.image):
                holes = finder.find(job, image)
            job = with_format(job, [image] if isinstance(image, Picture) else image)
            waiting.append((job, image, holes.summary[1]))
            yield image, holes, read_guides(job, [image], arguments.max_pixels)[0]

    written = 0
    with errors_for(arguments.image), io.raster_settings():
        for results in fill_stack(contents(), times, arguments, given):
            job, image, gaps_left = waiting.popleft()
            report(job, [(True, gaps_left)])  # A clear date is no surprise.
            with errors_for(job.image), missing_drafts(job, arguments.overwrite) as hidden:
                written += bool(hidden)
                if isinstance(image, Picture):
                    before = view(image, arguments) if job.compare else None
                    page = replace(image, pixels=image.pixels.copy())  # The image still guides later ones.
                    write_pages(
                        job,
                        [page],
                        [put_results(page, results, job.error_map is not None)],
                        before,
                        arguments,
                        hidden,
                    )
                else:
                    write_raster(job, image, results, hidden)
    return written


def _image(job: FileJob, arguments: Namespace) -> Raster | Picture:
    with io.opened(job.image, arguments.max_pixels, close=False) as content, errors_for(job.image):
        if isinstance(content, list) and len(content) > 1:
            raise ValueError("has several pages, so it is a stack of its own")
        return content[0] if isinstance(content, list) else content


def _in_order(jobs: list[FileJob], are_dates: bool) -> tuple[list[FileJob], Array]:
    """By the dates in their names, if they are dates and all have one, or else by their names."""
    jobs = sorted(jobs, key=lambda job: natural_order(job.image))
    found = [_DATE.search(job.image.stem) for job in jobs]
    if are_dates and all(found):
        with suppress(ValueError):
            days = np.array([date(*map(int, match.groups())).toordinal() for match in filter(None, found)])
            return [jobs[number] for number in days.argsort(kind="stable")], np.sort(days)
    return jobs, np.arange(len(jobs))
