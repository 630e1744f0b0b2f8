"""From a call's arguments to its fill. Dask, xarray and palette images each need more than their values."""

import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.stack import Stack
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._methods.registry import check_method
from kcfa_fast._pipeline.run import run
from kcfa_fast._pipeline.stack import run_stack

from .protocol import InpaintFunction

_OPTIONS = [field.name for field in fields(Options)]


def call(backend: Callable[[], Kernels], arguments: dict[str, Any]) -> Any:
    """Carry out `inpaint` or `inpaint_stack`, given its arguments by name.

    The backend is a plain function, which Dask can send to a worker that has another instruction set.
    """
    guide = arguments["guide"]
    given = {name: arguments[name] for name in _OPTIONS if name in arguments}
    given["guide"] = None if guide is None else guide is not False
    given["texture_from"] = arguments["texture_from"] is not None
    options = Options(**given)
    check_method(options)
    if options.texture_from and options.texture in (False, 0):
        raise ValueError("texture_from gives texture, which texture=False forbids")
    stack = Stack(arguments["kind"], arguments["times"]) if "stack" in arguments else None
    inputs = Inputs(
        image=arguments["image" if stack is None else "stack"],
        mask=arguments["mask"],
        source=arguments["source"],
        guide=guide if options.guide else None,
        channel_axis=arguments["channel_axis"],
        out=arguments["out"],
        texture_from=arguments["texture_from"],
    )
    return _fill_container(partial(_fill_array, backend), inputs, options, stack)


def _fill_array(backend: Callable[[], Kernels], inputs: Inputs, options: Options, stack: Stack | None) -> Any:
    return run(backend(), inputs, options) if stack is None else run_stack(backend(), inputs, options, stack)


def _fill_container(fill: InpaintFunction, inputs: Inputs, options: Options, stack: Stack | None) -> Any:
    """Apply ``fill``, which takes plain arrays, to whatever the image is."""
    image = inputs.image
    if _is_a(image, "xarray", "DataArray") or _is_a(image, "xarray", "Dataset"):
        fill_labelled = import_lazily("kcfa_fast._adapters.xarray_labels").fill_labelled
        return fill_labelled(partial(_fill_container, fill), inputs, options, stack)
    if _is_a(image, "dask.array", "Array"):
        if stack is not None:
            return import_lazily("kcfa_fast._adapters.dask_stack").fill_stack_lazily(
                fill, inputs, options, stack
            )
        return import_lazily("kcfa_fast._adapters.dask_graph").fill_lazily(fill, inputs, options)
    if stack is None and _is_a(image, "PIL.Image", "Image") and image.mode in ("P", "PA"):
        return import_lazily("kcfa_fast._adapters.palette").fill_palette(fill, inputs, options)
    return fill(inputs, options, stack)


def _is_a(value: object, module: str, name: str) -> bool:
    """Whoever holds an instance has imported its module, so there is no need to."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
