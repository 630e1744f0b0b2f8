"""The papers' kernels against their twins: ``pytest benchmarks/test_paper_kernels.py``."""

import numpy as np
import pytest
from skimage import data

from kcfa_fast._backend import compiled, instruction_set
from kcfa_fast._canvas import HOLE, INNER, KNOWN, Canvas
from kcfa_fast._methods.papers import kcca, kcfa
from kcfa_fast._methods.papers.criminisi import PATCH_SIZE, whole_patches
from kcfa_fast._methods.papers.library import Library
from kcfa_fast._methods.papers.workpiece import Workpiece
from kcfa_fast.reference import _kernels as twins

ROUNDS = 5
PLANES = data.astronaut()[:160, 120:320].transpose(2, 0, 1) / 32
LOST = np.kron(np.random.default_rng(0).random((20, 25)) < 0.05, np.ones((8, 8), bool))
ROWS = np.random.default_rng(0).normal(size=(512, 50))


@pytest.fixture(params=["compiled", "reference"])
def kernels(request):
    return compiled(instruction_set()) if request.param == "compiled" else twins


def workpiece(patch_size, guides):
    canvas = Canvas.blank(*PLANES.shape)
    canvas.planes[INNER], canvas.state[INNER] = PLANES, LOST * HOLE
    canvas.pull_push(twins)
    return Workpiece(canvas, patch_size, guides, twins)


def clustered(kernels, model):
    work = workpiece(model.patch_size, 1)
    return work, kernels.Clustered(work, Library(work, model, twins), model)


def fill_by_priority(work, filler):
    filler.fill_by_priority(work.holes, len(work.holes), int)
    return work.state


@pytest.mark.benchmark(group="criminisi")
def test_exemplars(benchmark, kernels):
    def setup():
        work = workpiece(PATCH_SIZE, len(PLANES))
        whole = whole_patches(work.state == KNOWN, PATCH_SIZE)
        return (work, kernels.Exemplars(work, whole, np.zeros_like(work.slots), 0)), {}

    assert HOLE not in benchmark.pedantic(fill_by_priority, setup=setup, rounds=ROUNDS)


@pytest.mark.benchmark(group="kcfa")
def test_kcfa(benchmark, kernels):
    state = benchmark.pedantic(
        fill_by_priority, setup=lambda: (clustered(kernels, kcfa.MODEL), {}), rounds=ROUNDS
    )
    assert HOLE not in state


@pytest.mark.benchmark(group="kcca")
def test_kcca(benchmark, kernels):
    work, filler = clustered(kernels, kcca.MODEL)
    targets = work.holes[::64].copy()

    def fill():
        criteria = np.full(work.state.shape, np.inf, np.float32)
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
