"""Diff of real edits"""

import json
import re
import tarfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from libraries import Json
from measure import Bench, output, print_table

# Model-labelled from the line diffs, by position in edits.jsonl. Every other edit is minor.
# Major: a rule is gone from the file, reversed or weakened. Patch: only spelling changes.
MAJOR = {6, 25, 43, 51, 55, 71, 73, 75, 76, 77}
PATCH = {58}


@dataclass(frozen=True)
class Outcome:
    label: str
    level: str
    shows_words: bool


def run(bench: Bench) -> None:
    with tarfile.open(bench.data / "skill-edits.tar.gz") as archive:
        archive.extractall(bench.scratch, filter="data")
    lines = (bench.scratch / "skill-edits/edits.jsonl").read_text(encoding="utf-8").splitlines()
    outcomes = []
    for position, edit in enumerate(map(json.loads, lines)):
        report = diff(bench, bench.scratch / str(position), edit)
        shown = words(" ".join(change["message"] for change in report["changes"]))
        changed = words(edit["before"]) ^ words(edit["after"])
        outcomes.append(Outcome(label(position), report["required_bump"], changed <= shown))

    counts = {
        "the level is the labelled one": sum(it.level == it.label for it in outcomes),
        "every word that came or went is shown": sum(it.shows_words for it in outcomes),
        "both": sum(it.level == it.label and it.shows_words for it in outcomes),
    }
    print_table([f"of {len(outcomes)} edits", "right"], [[name, str(count)] for name, count in counts.items()])
    pairs = Counter((it.label, it.level) for it in outcomes)
    levels = ["major", "minor", "patch"]
    rows = [[wanted, *(str(pairs[wanted, level]) for level in levels)] for wanted in levels]
    print_table(["labelled", *(f"called {level}" for level in levels)], rows)


def label(position: int) -> str:
    if position in MAJOR:
        return "major"
    return "patch" if position in PATCH else "minor"


def diff(bench: Bench, repository: Path, edit: Json) -> Json:
    file = repository / "skills" / Path(edit["path"]).parent.name / "SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text(edit["before"], encoding="utf-8")
    git = ["git", "-C", str(repository), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "before"]):
        output([*git, *arguments])
    file.write_text(edit["after"], encoding="utf-8")
    report: Json = json.loads(output(bench.skillbook(repository, "diff", "--git", "HEAD", "--format", "json")))
    return report


def words(text: str) -> set[str]:
    """Without the language of a code block and the numbers of a list, which are layout."""
    content = re.sub(r"^\s*(```\w+|\d+\. )", "", text, flags=re.MULTILINE)
    return set(re.findall(r"[^\W_]+", content.lower()))
