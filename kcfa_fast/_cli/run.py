"""The command's steps: plan, read, find the holes, fill, write."""

import sys
import threading
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kcfa_fast._core.types import Floats
from kcfa_fast._pipeline.validation import ChannelGroup

from . import io
from .arguments import inpaint_options
from .fill import fill_picture, fill_raster
from .folder_stack import fill_folder
from .guide import read_guides
from .holes import HoleFinder
from .io.atomic import check_free
from .io.picture import Picture
from .jobs import FileJob, file_job, folder_jobs
from .output import missing_drafts, put_results, report, view, with_format, write_pages, write_raster
from .report import CommandError, errors_for, print_message, printable
from .stack import fill_stack

Progress = Callable[[int, int], None]

_SHARE_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"
_BAR_DELAY = 0.5  # seconds; a bar for shorter work would only flicker
_FILES_AT_ONCE = 2  # so that one is filled while the other is decoded or encoded, on a single thread


def run(arguments: Namespace) -> int:
    """Fill a file or a folder, and return the exit status."""
    if arguments.image.is_dir():
        return _run_folder(arguments)
    job = file_job(arguments)
    with _progress_bar(_SHARE_BAR) as progress:
        output = _run_job(job, HoleFinder(arguments), arguments, progress)
    print(printable(str(output)))
    return 0


def _run_folder(arguments: Namespace) -> int:
    jobs = folder_jobs(arguments)
    finder = HoleFinder(arguments)
    if arguments.stack not in (None, "batch"):
        with _progress_bar(_SHARE_BAR) as progress:
            written = fill_folder(
                jobs, finder, arguments, inpaint_options(arguments) | {"progress": progress}
            )
        return _summarise(jobs, written, len(jobs) - written, 0)
    ended = threading.Event()

    def stop_if_ended(done: int, total: int) -> None:
        if ended.is_set():
            raise CancelledError

    def attempt(job: FileJob) -> str:
        try:
            with errors_for(job.image):
                if job.refusal is not None:
                    raise ValueError(job.refusal)
                if job.may_be_tiff and job.output.with_suffix(".tif").exists() and not job.output.exists():
                    job = job.as_tiff()
                if not arguments.overwrite and all(path.exists() for path in job.targets):
                    return "skipped"
                _run_job(job, finder, arguments, stop_if_ended)
        except CommandError as error:
            if not ended.is_set():
                print_message(str(error))
            return "failed"
        return "filled"

    outcomes: Counter[str] = Counter()
    with (
        _progress_bar("{l_bar}{bar}| {n}/{total} images, {elapsed}<{remaining}") as progress,
        ThreadPoolExecutor(min(arguments.workers or _FILES_AT_ONCE, _FILES_AT_ONCE)) as pool,
    ):
        try:
            for outcome in pool.map(attempt, jobs):
                outcomes[outcome] += 1
                if progress is not None:
                    progress(outcomes.total(), len(jobs))
        finally:  # After Ctrl-C, the files in hand stop too.
            ended.set()
            pool.shutdown(cancel_futures=True)
    return _summarise(jobs, outcomes["filled"], outcomes["skipped"], outcomes["failed"])


def _summarise(jobs: list[FileJob], filled: int, skipped: int, failed: int) -> int:
    print(
        f"{printable(str(jobs[0].output.parent))}: {filled} filled, {skipped} already there, {failed} failed"
    )
    return 1 if failed else 0


def _run_job(job: FileJob, finder: HoleFinder, arguments: Namespace, progress: Progress | None) -> Path:
    """Return the result's name."""
    if job.mask is not None and not job.mask.is_dir():
        finder.mask(job.mask)  # first, so that its pixels and the image's are never in memory together
    options = inpaint_options(arguments) | {"progress": progress}
    if job.is_video:
        from .video import fill_video

        fill_video(job, finder, arguments, options)
        return job.output
    # The files move into place last of all, when the image is closed.
    with ExitStack() as writing, io.opened(job.image, arguments.max_pixels) as content, errors_for(job.image):
        if (fitting := with_format(job, content)) != job:
            check_free((job := fitting).output, arguments.overwrite)
        guides = read_guides(job, content if isinstance(content, list) else [content], arguments.max_pixels)
        if arguments.stack not in (None, "batch") and (not isinstance(content, list) or len(content) == 1):
            raise ValueError("is one image, but --stack needs a folder, a video or a TIFF with several pages")
        if isinstance(content, list):
            before = view(content[0], arguments) if job.compare else None
            fill = _fill_pages if arguments.stack in (None, "batch") else _fill_pages_together
            errors = fill(job, content, guides, finder, arguments, options)
            hidden = writing.enter_context(missing_drafts(job, arguments.overwrite))
            write_pages(job, content, errors, before, arguments, hidden)
        else:
            holes = finder.find(job, content)
            results = fill_raster(content, holes, guides[0], options)
            report(job, [holes.summary])
            write_raster(
                job, content, results, writing.enter_context(missing_drafts(job, arguments.overwrite))
            )
        if progress is not None:
            progress(1, 1)  # After Ctrl-C in a folder, this raises.
    return job.output


def _fill_pages(
    job: FileJob,
    pages: list[Picture],
    guides: list[ChannelGroup | None],
    finder: HoleFinder,
    arguments: Namespace,
    options: dict[str, Any],
) -> list[Floats | None]:
    """Fill each page in place, and return their error maps."""
    errors, summaries = [], []
    for number, page in enumerate(pages):
        holes = finder.find(job, page, number, len(pages))
        summaries.append(holes.summary)
        errors.append(fill_picture(page, holes, guides[number], options))
    report(job, summaries)
    return errors


def _fill_pages_together(
    job: FileJob,
    pages: list[Picture],
    guides: list[ChannelGroup | None],
    finder: HoleFinder,
    arguments: Namespace,
    options: dict[str, Any],
) -> list[Floats | None]:
    from .io.tiff import stacks_of_pages

    errors: list[Floats | None] = [None] * len(pages)
    summaries = []
    for numbers in stacks_of_pages(job.image, len(pages), "Z" if arguments.stack == "volume" else "T"):
        finder.survey((f"page {number + 1}", pages[number]) for number in numbers)
        contents = [(pages[n], finder.find(job, pages[n], n, len(pages)), guides[n]) for n in numbers]
        summaries += [holes.summary for _, holes, _ in contents]
        stack = list(fill_stack(contents, np.arange(len(numbers)), arguments, options))
        for number, results in zip(numbers, stack, strict=True):
            errors[number] = put_results(pages[number], results, job.error_map is not None)
    report(job, summaries)
    return errors


@contextmanager
def _progress_bar(layout: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(bar_format=layout, delay=_BAR_DELAY, leave=False, total=1) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
