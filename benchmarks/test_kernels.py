"""The default method's kernels against the reference, on the arguments that a real fill gives them."""

import copy
from types import SimpleNamespace

import images
import masks
import numpy as np
import pytest

import kcfa_fast
from kcfa_fast import _inpaint
from kcfa_fast._core.constants import UNFILLED
from kcfa_fast._kernels import loader
from kcfa_fast._methods.local.params import BALANCED
from kcfa_fast.reference import _kernels as reference_kernels

COMPILED = loader.compiled(kcfa_fast.instruction_set())
FILTERS = [
    "squared_distance",
    "classify_pixels",
    "project",
    "blur",
    "maximum",
    "to_planes",
    "downsample",
    "cell_extremes",
    "cell_energies",
]
backends = pytest.mark.parametrize("backend", [COMPILED, reference_kernels], ids=["compiled", "reference"])


def arrays(*values):
    return [value for value in values if isinstance(value, np.ndarray)]


@pytest.fixture(scope="module")
def recorded():
    """Copies of each kernel's largest arguments, in a fill of text and of objects."""
    calls = {}

    def recorder(name):
        def record(*arguments):
            size = sum(array.nbytes for array in arrays(*arguments))
            if size >= calls.get(name, (0,))[0]:
                calls[name] = size, copy.deepcopy(arguments, {id(spy): spy})
            return getattr(COMPILED, name)(*arguments)

        return record

    spy = SimpleNamespace(**{name: recorder(name) for name in reference_kernels.__all__})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_inpaint, "in_use", lambda: spy)
        for mask in masks.objects(images.SHAPE), masks.text(images.SHAPE):
            kcfa_fast.inpaint(images.photographs()["astronaut"], mask, workers=1)
    return {name: arguments for name, (_, arguments) in calls.items()}


@backends
@pytest.mark.parametrize(
    "name", [*FILTERS, "upsample", "pull_push", "plan_targets", "follow_lines", "match", "vote"]
)
def test_function(benchmark, recorded, backend, name):
    benchmark.group = name
    result = benchmark(getattr(backend, name), *recorded[name])
    if name in FILTERS:
        results = result if isinstance(result, tuple) else (result,)
        benchmark.extra_info["bytes"] = sum(array.nbytes for array in arrays(*recorded[name], *results))


@backends
def test_biharmonic(benchmark, recorded, backend):
    state, pixels = recorded["Biharmonic"]
    planes = np.random.default_rng(0).random((3, *state.shape), np.float32)
    benchmark.group = "Biharmonic, 30 iterations"
    benchmark(lambda: backend.Biharmonic(state, pixels).solve(planes.copy(), 0, 30, 0, 1, lambda: None))


def regression_flops(buffers, y, x):
    """The arithmetic of the search, the Gram matrix, the factorisation and the synthesis."""
    regressor = reference_kernels.PatchRegressor(buffers, BALANCED.tables, BALANCED.regression)
    searched, fitted = (np.count_nonzero(weights) for weights in regressor.weigh_pixels(y, x))
    _, radius, n, _ = BALANCED.search
    return (
        4 * searched * (2 * radius) ** 2 + fitted * n**2 + n**3 / 3 + 2 * n * buffers.planes.shape[0] * 15**2
    )


@backends
def test_regressor(benchmark, recorded, backend):
    buffers = recorded["PatchRegressor"][0]
    centres = np.argwhere(buffers.weight_classes[64:-64:4, 64:-64:4] >= UNFILLED) * 4 + 64
    targets = np.hstack([centres, np.tile(BALANCED.search[1:], (len(centres), 1))]).astype(np.intc)
    benchmark.group = f"Regressor, {len(targets)} targets"
    regressor = backend.PatchRegressor(buffers, BALANCED.tables, BALANCED.regression)
    regressor.fill(targets)  # Later fills find the same weights as each other.
    benchmark(regressor.fill, targets)
    benchmark.extra_info["flops"] = sum(regression_flops(buffers, y, x) for y, x in centres)
