"""The papers' equations as printed, and how each fails. docs/papers.md lists the repairs."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from scenes import photo
from scipy import linalg
from scipy.spatial.distance import pdist

from kcfa_fast import gaussian_gram
from kcfa_fast._methods.exemplar import kcfa
from kcfa_fast.decomposition import KCCA, KCFA
from kcfa_fast.reference._kernels.methods.clustered.clustering import Training, centred

PATCHES = sliding_window_view(photo(120, 120)[..., 1] / 1, (9, 9))[::3, ::3].reshape(-1, 81)
TARGET = PATCHES[700]
NEAREST = PATCHES[np.argsort(np.square(PATCHES - TARGET)[:, :54].sum(axis=1))[1:65]]
X, Y = NEAREST[:, :54], NEAREST[:, 54:]  # six known rows, and three missing
N = len(X)
YC = Y - Y.mean(axis=0)
KC = centred(gaussian_gram(X, gamma=1 / pdist(X, "sqeuclidean").mean()), np.arange(N))
L, M, P = KC @ YC / N, KC @ KC / N, YC.T @ YC / N  # KCCA's Eq. 9 to 11, before the regularisers


@pytest.mark.parametrize(
    ("estimator", "strengths", "matrix"),
    [
        (KCFA(5), "singular_values_", YC.T @ KC @ YC),
        (
            KCCA(5, regularization=0.01),
            "correlations_",
            linalg.solve(P + 0.01 * P.trace() * np.eye(27), L.T)
            @ linalg.pinvh(M + 0.01 * KC.trace() / N * KC)
            @ L,
        ),
    ],
    ids=["KCFA 8, 9 and 27", "KCCA 7 and 8"],
)
def test_the_eigenvalues_belong_on_the_right(estimator, strengths, matrix):
    """The axes that the estimators find by another route meet the repaired equation, and not the printed."""
    model = estimator.set_params(gamma_x=1 / pdist(X, "sqeuclidean").mean()).fit(X, Y)
    axes, squares = linalg.lstsq(YC, model.transform(X, Y)[1])[0], getattr(model, strengths) ** 2
    product = matrix @ axes
    assert linalg.norm(product - axes * squares) < 1e-6 * linalg.norm(product)
    # From the left, a diagonal matrix scales rows. No choice of one comes near.
    best = (product * axes).sum(axis=1, keepdims=True) / np.square(axes).sum(axis=1, keepdims=True)
    assert linalg.norm(product - best * axes) > 0.05 * linalg.norm(product)


def printed_step(scale):
    """Eq. 36's step from the mean, V U' (phi(x) - mean), with the axes V and the scores of x."""
    model = KCFA().fit(X * scale, Y * scale)
    scores, latent = model.transform(X * scale, Y * scale)
    axes = linalg.lstsq(YC * scale, latent)[0]
    return scores @ axes.T, axes, scores


def test_kcfa_36_ignores_the_images_scale():
    step = printed_step(1)[0]
    assert_allclose(printed_step(1 / 255)[0], step, atol=1e-6)
    assert linalg.norm(step, axis=1).max() <= np.sqrt(2)
    assert linalg.norm(YC - step) > 0.98 * linalg.norm(YC)  # on 0 to 255, no better than the mean
    assert linalg.norm(Y - KCFA().fit(X, Y).predict(X)) < 0.5 * linalg.norm(YC)


def test_kcfa_41_is_zero_for_any_patch():
    step, axes, scores = printed_step(1)
    assert_allclose(scores - step @ axes, 0, atol=1e-9)


def test_in_sample_errors_freeze_the_clusters():
    training = Training(np.vstack([X, TARGET[:54]]), Y, 9, kcfa.PARAMS)
    labels = np.arange(N) % 4
    clusters = [np.flatnonzero(labels == k) for k in range(4)]
    printed = [np.square(Y - training.weights(members)[:-1] @ Y[members]).sum(axis=1) for members in clusters]
    repaired = [training.errors(members) for members in clusters]
    moved = [np.mean(np.argmin(errors, axis=0) != labels) for errors in (printed, repaired)]
    assert moved[0] < moved[1] / 3


def test_the_printed_bandwidth_switches_the_kernel_off():
    gram = gaussian_gram(X, gamma=1 / (2 * pdist(X).var()))
    assert np.median(gram) < 0.05 * np.median(gaussian_gram(X, gamma=1 / pdist(X, "sqeuclidean").mean()))


def test_kcca_10_and_11_are_indefinite_with_the_regulariser_subtracted():
    for matrix, regulariser in (M, 0.01 * KC), (P, 0.01 * P.trace() * np.eye(len(P))):
        assert linalg.eigvalsh(matrix - regulariser)[0] < -1e-4
        assert linalg.eigvalsh(matrix + regulariser)[0] > -1e-12


def test_kcca_19_prefers_a_cluster_that_is_far_from_the_target():
    model = KCCA(regularization=1e-3).fit(X, Y)

    def criterion(x):
        s, t = model.transform(x, model.predict(x))
        miss = s - model.correlations_ * t
        assert_allclose(miss, (1 - model.correlations_**2) * s, atol=1e-6)
        return np.square(miss).mean()

    assert criterion(X + 1000) < criterion(X)
