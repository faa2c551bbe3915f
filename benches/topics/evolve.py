"""Learning from traces"""

import json
import random
import shutil
import statistics
from collections import Counter, defaultdict
from itertools import groupby, product
from pathlib import Path

from libraries import Json, read_lines, write_lines
from measure import Bench, output, print_table

FOLDS = 5


def run(bench: Bench) -> None:
    header = ["set", "`min_success_rate`", "candidates", "coverage", "purity", "most paths"]
    print_table(header, [mining(bench, *row) for row in [("agentdojo", 0.7), ("agentdojo", 0.5), ("star", 0.7)]])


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
