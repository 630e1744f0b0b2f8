"""The two-view estimators and the Gram matrix, against scikit-learn and SciPy."""

import inspect
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import peak_bytes
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import CCA, PLSSVD
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.estimator_checks import parametrize_with_checks

import kcfa_fast
from kcfa_fast import decomposition, reference
from kcfa_fast.reference import decomposition as reference_estimators

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(60, 5)), RNG.normal(size=(9, 5))
Y = np.tanh(X @ RNG.normal(size=(5, 3))) + 0.3 * RNG.normal(size=(60, 3)) + 4
LINEAR = {"kernel_x": "linear", "kernel_y": "linear"}


@pytest.fixture(params=[decomposition, reference_estimators], ids=["compiled", "reference"])
def module(request):
    return request.param


@pytest.fixture(params=[kcfa_fast, reference], ids=["compiled", "reference"])
def gram(request):
    return request.param.gaussian_gram


def assert_same_up_to_sign(actual, expected, **tolerance):
    assert_allclose(actual * np.sign((actual * expected).sum(axis=0)), expected, **tolerance)


@parametrize_with_checks(
    [
        decomposition.KCFA(),
        decomposition.KCCA(),
        decomposition.KCCA(4, kernel_y="gaussian"),
        reference_estimators.KCFA(**LINEAR),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("rows", [60, 4], ids=["tall", "wide"])
def test_linear_kcfa_is_plssvd(module, rows):
    ours, theirs = module.KCFA(2, **LINEAR), PLSSVD(2, scale=False)
    scores = (model.fit(X[:rows], Y[:rows]).transform(NEW, Y[:9]) for model in (ours, theirs))
    for actual, expected in zip(*scores, strict=True):
        assert_same_up_to_sign(actual, expected, atol=1e-9)


def test_linear_kcca_is_cca(module):
    ours = module.KCCA(3, regularization=0, **LINEAR).fit(X, Y)
    theirs = CCA(3, tol=1e-14, max_iter=9999).fit(X, Y).transform(X, Y)
    for actual, expected in zip(ours.transform(X, Y), theirs, strict=True):
        assert_same_up_to_sign(actual, expected / expected.std(axis=0), atol=1e-4)
    assert_allclose(ours.correlations_, np.cos(linalg.subspace_angles(X - X.mean(0), Y - Y.mean(0)))[::-1])


def test_gaussian_kcfa_solves_the_papers_eigenproblem(module):
    model = module.KCFA(4, kernel_y="gaussian").fit(X, Y)
    kx, ky = (
        KernelCenterer().fit_transform(rbf_kernel(v, gamma=g))
        for v, g in [(X, model.gamma_x_), (Y, model.gamma_y_)]
    )
    assert_allclose(model.singular_values_**2, np.sort(linalg.eigvals(kx @ ky).real)[::-1][:4])
    s, t = model.transform(X, Y)
    assert_allclose(s.T @ t, np.diag(model.singular_values_), atol=1e-8)


def test_kcca_with_every_component_is_kernel_ridge_regression(module):
    model = module.KCCA(regularization=0.01).fit(X, Y)
    centre = KernelCenterer().fit(rbf_kernel(X, gamma=model.gamma_x_))
    train, test = (centre.transform(rbf_kernel(rows, X, gamma=model.gamma_x_)) for rows in (X, NEW))
    ridge = KernelRidge(alpha=0.01 * train.trace(), kernel="precomputed").fit(train, Y - Y.mean(axis=0))
    assert_allclose(model.predict(NEW), ridge.predict(test) + Y.mean(axis=0))


@pytest.mark.parametrize("name", decomposition.__all__)
def test_the_preimage_picks_a_branch_where_the_mean_falls_between(module, name):
    x = np.linspace(0, 1, 200)[:, None]
    y = np.where(np.arange(200) % 4, 1, -1) * (2 + x[:, 0])
    estimator = getattr(module, name)
    assert np.abs(estimator().fit(x, y).predict(x) - (2 + x[:, 0])).min() > 0.5
    assert_allclose(estimator(kernel_y="gaussian", gamma_y=1).fit(x, y).predict(x), 2 + x[:, 0], atol=0.15)


@pytest.mark.parametrize("name", decomposition.__all__)
@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_a_constant_view_shares_nothing(module, name, kernel):
    model = getattr(module, name)(kernel_x=kernel, kernel_y=kernel).fit(X, np.full(60, 3.0))
    assert model.transform(NEW).shape == (9, 0)
    assert_array_equal(model.predict(NEW), 3)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"n_components": 0}, ValueError),
        ({"kernel_y": "rbf"}, ValueError),
        ({"gamma_x": -1}, ValueError),
        ({"regularization": "none"}, TypeError),
    ],
)
def test_bad_options_are_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        decomposition.KCCA(**options).fit(X, Y)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 20), st.sampled_from("fd"))
def test_gram_kernel_is_rbf_kernel(kernels, rows, columns, features, dtype):
    a, b = np.split(np.random.default_rng(rows).normal(size=(rows + columns, features)).astype(dtype), [rows])
    actual = kernels.gaussian_gram(a, b, 0.1)
    assert actual.dtype == dtype
    assert_allclose(actual, rbf_kernel(a, b, gamma=0.1), atol=30 * np.finfo(dtype).eps)
    assert_array_equal(kernels.gaussian_gram(a, a, 0.1), kernels.gaussian_gram(a, a.copy(), 0.1))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e7), (1e9, 0), (1e200, 0)])
def test_gram_is_accurate_at_any_scale_and_offset(gram, scale, offset):
    rows = np.asfortranarray(np.vstack([X, X[:2]]) * scale + offset)
    expected = np.exp(-cdist(rows, rows, "sqeuclidean") / 5)
    assert_allclose(gram(rows), expected, atol=1e-12)
    assert_allclose(gram(rows[:7], rows), expected[:7], atol=1e-12)


def test_gram_spans_several_tiles(gram):
    rows = RNG.normal(size=(70, 3000))
    assert_allclose(gram(rows), rbf_kernel(rows))


def test_gram_dtypes_and_shapes(gram):
    assert inspect.signature(gram) == inspect.signature(kcfa_fast.gaussian_gram)
    assert gram(X.astype(">f4")).dtype == np.float32
    assert gram(X.astype("f4"), X).dtype == gram([[1], [2]]).dtype == np.float64
    assert gram(X[:0], X).shape == (0, 60)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((X[0],), ValueError, "shape"),
        ((X, Y), ValueError, "columns"),
        ((X * 1j,), TypeError, "complex"),
        ((X, X * np.nan), ValueError, "NaN"),
        ((X, None, -1), ValueError, "gamma"),
        ((X, None, "scale"), TypeError, "gamma"),
    ],
)
def test_gram_names_bad_input(gram, arguments, error, words):
    with pytest.raises(error, match=words):
        gram(*arguments)


def test_the_default_method_loads_neither_lapack_nor_scikit_learn(tmp_path):
    script = """import sys, numpy, kcfa_fast
kcfa_fast.inpaint(numpy.arange(400.0).reshape(20, 20), numpy.eye(20))
print([name for name in sys.modules if name.startswith(("sklearn", "kcfa_fast._compiled.clustered"))])"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "[]"


@pytest.mark.parametrize("module", [decomposition, reference_estimators])
def test_tied_eigenvalues_still_give_an_axis(module):
    for classes in range(3, 60):
        views = np.eye(classes)[np.arange(4 * classes) % classes]
        scores = module.KCFA(1, kernel_x="linear").fit(views, views).transform(views)
        assert scores.var() == pytest.approx(1 / classes)


@pytest.mark.parametrize("kernel_y", ["linear", "gaussian"])
def test_many_rows_are_taken_in_batches(kernel_y):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 20_000, 2))
    model = decomposition.KCCA(2, kernel_y=kernel_y).fit(x[:400], np.sin(x[:400]))
    for call in (lambda a, b: np.hstack(model.transform(a, b)), lambda a, _: model.predict(a)):
        assert peak_bytes(partial(call, x, y)) < 60e6  # One whole kernel matrix has 64 MB.
        assert_allclose(call(x, y)[-9:], call(x[-9:], y[-9:]), atol=1e-6)
