"""The command's steps: plan, read, find the holes, fill, write."""

import sys
import threading
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import io
from .arguments import inpaint_options
from .compare import View, side_by_side
from .fill import fill_picture, fill_raster
from .gaps import Gaps
from .holes import HoleFinder, Holes
from .io.atomic import check_free, drafts
from .io.picture import Picture
from .jobs import FileJob, file_job, folder_jobs
from .report import CommandError, errors_for, print_message, printable

if TYPE_CHECKING:
    from .io.raster import Raster

Progress = Callable[[int, int], None]

_BAR_DELAY = 0.5  # seconds; a bar for shorter work would only flicker
_FILES_AT_ONCE = 2  # so that one is filled while the other is decoded or encoded, on a single thread


def run(arguments: Namespace) -> int:
    """Fill a file or a folder, and return the exit status."""
    if arguments.image.is_dir():
        return _run_folder(arguments)
    job = file_job(arguments)
    with _progress_bar("{l_bar}{bar}| {elapsed}<{remaining}") as progress:
        output = _run_job(job, HoleFinder(arguments), arguments, progress)
    print(printable(str(output)))
    return 0


def _run_folder(arguments: Namespace) -> int:
    jobs = folder_jobs(arguments)
    finder = HoleFinder(arguments)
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
    filled, skipped, failed = (outcomes[name] for name in ("filled", "skipped", "failed"))
    print(
        f"{printable(str(jobs[0].output.parent))}: {filled} filled, {skipped} already there, {failed} failed"
    )
    return 1 if failed else 0


def _run_job(job: FileJob, finder: HoleFinder, arguments: Namespace, progress: Progress | None) -> Path:
    """Return the result's name."""
    if job.mask is not None:
        finder.mask(job.mask)  # first, so that its pixels and the image's are never in memory together
    options = inpaint_options(arguments) | {"progress": progress}
    with ExitStack() as writing, io.opened(job.image, arguments.max_pixels) as content, errors_for(job.image):
        format = io.output_format(job.output)
        if lost := " or ".join(io.losses(format, content)):
            if not job.may_be_tiff:
                raise CommandError(
                    f"{job.output}: {format} cannot hold {lost}; write a .tif (see -o and --format)"
                )
            job = job.as_tiff()
            check_free(job.output, arguments.overwrite)
        wanted = [path for path in job.targets if arguments.overwrite or not path.exists()]

        def begin_writing() -> dict[Path, Path]:
            """The files move into place last of all, when the image is closed."""
            return writing.enter_context(drafts(wanted, arguments.overwrite))

        if isinstance(content, list):
            results = _filled_pages(job, content, finder, arguments, options)
            for path, draft in begin_writing().items():
                io.write(results[path], path, draft)
        else:
            _fill_and_write_raster(job, content, finder.find(job, content), options, begin_writing)
        if progress is not None:
            progress(1, 1)  # After Ctrl-C in a folder, this raises.
    return job.output


def _filled_pages(
    job: FileJob, pages: list[Picture], finder: HoleFinder, arguments: Namespace, options: dict[str, Any]
) -> dict[Path | None, list[Picture]]:
    """Fill the pages in place, and return the pages of each file to write."""

    def view(page: Picture) -> View:
        gaps = Gaps(page, arguments.nodata).read(np.s_[:, :], range(page.shape[2]))
        return replace(page, pixels=page.pixels.copy()), np.asarray(gaps.any(axis=2))

    before = view(pages[0]) if job.compare else None
    errors, any_hole, left = [], False, 0
    for number, page in enumerate(pages):
        holes = finder.find(job, page, number, len(pages))
        any_hole, left = any_hole or holes.any(), left + holes.gaps_left * holes.are_gaps
        if (error := fill_picture(page, holes, options)) is not None:
            errors.append(Picture.of(error, orientation=page.orientation))
    _report(job, any_hole, left)
    if pages[0].has_png_colour_space and io.output_format(job.output) != "PNG":
        print_message(f"{job.output}: only a PNG keeps the gamma and primaries of {job.image}")
    compared = [side_by_side(before, view(pages[0]))] if before else []
    return {job.output: pages, job.error_map: errors, job.compare: compared}


def _fill_and_write_raster(
    job: FileJob,
    raster: "Raster",
    holes: Holes,
    options: dict[str, Any],
    begin: Callable[[], dict[Path, Path]],
) -> None:
    fills, errors = fill_raster(raster, holes, options)
    _report(job, holes.any(), holes.gaps_left * holes.are_gaps)
    for path, draft in begin().items():
        if path == job.output:
            raster.write(fills, draft)
        elif path == job.error_map:
            raster.write_errors(errors, draft)
        else:
            io.write([side_by_side(raster.preview([]), raster.preview(fills))], path, draft)


def _report(job: FileJob, any_hole: bool, gaps_left: int) -> None:
    if gaps_left:
        print_message(
            f"{job.image}: {gaps_left:,} pixels of no-data are left; see --fill-outside and --max-gap"
        )
    elif not any_hole:
        print_message(f"{job.image}: nothing is marked, so the result is a copy")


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
