"""Routing with descriptions alone, in libraries of 24 real SKILL.md skills"""

import random
import re
import shutil
import statistics
import tarfile
from pathlib import Path

from accuracy import score
from libraries import write_lines
from measure import Bench, print_table

SIZE = 24
LIBRARIES = 20


def run(bench: Bench) -> None:
    with tarfile.open(bench.data / "skill-md.tar.gz") as archive:
        files = [member for member in archive if member.name.endswith("/SKILL.md")]
        archive.extractall(bench.scratch / "all", files, filter="data")
    uses = {path: listed_uses(path) for path in sorted((bench.scratch / "all").rglob("SKILL.md"))}
    usable = [path for path, lines in uses.items() if lines]
    figures = []
    for seed in range(LIBRARIES):
        library = bench.scratch / str(seed)
        chosen = random.Random(seed).sample(usable, SIZE)
        for path in chosen:
            shutil.copytree(path.parent, library / path.parent.name, dirs_exist_ok=True)
        inputs = ({"input": use, "skill": path.parent.name} for path in chosen for use in uses[path])
        figures.append(score(bench, library, write_lines(bench.scratch / "inputs.jsonl", inputs))[:3])
    means = [f"{statistics.mean(map(float, column)):.1f}" for column in zip(*figures, strict=True)]
    print_table(["set", "top-1, %", "accepted, %", "routed right, %"], [["SKILL.md", *means]])


def listed_uses(path: Path) -> list[str]:
    """The bullets under the body's "When to use" heading, which the router does not read."""
    section = re.search(r"(?is)\n#+ when to use.*?\n(.*?)\n#", path.read_text(encoding="utf-8"))
    return re.findall(r"(?m)^- (.{15,})", section[1]) if section else []
