"""Auditing recorded conversations"""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from libraries import Json, read_lines, write_library, write_lines
from measure import PROJECT, Bench, Command, cost, output, print_table

NOW = "2024-05-15T15:00:00"
READS = "for read in calls('get_reservation_details', reservation_id=args.reservation_id)"

# The same rules as RULES in invariant_audit.py: an id, the tool, and what must hold.
CONSTRAINTS = [
    ("five_passengers", "book_reservation", "len(args.passengers) <= 5"),
    (
        "one_certificate",
        "book_reservation",
        "len(part for part in args.payment_methods if 'certificate' in part.payment_id) <= 1",
    ),
    ("no_certificate_for_changes", "update_reservation_flights", "'certificate' not in args.payment_id"),
    (
        "cancellable",
        "cancel_reservation",
        f"all(read.result.cabin == 'business' or read.result.insurance != 'no' {READS})",
    ),
    (
        "basic_economy_is_fixed",
        "update_reservation_flights",
        f"all(read.result.cabin != 'basic_economy' or args.cabin != 'basic_economy' {READS})",
    ),
]


def run(bench: Bench) -> None:
    conversations = bench.data / "traces/tau-airline/conversations.jsonl"
    airline = shutil.copytree(PROJECT / "benches/policies/airline", bench.scratch / "airline")
    findings(bench, airline, conversations)
    beside_invariant(bench, conversations)
    memory(bench, airline, conversations)


def audit(bench: Bench, library: Path, log: Path) -> Command:
    return bench.skillbook(library, "audit", log, "--now", NOW, "--format", "json")


def violations(command: Command) -> list[Json]:
    found: list[Json] = json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)["violations"]
    return found


def findings(bench: Bench, airline: Path, conversations: Path) -> None:
    found = violations(audit(bench, airline, conversations))
    counts = Counter((f"{entry['skill']}/{entry['rule']}", entry["verdict"]) for entry in found)
    print_table(["rule", "verdict", "calls"], [[*key, str(calls)] for key, calls in counts.most_common()])
    denied = {entry["trace"] for entry in found if entry["verdict"] == "deny"}
    rewarded = {row["id"] for row in read_lines(conversations) if row["reward"] == 1}
    print(f"\n{len(denied)} conversations have a denied call; the benchmark scored {len(denied & rewarded)} a success.")


def beside_invariant(bench: Bench, conversations: Path) -> None:
    constraints = [{"id": name, "text": name, "before": tool, "require": rule} for name, tool, rule in CONSTRAINTS]
    skill = {"name": "rules", "description": "Airline rules", "persistent": True, "constraints": constraints}
    ours = audit(bench, write_library(bench.scratch / "rules", [skill]), conversations)
    theirs: Command = [sys.executable, PROJECT / "benches/invariant_audit.py", conversations]
    our_finds = {(entry["trace"], entry["call"], entry["rule"]) for entry in violations(ours)}
    their_finds = {tuple(json.loads(line)) for line in output(theirs).splitlines()}
    if our_finds != their_finds or not our_finds:
        raise SystemExit(f"the two must find the same violations, and differ on {our_finds ^ their_finds}")
    costs = {"skillbook": cost(ours, runs=11, exits=(1,)), "Invariant": cost(theirs, runs=3)}
    rows = []
    for name, taken in costs.items():
        ratio = taken.cpu_seconds / costs["skillbook"].cpu_seconds
        rows.append([name, str(len(our_finds)), f"{taken.cpu_seconds:.3f}", f"{taken.mib:.0f}", f"{ratio:.0f}"])
    print_table(["five rules, 100 conversations", "violations", "CPU, s", "MiB", "ratio"], rows)


def memory(bench: Bench, airline: Path, conversations: Path) -> None:
    """Each conversation is a session of its own, which the audit has to remember."""
    originals = read_lines(conversations)
    rows = []
    for copies in (10, 100):
        log = bench.scratch / f"{copies}.jsonl"
        write_lines(log, ({**row, "session": f"{copy}-{row['id']}"} for copy in range(copies) for row in originals))
        taken = cost(audit(bench, airline, log), runs=3, exits=(1,))
        rows.append([f"{copies * len(originals):,}", f"{taken.cpu_seconds:.2f}", f"{taken.mib:.1f}"])
    print_table(["conversations, airline library", "CPU, s", "MiB"], rows)
