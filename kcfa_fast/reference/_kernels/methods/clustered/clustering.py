"""Clustering one target's training patches, and predicting it from one cluster.

Rows are samples. Those of ``x`` and of the Gram matrices end with the target's.
"""

import numpy as np

from kcfa_fast._core.constants import LEAST_MEMBERS
from kcfa_fast._core.types import Array, Pixels
from kcfa_fast._kernels.arguments import ClusteredParams
from kcfa_fast.reference._kernels.linalg.eigen import leading_eigenpairs
from kcfa_fast.reference._kernels.linalg.gram import gaussian_gram


def centred(gram: Array, members: Pixels) -> Array:
    """Every sample's kernel with the members, about the members' mean in feature space."""
    columns = gram[:, members] - gram[np.ix_(members, members)].mean(axis=0)
    return columns - columns.mean(axis=1, keepdims=True)


def ridge_weights(gram: Array, members: Pixels, ridge: float) -> Array:
    """The members' weights in kernel ridge regression's prediction of every sample."""
    kernel, n = centred(gram, members), len(members)
    return np.linalg.solve(kernel[members] + ridge * np.eye(n), kernel.T).T + 1 / n


def kcfa_weights(gram: Array, members: Pixels, y: Array, params: ClusteredParams) -> Array:
    """The same through KCFA's latent space: Eq. 24 to 36, with a fitted map from the x side to the y side."""
    kernel, scores = centred(gram, members), y[members] - y[members].mean(axis=0)
    squares, axes = leading_eigenpairs(scores.T @ kernel[members] @ scores, y.shape[1])
    kept = squares > params.least_eigenvalue * max(squares[0], 0)
    latent = kernel @ scores @ axes[:, kept] / np.sqrt(squares[kept])
    own = latent[members]
    return latent @ np.linalg.solve(own.T @ own + params.ridge * np.eye(own.shape[1]), own.T) + 1 / len(
        members
    )


class Training:
    """The first ``ring`` columns of ``x`` are the pixels beside the missing ones."""

    def __init__(self, x: Array, y: Array, ring: int, params: ClusteredParams) -> None:
        self.x, self.y, self.ring, self.params = x - x[:-1].mean(axis=0), y - y.mean(axis=0), ring, params
        gamma = self.gamma()
        self.kernel = gaussian_gram(self.x, self.x, gamma)
        self.outer = gaussian_gram(self.x[:, ring:], self.x[:, ring:], gamma)

    def gamma(self) -> float:
        norms = np.square(self.x).sum(axis=1)
        return 1 / (
            self.params.bandwidth * (2 * norms[:-1].mean() + self.params.outlier_share * norms[-1])
            + self.params.floor
        )

    def y_ridge(self, members: Pixels) -> float:
        """KCCA's regulariser on the members' scatter matrix of y."""
        return len(members) * self.params.whitening * (self.y.var(axis=0).sum() + self.params.floor)

    def latent_kernel(self, gram: Array, members: Pixels) -> Array:
        """The samples' inner products along the cluster's leading axes (KCFA Eq. 24 to 33, KCCA Eq. 7 to 11).

        Ridge regression on that kernel is the regression from the latent space. With every axis it predicts
        as on ``gram`` itself, so no eigenproblem is solved unless a number of axes is asked for.
        """
        params, n = self.params, len(members)
        if not params.n_components:
            return gram
        kernel = centred(gram, members)
        variances, vectors = leading_eigenpairs(kernel[members], n)
        kept = variances > params.least_eigenvalue * max(variances[0], 0)
        if not kept.any():
            return gram
        coordinates = kernel @ vectors[:, kept] / np.sqrt(variances[kept])
        scores = self.y[members] - self.y[members].mean(axis=0)
        products, scales = scores @ scores.T, np.ones(kept.sum())
        if params.whitening:
            scales = (variances[kept] + params.ridge) ** -0.5
            products = np.linalg.solve(products + self.y_ridge(members) * np.eye(n), products)
        own = coordinates[members] * scales
        strengths, axes = leading_eigenpairs(own.T @ products @ own, len(scales))
        if params.n_components < len(scales):
            shared = np.count_nonzero(strengths > params.least_eigenvalue * max(strengths[0], 0))
            axes = axes[:, : max(min(params.n_components, int(shared)), 1)]
        latent = coordinates @ np.linalg.qr(scales[:, None] * axes)[0]
        return latent @ latent.T

    def weights(self, members: Pixels) -> Array:
        return ridge_weights(self.latent_kernel(self.kernel, members), members, self.params.ridge)

    def residuals(self, members: Pixels, weights: Array) -> Array:
        """Of every training patch; a member is predicted by the others."""
        residuals = self.y - weights[:-1] @ self.y[members]
        residuals[members] /= 1 - weights[members].diagonal()[:, None]
        return residuals

    def errors(self, members: Pixels) -> Array:
        """Squared, in the latent space: KCFA's axes are orthonormal (Eq. 19), and KCCA's whiten y (Eq. 1)."""
        residuals = self.residuals(members, self.weights(members))
        errors = np.square(residuals).sum(axis=1)
        if self.params.whitening:
            scores = self.y[members] - self.y[members].mean(axis=0)
            ridge = self.y_ridge(members)
            crossed = scores @ residuals.T  # Woodbury's identity, times the regulariser
            shrunk = np.linalg.solve(scores @ scores.T + ridge * np.eye(len(members)), crossed)
            errors -= (crossed * shrunk).sum(axis=0)
        return errors

    def form_clusters(self) -> list[Pixels]:
        """The clusters' members. They start as quantiles of the distance to the target."""
        samples = len(self.y)
        count = max(min(self.params.clusters, samples // LEAST_MEMBERS), 1)
        labels = np.argsort(np.argsort(-self.kernel[-1, :-1], kind="stable")) * count // samples
        for _ in range(self.params.rounds):
            best = np.argmin([self.errors(np.flatnonzero(labels == k)) for k in range(count)], axis=0)
            if np.bincount(best, minlength=count).min() < LEAST_MEMBERS:
                break
            labels = best
        return [np.flatnonzero(labels == k) for k in range(count)]

    def add_other_clusters(self, members: Pixels) -> Pixels:
        """Return every patch, with a ridge on the kernel of those that are no members, so they count less."""
        everyone = np.arange(len(self.y))
        outsiders = np.setdiff1d(everyone, members)
        self.kernel[outsiders, outsiders] += self.params.other_cluster_ridge
        return everyone

    def criterion(self, members: Pixels) -> float:
        """The cluster's error on the target's ring, predicted from the rest of x."""
        weights = ridge_weights(self.latent_kernel(self.outer, members), members, self.params.ridge)[-1]
        return float(np.square(weights @ self.x[members, : self.ring] - self.x[-1, : self.ring]).sum())
