"""LPIPS (Zhang, Isola, Efros, Shechtman and Wang, 2018; VGG, version 0.1), averaged over a hole.

It needs the ``lpips`` extra, and downloads VGG-16's weights from Hugging Face. No fill uses them.
"""

import hashlib
import importlib.metadata
import io
from functools import cache

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from scores import Array
from torch.nn import functional

SIDE = 256  # of a square with the area at which a crop is compared
MARGIN = 0.04  # round the hole, over the side of a square with the photograph's area
BLOCKS = (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)  # VGG-16's convolutions
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet
HEADS_SHA256 = "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868"


@cache
def _weights() -> dict[str, torch.Tensor]:
    heads = importlib.metadata.distribution("lpips").locate_file("lpips/weights/v0.1/vgg.pth").read_bytes()
    # The file is a pickle from before PyTorch's safe format, so only the authors' own bytes are loaded.
    if hashlib.sha256(heads).hexdigest() != HEADS_SHA256:
        raise ValueError("the lpips package holds other weights than those of its version 0.1.4")
    vgg = load_file(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"))
    return vgg | torch.load(io.BytesIO(heads), "cpu", weights_only=False)


def _features(image: Array, size: tuple[int, int]) -> list[torch.Tensor]:
    pixels = np.array(Image.fromarray(image).convert("RGB").resize(size, Image.Resampling.LANCZOS)) / 255
    layer = torch.tensor((pixels - MEAN) / DEVIATION, dtype=torch.float32).permute(2, 0, 1)[None]
    found = []
    for block in BLOCKS:
        for number in block:
            weight, bias = (_weights()[f"features.{number}.{name}"] for name in ("weight", "bias"))
            layer = functional.conv2d(layer, weight, bias, padding=1).relu()
        found.append(functional.normalize(layer, dim=1))
        layer = functional.max_pool2d(layer, 2)
    return found


def lpips(truth: Array, fills: list[Array], mask: Array) -> list[float]:
    """Each fill's distance from the truth, on a crop round the hole. Lower is better."""
    margin = round(MARGIN * mask.size**0.5)
    box = tuple(slice(max(lines.min() - margin, 0), lines.max() + margin) for lines in np.nonzero(mask))
    hole = Image.fromarray(mask[box]).convert("L")
    width, height = (16 * round(SIDE / 16 * side / mask[box].size ** 0.5) for side in hole.size)
    true, distances = _features(truth[box], (width, height)), []
    for fill in fills:
        distance = 0.0
        for number, (own, other) in enumerate(zip(_features(fill[box], (width, height)), true, strict=True)):
            cells = ((own - other) ** 2 * _weights()[f"lin{number}.model.1.weight"]).sum(1)[0].numpy()
            shares = np.array(hole.resize(cells.shape[::-1], Image.Resampling.BOX), float)
            distance += np.average(cells, weights=shares)
        distances.append(distance)
    return distances
