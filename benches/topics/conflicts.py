"""Conflicts"""

import json
import random
import subprocess
import sys
import tarfile
from collections import Counter, defaultdict
from pathlib import Path
from shutil import copy

from libraries import Json, read_lines, write_library
from measure import Bench, Command, cost, print_table

TWINS = 20
DRAWS = 10
EXAMPLES = 10


def run(bench: Bench) -> None:
    print_table(["twins", "precision", "recall"], [twins(bench, name) for name in ("banking77", "clinc150")])
    procedures(bench)
    beside_skillseal(bench)


def conflicts(bench: Bench, library: Path) -> list[Json]:
    command = bench.skillbook(library, "conflicts", "--format", "json")
    found: list[Json] = json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)["conflicts"]
    return found


def with_twins(folder: Path, seed: int) -> tuple[list[Json], set[frozenset[str]]]:
    """The set's skills, and new ones whose examples are other inputs of an existing intent."""
    skills = read_lines(folder / "skills.jsonl")
    inputs = defaultdict(list)
    for row in read_lines(folder / "dev.jsonl"):
        inputs[row["skill"]].append(row["input"])
    draw = random.Random(seed)
    originals = draw.sample([skill["name"] for skill in skills if len(inputs[skill["name"]]) >= EXAMPLES], TWINS)
    pairs = {f"zz{number}": original for number, original in enumerate(originals)}
    skills += [
        {"name": n, "description": n, "examples": draw.sample(inputs[old], EXAMPLES)} for n, old in pairs.items()
    ]
    written = [
        {"name": skill["name"], "description": skill["description"], "triggers": {"examples": skill["examples"]}}
        for skill in skills
    ]
    return written, set(map(frozenset, pairs.items()))


def twins(bench: Bench, name: str) -> list[str]:
    right = reported = 0
    for seed in range(100, 100 + DRAWS):
        skills, pairs = with_twins(bench.data / "routing" / name, seed)
        found = conflicts(bench, write_library(bench.scratch / f"{name}-{seed}", skills))
        flagged = {frozenset(conflict["skills"]) for conflict in found if conflict["severity"] != "note"}
        right += len(flagged & pairs)
        reported += len(flagged)
    return [name, f"{right / reported:.2f}", f"{right / (DRAWS * TWINS):.2f}"]


def procedures(bench: Bench) -> None:
    folder = bench.data / "traces/abcd"
    skills = [
        {"name": row["name"], "description": row["description"], "steps": [{"action": tool} for tool in row["tools"]]}
        for row in read_lines(folder / "procedures.jsonl")
    ]
    library = write_library(bench.scratch / "abcd", skills)
    copy(folder / "tools.json", library / "skills")
    print_tally(f"{len(skills)} ABCD procedures", conflicts(bench, library))


def beside_skillseal(bench: Bench) -> None:
    folder = bench.scratch / "skill-md"
    with tarfile.open(bench.data / "skill-md.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    print_tally("601 SKILL.md files", conflicts(bench, folder))
    skillseal: Command = [Path(sys.executable).with_name("skillseal"), "conflicts", folder]
    ours = cost(bench.skillbook(folder, "conflicts"), runs=11, exits=(0, 1))
    theirs = cost(skillseal, runs=1, exits=(0, 1))
    rows = [
        [name, f"{taken.cpu_seconds:.2f}", f"{taken.mib:.0f}", f"{taken.cpu_seconds / ours.cpu_seconds:.0f}"]
        for name, taken in [("skillbook", ours), ("skillseal", theirs)]
    ]
    print_table(["601 SKILL.md files", "CPU, s", "MiB", "ratio"], rows)


def print_tally(title: str, found: list[Json]) -> None:
    counts = Counter((conflict["kind"], conflict["severity"]) for conflict in found)
    kinds = sorted({kind for kind, _ in counts})
    rows = [[kind, *(str(counts[kind, severity]) for severity in ("error", "warning", "note"))] for kind in kinds]
    print_table([title, "errors", "warnings", "notes"], rows)
