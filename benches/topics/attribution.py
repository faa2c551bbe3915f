"""Inferring skills"""

import json
import random
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from libraries import Json, read_lines, write_lines
from measure import Bench, output, print_table
from topics.evolve import empty_library, sequence_of, unlabelled

EXAMPLES = 10
# One label in this many gets no skill, so its runs should be given to none.
WITHOUT_SKILL = 4
CONVERSATIONS = 100
TASKS_A_CONVERSATION = 3


def run(bench: Bench) -> None:
    rows = []
    for name in ["star", "agentdojo"]:
        traces = read_lines(bench.data / "traces" / name / "dev.jsonl")
        # A STAR dialogue of several tasks has only its first message here, and a label that joins them with "+".
        traces = [trace for trace in traces if "+" not in trace["label"]]
        random.Random(0).shuffle(traces)
        seen, held_out = traces[::2], traces[1::2]
        library, skills = library_of(bench, name, seen)
        rows.append([name, "single requests", *score(bench, library, skills, by_label(held_out).values())])
        rows.append([name, "joined in threes", *score(bench, library, skills, conversations(held_out), join=True)])
    print_table(["set", "runs", "with a skill", "found", "without", "given one", "precision"], rows)


def by_label(traces: list[Json]) -> dict[str, list[Json]]:
    groups = defaultdict(list)
    for trace in traces:
        groups[trace["label"]].append(trace)
    return dict(sorted(groups.items()))


def skill_of(name: str, runs: list[Json]) -> Json:
    """The most frequent sequence, after any other tools that a fifth of the runs call, which are optional."""
    sequence = Counter(map(sequence_of, runs)).most_common(1)[0][0]
    callers = Counter(tool for trace in runs for tool in set(sequence_of(trace)))
    others = [tool for tool, count in sorted(callers.items()) if tool not in sequence and count * 5 >= len(runs)]
    steps = [{"type": "tool_call", "tool": tool, "optional": tool in others} for tool in [*others, *sequence]]
    examples = list(dict.fromkeys(trace["input"] for trace in runs))[:EXAMPLES]
    return {"name": name, "description": name.replace("_", " "), "triggers": {"examples": examples}, "steps": steps}


def library_of(bench: Bench, name: str, seen: list[Json]) -> tuple[Path, dict[str, str]]:
    """The library, and the name of each label's skill."""
    library, skills = empty_library(bench, name), {}
    shutil.copy(bench.data / "traces" / name / "tools.json", library / "skills")
    successes = [trace for trace in seen if trace["outcome"] == "success" and trace["calls"]]
    for number, (label, runs) in enumerate(by_label(successes).items()):
        if number % WITHOUT_SKILL != 0:
            skills[label] = label.replace("/", "_")
            folder = library / "skills/definitions" / skills[label]
            folder.mkdir(parents=True)
            (folder / "v1.0.0.json").write_text(json.dumps(skill_of(skills[label], runs)))
    promote = bench.skillbook(library, "promote", *skills.values(), "--force", "--reason", "benchmark")
    subprocess.run(promote, check=True, capture_output=True)
    return library, skills


def conversations(traces: list[Json]) -> Iterator[list[Json]]:
    draw, groups = random.Random(0), list(by_label(traces).values())
    for _ in range(CONVERSATIONS):
        yield [draw.choice(group) for group in draw.sample(groups, TASKS_A_CONVERSATION)]


def joined(runs: list[Json]) -> Json:
    calls: list[Json] = []
    turns = []
    for trace in runs:
        turns.append({"role": "user", "text": trace["input"], "after_calls": len(calls)})
        calls += trace["calls"]
    return {"input": runs[0]["input"], "calls": calls, "turns": turns[1:]}


def uses(bench: Bench, library: Path, traces: list[Json]) -> Counter[str]:
    (library / "skills/logs/traces.jsonl").unlink(missing_ok=True)
    output(bench.skillbook(library, "evolve", "record", write_lines(library / "runs.jsonl", traces)))
    stats = json.loads(output(bench.skillbook(library, "evolve", "stats", "--format", "json")))
    return Counter({usage["skill"]: usage["uses"] for usage in stats["skills"]})


def score(
    bench: Bench, library: Path, skills: dict[str, str], groups: Iterable[list[Json]], *, join: bool = False
) -> list[str]:
    """`stats` only counts, so it is shown one group at a time."""
    with_skill = found = without = claimed = given = 0
    for runs in groups:
        expected = Counter(skills[trace["label"]] for trace in runs if trace["label"] in skills)
        got = uses(bench, library, [joined(runs)] if join else [unlabelled(trace) for trace in runs])
        with_skill += expected.total()
        found += (got & expected).total()
        given += got.total()
        without += len(runs) - expected.total()
        claimed += 0 if expected else got.total()
    given_one = "-" if join else f"{claimed / without:.3f}"
    return [str(with_skill), f"{found / with_skill:.3f}", str(without), given_one, f"{found / given:.3f}"]
