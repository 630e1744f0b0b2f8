"""The papers' methods and Criminisi's: kernels against the reference, and both against the mathematics."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scenes import bricks, disc, photo, psnr, strokes
from scipy import linalg
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

import kcfa_fast
from kcfa_fast import reference
from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import CERTAIN, HOLE, KNOWN
from kcfa_fast._methods.exemplar import kcca, kcfa
from kcfa_fast._methods.exemplar.clustered import source_patches
from kcfa_fast._methods.exemplar.criminisi import whole_patches
from kcfa_fast._methods.exemplar.fill_front import start_front
from kcfa_fast.decomposition import KCCA, KCFA
from kcfa_fast.reference import _kernels as reference_kernels
from kcfa_fast.reference._kernels.methods.clustered.clustering import Training, kcfa_weights

METHODS = ["kcfa", "kcca", "criminisi"]
SHAPE = 48, 56
RNG = np.random.default_rng(0)
TEXTURE = reference_kernels.blur(RNG.normal(size=(3, *SHAPE)).astype(np.float32), 1.0) * 4
X, Y = RNG.normal(size=(41, 12)), RNG.normal(size=(40, 30))
MEMBERS = np.arange(3, 40, 3)


def front_state(planes, mask, patch_size, components):
    canvas = Canvas.blank(*planes.shape)
    canvas.planes[INNER], canvas.state[INNER] = planes, mask * HOLE
    reference_kernels.pull_push(canvas.planes, canvas.state)
    canvas.repeat_edges()
    return start_front(canvas, patch_size, components, reference_kernels)


def copy_patches(backend, planes, mask, size, radius=0):
    front = front_state(planes, mask, size, len(planes))
    origins, counts = np.zeros(front.state.shape, np.int32), []
    filler = backend.CriminisiFiller(front, whole_patches(front.state == KNOWN, size), origins, radius)
    filler.fill_by_priority(front.holes, 1, counts.append)
    return origins, front.confidence, counts


@pytest.mark.parametrize(("channels", "size", "radius"), [(1, 3, 0), (3, 9, 0), (2, 19, 0), (3, 5, 16)])
def test_exemplars_match_their_twin_target_by_target(kernels, channels, size, radius):
    mask = strokes()
    mask[:2, :5] = True
    compiled, expected_arrays = (
        copy_patches(backend, TEXTURE[:channels], mask, size, radius)
        for backend in (kernels, reference_kernels)
    )
    for actual, expected in zip(compiled, expected_arrays, strict=True):
        assert_array_equal(actual, expected)
    assert sum(compiled[2]) == mask.sum()


@given(st.integers(4, 43), st.integers(4, 51), st.sampled_from([2, 256]))
def test_the_search_is_exact_and_ties_go_to_the_first(kernels, y, x, levels):
    plane = np.floor(levels * (TEXTURE[:1] % 1))
    mask = np.zeros(SHAPE, bool)
    mask[y, x] = True
    windows, holes = sliding_window_view(plane[0], (9, 9)), sliding_window_view(mask, (9, 9))
    distances = (np.square(windows - windows[y - 4, x - 4]) * ~holes[y - 4, x - 4]).sum(axis=(2, 3))
    best = np.unravel_index(np.where(holes.any(axis=(2, 3)), np.inf, distances).argmin(), distances.shape)
    origins = copy_patches(kernels, plane, mask, 9)[0]
    numbers = np.arange(origins.size).reshape(origins.shape)[INNER]
    assert origins[INNER][y, x] == numbers[best[0] + 4, best[1] + 4]


def test_an_edge_is_filled_before_flat_areas(kernels):
    plane = np.zeros((1, *SHAPE), np.float32)
    plane[:, :, 28:] = 1
    front = front_state(plane, disc(SHAPE, 10), 5, 1)
    filler = kernels.CriminisiFiller(
        front, whole_patches(front.state == KNOWN, 5), np.zeros_like(front.slots), 0
    )
    with pytest.raises(ZeroDivisionError):
        filler.fill_by_priority(front.holes, 1, lambda filled: 1 / 0)
    columns = (disc(SHAPE, 10) & (front.state[INNER] == KNOWN)).nonzero()[1]
    assert abs(columns.mean() - 27.5) < 3


def clustered(backend, mask, params, channels=3):
    front = front_state(TEXTURE[:channels], mask, params.patch_size, 1)
    return front, backend.ClusteredFiller(front, source_patches(front, params, reference_kernels), params)


@pytest.mark.parametrize(
    ("hole", "channels", "settings"),
    [
        (np.s_[20:26, 22:29], 3, {}),
        (np.s_[20:26, 22:29], 3, {"rounds": 3, "samples": 128, "patch_size": 21}),
        (np.s_[:3, -4:], 2, {"clusters": 1, "patch_size": 5}),
        (np.s_[20, 30], 1, {}),  # these two have fewer values than members, and so an eigenproblem
        (np.s_[20:22, 30], 3, {"clusters": 2}),
        (np.s_[20:26, 22:29], 3, {"n_components": 3}),
        (np.s_[20:22, 30], 3, {"n_components": 1}),
    ],
)
def test_kcfa_matches_its_reference(kernels, hole, channels, settings):
    mask = np.zeros(SHAPE, bool)
    mask[hole] = True
    results = []
    for backend in kernels, reference_kernels:
        front, filler = clustered(backend, mask, replace(kcfa.PARAMS, **settings), channels)
        filler.fill_by_priority(front.holes, 1, int)
        results.append([front.flat[:, front.holes], front.confidence.take(front.holes) / CERTAIN])
        assert HOLE not in front.state
    for actual, expected in zip(*results, strict=True):
        assert_allclose(actual, expected, atol=1e-3)
    assert 0 < results[0][1].min() <= results[0][1].max() < 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"clusters": 7, "patch_size": 9},
        {"whitening": 0.01, "rounds": 2},
        {"n_components": 4, "samples": 64},
    ],
)
def test_kcca_matches_its_reference(kernels, settings):
    results = []
    for backend in kernels, reference_kernels:
        front, filler = clustered(backend, strokes(), replace(kcca.PARAMS, **settings))
        criteria = np.full(front.state.shape, np.inf, np.float32)
        filler.fill_where_better(criteria, front.holes[::9].copy())
        results.append([front.planes, criteria])
    for actual, expected in zip(*results, strict=True):
        assert_allclose(actual, expected, atol=1e-3)


@given(st.integers(1, 30), st.integers(1, 30))
def test_eigenpairs_match_their_reference(kernels, size, count):
    matrix, count = Y[:, :size].T @ Y[:, :size], min(count, size)
    values, vectors = kernels.leading_eigenpairs(matrix, count)
    expected, axes = reference_kernels.leading_eigenpairs(matrix, count)
    assert_allclose(values, expected)
    assert_allclose(np.abs(vectors.T @ axes), np.eye(count), atol=1e-9)


def test_a_members_residual_is_that_of_kernel_ridge_regression_without_it():
    training = Training(X, Y, 4, kcfa.PARAMS)
    left_out, others = MEMBERS[:1], MEMBERS[1:]
    centre = KernelCenterer().fit(rbf_kernel(X[others], gamma=training.gamma()))
    train, test = (
        centre.transform(rbf_kernel(X[rows], X[others], gamma=training.gamma()))
        for rows in (others, left_out)
    )
    mean = Y[others].mean(axis=0)
    ridge = KernelRidge(alpha=kcfa.PARAMS.ridge, kernel="precomputed").fit(train, Y[others] - mean)
    assert_allclose(
        training.residuals(MEMBERS, training.weights(MEMBERS))[left_out],
        Y[left_out] - mean - ridge.predict(test),
    )


@pytest.mark.parametrize("values", [2, 12, 30])
def test_the_method_predicts_as_the_estimator_does(values):
    """With 12 values or more, the factors span the 13 members and no eigenproblem is needed."""
    y, params = Y[:, :values], kcfa.PARAMS
    training = Training(X, y, 4, params)
    expected = KCFA(gamma_x=training.gamma(), alpha=params.ridge).fit(X[MEMBERS], y[MEMBERS]).predict(X)
    assert_allclose(kcfa_weights(training.kernel, MEMBERS, y, params) @ y[MEMBERS], expected, atol=1e-9)
    assert np.allclose(training.weights(MEMBERS) @ y[MEMBERS], expected) == (values >= len(MEMBERS) - 1)


@pytest.mark.parametrize("count", [1, 3, 7])
def test_a_few_axes_predict_the_latent_scores_that_the_estimators_do(count):
    """The fills then go back to y along the axes, and the estimators by least squares."""

    def check():
        predictions = training.weights(MEMBERS) @ Y[MEMBERS], estimator.predict(X)
        assert_allclose(*(estimator.transform(X, y)[1] for y in predictions), atol=1e-7)
        assert np.linalg.matrix_rank(predictions[0] - Y[MEMBERS].mean(axis=0), tol=1e-6) == count

    training = Training(X, Y, 4, replace(kcfa.PARAMS, n_components=count))
    estimator = KCFA(count, gamma_x=training.gamma(), alpha=kcfa.PARAMS.ridge).fit(X[MEMBERS], Y[MEMBERS])
    check()

    # The estimator gives both views one share of their variance as the regulariser.
    gram = rbf_kernel(X[MEMBERS], gamma=Training(X, Y, 4, kcca.PARAMS).gamma())
    share = kcca.PARAMS.ridge / KernelCenterer().fit_transform(gram).trace()
    whitening = share * Y[MEMBERS].var(axis=0).sum() / Y.var(axis=0).sum()
    training = Training(X, Y, 4, replace(kcca.PARAMS, n_components=count, whitening=whitening))
    estimator = KCCA(count, gamma_x=training.gamma(), regularization=share).fit(X[MEMBERS], Y[MEMBERS])
    check()


@pytest.mark.parametrize("method", METHODS[:2])
def test_keeping_every_axis_equals_the_shortcut_and_one_axis_does_not(inpaint, method):
    image, mask = bricks().astype(float), strokes() | strokes()[::-1, ::-1]
    shortcut, every, one = (inpaint(image, mask, method=method, n_components=n) for n in (None, 999, 1))
    assert_allclose(every, shortcut, atol=0.05)
    assert np.abs(one - shortcut)[mask].mean() > 1


def test_kccas_error_is_that_of_the_canonical_variates():
    y = Y[:, :5]
    training = Training(X, y, 4, kcca.PARAMS)
    eta = kcca.PARAMS.whitening * y.var(axis=0).sum()
    covariance = np.cov(y[MEMBERS].T, bias=True) + eta * np.eye(5)
    whitened = training.residuals(MEMBERS, training.weights(MEMBERS)) @ linalg.inv(linalg.sqrtm(covariance))
    assert_allclose(training.errors(MEMBERS), eta * np.square(whitened).sum(axis=1))
    share = (
        kcca.PARAMS.ridge / KernelCenterer().fit_transform(training.kernel[np.ix_(MEMBERS, MEMBERS)]).trace()
    )
    estimator = KCCA(gamma_x=training.gamma(), regularization=share).fit(X[MEMBERS], y[MEMBERS])
    assert_allclose(training.weights(MEMBERS) @ y[MEMBERS], estimator.predict(X))


def test_clustering_separates_two_relations():
    x = np.random.default_rng(1).normal(size=(129, 1))
    kind = (np.argsort(np.argsort(abs(x[:-1, 0] - x[-1]))) >= 64) ^ (np.arange(128) % 8 == 0)
    y = x[:-1] + 10 * kind[:, None]
    near, far = Training(x, y, 0, replace(kcfa.PARAMS, clusters=2, ridge=5, rounds=3)).form_clusters()
    assert not kind[near].any()
    assert kind[far].all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("patch_size", [3, 17, 19, 63])
def test_a_periodic_texture_is_restored_at_any_patch_size(method, patch_size):
    image = np.tile(photo(6, 5), (25, 30, 1))
    mask = np.pad(strokes(), ((0, 102), (0, 94)))
    mask[-2:, -3:] = True
    assert psnr(image, kcfa_fast.inpaint(image, mask, method=method, patch_size=patch_size), mask) > 30


@pytest.mark.parametrize("method", METHODS)
def test_a_hole_deeper_than_the_search_is_filled(method):
    image = np.tile(np.repeat(np.uint8([40, 160]), 4), (260, 33))
    mask = disc(image.shape, 80)
    result = kcfa_fast.inpaint(image * ~mask, mask, method=method)
    boundary = mask & ~disc(image.shape, 72)
    assert (
        psnr(image, result, boundary) > psnr(image, np.full(image.shape, 100), boundary) + 10
    )  # the stripes go on
    assert result.min() >= 40


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_number_of_clusters_changes_the_fill(method):
    fills = [kcfa_fast.inpaint(photo(), strokes(), method=method, n_clusters=n) for n in (None, 4, 1, 16)]
    assert [np.array_equal(fill, fills[0]) for fill in fills] == [True, True, False, False]


@pytest.mark.parametrize("method", METHODS)
def test_separate_holes_on_threads_give_the_bits_of_one_queue(method):
    mask = np.kron(np.random.default_rng(0).random((40, 60)) < 0.04, np.ones((5, 5), bool))
    one, many = (kcfa_fast.inpaint(photo(200, 300) / 3, mask, method=method, workers=n) for n in (1, 3))
    assert_array_equal(many, one)


@pytest.mark.parametrize("inpaint", [kcfa_fast.inpaint, reference.inpaint])
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"method": "kcfa", "patch_size": 8}, ValueError, "odd"),
        ({"method": "kcfa", "patch_size": 65}, ValueError, "at most 63"),
        ({"method": "kcca", "n_clusters": 0}, ValueError, "at least 1"),
        ({"method": "kcca", "n_clusters": 2.0}, TypeError, "integer"),
        ({"method": "criminisi", "n_clusters": 2}, ValueError, "does not use n_clusters"),
        ({"method": "kcfa", "return_error": True}, ValueError, "does not use return_error"),
        ({"method": "kcca", "n_components": 0}, ValueError, "at least 1"),
        ({"n_components": 3}, ValueError, "does not use n_components"),
        ({"patch_size": 9}, ValueError, "does not use patch_size"),
    ],
)
def test_bad_options_are_named(inpaint, options, error, words):
    with pytest.raises(error, match=words):
        inpaint(photo(), strokes(), **options)
