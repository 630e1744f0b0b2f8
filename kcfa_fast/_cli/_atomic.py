"""Writing that leaves whole files or none."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ._report import blaming


def write_all(contents: Mapping[Path, bytes], *, overwrite: bool) -> None:
    """Write each file under a hidden name beside its place, and only then move them all in."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, content in contents.items():
            with blaming(path):
                replacing = path.exists()
                if replacing and not overwrite:  # It appeared during the fill.
                    raise ValueError("already exists; --overwrite replaces it")
                place = path.resolve()  # Write through a link, as `open` would.
                place.parent.mkdir(parents=True, exist_ok=True)
                draft = place.with_name(f".kcfa-fast-{os.urandom(6).hex()}.part")
                with draft.open("xb") as file:
                    cleanup.callback(draft.unlink, missing_ok=True)
                    if replacing:
                        shutil.copymode(place, draft)
                    file.write(content)
                    if replacing:  # The old content must outlive a power cut until the new is on disk.
                        file.flush()
                        os.fsync(file.fileno())
                drafts[draft] = place
        for draft, place in drafts.items():
            with blaming(place):
                draft.replace(place)
