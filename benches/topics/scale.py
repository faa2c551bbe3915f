"""From 1,000 to 10,000 skills, with a cold cache"""

import json
import random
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


def asset_costs(bench: Bench, size: int) -> dict[str, Cost]:
    """Every skill is a released SKILL.md with 1 MiB of binary data. The one that is loaded has `size` MiB."""
    library = bench.scratch / f"assets-{size}"
    for number in range(size):
        folder = library / f"skills/definitions/job-{number}/v1.0.0"
        folder.mkdir(parents=True)
        front_matter = f'name: job-{number}\ndescription: Does a job. Use when asked to "do job {number}".'
        (folder / "SKILL.md").write_text(f"---\n{front_matter}\n---\nDo it.\n", encoding="utf-8")
        (folder / "asset.bin").write_bytes(random.Random(number).randbytes((1 if number else size) << 20))
    output(bench.skillbook(library, "init"))
    load = bench.skillbook(library, "load", "do job 0")
    if 'name="job-0"' not in output(load):
        raise SystemExit("the skill with the large asset was not loaded")
    return {
        "warm `load`": cost(load),
        "`lint`": cost(bench.skillbook(library, "lint"), before=lambda: drop_cache(library), exits=(0, 1)),
    }


def print_assets(bench: Bench) -> None:
    small, large = asset_costs(bench, 10), asset_costs(bench, 100)
    rows = [[command, *growth(few, large[command])] for command, few in small.items()]
    print_table(["with binary assets", "s at 10 skills", "s at 100 skills", "ratio, at most 12"], rows)


def check_with_drafts(bench: Bench, size: int) -> Cost:
    """Nothing is released and every skill has two drafts, as after importing a collection twice."""
    skills = Synthetic(size).skills()
    library = bench.scratch / f"drafts-{size}"
    library.mkdir()
    output(bench.skillbook(library, "init"))
    write_library(library, skills)
    for skill in skills:
        write_lines(library / "skills/definitions" / skill["name"] / "v1.1.0.json", [{**skill, "tags": ["new"]}])
    return cost(bench.skillbook(library, "check"), runs=3, before=lambda: drop_cache(library), exits=(0, 1))


def run(bench: Bench) -> None:
    small, large = costs(bench, 1_000), costs(bench, 10_000)
    drafts = "check, two drafts a skill"
    small[drafts], large[drafts] = check_with_drafts(bench, 1_000), check_with_drafts(bench, 10_000)
    rows = [
        [f"`{command}`", *growth(few, many), f"{few.mib:.0f}", f"{many.mib:.0f}", f"{many.mib / few.mib:.1f}"]
        for (command, few), many in zip(small.items(), large.values(), strict=True)
    ]
    print_table(["command", "s at 1,000", "s at 10,000", "ratio", "MiB at 1,000", "MiB at 10,000", "ratio"], rows)
    print_assets(bench)
