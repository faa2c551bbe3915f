"""The README's first command, from an empty target folder"""

import os
import shlex
import subprocess
import time
from pathlib import Path

import baseline
from measure import PROJECT, Bench, print_table


def run(bench: Bench) -> None:
    before = seconds(baseline.extract(bench.scratch / "baseline"), bench.scratch / "before")
    now = seconds(PROJECT, bench.scratch / "now")
    print_table([f"{baseline.COMMIT}, s", "now, s", "ratio"], [[f"{before:.0f}", f"{now:.0f}", f"{now / before:.2f}"]])


def seconds(project: Path, target: Path) -> float:
    """Without the download of the crates, which depends on the network."""
    readme = (project / "README.md").read_text(encoding="utf-8")
    command = shlex.split(next(line for line in readme.splitlines() if line.startswith("cargo run")), comments=True)
    subprocess.run(["cargo", "fetch"], cwd=project, check=True, capture_output=True)
    environment = {**os.environ, "CARGO_TARGET_DIR": str(target)}
    start = time.perf_counter()
    subprocess.run(command, cwd=project, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start
