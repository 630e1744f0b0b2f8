"""Memory, cancellation and forks."""

import gc
import importlib.abc
import os
import signal
import sys
import threading
import tracemalloc
from contextlib import suppress

import images
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scenes import PHOTO, canvas_of, disc, peak_bytes, strokes
from skimage import data

import kcfa_fast
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._kernels.loader import compiled
from kcfa_fast._pipeline.regions import find_regions
from kcfa_fast._pipeline.window import Reader, RegionResult


def long_hole(kind, height, width):
    y, x = np.ogrid[:height, :width]
    if kind == "cable":
        return np.abs(y - x * height / width) < 16
    return np.minimum(np.minimum(y, height - 1 - y), np.minimum(x, width - 1 - x)) < 40


@pytest.mark.parametrize("kind", ["cable", "border"])
def test_memory_does_not_grow_with_a_holes_length(kind):
    image, mask = images.mosaic(1600, 2400), long_hole(kind, 1600, 2400)
    assert peak_bytes(lambda: kcfa_fast.inpaint(image, mask, out=image, workers=1)) < 120e6


@pytest.mark.parametrize("texture", [True, False])
def test_a_cut_through_a_long_hole_leaves_no_seam(texture):
    image, mask = np.pad(data.gravel()[:160], ((0, 0), (0, 3500)), "symmetric"), np.zeros((160, 4012), bool)
    mask[60:100] = True
    regions = find_regions(mask, (False, False), compiled(kcfa_fast.instruction_set()))
    cuts = np.array([region.core[1].start for region in regions[1:]])
    assert len(cuts) > 4
    filled, error = kcfa_fast.inpaint(image, mask, texture=texture, return_error=True, workers=1)
    steps = np.abs(np.diff(filled[60:100].astype(float))).mean(axis=0)
    assert steps[cuts - 1].mean() < 1.4 * steps.mean()
    assert min(error[80, cuts - 1].mean(), error[80, cuts].mean()) > 0.7 * error[80].mean()
    assert_array_equal(kcfa_fast.inpaint(image, mask, texture=texture, workers=3), filled)


def test_the_pixels_read_do_not_grow_with_the_sources_distance(monkeypatch):
    sizes, crop = [], Reader.crop
    monkeypatch.setattr(Reader, "crop", lambda *a: sizes.append((c := crop(*a)).state.size) or c)
    image, (mask, source) = images.mosaic(2000, 2000), np.zeros((2, 2000, 2000), bool)
    mask[100::400, 100::400] = source[:200, :200] = True
    kcfa_fast.inpaint(image, mask, source=source)
    assert sum(sizes) < mask.size / 2


@pytest.mark.parametrize("method", ["local", "kcfa"])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_cancelled_call_frees_its_memory_though_its_traceback_is_kept(method, workers):
    def cancel(done, total):
        if done > 0.6 * total:
            raise KeyError

    mask = disc(PHOTO.shape, 100)
    kcfa_fast.inpaint(PHOTO, strokes(PHOTO.shape), method=method)  # for its imports
    gc.disable()
    tracemalloc.start()
    try:
        with pytest.raises(KeyError) as kept:
            kcfa_fast.inpaint(PHOTO, mask, method=method, workers=workers, progress=cancel)
        assert kept.tb is not None
        assert tracemalloc.get_traced_memory()[0] < 1e6
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_failure_of_the_error_map_leaves_out_as_it_was(monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("kcfa_fast._pipeline.run.write_errors", fail)
    out = np.zeros_like(PHOTO)
    with pytest.raises(MemoryError):
        kcfa_fast.inpaint(PHOTO, strokes(PHOTO.shape), out=out, return_error=True)
    assert not out.any()


def test_ctrl_c_during_the_write_back_leaves_out_whole(monkeypatch):
    image, mask = images.mosaic(900, 900), np.zeros((900, 900), bool)
    mask[50:53, 50:60] = mask[450:453, 450:460] = mask[850:853, 850:860] = True
    expected, calls, write = kcfa_fast.inpaint(image, mask), [], RegionResult.write

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        write(*arguments)

    monkeypatch.setattr(RegionResult, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        kcfa_fast.inpaint(image, mask, out=image)
    assert_array_equal(image, expected)


def test_a_long_interpolation_can_be_cancelled(kernels):
    def cancel():
        raise KeyError

    canvas = canvas_of(PHOTO / 255, disc(PHOTO.shape, 200))
    with pytest.raises(KeyError):
        kernels.Biharmonic(canvas.state, canvas.holes).solve(canvas.planes, 0, 10**9, 0, 1, cancel)


def child_finishes(work):
    if not (child := os.fork()):
        signal.alarm(20)
        work()
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
class TestForkWhileAnotherThread:
    def test_imports_a_module(self, monkeypatch):
        entered = threading.Event()

        class Slow(importlib.abc.MetaPathFinder, importlib.abc.Loader):
            def find_spec(self, name, *_):
                return importlib.util.spec_from_loader(name, self) if name == "slow_module" else None

            def exec_module(self, module):
                entered.set()
                threading.Event().wait(0.2)

        monkeypatch.setattr(sys, "meta_path", [Slow(), *sys.meta_path])
        thread = threading.Thread(target=import_lazily, args=["slow_module"])
        thread.start()
        entered.wait()
        assert child_finishes(lambda: import_lazily("slow_module"))
        thread.join()
        with suppress(KeyError):
            del sys.modules["slow_module"]
