"""A user who interrupts Claude Code as soon as a tool has been called, and then asks it to go on.

    python impatient_user.py LEDGER TOOL CLAUDE [FLAG...]

The flags must ask for `stream-json` output, which is passed on.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any


def send(host: IO[str], message: dict[str, Any]) -> None:
    print(json.dumps(message), file=host, flush=True)


def say(host: IO[str], text: str) -> None:
    send(host, {"type": "user", "message": {"role": "user", "content": text}})


def print_until_the_turn_ends(host: IO[str]) -> None:
    for line in host:
        print(line, end="")
        if json.loads(line)["type"] == "result":
            return


def main() -> None:
    ledger, tool, command = Path(sys.argv[1]), sys.argv[2], [*sys.argv[3:], "--input-format", "stream-json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as host:
        assert host.stdin and host.stdout
        say(host.stdin, "Help me")
        while not (ledger.exists() and tool in ledger.read_text(encoding="utf-8")):
            assert host.poll() is None, f"the host ended before it called {tool}"
            time.sleep(0.05)
        send(host.stdin, {"type": "control_request", "request_id": "stop", "request": {"subtype": "interrupt"}})
        print_until_the_turn_ends(host.stdout)
        say(host.stdin, "Go on")
        print_until_the_turn_ends(host.stdout)


if __name__ == "__main__":
    main()
