"""Check and replay"""

import json
import shutil
import sys

import yaml

import baseline
from measure import PROJECT, Bench, Command, cost, output, print_table

LOAD_IN_PYTHON = """
import json, pathlib, sys, yaml
root = pathlib.Path(sys.argv[1])
for path in [*root.glob("*.json"), *root.glob("skills/*.json"), *root.glob("skills/definitions/**/*.json")]:
    json.loads(path.read_bytes())
for path in root.glob("skills/scenarios/*.yaml"):
    yaml.load(path.read_bytes(), Loader=getattr(yaml, sys.argv[2]))
"""

LIBRARIES = {
    "example": PROJECT,
    "airline": PROJECT / "benches/policies/airline",
    "retail": PROJECT / "benches/policies/retail",
}


def run(bench: Bench) -> None:
    check_and_replay(bench)
    print_table(
        ["library", "scenarios", "breaking edits", "caught", "%"], (mutation_row(bench, name) for name in LIBRARIES)
    )
    beside_baseline(bench)


def mutation_row(bench: Bench, name: str) -> list[str]:
    report = json.loads(output(bench.skillbook(LIBRARIES[name], "replay", "--mutate", "--format", "json")))
    edits, caught = report["mutation"]["total"], report["mutation"]["caught"]
    return [name, str(report["passed"]), str(edits), str(caught), f"{100 * caught / edits:.1f}"]


def beside_baseline(bench: Bench) -> None:
    """Both binaries replay the baseline's example library. Each has its own copy, as their caches may differ."""
    seconds = {}
    for name, binary in [(baseline.COMMIT, baseline.binary()), ("this build", bench.binary)]:
        library = baseline.extract(bench.scratch / name)
        replay: Command = [binary, "--library", library, "replay"]
        output(replay)  # fills the cache
        seconds[name] = cost(replay, runs=51).seconds
    rows = [[name, f"{time * 1000:.1f}", f"{time / seconds[baseline.COMMIT]:.2f}"] for name, time in seconds.items()]
    print_table([f"replaying the example library of {baseline.COMMIT}, cached", "ms", "ratio"], rows)


def check_and_replay(bench: Bench) -> None:
    library = bench.scratch / "shop"
    shutil.copytree(PROJECT / "skills", library / "skills", ignore=shutil.ignore_patterns("cache", "logs"))
    for name in ["versions.json", "registry.json"]:
        shutil.copy(PROJECT / name, library)

    def drop_cache() -> None:
        shutil.rmtree(library / "skills/cache", ignore_errors=True)

    check = cost(bench.skillbook(library, "check"), runs=15, before=drop_cache).seconds
    rows = [["`skillbook check`, cold cache", f"{check * 1000:.0f}", ""]]
    for loader in ["SafeLoader", "CSafeLoader"]:
        python = cost([sys.executable, "-c", LOAD_IN_PYTHON, library, loader], runs=15).seconds
        rows.append([f"Python loading the files with `{loader}`", f"{python * 1000:.0f}", f"{check / python:.2f}"])
    print_table(["the example library", "ms", "check ÷ this"], rows)

    files = sorted((library / "skills/scenarios").glob("*.yaml"))
    originals = [scenario for file in files for scenario in yaml.safe_load(file.read_bytes())]
    seconds = {}
    for count in [2_000, 20_000]:
        copies = [{**originals[number % len(originals)], "id": f"copy-{number}"} for number in range(count)]
        path = bench.scratch / f"{count}.yaml"
        path.write_text("".join(yaml.dump([copy], Dumper=yaml.CSafeDumper) for copy in copies), encoding="utf-8")
        seconds[count] = cost(bench.skillbook(library, "replay", "--scenarios", path)).seconds
    rows = [[f"{count:,}", f"{time * 1000:.0f}", f"{time / seconds[2_000]:.1f}"] for count, time in seconds.items()]
    print_table(["scenarios replayed", "ms", "times 2,000"], rows)
