"""Writing that leaves whole files or none."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kcfa_fast._cli.report import errors_for

_SIDECARS = (".aux.xml", ".ovr", ".msk")  # GDAL reads these beside a file, so they change with it


def check_free(path: Path, overwrite: bool) -> None:
    with errors_for(path):
        if path.exists() and not (overwrite and path.is_file()):
            raise ValueError(
                "is not a regular file" if overwrite else "already exists; --overwrite replaces it"
            )


@contextmanager
def drafts(paths: Sequence[Path], overwrite: bool) -> Iterator[dict[Path, Path]]:
    """Give each file a hidden name beside its place, and move them all in if the block succeeds.

    A writer may add a sidecar or a working file by extending that name.
    """
    places = {path: Path(os.path.realpath(path)) for path in paths}  # Write through a link, as `open` would.
    hidden = {
        path: place.with_name(f".kcfa-fast-{os.urandom(6).hex()}.part") for path, place in places.items()
    }
    try:
        for path, place in places.items():
            with errors_for(path):
                place.parent.mkdir(parents=True, exist_ok=True)
                hidden[path].touch(0o600 if place.exists() else 0o666, exist_ok=False)
        yield hidden
        for path, place in places.items():
            check_free(path, overwrite)  # It may have appeared during the fill.
            with errors_for(path):
                if place.exists():  # The old content must outlive a power cut until the new is on disk.
                    with hidden[path].open("rb+") as file:
                        os.fsync(file.fileno())
                    shutil.copymode(place, hidden[path])
        for path, place in places.items():
            with errors_for(path):
                _move_in(hidden[path], place)
    finally:
        for draft in hidden.values():
            for suffix in ("", ".work", *_SIDECARS, *(f".work{sidecar}" for sidecar in _SIDECARS)):
                with suppress(OSError):
                    os.unlink(f"{draft}{suffix}")


def _move_in(draft: Path, place: Path) -> None:
    draft.replace(place)
    for suffix in _SIDECARS:
        if os.path.exists(f"{draft}{suffix}"):
            os.replace(f"{draft}{suffix}", f"{place}{suffix}")
        else:
            with suppress(OSError):
                os.unlink(f"{place}{suffix}")
