"""Files with a position or no-data, through rasterio. They are read and written in windows."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.coords import disjoint_bounds
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from kcfa_fast._core.types import Array, Bools, Box

from .picture import Picture, check_size, damaged

# Formats that hold their own pixels. Others, such as VRT, can name any file or server.
_DRIVERS = ["GTiff", "JP2OpenJPEG", "PNG", "JPEG", "WEBP", "GIF", "BMP", "HFA", "AAIGrid", "SRTMHGT", "EHdr"]
_DRIVERS += ["ENVI"]
_LOSSLESS = {"NONE", "PACKBITS", "LZW", "DEFLATE", "ZSTD", "LZMA", "LERC", "LERC_DEFLATE", "LERC_ZSTD"}
_SETTINGS = {
    "GDAL_CACHEMAX": 64 << 20,
    "GDAL_TIFF_INTERNAL_MASK": True,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,
}
# Domains of metadata that GDAL derives from the file, or copies itself
_OWN_DOMAINS = {
    "IMAGE_STRUCTURE",
    "DERIVED_SUBDATASETS",
    "SUBDATASETS",
    "RPC",
    "COLOR_PROFILE",
    "ENVI",
    "EXIF",
}
_PREVIEW_SIDE = 4096

logging.getLogger("rasterio").setLevel(logging.CRITICAL)  # Errors are reported once, by us.

# A box, bands, places in the box, and their (C, N) values
Patch = tuple[Box, list[int], tuple[Array, Array], Array]


def settings() -> Any:
    return rasterio.Env(**_SETTINGS)


@contextmanager
def opened(path: Path, max_pixels: int, close: bool) -> Iterator[Raster | None]:
    """The raster, or None for a file with neither a position nor no-data."""
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    warnings.filterwarnings("ignore", category=rasterio.errors.NodataShadowWarning)
    with settings():
        try:
            dataset = rasterio.io.DatasetReader(path.absolute(), driver=_DRIVERS)
        except UnicodeEncodeError:
            raise ValueError("GDAL cannot open a name that is not UTF-8; rename the file") from None
        except rasterio.RasterioIOError:
            yield None
            return
        with dataset if close else nullcontext():
            raster = Raster(dataset)
            own_masks = ([MaskFlags.nodata], [MaskFlags.per_dataset])
            has_gaps = dataset.driver == "GTiff" and any(f in own_masks for f in dataset.mask_flag_enums)
            if has_gaps or raster.position:
                raster.check(max_pixels)
            yield raster if has_gaps or raster.position else None


class Raster:
    def __init__(self, dataset: Any) -> None:
        self._dataset, self._lock = dataset, threading.Lock()  # GDAL's datasets are not thread-safe.
        self.shape = dataset.height, dataset.width, dataset.count
        self.nodata: float | None = dataset.nodata
        self.is_rgb = dataset.colorinterp[:3] == (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
        self.has_colour_table = ColorInterp.palette in dataset.colorinterp
        self.alpha_band = (
            dataset.colorinterp.index(ColorInterp.alpha) if ColorInterp.alpha in dataset.colorinterp else None
        )
        self.position: dict[str, Any] = {}  # as arguments of `rasterio.open`
        if dataset.crs or not dataset.transform.is_identity:
            self.position = {"crs": dataset.crs, "transform": dataset.transform}
        elif dataset.gcps[0]:
            self.position = {"gcps": dataset.gcps[0], "crs": dataset.gcps[1] or rasterio.CRS()}
        if dataset.rpcs:
            self.position["rpcs"] = dataset.rpcs

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._dataset.dtypes[0])

    def check(self, max_pixels: int) -> None:
        dataset = self._dataset
        check_size(dataset.width, dataset.height, max_pixels, dataset.count)
        if dataset.subdatasets:
            raise ValueError("holds several rasters; split them with gdal_translate -sds")
        if len(set(dataset.dtypes)) != 1 or "complex" in dataset.dtypes[0]:
            raise ValueError(f"has bands of type {' and '.join(set(dataset.dtypes))}, which cannot be filled")

    def covers_same_place(self, position: dict[str, Any], shape: tuple[int, ...]) -> bool:
        """Whether another grid has the same corners to within half a pixel, or either has no position."""
        if "transform" not in position or "transform" not in self.position:
            return True
        if position["crs"] and self.position["crs"] and position["crs"] != self.position["crs"]:
            return False
        theirs, own = (np.reshape(tuple(grid["transform"]), (3, 3)) for grid in (position, self.position))
        corners = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])  # columns, rows and ones
        found = np.linalg.solve(own, theirs @ (corners * [[shape[1]], [shape[0]], [1]]))
        reach = max(self.shape[1] / shape[1], 1) / 2
        return np.allclose(found, corners * [[self.shape[1]], [self.shape[0]], [1]], rtol=0, atol=reach)

    @property
    def _extent(self) -> list[float]:
        corners = np.reshape(self._dataset.bounds, (2, 2))
        return [*corners.min(axis=0), *corners.max(axis=0)]

    def on_grid_of(self, other: Raster) -> Raster:
        """This raster, resampled as it is read if both have a position and their grids differ."""
        own, grid = self.position, other.position
        if self.shape[:2] == other.shape[:2] and self.covers_same_place(grid, other.shape):
            return self
        if not all("transform" in position and position["crs"] for position in (own, grid)):
            raise ValueError("is on another grid, and one of the two has no projection to resample it by")
        if disjoint_bounds(transform_bounds(own["crs"], grid["crs"], *self._extent), other._extent):
            raise ValueError("is of another place than the image")
        resampling = Resampling.nearest if self.has_colour_table else Resampling.cubic
        size = {"height": other.shape[0], "width": other.shape[1]}
        return Raster(
            WarpedVRT(self._dataset, **grid, **size, resampling=resampling, dtype="float32", nodata=np.nan)
        )

    def read(self, box: Box, bands: Sequence[int]) -> Array:
        """The values, as (rows, columns, bands)."""
        return self._read(self._dataset.read, box, bands)

    def masked(self, box: Box, bands: Sequence[int]) -> Bools:
        """The values that GDAL masks: by no-data, a mask band or transparency."""
        if any(MaskFlags.per_dataset in flags for flags in self._dataset.mask_flag_enums):
            return np.repeat(self._read(self._dataset.read_masks, box, [0]) == 0, len(bands), axis=2)
        return self._read(self._dataset.read_masks, box, bands) == 0

    def _read(self, read: Callable[..., Array], box: Box, bands: Sequence[int]) -> Array:
        with self._lock, damaged("raster"):
            return read([band + 1 for band in bands], window=Window.from_slices(*box)).transpose(1, 2, 0)

    def preview(self, patches: Sequence[Patch]) -> tuple[Picture, Bools]:
        """A picture of the first bands with the patches in it, and its gaps. A large raster is thinned."""
        step, shown = -(-max(self.shape[:2]) // _PREVIEW_SIDE), range(3 if self.shape[2] >= 3 else 1)
        lines = [(slice(y, y + 1), slice(0, self.shape[1])) for y in range(0, self.shape[0], step)]
        pixels = np.vstack([self.read(line, shown)[:, ::step].copy() for line in lines])
        gaps = np.vstack([self.masked(line, shown)[:, ::step].all(axis=2) for line in lines])
        for box, bands, (rows, columns), values in patches:
            rows, columns = rows + box[0].start, columns + box[1].start
            kept = (rows % step == 0) & (columns % step == 0)
            for band, fills in zip(bands, values, strict=True):
                if band in shown:
                    pixels[rows[kept] // step, columns[kept] // step, band] = fills[kept]
                    gaps[rows[kept] // step, columns[kept] // step] = False
        if self.has_colour_table:
            pixels = np.array(list(self._dataset.colormap(1).values()), np.uint8)[pixels[..., 0], :3]
        return Picture.of(pixels, "raster"), gaps

    def write(self, patches: Sequence[Patch], draft: Path) -> None:
        """Write a GeoTIFF like this raster, with the patches in it.

        They go into an uncompressed copy first. Rewritten in place, a compressed block would leave the old
        one in the file.
        """
        work = Path(f"{draft}.work")
        with damaged("raster"):
            rasterio.shutil.copy(
                self._without_stale_metadata(), work, "GTiff", TILED=True, BIGTIFF="IF_SAFER"
            )
        with rasterio.open(work, "r+") as copy:
            for band in copy.indexes:
                for domain, tags in self._further_metadata(band).items():
                    copy.update_tags(band, domain, **tags)
            for box, bands, places, values in patches:
                window, numbers = Window.from_slices(*box), [band + 1 for band in bands]
                pixels = copy.read(numbers, window=window)
                pixels[:, places[0], places[1]] = values
                copy.write(pixels, numbers, window=window)
                if copy.mask_flag_enums[0] == [MaskFlags.per_dataset]:
                    valid = copy.read_masks(1, window=window)
                    valid[places] = 255
                    copy.write_mask(valid, window=window)
        rasterio.shutil.copy(work, draft, **self._creation_options())
        if further := self._further_metadata(0):
            _add_to_sidecar(Path(f"{draft}.aux.xml"), further)

    def write_errors(self, patches: Sequence[Patch], draft: Path) -> None:
        """Write one band in the same place: the largest of the patches' values, and 0 elsewhere."""
        work = Path(f"{draft}.work")
        size = self.shape[1], self.shape[0], 1
        with rasterio.open(
            work, "w+", "GTiff", *size, dtype="float32", tiled=True, **self.position
        ) as errors:
            for box, _, places, values in patches:
                pixels = errors.read(1, window=Window.from_slices(*box))
                pixels[places] = np.maximum(pixels[places], values[0])
                errors.write(pixels, 1, window=Window.from_slices(*box))
        rasterio.shutil.copy(work, draft, "GTiff", TILED=True, COMPRESS="DEFLATE", BIGTIFF="IF_SAFER")

    def _further_metadata(self, band: int) -> dict[str, dict[str, str]]:
        """The domains that a copy leaves out; band 0 is the whole raster.

        GDAL 3.10's COPY_SRC_MDD would take them, but drops the bands' ordinary metadata instead.
        """
        domains = [
            name for name in self._dataset.tag_namespaces(band) if name and not name.startswith("xml:")
        ]
        return {name: self._dataset.tags(band, name) for name in domains if name not in _OWN_DOMAINS}

    def _without_stale_metadata(self) -> str:
        """A virtual copy with no statistics or histograms, and no XMP, which can hold a preview."""
        with rasterio.MemoryFile(ext="vrt") as file:
            rasterio.shutil.copy(self._dataset, file.name, "VRT")
            root = ElementTree.fromstring(file.read())
        for parent in list(root.iter()):
            for child in list(parent):
                name = child.get("key") or child.get("domain") or child.tag
                if name.startswith("STATISTICS_") or name in ("Histograms", "xml:XMP", "OverviewList"):
                    parent.remove(child)
        return ElementTree.tostring(root, "unicode")

    def _creation_options(self) -> dict[str, Any]:
        dataset = self._dataset
        structure, (height, width) = dataset.tags(ns="IMAGE_STRUCTURE"), dataset.block_shapes[0]
        compression = structure.get("COMPRESSION", "NONE" if dataset.driver == "GTiff" else "DEFLATE")
        options = {"COMPRESS": compression if compression in _LOSSLESS else "DEFLATE", "BIGTIFF": "IF_SAFER"}
        options |= {"PREDICTOR": structure.get("PREDICTOR", "1"), "NUM_THREADS": "ALL_CPUS"}
        if structure.get("LAYOUT") == "COG":
            options["PREDICTOR"] = {"1": "NO", "2": "STANDARD", "3": "FLOATING_POINT"}[options["PREDICTOR"]]
            # Averages of classes would be other classes, and only a picture surely has none.
            resampling = "AVERAGE" if self.is_rgb or self.dtype.kind == "f" else "NEAREST"
            resampling = structure.get("OVERVIEW_RESAMPLING", resampling)
            return options | {"driver": "COG", "BLOCKSIZE": width, "OVERVIEW_RESAMPLING": resampling}
        if dataset.driver == "GTiff" and width != dataset.width:
            options |= {"TILED": "YES", "BLOCKXSIZE": width, "BLOCKYSIZE": height}
        return options | {
            "driver": "GTiff",
            "INTERLEAVE": structure.get("INTERLEAVE", "PIXEL").replace("LINE", "PIXEL"),
        }


def _add_to_sidecar(path: Path, metadata: dict[str, dict[str, str]]) -> None:
    """A COG cannot be changed once it is written."""
    root = ElementTree.parse(path).getroot() if path.exists() else ElementTree.Element("PAMDataset")
    for domain, tags in metadata.items():
        group = ElementTree.SubElement(root, "Metadata", domain=domain)
        for key, text in tags.items():
            ElementTree.SubElement(group, "MDI", key=key).text = text
    path.write_text(ElementTree.tostring(root, "unicode"), encoding="utf-8")
