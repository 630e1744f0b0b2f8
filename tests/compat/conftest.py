import numpy as np
import pytest
from skimage import data


@pytest.fixture
def rgb():
    return np.minimum(data.astronaut()[100:148, 200:264], 254)


@pytest.fixture
def holes(rgb):
    holes = np.zeros(rgb.shape[:2], bool)
    holes[10:14, 5:40] = holes[30:36, 50:56] = True
    return holes
