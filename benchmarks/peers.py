"""Other libraries' fills, each as a function of an 8-bit image and a mask."""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image
from scores import Array
from skimage.restoration import inpaint_biharmonic

Method = Callable[[Array, Array], Array]
TELEA_RADIUS = 3  # as in OpenCV's tutorial
PATCHMATCH_HALF_SIDE = 3  # as in PyPatchMatch's examples; its default of 15 is far slower


def diffusion(flag: int, image: Array, mask: Array) -> Array:
    return cv2.inpaint(image, mask.view(np.uint8), TELEA_RADIUS, flag)


def xphoto(flag: int, there: int, back: int, image: Array, mask: Array) -> Array:
    """FSR wants BGR, and shift-map wants Lab."""
    source = cv2.cvtColor(image, there) if image.ndim == 3 else image
    filled = np.zeros_like(source)
    cv2.xphoto.inpaint(source, ~mask * np.uint8(255), filled, flag)
    return cv2.cvtColor(filled, back) if image.ndim == 3 else filled


def biharmonic(image: Array, mask: Array) -> Array:
    scale = np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1
    filled = inpaint_biharmonic(image, mask, channel_axis=-1 if image.ndim == 3 else None)
    filled *= scale
    return filled


def pypatchmatch(image: Array, mask: Array) -> Array:
    from patchmatch import patch_match

    return patch_match.inpaint(image, mask.view(np.uint8), patch_size=PATCHMATCH_HALF_SIDE)


def patchmatch_cython(image: Array, mask: Array) -> Array:
    from patchmatch_cython import inpaint_pyramid

    return inpaint_pyramid(image, mask, seed=0)


def exemplar(image: Array, mask: Array) -> Array:
    from exemplar_based_inpainting.inpainter import Inpainter

    find = cv2.findNonZero  # The peer expects the shape that OpenCV 4 gave the points.
    with patch.object(cv2, "findNonZero", lambda flags: find(flags).reshape(-1, 1, 2)):
        return Inpainter(patch_size=9).inpaint(image, mask * np.uint8(255))


def gmic(command: str, image: Array, mask: Array) -> Array:
    """The time includes starting the program and passing uncompressed files."""
    with tempfile.TemporaryDirectory() as folder:
        for name, pixels in ("image.bmp", image), ("mask.pgm", mask * np.uint8(255)):
            Image.fromarray(pixels).save(Path(folder, name))
        script = f"image.bmp mask.pgm {command}[0] [1] keep[0] cut 0,255 output filled.bmp"
        subprocess.run(["gmic", *script.split()], cwd=folder, check=True, capture_output=True)
        return np.array(Image.open(Path(folder, "filled.bmp")))


def as_rgb(method: Method, image: Array, mask: Array) -> Array:
    return method(image, mask) if image.ndim == 3 else method(np.dstack([image] * 3), mask)[..., 0]


PEERS: dict[str, Method] = {
    "Telea": partial(diffusion, cv2.INPAINT_TELEA),
    "Navier-Stokes": partial(diffusion, cv2.INPAINT_NS),
    "biharmonic": biharmonic,
    "FSR_FAST": partial(xphoto, cv2.xphoto.INPAINT_FSR_FAST, cv2.COLOR_RGB2BGR, cv2.COLOR_BGR2RGB),
    "FSR_BEST": partial(xphoto, cv2.xphoto.INPAINT_FSR_BEST, cv2.COLOR_RGB2BGR, cv2.COLOR_BGR2RGB),
    "shift-map": partial(xphoto, cv2.xphoto.INPAINT_SHIFTMAP, cv2.COLOR_RGB2Lab, cv2.COLOR_Lab2RGB),
    "PyPatchMatch": partial(as_rgb, pypatchmatch),
    "patchmatch-cython": partial(as_rgb, patchmatch_cython),
    "exemplar-based-inpainting": partial(as_rgb, exemplar),
    "G'MIC patch": partial(as_rgb, partial(gmic, "inpaint")),
    "G'MIC matchpatch": partial(as_rgb, partial(gmic, "inpaint_matchpatch")),
}
