import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvas_of, disc, photo

from kcfa_fast._core.constants import HOLE
from kcfa_fast._core.parallel import TaskScope, WorkerPool
from kcfa_fast._ops.texture.features import FeatureLevel
from kcfa_fast._ops.texture.nnf import NearestNeighbourField, Search
from kcfa_fast.reference import _kernels as reference_kernels


def searched(backend, y, x, turn):
    image = photo(70, 75) / 32 + np.random.default_rng(0).normal(0, 0.1, (70, 75, 3))
    canvas = canvas_of(image, disc(image.shape, 14, y, x))
    reference_kernels.pull_push(canvas.planes, canvas.state)
    scope = TaskScope(WorkerPool(1, None, 1), 1, 1)
    level = FeatureLevel.of(
        canvas, canvas.state == HOLE, np.eye(3, dtype=np.float32), canvas.planes[0], reference_kernels, scope
    )
    field = NearestNeighbourField(level, turn % 3, Search(2, turn), backend)
    field.search(turn, scope)
    return field


@given(st.integers(0, 69), st.integers(0, 74), st.integers(0, 9))
def test_match_and_vote_agree_with_their_reference(kernels, y, x, turn):
    ours, theirs = searched(kernels, y, x, turn), searched(reference_kernels, y, x, turn)
    assert_array_equal(ours.found, theirs.found)
    assert not ours.barred.take(ours.found).any()
    shifts = np.random.default_rng(turn).random((len(ours.features), len(ours.nodes)), np.float32)
    assert_allclose(*(field.vote(field.features, 2, shifts) for field in (ours, theirs)), atol=1e-4)
