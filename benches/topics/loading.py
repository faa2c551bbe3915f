"""Loading and serving"""

import asyncio
import json
import statistics
import subprocess
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from mcp import Client, StdioServerParameters

from libraries import Json, Synthetic, write_library
from measure import Bench, cost, output, print_table

SKILLS = 1000
CLIENTS = 32
RELOADS = 20


def run(bench: Bench) -> None:
    synthetic = Synthetic(SKILLS)
    skills = synthetic.skills()
    library = write_library(bench.scratch / "library", skills)
    output(bench.skillbook(library, "init"))
    inputs = [row["input"] for row in synthetic.inputs(1000)]
    processes(bench, library, inputs[0])
    asyncio.run(over_stdio(bench, library, inputs))
    asyncio.run(through_reloads(bench, library, skills[:2]))


def processes(bench: Bench, library: Path, text: str) -> None:
    commands = {
        "`search`": bench.skillbook(library, "search", text),
        "`load`": bench.skillbook(library, "load", text, "--format", "json"),
        "`load --session`": bench.skillbook(library, "load", text, "--format", "json", "--session", "s"),
    }
    # In turns, so that a busy moment slows all alike.
    rounds = [[cost(command, runs=1).seconds for command in commands.values()] for _ in range(101)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print_ratios(f"a process, {SKILLS:,} skills", dict(zip(commands, medians, strict=True)))


async def over_stdio(bench: Bench, library: Path, inputs: list[str]) -> None:
    program, *arguments = map(str, bench.skillbook(library, "serve"))
    # Without its cache, or the client would list the tools from memory.
    async with Client(StdioServerParameters(command=program, args=arguments), cache=None) as client:
        requests: dict[str, Callable[[str], Awaitable[object]]] = {
            "list the tools": lambda _: client.list_tools(),
            "`find_skills`": lambda text: client.call_tool("find_skills", {"input": text}),
            "`find_skills` in a session": lambda text: client.call_tool("find_skills", {"input": text, "session": "s"}),
        }
        times: dict[str, list[float]] = {name: [] for name in requests}
        for text in inputs:
            for name, request in requests.items():
                start = time.perf_counter()
                await request(text)
                times[name].append(time.perf_counter() - start)
    print_ratios("over stdio, from Python", {name: statistics.median(taken) for name, taken in times.items()})


async def through_reloads(bench: Bench, library: Path, pair: list[Json]) -> None:
    """Two skills are released together again and again, while every client asks for both."""
    both = " and ".join(skill["triggers"]["keywords"][0] for skill in pair)
    counts = {"answers": 0, "errors": 0, "mixed versions": 0}
    versions, memory = set(), []
    finished = asyncio.Event()

    async def ask(url: str) -> None:
        async with Client(url) as client:
            while not finished.is_set():
                result = await client.call_tool("find_skills", {"input": both})
                answer = result.structured_content or {"skills": [], "degraded": []}
                given = [it["version"] for it in answer["skills"] if it["skill"] in (pair[0]["name"], pair[1]["name"])]
                counts["answers"] += 1
                counts["errors"] += result.is_error or bool(answer["degraded"]) or len(given) != 2
                counts["mixed versions"] += len(set(given)) > 1
                versions.update(given)

    def release(version: str) -> None:
        for skill in pair:
            file = library / f"skills/definitions/{skill['name']}/v{version}.json"
            file.write_text(json.dumps({**skill, "instructions": version}))
        labels = [f"{skill['name']}@{version}" for skill in pair]
        promote = bench.skillbook(library, "promote", *labels, "--force", "--reason", "benchmark")
        subprocess.run(promote, check=True, capture_output=True)

    server = await asyncio.create_subprocess_exec(
        *bench.skillbook(library, "serve", "--http", "0"), stderr=subprocess.PIPE
    )
    try:
        assert server.stderr
        url = (await server.stderr.readline()).decode().split()[-1]
        async with asyncio.TaskGroup() as clients, asyncio.timeout(900):
            for _ in range(CLIENTS):
                clients.create_task(ask(url))
            for version in (f"1.{minor + 1}.0" for minor in range(RELOADS)):
                await asyncio.to_thread(release, version)
                while version not in versions:
                    await asyncio.sleep(0.05)
                memory.append(int(output(["ps", "-o", "rss=", "-p", str(server.pid)])) / 1024)
            finished.set()
    finally:
        server.kill()
        await server.wait()
    marks = [1, RELOADS // 4, RELOADS // 2, RELOADS]
    print_table(
        ["over HTTP", *counts, f"MiB after {', '.join(map(str, marks))} reloads"],
        [
            [
                f"{CLIENTS} clients",
                *(f"{n:,}" for n in counts.values()),
                ", ".join(f"{memory[n - 1]:.0f}" for n in marks),
            ]
        ],
    )


def print_ratios(title: str, seconds: dict[str, float]) -> None:
    base = next(iter(seconds.values()))
    print_table(
        [title, "ms", "ratio"], ([name, f"{1000 * it:.2f}", f"{it / base:.2f}"] for name, it in seconds.items())
    )
