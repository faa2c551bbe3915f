"""Scores `search --batch` on the public routing sets."""

import json
from pathlib import Path

from libraries import Json, read_lines, write_library
from measure import Bench, output, print_table

SETS = ["clinc150", "banking77", "massive-zh", "toole"]
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_MATCH = {"skill": None, "triggered": False}


def print_accuracy(bench: Bench, models: dict[str, str]) -> None:
    """`models` names the model for each set that has one."""
    header = ["set", "top-1, %", "accepted, %", "routed right, %", "out of scope rejected, %"]
    print_table(header, ([name, *score_set(bench, name, models.get(name))] for name in SETS))


def score_set(bench: Bench, name: str, model: str | None) -> list[str]:
    return score(bench, write_set(bench, name, model), bench.data / "routing" / name / "dev.jsonl")


def write_set(bench: Bench, name: str, model: str | None) -> Path:
    folder = bench.data / "routing" / name
    skills = [
        {"name": skill["name"], "description": skill["description"], "triggers": {"examples": skill["examples"]}}
        for skill in read_lines(folder / "skills.jsonl")
    ]
    library = write_library(bench.scratch / name, skills)
    if model:
        (library / "skills/config.yaml").write_text(f"search:\n  model: {model}\n")
    return library


def first_results(bench: Bench, library: Path, inputs: Path) -> list[tuple[str | None, Json]]:
    """Each input's label, and the first result that it gets."""
    answers = output(bench.skillbook(library, "search", "--batch", inputs)).splitlines()
    firsts: list[Json] = [(json.loads(answer)["results"] or [NO_MATCH])[0] for answer in answers]
    return list(zip((line["skill"] for line in read_lines(inputs)), firsts, strict=True))


def score(bench: Bench, library: Path, inputs: Path) -> list[str]:
    pairs = first_results(bench, library, inputs)
    valid = [(first["skill"] == label, first["triggered"]) for label, first in pairs if label]
    return [
        percent([right for right, _ in valid]),
        percent([taken for _, taken in valid]),
        percent([right and taken for right, taken in valid]),
        percent([not first["triggered"] for label, first in pairs if not label]),
    ]


def percent(outcomes: list[bool]) -> str:
    return f"{100 * sum(outcomes) / len(outcomes):.1f}" if outcomes else "-"
