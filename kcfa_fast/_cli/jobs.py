"""Which files are read, and where their results go."""

import os
import re
from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from .io import OUTPUTS, VIDEO_OUTPUTS, has_signature, is_image, is_video, output_format
from .io.atomic import check_free
from .report import CommandError, errors_for, print_message

_MASK_ENDINGS = ("", "_mask", "-mask", ".mask", " mask")


@dataclass(frozen=True)
class FileJob:
    """One image and the files that come of it."""

    image: Path
    mask: Path | None
    output: Path
    error_map: Path | None
    compare: Path | None
    may_be_tiff: bool  # whether the result becomes a TIFF if its format cannot hold the image
    refusal: str | None = None  # why this image of a folder cannot be filled
    guide: Path | None = None
    is_video: bool = False

    def as_tiff(self) -> FileJob:
        return replace(self, output=self.output.with_suffix(".tif"))

    @property
    def targets(self) -> list[Path]:
        return [path for path in (self.output, self.error_map, self.compare) if path is not None]


def file_job(arguments: Namespace) -> FileJob:
    """Plan the fill of one image, refusing before any work what could not be written."""
    image, mask, output = arguments.image, arguments.mask, arguments.output
    with errors_for(image):
        image.stat()
    if is_video(image):
        return _video_job(arguments)
    suffix = _suffix(image, arguments.format)
    may_be_tiff = arguments.format is None and (output is None or output.is_dir())
    if output is None:
        stem = image.stem.removesuffix(".ome")  # Readers know an OME-TIFF by its name's ending.
        output = image.with_name(f"{stem}-filled{image.stem.removeprefix(stem)}{suffix}")
    elif output.is_dir():
        output = output / f"{image.stem}{suffix}"
    elif arguments.format is not None and output_format(output) != OUTPUTS[suffix]:
        raise CommandError(f"{output}: the name disagrees with --format {arguments.format}")
    if mask is not None and mask.is_dir():
        masks = _masks_of(image, _by_name(mask))
        if refusal := _mask_refusal(masks, mask):
            raise CommandError(f"{image}: {refusal}")
        mask = masks[0]
    guide, refusal = _guide_of(image, arguments.guide, _guides_by_name(arguments.guide))
    if refusal:
        raise CommandError(f"{image}: {refusal}")
    job = FileJob(image, mask, output, arguments.error_map, arguments.compare, may_be_tiff, guide=guide)

    if job.error_map is not None and output_format(job.error_map) != "TIFF":
        raise CommandError(f"{job.error_map}: an error map holds floats, so its name must end in .tif")
    # With --overwrite the result may take the image's place. No other input is ever replaced.
    _check_distinct([output], [mask, arguments.source, arguments.texture_from, guide])
    _check_distinct(
        [job.error_map, job.compare], [image, mask, arguments.source, arguments.texture_from, guide, output]
    )
    for path in job.targets:
        output_format(path)
        check_free(path, arguments.overwrite)
    return job


def _video_job(arguments: Namespace) -> FileJob:
    image, output = arguments.image, arguments.output
    for name in "error_map", "compare", "guide", "format", "nodata", "texture_from":
        if getattr(arguments, name) is not None:
            raise CommandError(f"{image}: is a video, which takes no --{name.replace('_', '-')}")
    if arguments.stack == "volume":
        raise CommandError(f"{image}: is a video, which cannot be filled as a volume")
    suffix = image.suffix if image.suffix.lower() in VIDEO_OUTPUTS else ".mkv"
    if output is None or output.is_dir():
        output = (
            image.with_name(f"{image.stem}-filled{suffix}")
            if output is None
            else output / f"{image.stem}{suffix}"
        )
    if output.suffix.lower() not in VIDEO_OUTPUTS:
        raise CommandError(f"{output}: the name of a video must end in {', '.join(VIDEO_OUTPUTS)}")
    _check_distinct([output], [arguments.mask, arguments.source])
    check_free(output, arguments.overwrite)
    return FileJob(image, arguments.mask, output, None, None, may_be_tiff=False, is_video=True)


def folder_jobs(arguments: Namespace) -> list[FileJob]:
    """Plan the fill of each image of a folder."""
    folder, mask = arguments.image, arguments.mask
    output = arguments.output or Path(f"{folder.resolve()}-filled")
    folders = [output, arguments.error_map, arguments.compare]
    _check_distinct(folders, [folder, mask, arguments.guide])
    for path in filter(None, folders):
        if not path.is_dir() and (path.exists() or path.suffix.lower() in OUTPUTS):
            raise CommandError(f"{path}: must be a folder, since {folder} is one")

    masks = _by_name(mask) if mask is not None and mask.is_dir() else None
    found = _by_name(folder)
    guides = _guides_by_name(arguments.guide)
    not_images = [mask, arguments.source, arguments.texture_from, arguments.guide]
    for paths in found.values() if masks is not None else ():  # The masks may lie among the images.
        not_images += _masks_of(paths[0], masks or {})
    taken = {os.path.realpath(path) for path in not_images if path is not None}
    _note_passed_over(folder, folders + not_images)
    jobs = []
    for namesakes in found.values():
        images = [path for path in namesakes if os.path.realpath(path) not in taken]
        for image in images:
            own_mask, refusal = mask, None
            if masks is not None:
                matches = _masks_of(image, masks)
                own_mask, refusal = next(iter(matches), None), _mask_refusal(matches, mask)
            guide, no_guide = _guide_of(image, arguments.guide, guides)
            if len(images) > 1:
                refusal = f"the results of {_listed(images)} would share a name; rename one"
            job = FileJob(
                image,
                own_mask,
                output / f"{image.stem}{_suffix(image, arguments.format)}",
                arguments.error_map and arguments.error_map / f"{image.stem}.tif",
                arguments.compare and arguments.compare / f"{image.stem}.png",
                arguments.format is None,
                refusal or no_guide,
                guide,
            )
            jobs.append(job)
    if not jobs:
        raise CommandError(f"{folder}: has no images")
    return jobs


def natural_order(path: Path) -> list[str | int]:
    """A key that puts frame2 before frame10."""
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"(\d+)", _name(path)))]


def images_in_order(folder: Path) -> list[Path]:
    return sorted(chain(*_by_name(folder).values()), key=natural_order)


def _guides_by_name(guide: Path | None) -> Mapping[str, list[Path]] | None:
    return _by_name(guide) if guide is not None and guide.is_dir() else None


def _guide_of(
    image: Path, guide: Path | None, guides: Mapping[str, list[Path]] | None
) -> tuple[Path | None, str | None]:
    """The image's guide, or else why a folder of guides has none for it."""
    if guides is None:
        return guide, None
    matches = guides.get(_name(image), [])
    return (
        (matches[0], None) if len(matches) == 1 else (None, f"{guide} must have one guide of the same name")
    )


def _suffix(image: Path, format: str | None) -> str:
    """Keep the image's format where it can be lossless."""
    if format is not None:
        return f".{format}"
    return image.suffix if OUTPUTS.get(image.suffix.lower()) in ("TIFF", "WebP") else ".png"


def _name(path: Path) -> str:
    return path.stem.casefold()  # as the file systems of Windows and macOS compare names


def _by_name(folder: Path) -> defaultdict[str, list[Path]]:
    """Group a folder's images by name. Hidden files, such as macOS's "._photo.jpg", are not images."""
    groups = defaultdict(list)
    with errors_for(folder):
        for path in sorted(folder.iterdir()):
            if not path.name.startswith(".") and not os.path.isdir(path) and is_image(path):
                groups[_name(path)].append(path)
    return groups


def _note_passed_over(folder: Path, known: list[Path | None]) -> None:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            if path.suffix != ".part" and has_signature(path):
                print_message(f"{path}: passed over, since it is hidden")
        elif is_video(path):
            print_message(f"{path}: passed over, since it is a video")
        elif os.path.isdir(path) and not any(_same(path, other) for other in known if other is not None):
            print_message(f"{path}: passed over, since it is a subfolder")


def _masks_of(image: Path, masks: Mapping[str, list[Path]]) -> list[Path]:
    """For a.jpg: a.png, a_mask.png and the like, or a.jpg.png."""
    names = [_name(image) + ending for ending in _MASK_ENDINGS] + [image.name.casefold()]
    return [path for name in dict.fromkeys(names) for path in masks.get(name, ()) if not _same(path, image)]


def _listed(paths: list[Path]) -> str:
    return " and ".join(path.name for path in paths)


def _mask_refusal(matches: list[Path], folder: Path) -> str | None:
    if not matches:
        return f"no mask of the same name in {folder}"
    return f"more than one mask in {folder}: {_listed(matches)}" if len(matches) > 1 else None


def _check_distinct(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    taken = list(filter(None, inputs))
    for path in filter(None, outputs):
        with errors_for(path):
            if any(_same(path, other) for other in taken):
                raise ValueError("is also an input or another output; choose another name")
        taken.append(path)


def _same(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)
