"""Guarding calls"""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from libraries import Json, Synthetic, write_library
from measure import PROJECT, Bench, Command, output, print_table

SKILLS = 1000
ROUNDS = 41
ORDER = {
    "status": "delivered",
    "amount": 80,
    "items": [{"sku": f"S{n}", "price": 20, "name": "Lamp"} for n in range(4)],
}
# It makes the same calls as the example library's refund.
REFUND = {
    "name": "refund",
    "description": "Refunds an order.",
    "inputs": ["order_id", "amount", "reason"],
    "steps": [
        {"type": "tool_call", "tool": "query_order", "input": {"order_id": "{{order_id}}"}, "output_key": "order"},
        {"type": "tool_call", "tool": "query_refunds", "input": {"order_id": "{{order_id}}"}, "output_key": "refunds"},
        {"type": "confirm", "message": "Refund it?"},
        {
            "type": "tool_call",
            "condition": "amount <= order.amount - refunds.total",
            "on_fail": "That is too much.",
            "tool": "issue_refund",
            "input": {"order_id": "{{order_id}}", "amount": "{{amount}}", "reason": "{{reason}}"},
        },
    ],
}


def run(bench: Bench) -> None:
    example = bench.scratch / "example"
    shutil.copytree(PROJECT / "skills/definitions", example / "skills/definitions")
    shutil.copy(PROJECT / "skills/tools.json", example / "skills")
    libraries = {
        "1 skill": write_library(bench.scratch / "one", [REFUND]),
        "the example library": example,
        f"{SKILLS:,} skills": write_library(bench.scratch / "many", [REFUND, *Synthetic(SKILLS - 1).skills()]),
    }
    against_search, by_hook, by_lines = [], [], []
    for label, library in libraries.items():
        output(bench.skillbook(library, "init"))
        # Nothing is cached for files that changed a moment ago.
        time.sleep(0.2)
        search, tenth, thousandth = processes(bench, library)
        against_search.append(row(label, search, tenth))
        by_hook.append(row(label, tenth, thousandth))
        by_lines.append(row(label, *lines(bench, library)))
    print_table(["a process", "cached `search`, ms", "`guard --hook`, ms", "ratio"], against_search)
    print_table(["`guard --hook`", "10th call, ms", "1,000th call, ms", "ratio"], by_hook)
    print_table(["`guard` by lines", "10th call, ms", "1,000th call, ms", "ratio"], by_lines)


def row(label: str, first: float, second: float) -> list[str]:
    return [label, f"{first * 1000:.2f}", f"{second * 1000:.2f}", f"{second / first:.2f}"]


def refund_of(order: str) -> Json:
    return {"order_id": order, "amount": 50, "reason": "quality"}


def calls_for(order: str) -> list[Json]:
    return [
        {"tool": "query_order", "args": {"order_id": order}, "result": ORDER},
        {"tool": "query_refunds", "args": {"order_id": order}, "result": {"total": 0}},
        {"tool": "issue_refund", "args": refund_of(order), "result": {"refund_id": f"R-{order}"}},
    ]


def record(bench: Bench, library: Path, session: str, count: int) -> None:
    """Refunds one order after another, and ends with the lookups of the order `last`."""
    calls = [call for number in range(count) for call in calls_for(f"A{number:04}")] + calls_for("last")[:-1]
    requests = "".join(json.dumps({"session": session, **call}) + "\n" for call in calls[-count:])
    assert feed(bench.skillbook(library, "guard"), requests).count('"recorded":true') == count


def feed(command: Command, text: str) -> str:
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def medians(*jobs: Callable[[], None]) -> list[float]:
    """The jobs take turns, so that a busy moment slows all alike."""
    samples: list[list[float]] = [[] for _ in jobs]
    for _ in range(ROUNDS):
        for job, seconds in zip(jobs, samples, strict=True):
            start = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds) for seconds in samples]


def processes(bench: Bench, library: Path) -> list[float]:
    def search() -> None:
        feed(bench.skillbook(library, "search", "refund my order"), "")

    def hook_after(count: int) -> Callable[[], None]:
        session = f"hook-{count}"
        record(bench, library, session, count)
        call = {"tool_name": "mcp__shop__issue_refund", "tool_input": refund_of("last")}
        event = json.dumps({"hook_event_name": "PreToolUse", "session_id": session, "tool_use_id": "same", **call})

        def check() -> None:
            # Only a flow that was followed to its confirm gives this.
            assert '"permissionDecision":"ask"' in feed(bench.skillbook(library, "guard", "--hook"), event)

        return check

    return medians(search, hook_after(9), hook_after(999))


def lines(bench: Bench, library: Path) -> list[float]:
    pipe = subprocess.PIPE
    with subprocess.Popen(bench.skillbook(library, "guard"), stdin=pipe, stdout=pipe, encoding="utf-8") as guard:

        def check_after(count: int) -> Callable[[], None]:
            session = f"lines-{count}"
            record(bench, library, session, count)
            request = {"session": session, "tool": "issue_refund", "args": refund_of("last")}

            def check() -> None:
                assert guard.stdin and guard.stdout
                print(json.dumps(request), file=guard.stdin, flush=True)
                assert json.loads(guard.stdout.readline())["verdict"] == "ask"

            return check

        return medians(check_after(9), check_after(999))
