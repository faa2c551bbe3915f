"""The skills that `load` gives or offers, and how often the hook speaks up"""

import json
import subprocess
from pathlib import Path

from accuracy import percent
from measure import PROJECT, Bench, output, print_table
from topics.routing_messages import Case, read_cases, released_library


def run(bench: Bench) -> None:
    library = released_library(bench.scratch)
    coding = (PROJECT / "benches/prompts/coding.txt").read_text(encoding="utf-8").splitlines()
    cases = read_cases() + [Case("coding", (), text) for text in coding]
    named = {case: (by_load(bench, library, case.text), by_hook(bench, library, case.text)) for case in cases}

    def row(name: str, chosen: list[Case]) -> list[str]:
        def passes(case: Case, skills: set[str]) -> bool:
            return set(case.skills) <= skills if case.skills else not skills

        halves = [[case for case in chosen if case.is_unseen == unseen] for unseen in (False, True)]
        shares = (percent([passes(case, named[case][way]) for case in half]) for way in (0, 1) for half in halves)
        return [name, str(len(chosen)), *shares]

    rows = [row("the right skill is given or offered", [case for case in cases if case.skills])]
    for kind, name in {"small-talk": "small talk", "refused": "a bare refusal", "coding": "a coding prompt"}.items():
        rows.append(row(f"{name} gets nothing", [case for case in cases if case.kind == kind and not case.skills]))
    print_table(["%", "messages", "`load`, seen half", "unseen half", "hook, seen half", "unseen half"], rows)


def by_load(bench: Bench, library: Path, text: str) -> set[str]:
    answer = json.loads(output(bench.skillbook(library, "load", "--format", "json", "--", text)))
    triggered = [it for it in answer["skills"] if it["reason"] in ("keyword", "score")]
    return {it["skill"] for it in triggered + answer["candidates"]}


def by_hook(bench: Bench, library: Path, text: str) -> set[str]:
    command, event = bench.skillbook(library, "load", "--hook"), json.dumps({"prompt": text})
    reply = subprocess.run(command, input=event, capture_output=True, encoding="utf-8", check=True).stdout
    given, _, offered = json.loads(reply)["hookSpecificOutput"]["additionalContext"].partition("\nNear misses")
    tags = [line for line in given.splitlines() if line.startswith("<skill ") and " use=" not in line]
    lines = [line for line in offered.splitlines() if line.startswith("- `")]
    return {tag.split('"')[1] for tag in tags} | {line.split("`")[1] for line in lines}
