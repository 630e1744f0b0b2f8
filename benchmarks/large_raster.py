"""Fill a float32 raster with 2% gaps from Zarr to Zarr, on Dask workers with little memory.

python benchmarks/large_raster.py [--side 20000] [--chunk 1000] [--workers 2] [--memory 1GB]
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import kcfa_fast

GAP_SHARE = 0.02
GAP_SIDE = 8  # gaps are squares that fall anywhere, also against the chunks' borders
WAVES = 12  # octaves of relief, from a wavelength of 8 pixels up
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss, in bytes


def terrain(rows: NDArray[np.int64], columns: NDArray[np.int64]) -> NDArray[np.float32]:
    """Relief as a function of position alone, so that chunks join."""
    rng = np.random.default_rng(0)
    height = np.full((len(rows), len(columns)), 1000, np.float32)
    for wavelength in 8 * 2.0 ** np.arange(WAVES):
        down, across = rng.uniform(0.5, 1, 2) * 2 * np.pi / wavelength
        height += np.outer(wavelength / 50 * np.sin(down * rows), np.sin(across * columns + wavelength))
    return height


def with_gaps(chunk: NDArray[np.float32], block_id: tuple[int, int] = (0, 0)) -> NDArray[np.float32]:
    chunk = chunk.copy()
    count = round(GAP_SHARE * chunk.size / GAP_SIDE**2)
    for row, column in np.random.default_rng(block_id).integers(1 - GAP_SIDE, chunk.shape, (count, 2)):
        chunk[max(row, 0) : row + GAP_SIDE, max(column, 0) : column + GAP_SIDE] = np.nan
    return chunk


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--side", type=int, default=20000)
    parser.add_argument("--chunk", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", default="1GB", help="the limit of each worker")
    parser.add_argument("--folder", help="for the temporary stores, which take up to 8 bytes a pixel")
    arguments = parser.parse_args()

    index = da.arange(arguments.side, chunks=arguments.chunk)
    truth = da.blockwise(
        terrain, "ij", index, "i", index, "j", align_arrays=False, meta=np.empty((0, 0), np.float32)
    )
    with (
        tempfile.TemporaryDirectory(dir=arguments.folder) as folder,
        LocalCluster(
            n_workers=arguments.workers,
            threads_per_worker=1,
            memory_limit=arguments.memory,
            dashboard_address="127.0.0.1:0",
            local_directory=folder,
        ) as cluster,
        Client(cluster) as client,
    ):
        gaps, filled = str(Path(folder, "gaps.zarr")), str(Path(folder, "filled.zarr"))
        workers = set(client.run(peak_memory))
        truth.map_blocks(with_gaps, meta=np.empty((0, 0), np.float32)).to_zarr(gaps)

        start = time.perf_counter()
        kcfa_fast.inpaint(da.from_zarr(gaps)).to_zarr(filled)
        seconds = time.perf_counter() - start
        peaks = client.run(peak_memory)

        missing, squared_error = da.compute(
            da.isnan(da.from_zarr(gaps)).sum(), ((da.from_zarr(filled) - truth) ** 2).sum(dtype=np.float64)
        )
    print(f"{arguments.side} x {arguments.side}, {missing / truth.size:.1%} missing: {seconds:.1f} s")
    print(f"RMS error in the gaps: {np.sqrt(squared_error / missing):.3f}")
    print(f"peak memory of each worker: {', '.join(f'{peak / 1e6:.0f} MB' for peak in peaks.values())}")
    print(f"workers restarted: {len(workers - set(peaks))}")


if __name__ == "__main__":
    main()
