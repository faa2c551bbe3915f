"""Search speed"""

import statistics
import sys
from functools import partial
from pathlib import Path

import baseline
from accuracy import score
from libraries import Synthetic, drop_cache, write_library, write_lines
from measure import PROJECT, Bench, Command, Cost, cost, output, print_table

BATCH = 20_000
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run(bench: Bench) -> None:
    beside_bm25s(bench)
    beside_the_baseline(bench)
    print_table(
        ["skills", "cold, s", "cold, CPU s", "cold, MiB", "cached, ms", "top-1, %"],
        (at_size(bench, n) for n in (1000, 10_000)),
    )


def beside_bm25s(bench: Bench) -> None:
    synthetic = Synthetic(1000)
    skills = synthetic.skills()
    library = write_library(bench.scratch / "library", skills)
    inputs = synthetic.inputs(BATCH)
    text, batch = inputs[0]["input"], write_lines(bench.scratch / "inputs.jsonl", inputs)

    def peer(action: str, argument: str | Path) -> Command:
        return [sys.executable, PROJECT / "benches/bm25s_search.py", action, bench.scratch / "bm25s", argument]

    documents = ({"input": " ".join([skill["description"], *skill["triggers"]["examples"]])} for skill in skills)
    output(peer("index", write_lines(bench.scratch / "documents.jsonl", documents)))
    output(bench.skillbook(library, "search", text))

    def row(name: str, one: Command, many: Command) -> list[str]:
        single, start = cost(one, runs=21), cost(one, env=ONE_THREAD)
        whole = cost(many, runs=3, env=ONE_THREAD)
        rate = BATCH / (whole.cpu_seconds - start.cpu_seconds)
        return [name, milliseconds(single), f"{rate:,.0f}", f"{whole.mib:.0f}"]

    search = partial(bench.skillbook, library, "search")
    rows = [
        row("skillbook", search(text), search("--batch", batch)),
        row("bm25s", peer("one", text), peer("batch", batch)),
    ]
    print_table(["1,000 skills, cached", "one search, ms", "batch, inputs a CPU second", "batch, MiB"], rows)


def beside_the_baseline(bench: Bench) -> None:
    synthetic = Synthetic(1000)
    skills, text = synthetic.skills(), synthetic.inputs(1)[0]["input"]
    commands: list[Command] = [
        [binary, "--library", write_library(bench.scratch / name, skills), "search", text]
        for name, binary in (("then", baseline.binary()), ("now", bench.binary))
    ]
    rounds = [[cost(command, runs=7).seconds for command in commands] for _ in range(9)]
    then, now = (statistics.median(column) for column in zip(*rounds, strict=True))
    row = ["1,000", f"{1000 * then:.1f}", f"{1000 * now:.1f}", f"{now / then:.2f}"]
    print_table(["skills, cached", f"{baseline.COMMIT}, ms", "now, ms", "ratio"], [row])


def at_size(bench: Bench, size: int) -> list[str]:
    synthetic = Synthetic(size)
    library = write_library(bench.scratch / str(size), synthetic.skills())
    inputs = synthetic.inputs(1000)
    search = bench.skillbook(library, "search", inputs[0]["input"])
    cold = cost(search, runs=3, before=lambda: drop_cache(library))
    top_1 = score(bench, library, write_lines(library / "inputs.jsonl", inputs))[0]
    return [
        f"{size:,}",
        f"{cold.seconds:.2f}",
        f"{cold.cpu_seconds:.2f}",
        f"{cold.mib:.0f}",
        milliseconds(cost(search, runs=11)),
        top_1,
    ]


def milliseconds(taken: Cost) -> str:
    return f"{1000 * taken.seconds:.1f}"
