"""The KCCA paper's baseline: projecting a patch on the kernel principal axes of its training patches.

It follows Schölkopf et al. (1999), with the known pixels held fixed during the search for the pre-image. The
patches, their weights, the training sets and the rule for overlaps are those of the KCCA method.
"""

import numpy as np
from scores import Array

from kcfa_fast import gaussian_gram
from kcfa_fast.reference._kernels.linalg.eigen import leading_eigenpairs
from kcfa_fast.reference._kernels.methods.clustered.clustered import ClusteredFiller, Views
from kcfa_fast.reference._kernels.methods.clustered.clustering import centred


class KernelPCA(ClusteredFiller):
    # The best of a search along each setting, on crops of the benchmark's own images.
    components = 20
    bandwidth = 2.0  # in mean squared distances
    y_weight = 0.02  # of all the missing pixels; the known ones' weights sum to 1
    steps = 10  # of the fixed point

    def correlate(self, views: Views) -> tuple[Array, Array]:
        training = self.train(views)
        everyone = np.arange(len(training.y))
        y = training.y * np.sqrt(self.y_weight / training.y.shape[1])
        patches = np.hstack([training.x[:-1], y])
        gamma = 1 / (2 * self.bandwidth * patches.var(axis=0).sum() + self.params.floor)
        gram = gaussian_gram(patches, gamma=gamma)
        values, axes = leading_eigenpairs(centred(gram, everyone), min(self.components, len(y)))
        kept = values > self.params.floor
        projector, means = (axes[:, kept] / values[kept]) @ axes[:, kept].T, gram.mean(axis=0)

        known = np.square(training.x[:-1] - training.x[-1]).sum(axis=1)
        weights = np.full(len(y), 1 / len(y))
        for _ in range(self.steps):
            kernel = np.exp(-gamma * (known + np.square(y - weights @ y).sum(axis=1)))
            pull = (projector @ (kernel - means) + 1 / len(y)) * kernel
            if pull.sum() <= self.params.floor:
                break
            weights = pull / pull.sum()
        criterion = np.square(training.y - weights @ training.y).mean(axis=0)
        return weights @ views.y(self.sources.planes), criterion
