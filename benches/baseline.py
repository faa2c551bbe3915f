"""The earlier release that speed is compared with."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import PROJECT, build_release

COMMIT = "114d7db"


def extract(folder: Path) -> Path:
    """Writes the project's files, as they were at that commit, into a new folder."""
    folder.mkdir(parents=True)
    archive = subprocess.run(["git", "-C", PROJECT, "archive", COMMIT], check=True, stdout=subprocess.PIPE)
    subprocess.run(["tar", "-x", "-C", folder], check=True, input=archive.stdout)
    return folder


def binary() -> Path:
    """The binary that SKILLBOOK_BASELINE names, or else a release build of that commit, which is kept in target/."""
    if named := os.environ.get("SKILLBOOK_BASELINE"):
        if not Path(named).is_file():
            raise SystemExit(f"SKILLBOOK_BASELINE is {named}, which is not a file. Unset it to build {COMMIT}.")
        return Path(named).resolve()

    kept = PROJECT / "target" / f"skillbook-{COMMIT}"
    if not kept.is_file():
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            source = extract(Path(scratch) / "source")
            # A shared target folder would have this build overwrite the binary that is being measured.
            shutil.copy(build_release(source, "--target-dir", source / "target"), kept)
    return kept
