import inspect
import subprocess
import sys

import patchmatch
import pytest
from rasterio.fill import fillnodata
from skimage.restoration import inpaint_biharmonic

from kcfa_fast.compat import patchmatch as our_patchmatch
from kcfa_fast.compat import rasterio as our_rasterio
from kcfa_fast.compat import skimage as our_skimage


@pytest.mark.parametrize(
    ("peer", "module"),
    [
        (inpaint_biharmonic, our_skimage),
        (fillnodata, our_rasterio),
        (patchmatch.inpaint, our_patchmatch),
        (patchmatch.set_random_seed, our_patchmatch),
        (patchmatch.set_verbose, our_patchmatch),
    ],
)
def test_signatures(peer, module):
    def parameters(function):
        return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

    assert parameters(getattr(module, peer.__name__)) == parameters(peer)


def test_no_peer_is_imported(tmp_path):
    code = (
        "from kcfa_fast.compat import opencv, patchmatch, rasterio, skimage; import sys; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"cv2", "patchmatch", "rasterio", "skimage", "PIL"} & set(modules)
