"""Writing a job's results: the filled image, its error map and the comparison."""

from argparse import Namespace
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import numpy as np

from kcfa_fast._core.nodata import step_off
from kcfa_fast._core.types import Floats
from kcfa_fast._pipeline.observation import Filled
from kcfa_fast._pipeline.run import write_errors

from . import io
from .compare import View, side_by_side
from .gaps import Gaps
from .io.atomic import drafts
from .io.picture import Picture
from .jobs import FileJob
from .report import CommandError, print_message
lazy from .io.raster import Patch, Raster


def with_format(job: FileJob, content: Raster | list[Picture]) -> FileJob:
    """The job, with a TIFF as its result if only that can hold the content."""
    format = io.output_format(job.output)
    if lost := " or ".join(io.losses(format, content)):
        if not job.may_be_tiff:
            raise CommandError(
                f"{job.output}: {format} cannot hold {lost}; write a .tif (see -o and --format)"
            )
        job = job.as_tiff()
    return job


def missing_drafts(job: FileJob, overwrite: bool) -> AbstractContextManager[dict[Path, Path]]:
    return drafts([path for path in job.targets if overwrite or not path.exists()], overwrite)


def view(page: Picture, arguments: Namespace) -> View:
    gaps = Gaps(page, arguments.nodata).read(np.s_[:, :], range(page.shape[2]))
    return replace(page, pixels=page.pixels.copy()), np.asarray(gaps.any(axis=2))


def put_results(page: Picture, results: list[Filled], with_error: bool) -> Floats | None:
    """Write the fills into a page, and return their error map if it is wanted."""
    for result in results:
        result.fill.write(page.pixels)
    if not with_error:
        return None
    error = np.zeros(page.shape[:2], np.float32)
    write_errors(results, error[..., None])
    return error


def write_pages(
    job: FileJob,
    pages: list[Picture],
    errors: list[Floats | None],
    before: View | None,
    arguments: Namespace,
    hidden: dict[Path, Path],
) -> None:
    """Write filled pages into the drafts. ``before`` is how the first one looked."""
    if pages[0].has_png_colour_space and io.output_format(job.output) != "PNG":
        print_message(f"{job.output}: only a PNG keeps the gamma and primaries of {job.image}")
    for path, draft in hidden.items():
        if path == job.output:
            io.write(pages, path, draft)
        elif path == job.error_map:
            pairs = zip(errors, pages, strict=True)
            io.write(
                [Picture.of(np.asarray(e), orientation=page.orientation) for e, page in pairs], path, draft
            )
        elif before is not None:
            io.write([side_by_side(before, view(pages[0], arguments))], path, draft)


def write_raster(job: FileJob, raster: Raster, results: list[Filled], hidden: dict[Path, Path]) -> None:
    fills: list[Patch] = []
    errors: list[Patch] = []
    for fill, own_errors, *_ in results:
        step_off(fill.values, () if raster.nodata is None else (raster.nodata,))
        fills.append((fill.core, fill.channels, fill.places, fill.values))
        if own_errors is not None:
            rows, columns = own_errors.rows % raster.shape[0], own_errors.columns % raster.shape[1]
            box = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
            errors.append((box, [0], (rows - box[0].start, columns - box[1].start), own_errors.values))
    for path, draft in hidden.items():
        if path == job.output:
            raster.write(fills, draft)
        elif path == job.error_map:
            raster.write_errors(errors, draft)
        else:
            io.write([side_by_side(raster.preview([]), raster.preview(fills))], path, draft)


def report(job: FileJob, summaries: list[tuple[bool, int]]) -> None:
    """Say what was not filled, from the `Holes.summary` of each page."""
    if left := sum(gaps for _, gaps in summaries):
        print_message(f"{job.image}: {left:,} pixels of no-data are left; see --fill-outside and --max-gap")
    elif not any(has_holes for has_holes, _ in summaries):
        print_message(f"{job.image}: nothing is marked, so the result is a copy")
