"""The command line."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import kcfa_fast
from kcfa_fast._core.stack import KINDS
from kcfa_fast._methods.registry import METHODS

# Above a 400-megapixel camera and a 20000 x 20000 raster, yet a bound on what a small file can claim.
MAX_PIXELS = 1_000_000_000

_INPAINT_OPTIONS = (
    "method",
    "quality",
    "texture",
    "seed",
    "categorical",
    "periodic",
    "patch_size",
    "n_clusters",
    "n_components",
    "workers",
)

PERIODIC = {"rows": (True, False), "columns": (False, True), "both": (True, True)}

_EXAMPLES = """\
examples:
  kcfa-fast photo.jpg mask.png -o filled.png
  kcfa-fast photo.jpg mask.png --dilate 2 --compare before-after.png
  kcfa-fast painted.png --mask-color '#ff00ff'
  kcfa-fast elevation.tif -o whole.tif         fill the gaps in a raster, but not the sea
  kcfa-fast frames/ logo.png -o clean/         one mask for a folder
  kcfa-fast scans/ masks/ -o clean/            masks matched by name
  kcfa-fast clip.mp4 logo.png                  a video, with its sound
  kcfa-fast scenes/ --stack dates              clouds, from the other dates
  kcfa-fast depth.tif --guide colour.jpg
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, 0 or more, got {text!r}")
    return int(text)


def _colour(text: str) -> tuple[int, ...]:
    from PIL import ImageColor

    with suppress(ValueError):
        rgb = ImageColor.getrgb(f"rgb({text})" if text.count(",") == 2 and "(" not in text else text)[:3]
        if max(rgb) <= 255:
            return rgb
    raise argparse.ArgumentTypeError(
        f"expected a colour such as magenta, '#ff00ff' or 255,0,255, got {text!r}"
    )


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="kcfa-fast",
        usage="%(prog)s IMAGE [MASK] [-o OUT] [options]",
        description="Fill the masked parts of pictures, stacks, rasters and videos from their own textures.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE", help="an image, a video, or a folder of images")
    add("mask", type=Path, metavar="MASK", nargs="?", help="bright where to fill; or a folder of masks")
    add(
        "--version",
        action="version",
        version=f"%(prog)s {kcfa_fast.__version__} ({kcfa_fast.instruction_set()})",
    )
    add(
        "--max-pixels",
        type=_count,
        metavar="N",
        default=MAX_PIXELS,
        help="refuse files with more, over all pages (default: %(default)s)",
    )

    add = parser.add_argument_group("what to fill").add_argument
    add("--invert", action="store_true", help="fill what MASK or --mask-color does not mark")
    add("--dilate", type=_count, metavar="N", default=0, help="grow the holes by N pixels")
    add("--mask-color", type=_colour, metavar="COLOR", help="fill where MASK, or else IMAGE, has this colour")
    add("--tolerance", type=_count, metavar="N", help="how many levels of 255 --mask-color may be off by")
    add("--nodata", type=float, metavar="VALUE", help="fill pixels of this value, and NaNs")
    add("--fill-outside", action="store_true", help="also fill the no-data round the data, such as the sea")
    add("--max-gap", type=_count, metavar="N", help="leave gaps in the data that are over N pixels wide")

    add = parser.add_argument_group("how to fill").add_argument
    add("--method", help=f"{', '.join(METHODS)} (default: local)")
    add("--quality", help="fast, balanced (default) or best")
    add(
        "--texture",
        action=argparse.BooleanOptionalAction,
        help="in all holes or none (default: a picture's deep ones)",
    )
    add(
        "--categorical",
        action=argparse.BooleanOptionalAction,
        help="whether values are classes (default: detect)",
    )
    add("--periodic", choices=PERIODIC, help="the axes that wrap round; a panorama's columns do")
    add("--source", type=Path, metavar="FILE", help="a mask of the only pixels to learn from")
    add("--texture-from", type=Path, metavar="FILE", help="a mask of where to copy texture from")
    add("--seed", type=_count, metavar="N", help="try another arrangement of the texture")
    add("--guide", type=Path, metavar="FILE", help="another image of the same place; or a folder of them")
    add("--stack", choices=KINDS, help="fill a folder, or a TIFF's pages, each with the others' help")
    add("--patch-size", type=_count, metavar="N", help="the side of a patch")
    add("--n-clusters", type=_count, metavar="N", help="clusters for each target patch")
    add("--n-components", type=_count, metavar="N", help="latent axes for each cluster (default: all)")
    add("--workers", type=_count, metavar="N", help="threads (default: one a core)")

    add = parser.add_argument_group("what to write (folders, when IMAGE is a folder)").add_argument
    add("-o", "--output", type=Path, metavar="OUT", help="the result (default: IMAGE-filled, lossless)")
    add("--format", choices=("png", "tif", "webp", "jpg"), help="of results that -o does not name")
    add("--error-map", type=Path, metavar="FILE", help="each pixel's predicted RMS error, as a float TIFF")
    add("--compare", type=Path, metavar="FILE", help="the image and the result side by side")
    add("--overwrite", action="store_true", help="replace existing files")
    return parser


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Read the command line, or exit with status 2."""
    parser = _parser()
    arguments = parser.parse_intermixed_args(argv)
    if arguments.invert and arguments.mask is None and arguments.mask_color is None:
        parser.error("--invert needs MASK or --mask-color")
    if arguments.tolerance is not None and arguments.mask_color is None:
        parser.error("--tolerance needs --mask-color")
    fills_gaps = arguments.nodata is not None or (arguments.mask is None and arguments.mask_color is None)
    if (arguments.fill_outside or arguments.max_gap is not None) and not fills_gaps:
        parser.error("--fill-outside and --max-gap choose among no-data, which a mask leaves; add --nodata")
    if arguments.guide is not None and arguments.stack == "volume":
        parser.error("--stack volume takes no --guide")
    options = inpaint_options(arguments)
    if arguments.guide is not None:
        options["guide"] = [[0.0]]
    if arguments.texture_from is not None:
        options["texture_from"] = [[True]]
    if options or arguments.stack:
        try:  # The function is the judge of its options: ask it once, not once for each file.
            kcfa_fast.inpaint_stack([[[0.0]]], [[False]], kind=arguments.stack or "batch", **options)
        except (ValueError, TypeError) as error:
            parser.error(str(error))
    return arguments


def inpaint_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `kcfa_fast.inpaint` that the user gave."""
    options = {name: value for name in _INPAINT_OPTIONS if (value := getattr(arguments, name)) is not None}
    if arguments.periodic is not None:
        options["periodic"] = PERIODIC[arguments.periodic]
    if arguments.error_map is not None:
        options["return_error"] = True
    return options
