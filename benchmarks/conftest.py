"""Ends ``pytest benchmarks`` with each kernel's speed against its reference kernel's and the processor's."""

import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

# The checkout's kcfa_fast/ has no compiled core, and would shadow the installed package.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parents[1]]

GEMM_SIDE = 1024
COPY_BYTES = 1 << 21  # about the size of a canvas


def peak_rates() -> dict[str, float]:
    """What one core does in a second at best: OpenBLAS's float32 matrix product, and a plain copy."""
    from measure import seconds

    square, block = np.ones((2, GEMM_SIDE, GEMM_SIDE), np.float32), np.ones((2, COPY_BYTES), np.uint8)
    with threadpool_limits(1):
        product = seconds(lambda: square[0] @ square[1])
    copy = seconds(lambda: np.copyto(block[0], block[1]))
    return {"flops": 2 * GEMM_SIDE**3 / product, "bytes": 2 * COPY_BYTES / copy}


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(config: pytest.Config) -> None:
    from measure import header, ms, row

    runs = config._benchmarksession.benchmarks
    peaks = peak_rates()
    print(f"\nPeak: {peaks['flops'] / 1e9:.0f} GFLOP/s, {peaks['bytes'] / 1e9:.0f} GB/s")
    header("Kernel", "ms", "reference, ms", "speed-up", "share of peak")
    for group in dict.fromkeys(run.group for run in runs):
        pair = sorted((run for run in runs if run.group == group), key=lambda run: "compiled" not in run.name)
        if len(pair) == 2:
            ours, reference_kernels = (run.stats.median for run in pair)
            work = [(unit, count) for unit, count in pair[0].extra_info.items() if unit in peaks]
            shares = [f"{count / ours / peaks[unit]:.0%} of {unit}" for unit, count in work]
            row(
                [
                    group,
                    ms(ours),
                    ms(reference_kernels),
                    f"{reference_kernels / ours:.1f}",
                    ", ".join(shares) or "-",
                ]
            )
