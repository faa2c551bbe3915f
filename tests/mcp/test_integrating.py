"""The manual's agent, in the tutorial's library, on a model that pays first and asks later."""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
BINARY = Path(os.environ["SKILLBOOK_BINARY"]).resolve()


class HastyModel(BaseHTTPRequestHandler):
    """Pays, looks the order up, pays again, and then repeats the last thing that it was told."""

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        assert '<skill name="refund"' in messages[0]["content"]
        order = {"order_id": messages[0]["content"].split()[2]}
        pay = ("pay_refund", {**order, "amount": 30})
        calls_left = [pay, ("get_order", order), pay][len(messages) // 2 :]
        reply: dict[str, object] = {"role": "assistant", "content": messages[-1]["content"]}
        if calls_left:
            name, args = calls_left[0]
            reply["tool_calls"] = [{"id": "call", "function": {"name": name, "arguments": json.dumps(args)}}]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": reply}]}).encode())


@pytest.fixture
def endpoint() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), HastyModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_the_agent_is_held_to_the_flow_and_its_traces_are_counted(tmp_path: Path, endpoint: str) -> None:
    def run(*command: str | Path) -> str:
        env = {"PATH": f"{BINARY.parent}:{os.defpath}", "HOME": str(tmp_path), "OPENAI_BASE_URL": endpoint}
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout

    tutorial = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    for path, text in re.findall(r"Save it as `(skills/.*?)`:\n\n```yaml\n(.*?)```", tutorial, re.DOTALL):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    run(BINARY, "init")

    assert run(sys.executable, DOCS / "agent.py", "hasty", "Please refund A1") == '{"paid": 30}\n'
    assert "delivered" in run(sys.executable, DOCS / "agent.py", "hasty", "Please refund A2")
    traces = [json.loads(line) for line in (tmp_path / "traces.jsonl").read_text(encoding="utf-8").splitlines()]
    refusals = [["refused" in call for call in trace["calls"]] for trace in traces]
    assert refusals == [[True, False, False], [True, False, True]]

    outcomes = [json.dumps({"id": trace["id"], "outcome": "success"}) for trace in traces]
    (tmp_path / "outcomes.jsonl").write_text("\n".join(outcomes), encoding="utf-8")
    run(BINARY, "evolve", "record", "traces.jsonl", "--labels", "outcomes.jsonl")
    stats = run(BINARY, "evolve", "stats")
    assert "2 succeeded" in stats and re.search(r"refund@1\.0\.0 +2 +2 ", stats), stats


def test_the_page_quotes_the_agent_truly() -> None:
    page, agent = ((DOCS / name).read_text(encoding="utf-8") for name in ["integrating.md", "agent.py"])
    quotations = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert quotations and all(quotation in agent for quotation in quotations)
