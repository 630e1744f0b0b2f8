"""Score the removal of objects from whole photographs by LPIPS, which does not reward a blur.

python benchmarks/removal.py [--folder IMAGES] [--megapixels N] [--methods NAME ...] [--pictures FOLDER]
"""

import argparse
import math
from pathlib import Path

import images
import masks
import numpy as np
from lpips_score import lpips
from measure import METHODS, fill_and_time, header, ms, row
from PIL import Image
from scores import Array
from skimage import data

MASKS = {make.__name__: make for make in (masks.figure, masks.blob, masks.corner, masks.border)}
DEFAULT_METHODS = ["fast", "balanced", "best", "no-texture", "PyPatchMatch", "Telea"]


def whole_photographs(folder: Path | None, megapixels: float | None = None) -> list[Array]:
    photographs = (
        list(images.photographs(folder).values())
        if folder
        else [getattr(data, name)() for name in images.PHOTOGRAPHS]
    )
    if megapixels is None:
        return photographs
    scales = (math.sqrt(megapixels * 1e6 / math.prod(image.shape[:2])) for image in photographs)
    return [
        images.enlarged(image, round(scale * image.shape[0]), round(scale * image.shape[1]))
        for image, scale in zip(photographs, scales, strict=True)
    ]


def measure(photographs: list[Array], kind: str, methods: list[str], pictures: Path | None) -> Array:
    """Each method's mean LPIPS and seconds, as (2, methods)."""
    results = []
    for number, truth in enumerate(photographs):
        mask = MASKS[kind](truth.shape[:2], number)
        fills, times = zip(*(fill_and_time(METHODS[name], truth, mask) for name in methods), strict=True)
        results.append([lpips(truth, list(fills), mask), times])
        if pictures:
            pictures.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.hstack([truth, *fills])).save(pictures / f"{kind}-{number}.png")
    return np.mean(results, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, help="of 8-bit images, in place of scikit-image's photographs")
    parser.add_argument("--megapixels", type=float, help="scale each photograph to this size")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=DEFAULT_METHODS, metavar="NAME")
    parser.add_argument("--masks", nargs="+", choices=MASKS, default=list(MASKS))
    parser.add_argument("--pictures", type=Path, help="a folder for the truth and the fills, side by side")
    arguments = parser.parse_args()
    photographs = whole_photographs(arguments.folder, arguments.megapixels)
    table = [measure(photographs, kind, arguments.methods, arguments.pictures).T for kind in arguments.masks]
    header("LPIPS / ms", *arguments.masks)
    for name, *cells in zip(arguments.methods, *table, strict=True):
        row([name, *(f"{distance:.3f} / {ms(seconds)}" for distance, seconds in cells)])


if __name__ == "__main__":
    main()
