"""`load` with a model, in a plain folder"""

import shutil
import statistics
import tarfile
from pathlib import Path

from accuracy import ENGLISH, MULTILINGUAL
from measure import Bench, Command, Cost, cost, output, print_table

MESSAGE = "Our pricing page gets visits but few people sign up. What should we change first?"
FIRST_LOADS = 3
WARM_LOADS = 21


def run(bench: Bench) -> None:
    folders = {model: plain_folder(bench, model) for model in (ENGLISH, MULTILINGUAL)}
    loads = {model: bench.skillbook(folder, "load", MESSAGE, "--format", "json") for model, folder in folders.items()}
    for load in loads.values():
        output(load)  # Downloads the model, off the clock.

    first = {model: first_cost(bench, load) for model, load in loads.items()}
    # In turns, so that a busy moment slows both alike.
    rounds = [{model: cost(load, runs=1) for model, load in loads.items()} for _ in range(WARM_LOADS)]
    warm = {model: statistics.median(costs[model].seconds for costs in rounds) for model in loads}

    def row(model: str, cold: Cost) -> list[str]:
        times = [f"{1000 * cold.seconds:,.0f}", f"{1000 * warm[model]:.0f}", f"{rounds[0][model].mib:.0f}"]
        return [Path(model).name, *times, f"{warm[model] / cold.seconds:.3f}", f"{warm[model] / warm[ENGLISH]:.1f}"]

    header = ["model", "first, ms", "later, ms", "later, MiB", "later / first", "later / MiniLM-L6's"]
    print_table(header, (row(model, cold) for model, cold in first.items()))


def first_cost(bench: Bench, load: Command) -> Cost:
    cache = bench.scratch / "empty-cache"
    env = {"XDG_CACHE_HOME": str(cache)}
    return cost(load, runs=FIRST_LOADS, env=env, before=lambda: shutil.rmtree(cache, ignore_errors=True))


def plain_folder(bench: Bench, model: str) -> Path:
    folder = bench.scratch / Path(model).name
    with tarfile.open(bench.data / "marketing-skills.tar.gz") as archive:
        archive.extractall(folder, [member for member in archive if member.name.endswith("/SKILL.md")], filter="data")
    (folder / "skillbook.yaml").write_text(f"search:\n  model: {model}\n")
    return folder
