"""The gateway"""

import asyncio
import json
import shutil
import statistics
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from libraries import Json
from measure import PROJECT, Bench, output, print_table

SHOP = StdioServerParameters(command=sys.executable, args=[str(PROJECT / "tests/mcp/shop.py")])
LOOKUP: Json = {"order_id": "A1001"}
CALLS: dict[str, Json] = {"query_order": LOOKUP, "process_refund": {**LOOKUP, "amount": 50}}
SESSIONS = 5
CALLS_PER_SESSION = 1004

# One call is too noisy to compare, so each figure is the median of the calls around it.
TENTH = slice(6, 14)
THOUSANDTH = slice(996, 1004)


def run(bench: Bench) -> None:
    library = bench.scratch / "library"
    shutil.copytree(PROJECT / "tests/data/shop", library / "skills")
    output(bench.skillbook(library, "init"))
    servers = bench.scratch / "servers.json"
    servers.write_text(json.dumps({"mcpServers": {"shop": {"command": SHOP.command, "args": SHOP.args}}}))
    sessions = [asyncio.run(one_session(bench, library, servers)) for _ in range(SESSIONS)]

    rows = []
    for first, tool in enumerate(CALLS):
        pairs = [pair for session in sessions for pair in session[first :: len(CALLS)]]
        direct, through = (statistics.median(column) for column in zip(*pairs, strict=True))
        rows.append([f"`{tool}`", *compare(direct, through)])
    print_table(["call", "direct, ms", "through the gateway, ms", "ratio"], rows)

    early, late = (
        statistics.median(through for session in sessions for _, through in session[calls])
        for calls in (TENTH, THOUSANDTH)
    )
    print_table(["", "10th call, ms", "1,000th call, ms", "ratio"], [["one session", *compare(early, late)]])


async def one_session(bench: Bench, library: Path, servers: Path) -> list[tuple[float, float]]:
    """Each call's seconds, direct and through the gateway. The two take turns, so a busy moment slows both."""
    program, *arguments = map(str, bench.skillbook(library, "serve", "--upstream", servers))
    times = []
    async with Client(SHOP) as direct, Client(StdioServerParameters(command=program, args=arguments)) as gateway:
        for _ in range(CALLS_PER_SESSION // len(CALLS)):
            for tool, args in CALLS.items():
                times.append((await timed(direct, tool, args), await timed(gateway, tool, args)))
    return times


async def timed(client: Client, tool: str, args: Json) -> float:
    start = time.perf_counter()
    result = await client.call_tool(tool, args)
    seconds = time.perf_counter() - start
    if result.is_error:
        raise SystemExit(f"{tool} failed: {result.content}")
    return seconds


def compare(base: float, other: float) -> list[str]:
    return [f"{base * 1000:.2f}", f"{other * 1000:.2f}", f"{other / base:.2f}"]
