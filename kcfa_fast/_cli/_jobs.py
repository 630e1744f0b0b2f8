"""Which files are read, and where their results go."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ._formats import SUFFIXES, output_format
from ._report import CommandError, blaming


@dataclass(frozen=True)
class Job:
    """One image and the files that come of it."""

    image: Path
    mask: Path | None
    output: Path
    error_map: Path | None
    compare: Path | None
    refusal: str | None = None  # why this image of a folder cannot be filled

    @property
    def targets(self) -> list[Path]:
        return [path for path in (self.output, self.error_map, self.compare) if path is not None]


def file_job(arguments: Namespace) -> Job:
    """Plan the fill of one image, refusing before any work what could not be written."""
    image, mask, output = arguments.image, arguments.mask, arguments.output
    with blaming(image):
        image.stat()
    suffix = _suffix(image, arguments.format)
    if output is None:
        output = image.with_name(f"{image.stem}-filled{suffix}")
    elif output.is_dir():
        output = output / f"{image.stem}{suffix}"
    elif arguments.format is not None and output_format(output) != SUFFIXES[suffix]:
        raise CommandError(f"{output}: the name disagrees with --format {arguments.format}")
    if mask is not None and mask.is_dir():
        masks = _by_name(mask)[_name(image)]
        if refusal := _mask_refusal(masks, mask):
            raise CommandError(f"{image}: {refusal}")
        mask = masks[0]
    job = Job(image, mask, output, arguments.error_map, arguments.compare)

    if job.error_map is not None and output_format(job.error_map) != "TIFF":
        raise CommandError(f"{job.error_map}: an error map holds floats, so its name must end in .tif")
    # With --overwrite the result may take the image's place. No other input is ever replaced.
    _check_distinct([output], [mask, arguments.source])
    _check_distinct([job.error_map, job.compare], [image, mask, arguments.source, output])
    for path in job.targets:
        output_format(path)
        with blaming(path):
            if path.exists() and not arguments.overwrite:
                raise ValueError("already exists; --overwrite replaces it")
    return job


def folder_jobs(arguments: Namespace) -> list[Job]:
    """Plan the fill of each image of a folder."""
    folder, mask = arguments.image, arguments.mask
    output = arguments.output or Path(f"{folder.resolve()}-filled")
    folders = [output, arguments.error_map, arguments.compare]
    _check_distinct(folders, [folder, mask])
    for path in filter(None, folders):
        if not path.is_dir() and (path.exists() or path.suffix.lower() in SUFFIXES):
            raise CommandError(f"{path}: must be a folder, since {folder} is one")

    masks = _by_name(mask) if mask is not None and mask.is_dir() else None
    not_images = {path.resolve() for path in (mask, arguments.source) if path is not None}
    jobs = []
    for namesakes in _by_name(folder).values():
        images = [path for path in namesakes if path.resolve() not in not_images]
        for image in images:
            own_mask, refusal = mask, None
            if masks is not None:
                matches = masks[_name(image)]
                own_mask, refusal = next(iter(matches), None), _mask_refusal(matches, mask)
            if len(images) > 1:
                refusal = f"the results of {_listed(images)} would share a name; rename one"
            job = Job(
                image,
                own_mask,
                output / f"{image.stem}{_suffix(image, arguments.format)}",
                arguments.error_map and arguments.error_map / f"{image.stem}.tif",
                arguments.compare and arguments.compare / f"{image.stem}.png",
                refusal,
            )
            jobs.append(job)
    if not jobs:
        raise CommandError(f"{folder}: has no PNG, JPEG, WebP or TIFF files")
    return jobs


def _suffix(image: Path, format: str | None) -> str:
    """Keep the image's format where it can be lossless."""
    if format is not None:
        return f".{format}"
    return image.suffix if SUFFIXES.get(image.suffix.lower()) in ("TIFF", "WebP") else ".png"


def _name(path: Path) -> str:
    return path.stem.casefold()  # as the file systems of Windows and macOS compare names


def _by_name(folder: Path) -> defaultdict[str, list[Path]]:
    """Group a folder's images by name. Hidden files, such as macOS's "._photo.jpg", are not images."""
    groups = defaultdict(list)
    with blaming(folder):
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir():
                groups[_name(path)].append(path)
    return groups


def _listed(paths: list[Path]) -> str:
    return " and ".join(path.name for path in paths)


def _mask_refusal(matches: list[Path], folder: Path) -> str | None:
    if not matches:
        return f"no mask of the same name in {folder}"
    return f"more than one mask in {folder}: {_listed(matches)}" if len(matches) > 1 else None


def _check_distinct(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    taken = list(filter(None, inputs))
    for path in filter(None, outputs):
        with blaming(path):
            if any(_same(path, other) for other in taken):
                raise ValueError("is also an input or another output; choose another name")
        taken.append(path)


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
