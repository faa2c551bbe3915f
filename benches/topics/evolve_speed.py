"""`evolve` on a million traces, beside the baseline"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import baseline
from libraries import Json, Synthetic, write_library
from measure import Bench, Cost, cost, output, print_table

JOBS = 40
TRACES = 1_000_000


def run(bench: Bench) -> None:
    log = bench.scratch / "traces.jsonl"
    with log.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(trace) + "\n" for trace in synthetic_traces(TRACES))
    header = ["skills", "`evolve`", f"{baseline.COMMIT}, s", "now, s", "ratio", f"{baseline.COMMIT}, MiB", "now, MiB"]
    for skills in [[], Synthetic(JOBS).skills()]:
        before, after = (costs(binary, skills, log) for binary in [baseline.binary(), bench.binary])
        print_table(header, [[str(len(skills)), f"`{name}`", *compared(before[name], after[name])] for name in before])


def compared(then: Cost, now: Cost) -> list[str]:
    seconds = [then.seconds, now.seconds, now.seconds / then.seconds]
    return [*(f"{figure:.1f}" for figure in seconds), f"{then.mib:.0f}", f"{now.mib:.0f}"]


def costs(binary: Path, skills: list[Json], log: Path) -> dict[str, Cost]:
    library = write_library(log.with_name("library"), skills)
    library.mkdir(exist_ok=True)
    output([binary, "--library", library, "init"])
    commands = [["record", str(log)], ["stats"], ["mine"], ["optimize"]]
    taken = {line[0]: cost([binary, "--library", library, "evolve", *line], runs=1) for line in commands}
    shutil.rmtree(library)
    return taken


def synthetic_traces(count: int) -> Iterator[Json]:
    """Forty jobs of three calls. One run in five strays through random tools, and so has a sequence of its own."""
    synthetic = Synthetic(JOBS)
    draw, jobs = synthetic.random, list(synthetic.topics)
    for number in range(count):
        job = draw.choice(jobs)
        strays = [f"get_{other}" for other in draw.sample(jobs, 4)] if draw.random() < 0.2 else []
        tools = [f"get_{job}", *strays, f"check_{job}", f"update_{job}"]
        yield {
            "id": f"t{number}",
            "input": f"{synthetic.sentence(job)} A{number}",
            "outcome": "success" if draw.random() < 0.85 else "failure",
            "calls": [{"tool": tool, "args": {"id": f"A{number}"}, "result": {"status": "open"}} for tool in tools],
        }
