"""Score and time our methods beside the peers, on sample photographs or a folder, with generated masks."""

import argparse
from functools import partial
from pathlib import Path

import images
import matplotlib.pyplot as plt
import numpy as np
import scores
from masks import MASKS
from measure import METHODS, OURS, PATIENCE, fill_and_time, header, ms, row
from scores import Array

USUAL = ["fast", "balanced", "best", "Telea", "biharmonic", "FSR_FAST"]


def measure(name: str, kind: str, pictures: list[Array], workers: int | None) -> Array:
    """The means of PSNR, SSIM, detail and seconds."""
    method = partial(METHODS[name], workers=workers) if name in OURS else METHODS[name]
    rows = []
    for truth in pictures:
        mask = MASKS[kind](truth.shape[:2])
        fill, time_taken = fill_and_time(method, truth, mask, PATIENCE / 3)
        rows.append(
            [score(truth, fill, mask) for score in (scores.psnr, scores.ssim, scores.detail)] + [time_taken]
        )
    return np.mean(rows, axis=0)


def plot(results: dict[str, dict[str, Array]], path: Path) -> None:
    figure, axes = plt.subplots(1, len(results), figsize=(8 * len(results), 5), squeeze=False, layout="tight")
    for axis, (kind, methods) in zip(axes[0], results.items(), strict=True):
        ranked = sorted(methods.items(), key=lambda item: tuple(item[1][[0, -1]]))
        for rank, (name, (psnr, *_, time_taken)) in enumerate(ranked):
            colour, place = "tab:red" if name in OURS else "tab:blue", (1000 * time_taken, psnr)
            side, offset = ("right", -5) if rank % 2 else ("left", 5)  # Near ties part their labels.
            axis.semilogx(*place, "o", color=colour)
            axis.annotate(
                name, place, (offset, -2), textcoords="offset points", color=colour, size=8, ha=side
            )
        axis.set(title=f"{kind}; kcfa-fast in red", xlabel="time (ms)", ylabel="PSNR in the holes (dB)")
        axis.margins(x=0.25)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, "all"], default=USUAL)
    parser.add_argument("--masks", nargs="+", choices=MASKS, default=list(MASKS))
    parser.add_argument("--folder", type=Path, help="of 8-bit images, in place of scikit-image's photographs")
    parser.add_argument("--images", nargs="+", help="use only the images of these names")
    parser.add_argument("--workers", type=int, help="threads for our methods")
    parser.add_argument("--plot", type=Path, help="draw score against time")
    arguments = parser.parse_args()
    available = images.photographs(arguments.folder)
    pictures = [available[name] for name in arguments.images or available]
    results: dict[str, dict[str, Array]] = {kind: {} for kind in arguments.masks}
    header("dB / SSIM / detail / ms", *arguments.masks)
    for name in METHODS if "all" in arguments.methods else arguments.methods:
        cells = []
        for kind in arguments.masks:
            psnr, ssim, detail, time_taken = results[kind][name] = measure(
                name, kind, pictures, arguments.workers
            )
            cells.append(f"{psnr:.2f} / {ssim:.3f} / {detail:.2f} / {ms(time_taken)}")
        row([name, *cells])
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
