"""Score and time many kinds of input beside the fast peers, and list them by how far we lag."""

import argparse
from collections.abc import Iterator
from contextlib import suppress

import cv2
import images
import masks
import numpy as np
import scores
from measure import METHODS, fill_and_time, header, ms, row
from scores import Array

BIHARMONIC_PIXELS = 400_000  # its direct solver needs minutes and gigabytes for more missing pixels
EXACT = 99.0  # dB, shown for a fill with no error


def cases() -> Iterator[tuple[str, Array, Array]]:
    for height, width in (32, 32), (128, 128), (1080, 1920), (3000, 4000), (6000, 8400):
        yield f"{width} x {height}, blocks", images.mosaic(height, width), masks.blocks((height, width))
    shape = 720, 960
    photo, text = images.mosaic(*shape), masks.text(shape, 1)
    for channels in 1, 3, 4, 12:
        bands = np.dstack([photo, photo[..., ::-1] // 2 + photo // 2, 255 - photo, photo // 3])
        yield f"{channels} channels, text", bands[..., :channels].squeeze().copy(), text
    for dtype in "uint16", "float32", "float64":
        yield f"{dtype} grey, text", photo[..., 1].astype(dtype), text
    yield "32 x 32, one pixel", images.mosaic(32, 32), masks.one_pixel((32, 32))
    damage = {
        "one pixel": masks.one_pixel(shape),
        "dead columns": masks.columns(shape),
        "14,000 specks": masks.specks(shape),
        "50% at random": masks.specks(shape, share=0.5),
        "one 400-pixel hole": masks.ellipse(shape, 350, 500, 400, 400),
    }
    for name, mask in damage.items():
        yield name, photo, mask
    yield "90% at random", images.mosaic(*images.SHAPE), masks.specks(images.SHAPE, share=0.9)
    smooth = images.smooth_data()
    contents = images.synthetic() | {
        name: smooth[name] for name in ("waves", "noisy waves", "retina", "page")
    }
    for name, image in contents.items():
        pixels = (128 + 100 * image).astype(np.float32) if image.dtype.kind == "f" else image
        for kind in "text", "objects":
            yield f"{name}, {kind}", pixels, masks.MASKS[kind](image.shape[:2])


def measure(names: list[str], image: Array, mask: Array) -> dict[str, tuple[float, float]]:
    """PSNR and seconds for each method that takes the input."""
    results = {}
    for name in names:
        if name != "biharmonic" or mask.sum() <= BIHARMONIC_PIXELS:
            with suppress(cv2.error):  # Telea takes few dtypes and channel counts
                fill, time_taken = fill_and_time(METHODS[name], image, mask)
                results[name] = min(scores.psnr(image, fill, mask), EXACT), time_taken
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["fast", "balanced"])
    parser.add_argument("--peers", nargs="+", choices=METHODS, default=["Telea", "biharmonic"])
    parser.add_argument("--max-pixels", type=int, default=10**8, help="pass over larger images")
    arguments = parser.parse_args()
    names, table = arguments.methods + arguments.peers, []
    for case, image, mask in cases():
        if mask.size <= arguments.max_pixels:
            results = measure(names, image, mask)
            ours, peers = (
                [results[n] for n in side if n in results] for side in (arguments.methods, arguments.peers)
            )
            lag = min(t for _, t in ours) / min(t for _, t in peers)
            lead = max(p for p, _ in ours) - max(p for p, _ in peers)
            cells = [f"{results[n][0]:.1f} / {ms(results[n][1])}" if n in results else "-" for n in names]
            table.append((lag, [case, *cells, f"{lag:.2f}", f"{lead:+.1f}"]))
    header("dB / ms", *names, "time against the fastest peer", "dB against the best")
    for _, cells in sorted(table, reverse=True):
        row(cells)


if __name__ == "__main__":
    main()
