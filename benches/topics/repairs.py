"""Repairing planted faults"""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from libraries import Json
from measure import PROJECT, Bench, output, print_table
from topics.audit import NOW

AIRLINE = PROJECT / "benches/policies/airline"


@dataclass(frozen=True)
class Fault:
    kind: str
    skill: str
    step: Json


def run(bench: Bench) -> None:
    intact = shutil.copytree(AIRLINE, bench.scratch / "intact")
    conversations = bench.data / "traces/tau-airline/conversations.jsonl"
    output(bench.skillbook(intact, "evolve", "record", conversations, "--outcome-field", "reward"))
    unprompted = {change for change, _ in proposals(bench, shutil.copytree(intact, bench.scratch / "control"))}

    planted: Counter[str] = Counter()
    repaired: Counter[str] = Counter()
    rows = []
    for number, fault in enumerate(faults()):
        library = shutil.copytree(intact, bench.scratch / str(number))
        plant(fault, library)
        found = {change: fixed for change, fixed in proposals(bench, library) if change not in unprompted}
        is_repaired = any(restores(fault, fixed) for fixed in found.values())
        planted[fault.kind] += 1
        repaired[fault.kind] += is_repaired
        rows.append([fault.kind, f"{fault.skill}/{fault.step['id']}", "yes" if is_repaired else "no", "; ".join(found)])
    print_table(["dropped", "step", "repaired", "new proposals"], rows)
    print_table(
        ["dropped", "planted", "repaired"], [[kind, str(n), str(repaired[kind])] for kind, n in planted.items()]
    )
    print(f"\nWith no fault planted, it proposes: {'; '.join(sorted(unprompted)) or 'nothing'}.")
    scenarios(bench, intact)


def blocks(steps: list[Json]) -> Iterator[list[Json]]:
    yield steps
    for step in steps:
        for key in ("then", "else", "steps"):
            yield from blocks(step.get(key, []))


def all_steps(skill: Json) -> list[Json]:
    return [step for block in blocks(skill.get("steps", [])) for step in block]


def definition_file(library: Path, skill: str) -> Path:
    return library / "skills/definitions" / skill / "v1.0.0.yaml"


def read_flow(path: Path) -> tuple[str, Json]:
    """The text before `steps`, which has YAML 1.2 that PyYAML refuses, and the rest parsed."""
    head, key, rest = path.read_text().partition("\nsteps:\n")
    return head, yaml.safe_load(key + rest) or {}


def faults() -> Iterator[Fault]:
    """Every lookup, confirmation and guard in the library, so that none is picked for being easy."""
    tools = json.loads((AIRLINE / "skills/tools.json").read_text())["tools"]
    reads = {tool["name"] for tool in tools if tool.get("annotations", {}).get("readOnlyHint")}
    for folder in sorted((AIRLINE / "skills/definitions").iterdir()):
        for step in all_steps(read_flow(definition_file(AIRLINE, folder.name))[1]):
            if step.get("tool") in reads:
                yield Fault("lookup", folder.name, step)
            if step["type"] == "confirm":
                yield Fault("confirmation", folder.name, step)
            elif "on_fail" in step:
                yield Fault("guard", folder.name, step)


def plant(fault: Fault, library: Path) -> None:
    path = definition_file(library, fault.skill)
    head, skill = read_flow(path)
    block = next(block for block in blocks(skill["steps"]) if fault.step in block)
    position = block.index(fault.step)
    if fault.kind == "guard":
        del block[position]["condition"], block[position]["on_fail"]
    elif len(block) > 1:
        del block[position]
    else:
        block[position] = {"id": fault.step["id"], "type": "reply", "message": "One moment."}
    path.write_text(f"{head}\n{yaml.safe_dump(skill, sort_keys=False)}")


def proposals(bench: Bench, library: Path) -> list[tuple[str, Json]]:
    """Each change in words, and the definition that has it."""
    report = json.loads(output(bench.skillbook(library, "evolve", "optimize", "--now", NOW, "--format", "json")))
    candidates = [candidate for skill in report["skills"] for candidate in skill["candidates"]]
    return [(f"{it['skill']}: {it['change']}", json.loads(Path(it["file"]).read_text())) for it in candidates]


def restores(fault: Fault, fixed: Json) -> bool:
    """A lookup must come back with its arguments. Any new constraint counts for a guard, which is generous."""
    if fixed["name"] != fault.skill:
        return False
    if fault.kind == "guard":
        return any("require" in constraint for constraint in fixed.get("constraints", []))
    keys = ("type", "tool", "input_mapping")
    return any(all(step.get(key) == fault.step.get(key) for key in keys) for step in all_steps(fixed))


def scenarios(bench: Bench, library: Path) -> None:
    report = json.loads(output(bench.skillbook(library, "evolve", "scenarios", "--now", NOW, "--format", "json")))
    output(bench.skillbook(library, "replay"))
    counts = {
        "tasks": report["runs"],
        "agree": report["agreeing"],
        "disagree": sum(group["runs"] for group in report["disagreements"]),
        "incomplete": sum(group["runs"] for group in report["incomplete"]),
        "failed": report["failed"],
        "of no skill": report["of_other_skills"],
        "scenarios written": len(report["written"]),
    }
    print_table(list(counts), [[str(count) for count in counts.values()]])
