"""A warm `load` of skills that are released in place, beside the same skills in a versioned tree"""

import tarfile
import time
from pathlib import Path

from measure import Bench, cost, output, print_table

MESSAGE = "write a cold email to a head of sales"
IDENTITY = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]


def run(bench: Bench) -> None:
    repository, tree = bench.scratch / "repository", bench.scratch / "tree"
    with tarfile.open(bench.data / "marketing-skills.tar.gz") as archive:
        archive.extractall(repository, filter="data")
    tree.mkdir()
    for command in (["init"], ["import", str(repository)], ["promote", "--all", "--force", "--reason", "benchmark"]):
        output(bench.skillbook(tree, *command))
    for command in (["init", "-q"], ["add", "-A"], [*IDENTITY, "commit", "-qm", "skills"]):
        output(["git", "-C", repository, *command])
    output(bench.skillbook(repository, "init", "--in-place"))

    def warm_seconds(library: Path) -> float:
        load = bench.skillbook(library, "load", MESSAGE)
        for _ in range(2):
            output(load)
            # A file that has only just changed is not trusted to be settled.
            time.sleep(0.2)
        return cost(load, runs=41).seconds

    versioned, in_place = warm_seconds(tree), warm_seconds(repository)
    row = ["48", f"{1000 * versioned:.1f}", f"{1000 * in_place:.1f}", f"{in_place / versioned:.2f}"]
    print_table(["skills", "tree, ms", "in place, ms", "ratio"], [row])
