"""Routing of messages as people write them"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from accuracy import percent
from libraries import Json, write_lines
from measure import PROJECT, Bench, output, print_table

# The example library is taken as it was first released, so that better examples can't pass for a better router.
FIRST_RELEASE = "114d7db"

KINDS = {
    "refused": "refused requests",
    "complaint": 'complaints with a "not"',
    "typo": "typos",
    "traditional": "traditional characters",
    "small-talk": "small talk left alone",
    "story": "one request in a long story",
    "two-requests": "two requests, both triggered",
    "other-sense": "keywords in another sense",
    "paraphrase": "paraphrases with no keyword",
}


@dataclass(frozen=True)
class Case:
    kind: str
    skills: tuple[str, ...]
    text: str

    @property
    def is_unseen(self) -> bool:
        """Whether it is in the half whose failures nobody reads while working on the router."""
        return hashlib.sha256(self.text.encode()).digest()[0] % 2 == 1

    def is_routed_right(self, results: list[Json]) -> bool:
        triggered = [result["skill"] for result in results if result["triggered"]]
        if len(self.skills) > 1:
            return set(self.skills) <= set(triggered[:3])
        return tuple(triggered[:1]) == self.skills

    def is_among_three(self, results: list[Json]) -> bool:
        return set(self.skills) <= {result["skill"] for result in results[:3]}


def read_cases() -> list[Case]:
    """Each line has the right skills, joined by + or - for none, then a tab and the message."""
    cases = []
    for kind in KINDS:
        for line in (PROJECT / f"benches/messages/{kind}.tsv").read_text(encoding="utf-8").splitlines():
            label, text = line.split("\t")
            cases.append(Case(kind, () if label == "-" else tuple(label.split("+")), text))
    return cases


def released_library(scratch: Path) -> Path:
    archive, library = scratch / "library.tar", scratch / "library"
    library.mkdir()
    output(["git", "-C", PROJECT, "archive", "-o", archive, FIRST_RELEASE, "skills", "registry.json", "versions.json"])
    output(["tar", "-xf", archive, "-C", library])
    return library


def run(bench: Bench) -> None:
    cases = read_cases()
    inputs = write_lines(bench.scratch / "inputs.jsonl", ({"input": case.text} for case in cases))
    answers = output(bench.skillbook(released_library(bench.scratch), "search", "--batch", inputs)).splitlines()
    results = {case: json.loads(answer)["results"] for case, answer in zip(cases, answers, strict=True)}

    def row(name: str, chosen: list[Case], passes: Callable[[Case, list[Json]], bool]) -> list[str]:
        halves = ([case for case in chosen if case.is_unseen == unseen] for unseen in (False, True))
        return [name, str(len(chosen)), *(percent([passes(case, results[case]) for case in half]) for half in halves)]

    rows = [
        row("all: routed right", cases, Case.is_routed_right),
        row("the right skill is among the first three", [case for case in cases if case.skills], Case.is_among_three),
    ]
    for kind, name in KINDS.items():
        rows.append(row(name, [case for case in cases if case.kind == kind], Case.is_routed_right))
    print_table(["", "messages", "seen half, %", "unseen half, %"], rows)
