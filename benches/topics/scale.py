"""From 1,000 to 10,000 skills, with a cold cache"""

import json
import shutil

from libraries import Synthetic, drop_cache, write_library, write_lines
from measure import Bench, Cost, cost, growth, output, print_table


def costs(bench: Bench, size: int) -> dict[str, Cost]:
    """Every skill is released and has a scenario, and one has a draft to promote."""
    synthetic = Synthetic(size)
    skills = synthetic.skills()
    library = write_library(bench.scratch / str(size), skills)
    scenarios = [
        {
            "id": skill["name"],
            "input": f"{skill['triggers']['keywords'][0]} {synthetic.sentence(skill['name'])}",
            "context": {"id": 1},
            "mocks": {f"get_{skill['name']}": {"returns": {"status": "open"}}},
            "expect": {"skill": skill["name"], "tools": [f"get_{skill['name']}"], "outcome": "completed"},
        }
        for skill in skills
    ]
    write_lines(library / "skills/scenarios/all.jsonl", scenarios)
    output(bench.skillbook(library, "init"))
    name = skills[0]["name"]
    draft = {**skills[0], "tags": ["new"]}
    (library / "skills/definitions" / name / "v1.1.0.json").write_text(json.dumps(draft), encoding="utf-8")
    for file in ["versions.json", "registry.json"]:
        shutil.copy(library / file, bench.scratch)

    def reset() -> None:
        drop_cache(library)
        for file in ["versions.json", "registry.json"]:
            shutil.copy(bench.scratch / file, library)

    commands = [["lint"], ["conflicts"], ["search", synthetic.sentence(name)], ["replay"], ["promote", name]]
    return {line[0]: cost(bench.skillbook(library, *line), runs=5, before=reset, exits=(0, 1)) for line in commands}


def run(bench: Bench) -> None:
    small, large = costs(bench, 1_000), costs(bench, 10_000)
    rows = [
        [f"`{command}`", *growth(few, many), f"{few.mib:.0f}", f"{many.mib:.0f}", f"{many.mib / few.mib:.1f}"]
        for (command, few), many in zip(small.items(), large.values(), strict=True)
    ]
    print_table(["command", "s at 1,000", "s at 10,000", "ratio", "MiB at 1,000", "MiB at 10,000", "ratio"], rows)
