"""The papers' kernels against their reference kernels: ``pytest benchmarks/test_paper_kernels.py``."""

import numpy as np
import pytest
from skimage import data

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import HOLE, KNOWN
from kcfa_fast._kernels.loader import compiled, instruction_set
from kcfa_fast._methods.exemplar import kcca, kcfa
from kcfa_fast._methods.exemplar.clustered import source_patches
from kcfa_fast._methods.exemplar.criminisi import PATCH_SIZE, whole_patches
from kcfa_fast._methods.exemplar.fill_front import start_front
from kcfa_fast.reference import _kernels as reference_kernels

ROUNDS = 5
PLANES = data.astronaut()[:160, 120:320].transpose(2, 0, 1) / 32
LOST = np.kron(np.random.default_rng(0).random((20, 25)) < 0.05, np.ones((8, 8), bool))
ROWS = np.random.default_rng(0).normal(size=(512, 50))


@pytest.fixture(params=["compiled", "reference"])
def kernels(request):
    return compiled(instruction_set()) if request.param == "compiled" else reference_kernels


def front_state(patch_size, components):
    canvas = Canvas.blank(*PLANES.shape)
    canvas.planes[INNER], canvas.state[INNER] = PLANES, LOST * HOLE
    reference_kernels.pull_push(canvas.planes, canvas.state)
    return start_front(canvas, patch_size, components, reference_kernels)


def clustered(kernels, params):
    front = front_state(params.patch_size, 1)
    return front, kernels.ClusteredFiller(front, source_patches(front, params, reference_kernels), params)


def fill_by_priority(front, filler):
    filler.fill_by_priority(front.holes, len(front.holes), int)
    return front.state


@pytest.mark.benchmark(group="criminisi")
def test_exemplars(benchmark, kernels):
    def setup():
        front = front_state(PATCH_SIZE, len(PLANES))
        whole = whole_patches(front.state == KNOWN, PATCH_SIZE)
        return (front, kernels.CriminisiFiller(front, whole, np.zeros_like(front.slots), 0)), {}

    assert HOLE not in benchmark.pedantic(fill_by_priority, setup=setup, rounds=ROUNDS)


@pytest.mark.benchmark(group="kcfa")
def test_kcfa(benchmark, kernels):
    state = benchmark.pedantic(
        fill_by_priority, setup=lambda: (clustered(kernels, kcfa.PARAMS), {}), rounds=ROUNDS
    )
    assert HOLE not in state


@pytest.mark.benchmark(group="kcca")
def test_kcca(benchmark, kernels):
    front, filler = clustered(kernels, kcca.PARAMS)
    targets = front.holes[::64].copy()

    def fill():
        criteria = np.full(front.state.shape, np.inf, np.float32)
        filler.fill_where_better(criteria, targets)
        return criteria

    assert np.isfinite(benchmark(fill).take(targets)).all()


@pytest.mark.benchmark(group="gaussian_gram")
def test_gaussian_gram(benchmark, kernels):
    assert benchmark(kernels.gaussian_gram, ROWS, ROWS, 0.02).diagonal() == pytest.approx(1)


@pytest.mark.benchmark(group="leading_eigenpairs")
def test_leading_eigenpairs(benchmark, kernels):
    matrix = ROWS[:, :12].T @ ROWS[:, :12]
    assert benchmark(kernels.leading_eigenpairs, matrix, 12)[0].sum() == pytest.approx(matrix.trace())
