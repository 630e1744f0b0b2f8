"""The package's layers, the constants that it shares with Cython, and what earlier releases stored."""

import ast
import doctest
import graphlib
import pickle
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kcfa_fast._core import constants

ROOT = Path(__file__).resolve().parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "kcfa_fast").rglob("*.py")
}
LAYERS = ["_core", "_kernels", "_ops", "_methods", "_pipeline", "_adapters"]  # then the entry points


def imports(name):
    """The package's modules that one imports: anywhere in it, for types only, or by `import_lazily`."""
    package = name if MODULES[name].stem == "__init__" else name.rpartition(".")[0]
    found = set()
    for node in ast.walk(ast.parse(MODULES[name].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            parents = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            base = ".".join(parents + [node.module] * bool(node.module))
            found |= {f"{base}.{a.name}" if f"{base}.{a.name}" in MODULES else base for a in node.names}
        elif isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "import_lazily":
            found.add(getattr(node.args[0], "value", None))
    return found & MODULES.keys()


def layer(name):
    if name.startswith("kcfa_fast.reference._kernels"):
        return LAYERS.index("_kernels")
    return next((i for i, folder in enumerate(LAYERS) if f"{name}.".startswith(f"kcfa_fast.{folder}.")), 9)


def test_no_import_cycle():
    graph = {name: imports(name) for name in MODULES}
    assert "kcfa_fast._adapters.dask_graph" in graph["kcfa_fast._adapters.dispatch"]
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_layers_import_one_way_and_no_method_imports_another():
    edges = [(name, other) for name in MODULES for other in imports(name)]
    assert [edge for edge in edges if layer(edge[0]) < layer(edge[1])] == []
    assert [
        edge for edge in edges if {"local", "exemplar"} <= {(name + "..").split(".")[2] for name in edge}
    ] == []


def test_cython_has_the_same_constants():
    text = (ROOT / "src/image/constants.pxd").read_text(encoding="utf-8")
    theirs = {name: float(value) for name, value in re.findall(r'([A-Z_]+) (?:= |")([-+.e\d]+)', text)}
    assert theirs == {name: value for name, value in vars(constants).items() if name.isupper()}


def test_the_reference_works_without_the_compiled_core(tmp_path):
    shutil.copytree(ROOT / "kcfa_fast", tmp_path / "kcfa_fast")
    code = f"""if True:
        import sys
        sys.path += {sys.path!r}
        import kcfa_fast.reference
        print(kcfa_fast.reference.inpaint([[2.0, 0.0, 2.0]], [[0, 1, 0]]))
        kcfa_fast.inpaint([[2.0, 0.0, 2.0]], [[0, 1, 0]])
    """
    result = subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.strip() == "[[2. 2. 2.]]"
    assert "its Cython core is not built" in result.stderr


@pytest.mark.parametrize("name", [name for name, path in MODULES.items() if b">>> " in path.read_bytes()])
def test_docstring_examples(name):
    result = doctest.testmod(import_module(name))
    assert result.attempted
    assert not result.failed


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_estimators_pickled_by_the_first_release_still_predict():
    with (ROOT / "tests/data/estimators-0.1.0.pickle").open("rb") as file:
        x, cases = pickle.load(file)
    assert len(cases) == 4
    for model, scores, predictions in cases:
        assert_allclose(model.transform(np.array(x)), scores, atol=1e-9)
        assert_allclose(model.predict(np.array(x)), predictions, atol=1e-7)
