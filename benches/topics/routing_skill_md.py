"""Routing among real SKILL.md skills, with their bodies and as a host sees them"""

import json
import random
import re
import shutil
import tarfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy import NO_MATCH, percent
from libraries import write_lines
from measure import PROJECT, Bench, output, print_table

PROMPTS = PROJECT / "benches/prompts"

# For each size of library, how many are drawn.
DRAWS = {3: 30, 20: 1, 24: 8, 48: 3, 173: 2}

# Evals that expect another skill than the one that they are filed under.
HAND_OFF = re.compile(r"(?i)defer to|redirect to|hand off to")

Skills = dict[str, Path]


@dataclass(frozen=True)
class Prompt:
    text: str
    # None if no skill should take it.
    skill: str | None
    is_unseen: bool


@dataclass(frozen=True)
class Outcome:
    prompt: Prompt
    is_right: bool
    triggered: bool


def run(bench: Bench) -> None:
    public, marketing = unpack(bench, "skill-md"), unpack(bench, "marketing-skills")
    chinese = {name: path for name, path in public.items() if "superpowers-zh" in str(path)}
    english = {name: path for name, path in public.items() if name not in chinese}
    coding = alternate((None, line) for line in read("coding.txt"))
    trials: list[tuple[Skills, list[int], dict[str, list[Prompt]]]] = [
        (english, [3, 24, 48, 173], {"English, short": halves("english.tsv"), "English, long": halves("long.tsv")}),
        (chinese, [3, 20], {"Chinese, short": halves("chinese.tsv")}),
        (
            marketing,
            [3, 24, 48],
            {"marketing, evals": evals(marketing), "marketing, short": halves("marketing.tsv"), "coding": coding},
        ),
    ]
    routed, left_alone = [], []
    for skills, sizes, sets in trials:
        labelled = {prompt.skill for prompts in sets.values() for prompt in prompts if prompt.skill}
        libraries = {size: draw(bench, skills, labelled, size) for size in sizes}
        for name, prompts in sets.items():
            for size in sizes:
                whole, listed = (search(bench, libraries[size], prompts, *flags) for flags in ([], ["--as-host"]))
                columns = [half(whole, unseen=False), half(whole, unseen=True), half(listed, unseen=True)]
                if prompts[0].skill:
                    routed.append([name, str(size), *map(top_and_loaded, columns)])
                else:
                    left_alone.append([str(size), *(percent([it.triggered for it in part]) for part in columns)])
    columns_named = ["fitted half", "unseen half", "unseen half, `--as-host`"]
    print_table(["top-1 / loaded, %", "skills", *columns_named], routed)
    print_table(["coding prompts that trigger, %, by marketing skills", *columns_named], left_alone)


def unpack(bench: Bench, name: str) -> Skills:
    with tarfile.open(bench.data / f"{name}.tar.gz") as archive:
        files = [member for member in archive if member.name.endswith(("/SKILL.md", "/evals.json"))]
        archive.extractall(bench.scratch / name, files, filter="data")
    return {path.parent.name: path for path in sorted((bench.scratch / name).rglob("SKILL.md"))}


def read(name: str) -> list[str]:
    return (PROMPTS / name).read_text(encoding="utf-8").splitlines()


def halves(name: str) -> list[Prompt]:
    """Of every four lines the middle two are unseen, so that each half has first and second prompts of skills."""
    rows = (line.split("\t") for line in read(name))
    return [Prompt(text, skill, is_unseen=n % 4 in (1, 2)) for n, (skill, text) in enumerate(rows)]


def alternate(rows: Iterable[tuple[str | None, str]]) -> list[Prompt]:
    return [Prompt(text, skill, is_unseen=n % 2 == 1) for n, (skill, text) in enumerate(rows)]


def evals(skills: Skills) -> list[Prompt]:
    """The prompts that the skills' own authors wrote."""
    files = {name: path.parent / "evals/evals.json" for name, path in skills.items()}
    return alternate(
        (name, case["prompt"])
        for name, file in files.items()
        if file.exists()
        for case in json.loads(file.read_bytes())["evals"]
        if not HAND_OFF.search(case["expected_output"])
    )


def draw(bench: Bench, skills: Skills, labelled: set[str], size: int) -> list[Path]:
    """Random libraries of skills that have prompts, filled up with others when those run out."""
    libraries = []
    for seed in range(DRAWS[size] if size < len(skills) else 1):
        chance = random.Random(seed)
        names = chance.sample(sorted(labelled), min(size, len(labelled)))
        names += chance.sample(sorted(skills.keys() - labelled), size - len(names))
        library = bench.scratch / f"{min(labelled)}-{size}-{seed}"
        for name in names:
            (library / name).mkdir(parents=True)
            shutil.copy(skills[name], library / name)
        libraries.append(library)
    return libraries


def search(bench: Bench, libraries: Sequence[Path], prompts: Sequence[Prompt], *flags: str) -> list[Outcome]:
    outcomes = []
    for library in libraries:
        asked = [prompt for prompt in prompts if not prompt.skill or (library / prompt.skill).exists()]
        inputs = write_lines(bench.scratch / "inputs.jsonl", ({"input": prompt.text} for prompt in asked))
        answers = output(bench.skillbook(library, "search", "--batch", inputs, *flags)).splitlines() if asked else []
        for prompt, answer in zip(asked, answers, strict=True):
            first = (json.loads(answer)["results"] or [NO_MATCH])[0]
            outcomes.append(Outcome(prompt, first["skill"] == prompt.skill, first["triggered"]))
    return outcomes


def half(outcomes: Sequence[Outcome], *, unseen: bool) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.prompt.is_unseen == unseen]


def top_and_loaded(outcomes: Sequence[Outcome]) -> str:
    top, loaded = [it.is_right for it in outcomes], [it.is_right and it.triggered for it in outcomes]
    return f"{percent(top)} / {percent(loaded)}"
