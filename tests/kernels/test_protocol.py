"""The Protocol is the compiled kernels' stub, so it must say what both backends really take."""

import inspect

import pytest

from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast.reference import _kernels as reference_kernels

NAMES = [name for name in vars(Kernels) if not name.startswith("_")]


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def test_every_twin_is_declared():
    assert sorted(reference_kernels.__all__) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_kernel_and_twin_take_the_declared_parameters(kernels, name):
    kernel, declared = getattr(kernels, name), parameters(getattr(Kernels, name))
    assert parameters(getattr(reference_kernels, name)) == declared
    if not isinstance(kernel, type):  # An extension type does not show its constructor's signature.
        assert parameters(kernel) == declared
