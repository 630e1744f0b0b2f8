import signal
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

# The checkout's kcfa_fast/ has no compiled core, and would shadow the installed package.
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parents[1]]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c():
    """A shell starts background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["baseline", "avx2", "avx512"], scope="session")
def kernels(request):
    """The compiled kernels of each instruction set that this machine can run."""
    from kcfa_fast._kernels import loader

    if request.param not in loader.instruction_sets():
        pytest.skip(f"{request.param} is not built, or not supported by this processor")
    return loader.compiled(request.param)


@pytest.fixture(params=["kcfa_fast", "kcfa_fast.reference"])
def inpaint(request):
    return import_module(request.param).inpaint
