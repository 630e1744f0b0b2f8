import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvas_of, disc, photo

from kcfa_fast._canvas import HOLE
from kcfa_fast._methods.texture.board import Board
from kcfa_fast._methods.texture.guide import Guide
from kcfa_fast._threads import Crew, Team
from kcfa_fast.reference import _kernels as twin


def searched(backend, y, x, turn):
    image = photo(70, 75) / 32 + np.random.default_rng(0).normal(0, 0.1, (70, 75, 3))
    canvas = canvas_of(image, disc(image.shape, 14, y, x))
    canvas.pull_push(twin)
    guide = Guide.of(canvas, canvas.state == HOLE, np.eye(3, dtype=np.float32), canvas.planes[0], twin)
    board = Board(guide, turn % 3, 2, backend)
    board.search(turn, Crew(Team(1, None, 1), 1, 1))
    return board


@given(st.integers(0, 69), st.integers(0, 74), st.integers(0, 9))
def test_match_and_vote_agree_with_their_twins(kernels, y, x, turn):
    ours, theirs = searched(kernels, y, x, turn), searched(twin, y, x, turn)
    assert_array_equal(ours.found, theirs.found)
    assert not ours.barred.take(ours.found).any()
    shifts = np.random.default_rng(turn).random((len(ours.features), len(ours.nodes)), np.float32)
    assert_allclose(*(board.vote(board.features, shifts, 2) for board in (ours, theirs)), atol=1e-4)
