"""Repeat the papers' experiments, print them as Markdown and draw them.

python benchmarks/papers.py [EXPERIMENT ...] [--folder IMAGES | --held-out] [--plots FOLDER]
"""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import masks
import numpy as np
from ablations import ABLATIONS
from images import held_out, photographs
from kernel_pca import KernelPCA
from matplotlib.figure import Figure
from measure import damaged, header, milliseconds, row
from scores import Array, detail, psnr, ssim
from variants import Method, variant, windowed_criminisi

import kcfa_fast
from kcfa_fast import decomposition, reference

Images = dict[str, Array]
Table = dict[str, Sequence[float]]  # a row for each name

LOSSES = (0.05, 0.10, 0.15, 0.20, 0.25, 0.30)
PATCH_SIZES = (3, 5, 7, 9, 13, 17)
AXES = (1, 2, 4, 8, 16, None)
CROP = np.s_[:180, :240]  # on which the reference backend is timed, because it is slow

criminisi, kcfa, kcca = (partial(kcfa_fast.inpaint, method=name) for name in ("criminisi", "kcfa", "kcca"))
kcfa_15 = partial(kcfa, patch_size=15)


def score(method: Method, images: Images, make_mask: Callable[..., Array] = masks.text) -> Array:
    """A row of dB, SSIM and detail for each image."""
    rows = []
    for image in images.values():
        mask = make_mask(image.shape[:2])
        fill = method(damaged(image, mask), mask)
        rows.append([measure(image, fill, mask) for measure in (psnr, ssim, detail)])
    return np.array(rows)


def show(corner: str, columns: Sequence[str], table: Table, formats: Sequence[str]) -> None:
    header(corner, *columns)
    for name, values in table.items():
        row([name, *map(format, values, formats, strict=True)])


def draw(path: Path, label: str, columns: Sequence[str], table: Table, style: str = "o-") -> None:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.add_subplot(ylabel=label)
    for column, values in zip(columns, np.transpose(list(table.values())), strict=False):
        axes.plot(list(table), values, style, label=column)
    axes.grid(alpha=0.3)
    axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def by_image(images: Images, columns: Array) -> Table:
    return dict(zip(images, columns.T, strict=True)) | {"mean": columns.mean(axis=1)}


def text(images: Images, plots: Path) -> None:
    """The KCFA paper's Table 1."""
    methods = {"Criminisi 9": criminisi, "Criminisi 17": partial(criminisi, patch_size=17), "KCFA 17": kcfa}
    scores = np.array([score(method, images) for method in methods.values()])
    table = by_image(images, scores[..., 1])
    draw(plots / "text.png", "SSIM of the filled text", list(methods), table, "o")
    means = {"mean dB": scores[..., 0].mean(axis=1), "mean detail": scores[..., 2].mean(axis=1)}
    show("SSIM", list(methods), table | means, [".3f"] * 3)


def blocks(images: Images, plots: Path) -> None:
    """The KCFA paper's Fig. 16."""
    methods = {"Criminisi 9": criminisi, "Criminisi 9, window": windowed_criminisi, "KCFA 15": kcfa_15}
    table = {
        f"{loss:.0%}": [
            score(m, images, partial(masks.blocks, share=loss))[:, 1].mean() for m in methods.values()
        ]
        for loss in LOSSES
    }
    draw(plots / "blocks.png", "SSIM of the filled blocks", list(methods), table)
    show("SSIM at a loss of", list(methods), table, [".3f"] * 3)


def times(images: Images, plots: Path) -> None:
    """KCFA's time against Criminisi's, on the sweep of Fig. 16."""
    columns = ["Criminisi ms", "Criminisi in the window ms", "KCFA ms", "KCFA / Criminisi", "KCFA / windowed"]
    for workers in sorted({1, os.cpu_count() or 1}):
        table = {}
        for loss in LOSSES:
            rows = []
            for image in images.values():
                mask = masks.blocks(image.shape[:2], share=loss)
                case = damaged(image, mask), mask
                methods = criminisi, windowed_criminisi, kcfa_15
                rows.append(milliseconds(partial(method, *case, workers=workers) for method in methods))
            table[f"{loss:.0%}"] = np.mean(rows, axis=0)
        draw(plots / f"times-{workers}.png", f"ms an image, workers={workers}", columns, table)
        table["sweep"] = np.mean(list(table.values()), axis=0)
        table = {name: [*ms, *(ms[2] / ms[:2])] for name, ms in table.items()}
        show(f"workers={workers}", columns, table, [".1f"] * 3 + [".2f"] * 2)


def correlation(images: Images, plots: Path) -> None:
    """The KCCA paper's Fig. 2 to 4."""
    methods = {
        "Criminisi 9": criminisi,
        "kernel PCA": partial(variant("kcca", KernelPCA), workers=1),
        "KCCA": kcca,
    }
    table = by_image(images, np.array([score(method, images)[:, 0] for method in methods.values()]))
    draw(plots / "correlation.png", "dB of the filled text", list(methods), table, "o")
    show("dB", list(methods), table, [".2f"] * 3)


def sizes(images: Images, plots: Path) -> None:
    """Criminisi's method at each patch size, beside the other methods as they ship."""
    methods = {f"Criminisi {size}": partial(criminisi, patch_size=size) for size in PATCH_SIZES}
    methods |= {"KCFA 17": kcfa, "KCCA 17": kcca, "default": kcfa_fast.inpaint}
    table = {
        name: np.hstack(
            [score(method, images, mask)[:, :2].mean(axis=0) for mask in (masks.text, masks.blocks)]
        )
        for name, method in methods.items()
    }
    show("", ["text dB", "text SSIM", "blocks dB", "blocks SSIM"], table, [".2f", ".3f"] * 2)


def axes(images: Images, plots: Path) -> None:
    """Score and time against the number of latent axes, on crops with text. Takes several minutes."""
    crops, table = {name: image[CROP] for name, image in images.items()}, {}
    first = next(iter(crops.values()))
    for count in AXES:
        fills = [partial(method, n_components=count, workers=1) for method in (kcfa, kcca)]
        times = milliseconds((partial(fill, first, masks.text(first.shape[:2])) for fill in fills), 1)
        table[str(count or "all")] = [*(score(fill, crops)[:, 0].mean() for fill in fills), *times]
    show("axes", ["KCFA dB", "KCCA dB", "KCFA ms", "KCCA ms"], table, [".2f"] * 2 + [".0f"] * 2)


def backends(images: Images, plots: Path) -> None:
    """Each method against the reference backend, on one thread."""
    image = next(iter(images.values()))[CROP]
    mask, table = masks.text(image.shape[:2]), {}
    for method in "criminisi", "kcfa", "kcca":
        fills = reference.inpaint, kcfa_fast.inpaint
        slow, fast = milliseconds(partial(fill, image, mask, method=method, workers=1) for fill in fills)
        table[method] = slow, fast, slow / fast
    show("method", ["reference ms", "compiled ms", "speed-up"], table, [".0f", ".1f", ".0f"])


def estimators(images: Images, plots: Path) -> None:
    """The Gram matrix against scikit-learn's, and KCCA against cca-zoo's."""
    from cca_zoo.nonparametric import KCCA
    from sklearn.metrics.pairwise import rbf_kernel

    rng, table = np.random.default_rng(0), {}
    x = rng.normal(size=(2000, 50))
    y = np.tanh(x[:, :20]) + rng.normal(size=(2000, 20))
    for rows in 64, 256, 1000, 2000:
        grams = rbf_kernel, kcfa_fast.gaussian_gram
        table[f"`gaussian_gram`, {rows} rows"] = milliseconds((partial(gram, x[:rows]) for gram in grams), 20)
    for ours, theirs in ("linear", "linear"), ("gaussian", "rbf"):
        peer = partial(KCCA(2, kernel=["rbf", theirs]).fit, [x, y])
        fit = partial(decomposition.KCCA(2, kernel_y=ours).fit, x, y)
        table[f"`KCCA.fit`, {ours} y"] = milliseconds([peer, fit], 1)
    table = {name: [*ms, ms[0] / ms[1]] for name, ms in table.items()}
    show("", ["peer ms", "ours ms", "speed-up"], table, [".3f", ".3f", ".1f"])


def ablations(images: Images, plots: Path) -> None:
    """What each departure from the papers is worth on text. Takes several minutes."""
    for method, variants in ABLATIONS.items():
        table = {
            name: score(partial(fill, workers=1), images).mean(axis=0) for name, fill in variants.items()
        }
        show(method, ["dB", "SSIM", "detail"], table, [".2f", ".3f", ".2f"])


EXPERIMENTS = {
    run.__name__: run
    for run in (text, blocks, times, correlation, sizes, axes, backends, estimators, ablations)
}


def main() -> None:
    listing = "\n".join(f"  {name:12} {run.__doc__}" for name, run in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"experiments:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="by default, the first four")
    parser.add_argument("--folder", type=Path, help="of 8-bit images; by default scikit-image's photographs")
    parser.add_argument("--held-out", action="store_true", help="use images that no setting was tuned on")
    parser.add_argument("--plots", type=Path, default=Path("build/papers"))
    arguments = parser.parse_args()
    if unknown := set(arguments.experiments) - set(EXPERIMENTS):
        parser.error(f"no such experiment: {', '.join(sorted(unknown))}")
    images = held_out() if arguments.held_out else photographs(arguments.folder)
    if not images:
        parser.error(f"no images in {arguments.folder}")
    for name in arguments.experiments or list(EXPERIMENTS)[:4]:
        EXPERIMENTS[name](images, arguments.plots)


if __name__ == "__main__":
    main()
