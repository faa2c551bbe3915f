"""Learning from traces"""

import json
import random
import shutil
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, product
from pathlib import Path

from libraries import Json, Synthetic, read_lines, write_lines
from measure import Bench, Cost, cost, growth, output, print_table

FOLDS = 5
JOBS = 40


def run(bench: Bench) -> None:
    header = ["set", "`min_success_rate`", "candidates", "coverage", "purity", "most paths"]
    print_table(header, [mining(bench, *row) for row in [("agentdojo", 0.7), ("agentdojo", 0.5), ("star", 0.7)]])
    small, large = costs(bench, 100_000), costs(bench, 1_000_000)
    rows = [
        [f"`{name}`", *growth(few, many), f"{many.mib:.0f}"]
        for (name, few), many in zip(small.items(), large.values(), strict=True)
    ]
    print_table(["evolve", "s at 100,000", "s at 1,000,000", "ratio", "MiB at 1,000,000"], rows)


def empty_library(bench: Bench, name: str) -> Path:
    root = bench.scratch / name
    root.mkdir()
    output(bench.skillbook(root, "init"))
    return root


def collapsed(tools: list[str]) -> tuple[str, ...]:
    return tuple(tool for tool, _ in groupby(tools))


def sequence_of(trace: Json) -> tuple[str, ...]:
    return collapsed([call["tool"] for call in trace["calls"]])


def paths(skill: Json) -> set[tuple[str, ...]]:
    """A loop counts as one round, which is all its paths where it has a single call."""
    steps = [inner for step in skill["steps"] for inner in step.get("steps", [step])]
    calls = [step for step in steps if step["type"] == "tool_call"]
    choices = [[[step["tool"]], []] if step.get("optional") else [[step["tool"]]] for step in calls]
    return {collapsed([tool for taken in way for tool in taken]) for way in product(*choices)}


def unlabelled(trace: Json) -> Json:
    return {key: value for key, value in trace.items() if key != "label"}


def mining(bench: Bench, name: str, success_rate: float) -> list[str]:
    """Means over the folds: mine all traces but a fold's, and score on those that use two tools or more."""
    traces = read_lines(bench.data / "traces" / name / "dev.jsonl")
    random.Random(0).shuffle(traces)
    figures = []
    for fold in range(FOLDS):
        library = empty_library(bench, f"{name}-{success_rate}-{fold}")
        (library / "skills/config.yaml").write_text(f"evolve: {{min_success_rate: {success_rate}}}")
        shutil.copy(bench.data / "traces" / name / "tools.json", library / "skills")
        seen = [unlabelled(trace) for number, trace in enumerate(traces) if number % FOLDS != fold]
        output(bench.skillbook(library, "evolve", "record", write_lines(library / "seen.jsonl", seen)))
        output(bench.skillbook(library, "evolve", "mine"))
        flows = [paths(json.loads(file.read_bytes())) for file in sorted(library.glob("skills/candidates/*/v*.json"))]
        figures.append([len(flows), *score(flows, traces[fold::FOLDS]), max(map(len, flows))])
    candidates, coverage, purity, most_paths = zip(*figures, strict=True)
    means = [f"{statistics.mean(column):.3f}" for column in (coverage, purity)]
    return [name, str(success_rate), f"{statistics.mean(candidates):.0f}", *means, str(max(most_paths))]


def score(flows: list[set[tuple[str, ...]]], traces: list[Json]) -> tuple[float, float]:
    successes = [trace for trace in traces if trace["outcome"] == "success" and len(sequence_of(trace)) >= 2]
    labels: dict[int, Counter[str]] = defaultdict(Counter)
    for trace in successes:
        taker = next((number for number, flow in enumerate(flows) if sequence_of(trace) in flow), None)
        if taker is not None:
            labels[taker][trace["label"]] += 1
    covered = sum(counts.total() for counts in labels.values())
    return covered / len(successes), sum(max(counts.values()) for counts in labels.values()) / covered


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


def costs(bench: Bench, count: int) -> dict[str, Cost]:
    library = empty_library(bench, str(count))
    with (library / "traces.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(trace) + "\n" for trace in synthetic_traces(count))
    commands = [["record", str(library / "traces.jsonl")], ["stats"], ["mine"], ["optimize"]]
    return {line[0]: cost(bench.skillbook(library, "evolve", *line), runs=1) for line in commands}
