"""The command's steps: plan, read, find the holes, fill, write."""

import sys
import threading
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

from . import _formats
from ._arguments import inpaint_options
from ._atomic import write_all
from ._compare import side_by_side
from ._fill import fill
from ._holes import HoleFinder
from ._jobs import Job, file_job, folder_jobs
from ._picture import Picture
from ._report import CommandError, blaming, say

Progress = Callable[[int, int], None]

_BAR_DELAY = 0.5  # seconds; a bar for shorter work would only flicker
_FILES_AT_ONCE = 2  # so that one is filled while the other is decoded or encoded, on a single thread


def run(arguments: Namespace) -> int:
    """Fill a file or a folder, and return the exit status."""
    if arguments.image.is_dir():
        return _run_folder(arguments)
    job = file_job(arguments)
    with _progress_bar("{l_bar}{bar}| {elapsed}<{remaining}") as progress:
        _run_job(job, HoleFinder(arguments), arguments, progress)
    print(job.output)
    return 0


def _run_folder(arguments: Namespace) -> int:
    jobs = folder_jobs(arguments)
    finder = HoleFinder(arguments)
    ended = threading.Event()

    def stop_if_ended(done: int, total: int) -> None:
        if ended.is_set():
            raise CancelledError

    def attempt(job: Job) -> str:
        try:
            with blaming(job.image):
                if job.refusal is not None:
                    raise ValueError(job.refusal)
                if not arguments.overwrite and all(path.exists() for path in job.targets):
                    return "skipped"
                _run_job(job, finder, arguments, stop_if_ended)
        except CommandError as error:
            say(str(error))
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
    print(f"{jobs[0].output.parent}: {filled} filled, {skipped} already there, {failed} failed")
    return 1 if failed else 0


def _run_job(job: Job, finder: HoleFinder, arguments: Namespace, progress: Progress | None) -> None:
    with blaming(job.image):
        wanted = [path for path in job.targets if arguments.overwrite or not path.exists()]
        picture = _formats.read(job.image, arguments.max_pixels)
        _formats.check_holds(job.output, picture)
        holes, source = finder.find(job, picture)
        if not holes.any():
            say(f"{job.image}: nothing is marked, so the result is a copy")
        filled, error = fill(picture, holes, source, inpaint_options(arguments) | {"progress": progress})

        results = {job.output: filled}
        if job.error_map is not None and error is not None:
            results[job.error_map] = Picture(
                error[..., None], "grey", orientation=picture.orientation, geo_tags=picture.geo_tags
            )
        if job.compare is not None:
            results[job.compare] = side_by_side(picture, filled, arguments.nodata)
        contents = {path: _formats.encode(path, results[path]) for path in wanted}
    write_all(contents, overwrite=arguments.overwrite)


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
