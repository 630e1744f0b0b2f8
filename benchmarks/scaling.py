"""How time and memory grow with the holes and the image, and what a second thread gives."""

import argparse
import multiprocessing
from functools import partial
from pathlib import Path

import images
import masks
import matplotlib.pyplot as plt
import numpy as np
from measure import header, ms, peak_megabytes, row, seconds
from peers import PEERS
from scores import Array

import kcfa_fast

AREAS = 10**5, 10**6, 10**7
STEADY = 2.0  # seconds of repeats for a ratio of times


def square(shape: tuple[int, int], side: int) -> Array:
    mask = np.zeros(shape, bool)
    mask[(shape[0] - side) // 2 :, (shape[1] - side) // 2 :][:side, :side] = True
    return mask


def growth(plot: Path | None) -> None:
    figure, axis = plt.subplots(figsize=(6, 4), layout="tight")
    header("ms / MB", *(f"{area:,} pixels" for area in AREAS), "steepest tenfold step, time / memory")
    kinds = {
        "blocks": masks.blocks,
        "specks": masks.specks,
        "one hole": lambda shape: square(shape, shape[0] // 4),
    }
    for name, make in kinds.items():
        points = []
        for area in AREAS:
            shape = round(area**0.5), round(area**0.5)
            call = partial(kcfa_fast.inpaint, images.mosaic(*shape), mask := make(shape))
            points.append((mask.sum(), seconds(call, STEADY), peak_megabytes(call)))
        missing, times, memory = np.transpose(points)
        steps = (
            f"{(10 * (cost / missing)[1:] / (cost / missing)[:-1]).max():.1f}" for cost in (times, memory)
        )
        row([name, *(f"{ms(t)} / {m:.0f}" for t, m in zip(times, memory, strict=True)), " / ".join(steps)])
        axis.loglog(missing, 1000 * times, "o-", label=name)
    axis.set(xlabel="missing pixels", ylabel="time (ms)")
    axis.legend()
    if plot:
        figure.savefig(plot, dpi=100)


def big_images() -> None:
    header("Case", "ms", "MB")
    for side in 500, 8000:
        image, mask = (
            np.pad(images.mosaic(500, 500), (((side - 500) // 2,) * 2,) * 2 + ((0, 0),)),
            square((side, side), 64),
        )
        call = partial(kcfa_fast.inpaint, image, mask, out=image)
        row(
            [
                f"64 x 64 hole in {side} x {side}, in place",
                ms(seconds(call, STEADY)),
                f"{peak_megabytes(call):.0f}",
            ]
        )
    row(["one pass over that mask (`count_nonzero`)", ms(seconds(partial(np.count_nonzero, mask))), ""])
    image, mask = images.enlarged(images.mosaic(300, 400), 3000, 4000), square((3000, 4000), 600)
    call = partial(kcfa_fast.inpaint, image, mask)
    row(
        [
            "600 x 600 hole in 12 megapixels, less the result",
            ms(seconds(call)),
            f"{peak_megabytes(call) - image.nbytes / 1e6:.0f}",
        ]
    )
    row(["the same with PyPatchMatch", ms(seconds(partial(PEERS["PyPatchMatch"], image, mask))), ""])


def time_blocks(shape: tuple[int, int], quality: str, workers: int) -> float:
    image, mask = images.mosaic(*shape), masks.blocks(shape)
    return seconds(partial(kcfa_fast.inpaint, image, mask, quality=quality, workers=workers), STEADY)


def threads() -> None:
    header(
        "blocks",
        "one thread, ms",
        "two threads, ms",
        "two processes, ms for two",
        "threads' share of that rate",
    )
    for shape in images.SHAPE, (1080, 1920), (3000, 4000):
        for quality in "balanced", "best":
            one, two = (time_blocks(shape, quality, workers) for workers in (1, 2))
            with multiprocessing.Pool(2) as pool:
                pair = float(np.mean(pool.starmap(time_blocks, [(shape, quality, 1)] * 2, chunksize=1)))
            row([f"{shape[1]} x {shape[0]}, {quality}", ms(one), ms(two), ms(pair), f"{pair / 2 / two:.0%}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=["growth", "big", "threads"], default=["growth", "big", "threads"]
    )
    parser.add_argument("--plot", type=Path, help="draw time against missing pixels")
    arguments = parser.parse_args()
    parts = {"growth": partial(growth, arguments.plot), "big": big_images, "threads": threads}
    for part in arguments.parts:
        parts[part]()
