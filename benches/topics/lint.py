"""Lint speed"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

from libraries import Json, Synthetic, write_library
from measure import PROJECT, Bench, Command, Cost, cost, output, print_table


def run(bench: Bench) -> None:
    beside_agnix(bench)
    beside_parsing(bench)


def beside_agnix(bench: Bench) -> None:
    folder = bench.scratch / "skill-md"
    with tarfile.open(bench.data / "skill-md.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    # Given the folder, agnix would do more work than the same job needs.
    agnix: Command = [Path(sys.executable).with_name("agnix"), *sorted(folder.rglob("SKILL.md"))]
    ours, theirs = cost(bench.skillbook(folder, "lint"), runs=11), cost(agnix, exits=(0, 1))
    rows = [
        [name, f"{taken.cpu_seconds:.3f}", f"{taken.mib:.0f}", f"{taken.cpu_seconds / ours.cpu_seconds:.1f}"]
        for name, taken in [("skillbook", ours), ("agnix", theirs)]
    ]
    print_table(["601 SKILL.md files", "CPU, s", "MiB", "ratio"], rows)


def beside_parsing(bench: Bench) -> None:
    # Made here, since a second Cargo.toml in the repository would make `cargo install --git` ask which one is meant.
    crate = bench.scratch / "parse-json"
    output(["cargo", "new", "--quiet", "--vcs", "none", crate])
    shutil.copy(PROJECT / "benches/parse_json.rs", crate / "src/main.rs")
    manifest: Command = ["--quiet", "--manifest-path", crate / "Cargo.toml"]
    output(["cargo", "add", *manifest, "serde_json"])
    output(["cargo", "build", *manifest, "--release", "--target-dir", crate / "target"])

    def row(name: str, library: Path) -> list[str]:
        parse = cost([crate / "target/release/parse-json", library])
        lint = cost(bench.skillbook(library, "lint"))
        return [name, f"{lint.seconds:.2f}", f"{lint.mib:.0f}", f"{parse.seconds:.2f}", *ratios(lint, parse)]

    rows = [row(f"{size:,} released", released(bench, size)) for size in (1000, 10_000)]
    rows.append(row("10,000 with findings", write_library(bench.scratch / "drafts", Synthetic(10_000).skills())))
    print_table(["skills", "lint, s", "MiB", "serde_json, s", "ratio", "ratio of CPU time"], rows)


def ratios(lint: Cost, parse: Cost) -> list[str]:
    return [f"{lint.seconds / parse.seconds:.1f}", f"{lint.cpu_seconds / parse.cpu_seconds:.1f}"]


def released(bench: Bench, size: int) -> Path:
    """Copies of the example library's skills, with its tools and one scenario each."""
    files = sorted((PROJECT / "skills/definitions").glob("*/v1.0.0.json"))
    models: list[Json] = [json.loads(file.read_text(encoding="utf-8")) for file in files]
    skills = [{**models[n % len(models)], "name": f"skill_{n:05}", "next_skills": []} for n in range(size)]
    skills[: len(models)] = models
    root = write_library(bench.scratch / str(size), skills)
    shutil.copy(PROJECT / "skills/tools.json", root / "skills")
    scenarios = [{"id": skill["name"], "input": "hello", "expect": {"skill": skill["name"]}} for skill in skills]
    (root / "skills/scenarios").mkdir()
    (root / "skills/scenarios/all.json").write_text(json.dumps(scenarios), encoding="utf-8")
    output(bench.skillbook(root, "init"))
    return root
