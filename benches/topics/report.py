"""The report on 1,000 skills, against `check`"""

import json
from pathlib import Path

from libraries import Json, Synthetic, drop_cache, write_library, write_lines
from measure import PROJECT, Bench, cost, output, print_table

SIZE = 1_000


def with_scenarios(bench: Bench) -> Path:
    synthetic = Synthetic(SIZE)
    skills = synthetic.skills()
    library = write_library(bench.scratch / "small", skills)
    scenarios = [
        {
            "id": skill["name"],
            "input": f"{skill['triggers']['keywords'][0]} {synthetic.sentence(skill['name'])}",
            "context": {"id": 1},
            "mocks": {f"get_{skill['name']}": {"returns": {"status": "open"}}},
            "expect": {"skill": skill["name"], "outcome": "completed"},
        }
        for skill in skills
    ]
    write_lines(library / "skills/scenarios/all.jsonl", scenarios)
    return library


def with_example_flows(bench: Bench) -> Path:
    """Each synthetic skill has the flow of an example skill in turn, and leads to the next."""
    folders = sorted((PROJECT / "skills/definitions").iterdir())
    examples: list[Json] = [json.loads(max(folder.glob("*.json")).read_text(encoding="utf-8")) for folder in folders]
    # The skills that they call are not in this library.
    examples = [example for example in examples if example.get("steps") and "skill_call" not in json.dumps(example)]
    skills = Synthetic(SIZE).skills()
    for number, skill in enumerate(skills):
        example = examples[number % len(examples)]
        skill.update({key: example[key] for key in ["inputs", "params", "steps", "constraints"] if key in example})
        skill["next_skills"] = [skills[(number + 1) % SIZE]["name"]]
    return write_library(bench.scratch / "example", skills)


def row(bench: Bench, name: str, library: Path) -> list[str]:
    output(bench.skillbook(library, "init"))
    file = bench.scratch / "report.html"
    check, report = bench.skillbook(library, "check"), bench.skillbook(library, "report", "--out", file)
    cells = [name]
    for before in [lambda: drop_cache(library), lambda: None]:
        checking = cost(check, runs=3, before=before, exits=(0, 1)).seconds
        reporting = cost(report, runs=3, before=before).seconds
        cells += [f"{checking:.2f}", f"{reporting:.2f}", f"{reporting / checking:.1f}"]
    return [*cells, f"{file.stat().st_size / 1e6:.1f}"]


def run(bench: Bench) -> None:
    header = ["1,000 skills", "cold `check`, s", "`report`, s", "ratio", "warm `check`, s", "`report`, s", "ratio"]
    rows = [
        row(bench, "two steps and a scenario each", with_scenarios(bench)),
        row(bench, "the example library's flows", with_example_flows(bench)),
    ]
    print_table([*header, "MB"], rows)
