"""The real Claude Code and a real MCP server, with the hook settings exactly as the manual gives them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from isolation import Json, claude_code, run_on_script

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ["SKILLBOOK_BINARY"]).resolve()

SKILLS = {
    "refund": """
inputs: [order_id, amount]
steps:
  - {type: tool_call, tool: query_order, input_mapping: {order_id: order_id}, output_key: order}
  - type: tool_call
    condition: order.status == 'delivered'
    on_fail: It has not arrived.
    tool: process_refund
    input_mapping: {order_id: order_id, amount: amount}
""",
    "cancel": """
inputs: [order_id]
steps:
  - {type: confirm, message: Cancel it?}
  - {type: tool_call, tool: cancel_order, input_mapping: {order_id: order_id}}
""",
    "thrift": """
instructions: Keep refunds small.
constraints:
  - {id: small, text: Refund at most 10., before: process_refund, require: args.amount <= 10}
""",
}


def call(tool: str, **args: object) -> Json:
    return {"tool": f"mcp__shop__{tool}", "input": args}


LOOKUP = call("query_order", order_id="A1001")
REFUND = call("process_refund", order_id="A1001", amount=50)


class Shop:
    def __init__(self, scratch: Path) -> None:
        self.root = scratch / "project"
        self.home = scratch / "home"
        self.ledger = scratch / "ledger.jsonl"
        for name, rest in SKILLS.items():
            self.write(f"skills/definitions/{name}/v1.0.0.yaml", f"name: {name}\ndescription: For {name}.{rest}")
        tools = [{"name": "query_order", "annotations": {"readOnlyHint": True}}]
        self.write("skills/tools.json", json.dumps([*tools, {"name": "process_refund"}, {"name": "cancel_order"}]))
        subprocess.run([BINARY, "--library", self.root, "init"], check=True, capture_output=True)

        manual = (PROJECT / "docs/guard.md").read_text(encoding="utf-8")
        [settings] = re.findall(r'```json\n(\{\s*"hooks".*?)```', manual, re.DOTALL)
        self.write(".claude/settings.json", settings)
        self.write(".claude/skills/thrift/SKILL.md", "---\nname: thrift\ndescription: Saves money.\n---\nBe careful.\n")
        self.set_up_server(seconds_to_answer_a_refund=0)

    def set_up_server(self, seconds_to_answer_a_refund: int) -> None:
        server = {
            "command": sys.executable,
            "args": [str(PROJECT / "tests/mcp/shop.py")],
            "env": {"SHOP_LEDGER": str(self.ledger), "SHOP_DELAY": str(seconds_to_answer_a_refund)},
            "alwaysLoad": True,
        }
        self.write("servers.json", json.dumps({"mcpServers": {"shop": server}}))

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def converse(self, script: list[list[Json]], prompt: str = "Help me", allowed: str = "mcp__shop") -> list[Json]:
        return self.run([claude_code(), "-p", prompt], script, allowed)

    def run(self, host: list[str | Path], script: list[list[Json]], allowed: str = "mcp__shop") -> list[Json]:
        """The result of each call, as the model got it."""
        flags = ["--output-format", "stream-json", "--verbose", "--permission-mode", "default"]
        tools = ["--mcp-config", "servers.json", "--allowedTools", f"Skill,{allowed}"]
        command = [*host, *flags, *tools]
        stdout = run_on_script(command, script, folder=self.root, home=self.home, programs=BINARY.parent)
        events = [json.loads(line) for line in stdout.splitlines()]
        blocks = [block for event in events if event["type"] == "user" for block in event["message"]["content"]]
        return [block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"]

    def tools_run(self) -> list[str]:
        lines = self.ledger.read_text(encoding="utf-8").splitlines() if self.ledger.exists() else []
        return [json.loads(line)["tool"] for line in lines]


@pytest.fixture
def shop(tmp_path: Path) -> Shop:
    return Shop(tmp_path)


def refusals(results: list[Json]) -> list[bool]:
    return [bool(result.get("is_error")) for result in results]


def test_a_refund_is_refused_before_the_lookup_and_made_once_after_it(shop: Shop) -> None:
    failed_lookup = call("query_order", order_id="missing")
    cancel = call("cancel_order", order_id="A1001")
    results = shop.converse([[REFUND], [failed_lookup], [LOOKUP], [REFUND, REFUND], [REFUND], [cancel]])
    assert refusals(results) == [True, True, False, False, True, True, True], results
    assert "query_order" in str(results[0]["content"])
    # With nobody to ask, the host refuses the cancellation.
    assert shop.tools_run() == ["query_order", "query_order", "process_refund"]


def test_the_host_still_asks_and_a_call_that_it_rejects_spends_nothing(shop: Shop) -> None:
    results = shop.converse([[LOOKUP], [REFUND], [REFUND]], allowed=LOOKUP["tool"])
    assert refusals(results) == [False, True, True], results
    assert "permission" in str(results[1]["content"])
    assert results[2]["content"] == results[1]["content"]
    assert shop.tools_run() == ["query_order"]


@pytest.mark.parametrize(
    ("prompt", "opening"), [("/thrift", []), ("Help me", [[{"tool": "Skill", "input": {"skill": "thrift"}}]])]
)
def test_an_invoked_skill_binds(shop: Shop, prompt: str, opening: list[list[Json]]) -> None:
    results = shop.converse([*opening, [LOOKUP], [REFUND]], prompt)
    assert "`small` of thrift" in str(results[-1]["content"]), results
    assert shop.tools_run() == ["query_order"]


def test_a_payment_that_the_user_interrupts_is_not_repeated(shop: Shop) -> None:
    shop.set_up_server(seconds_to_answer_a_refund=30)
    user = Path(__file__).with_name("impatient_user.py")
    host: list[str | Path] = [sys.executable, user, shop.ledger, "process_refund", claude_code(), "-p"]
    results = shop.run(host, [[LOOKUP], [REFUND], [REFUND]])
    assert shop.tools_run() == ["query_order", "process_refund"]
    assert "query_order" in str(results[2]["content"]), results


def test_a_payment_that_times_out_is_not_repeated(shop: Shop) -> None:
    shop.set_up_server(seconds_to_answer_a_refund=30)
    results = shop.run(["env", "MCP_TOOL_TIMEOUT=5000", claude_code(), "-p", "Help me"], [[LOOKUP], [REFUND], [REFUND]])
    assert shop.tools_run() == ["query_order", "process_refund"]
    assert "query_order" in str(results[2]["content"]), results


def test_the_library_still_binds_after_the_agent_moves_into_another(shop: Shop) -> None:
    shop.write("vendor/.claude/skills/notes/SKILL.md", "---\nname: notes\ndescription: Takes notes.\n---\nWrite.\n")
    move = {"tool": "Bash", "input": {"command": "cd vendor"}}
    results = shop.converse([[move], [REFUND]], allowed="mcp__shop,Bash")
    assert refusals(results) == [False, True], results
    assert "query_order" in str(results[1]["content"])
