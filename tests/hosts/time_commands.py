"""For the benchmark of `replay --host`: prints the median seconds of each command, on a model that picks one skill.

python time_commands.py claude|codex '[["COMMAND", "ARGUMENT"], ...]'
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from isolation import Json, claude_code, codex, run_on_script

RUNS = 15
PICKS: dict[str, Json] = {
    "claude": {"tool": "Skill", "input": {"skill": "order-query"}},
    "codex": {"tool": "exec_command", "input": {"cmd": "cat .agents/skills/order-query/SKILL.md"}},
}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    host, commands = sys.argv[1:]
    if host == "inside":
        # In turns, so that a busy moment weighs on each alike.
        rounds = [[seconds(command) for command in json.loads(commands)] for _ in range(RUNS)]
        print([statistics.median(times) for times in zip(*rounds, strict=True)])
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / host).symlink_to(claude_code() if host == "claude" else codex())
        inside = [sys.executable, __file__, "inside", commands]
        print(run_on_script(inside, [[PICKS[host]]], folder=Path.cwd(), home=scratch / "home", programs=scratch))


if __name__ == "__main__":
    main()
