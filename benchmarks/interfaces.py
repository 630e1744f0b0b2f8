"""What each interface costs beyond the function that it calls: ``python benchmarks/interfaces.py``."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import dask.array as da
import images
import masks
import numpy as np
import pyvips
from measure import header, ms, row, seconds
from PIL import Image

from kcfa_fast import inpaint
from kcfa_fast.compat import opencv, patchmatch, rasterio, skimage

FOLDER_SIZE = 100
TURNS = 7  # of the two sides, so that a drift in the machine's speed hits both
Call = Callable[[], object]


def compare(name: str, interface: Call, direct: Call, turns: int = TURNS) -> None:
    outer, inner = np.median([(seconds(interface), seconds(direct)) for _ in range(turns)], axis=0)
    row([name, ms(outer), ms(inner), f"{outer / inner:.2f}"])


def drop_ins(shape: tuple[int, int]) -> None:
    image, mask = images.mosaic(*shape), masks.text(shape)
    marks, band, floats = mask * np.uint8(255), image[..., 1].astype(np.float32), image / 255
    pairs: dict[str, tuple[Call, Call]] = {
        "opencv": (
            partial(opencv.inpaint, image, marks, 3, opencv.INPAINT_TELEA),
            partial(inpaint, image, marks),
        ),
        "opencv.xphoto": (
            partial(opencv.xphoto.inpaint, image, ~marks, image.copy(), opencv.xphoto.INPAINT_FSR_FAST),
            partial(inpaint, image, marks),
        ),
        "skimage": (
            partial(skimage.inpaint_biharmonic, floats, mask, channel_axis=-1),
            partial(inpaint, floats, mask),
        ),
        "patchmatch": (partial(patchmatch.inpaint, image, marks), partial(inpaint, image, marks)),
        "rasterio": (partial(rasterio.fillnodata, band, ~marks), partial(inpaint, band, marks)),
    }
    for name, pair in pairs.items():
        compare(f"`compat.{name}`, {shape[1]} x {shape[0]}", *pair)


def python(*words: object) -> None:
    subprocess.run(
        [sys.executable, *map(str, words)], check=True, capture_output=True, cwd=tempfile.gettempdir()
    )


def folder() -> None:
    mask, strip = masks.text(images.SHAPE), images.mosaic(images.SHAPE[0], 2000)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "in").mkdir()
        Image.fromarray(mask).save(root / "mask.png")
        for number in range(FOLDER_SIZE):
            Image.fromarray(strip[:, 12 * number :][:, : mask.shape[1]]).save(root / "in" / f"{number}.png")

        def by_hand() -> None:
            for path in (root / "in").iterdir():
                image = pyvips.Image.new_from_buffer(path.read_bytes(), "").numpy()
                pyvips.Image.new_from_array(inpaint(image, mask)).pngsave_buffer(
                    filter=pyvips.ForeignPngFilter.PAETH
                )

        command = partial(
            python, "-m", "kcfa_fast", root / "in", root / "mask.png", "--overwrite", "-o", root / "out"
        )
        compare(
            f"the command on {FOLDER_SIZE} PNGs, against decoding, filling and encoding", command, by_hand, 3
        )


if __name__ == "__main__":
    header("Interface", "ms", "without it, ms", "ratio")
    for size in images.SHAPE, (1080, 1920):
        drop_ins(size)
    raster, gaps = (
        images.mosaic(3000, 4000)[..., 1].astype(np.float32),
        masks.blocks((3000, 4000), share=0.02),
    )
    compare(
        "Dask threads, 4000 x 3000 in chunks of 1000",
        inpaint(da.from_array(raster, chunks=1000), gaps).compute,
        partial(inpaint, raster, gaps),
        3,
    )
    folder()
    compare(
        "`import kcfa_fast`, after NumPy and `scipy.linalg`",
        *(partial(python, "-c", f"import numpy, scipy.linalg{more}") for more in (", kcfa_fast", "")),
    )
