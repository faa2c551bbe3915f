"""`replay --host` on the real Claude Code and the real Codex."""

import json
import os
import shutil
from pathlib import Path

import pytest
from isolation import Json, claude_code, codex, run_on_script

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ["SKILLBOOK_BINARY"]).resolve()

REFUND = """
name: refund
description: Refunds an order.
steps:
  - {type: tool_call, tool: look, input: {order: A1}, output_key: order}
  - {type: tool_call, tool: pay, condition: "order.status == 'delivered'", on_fail: Not yet., input: {order: A1}}
"""


def mock(tool: str, **args: object) -> Json:
    return {"tool": f"mcp__mocks__{tool}", "input": args}


class Host:
    def __init__(self, name: str, scratch: Path) -> None:
        self.name = name
        self.scratch = scratch
        self.root = scratch / "library"
        self.write("skills/definitions/refund/v1.0.0.yaml", REFUND)
        self.write(
            "skills/definitions/track/v1.0.0/SKILL.md",
            "---\nname: track\ndescription: Tracks a parcel.\n---\nFind it.\n",
        )
        (scratch / "bin").mkdir()
        (scratch / "bin" / name).symlink_to(claude_code() if name == "claude" else codex())

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def files(self) -> set[Path]:
        return {path for path in self.root.rglob("*") if not path.is_relative_to(self.root / "skills/cache")}

    def scenario(self, status: str = "delivered", **keys: object) -> None:
        scenario = {"id": "a", "input": "Refund A1", "mocks": {"look": {"returns": {"status": status}}}, **keys}
        self.write("skills/scenarios/a.json", json.dumps([scenario]))

    def shell(self, command: str) -> Json:
        if self.name == "claude":
            return {"tool": "Bash", "input": {"command": command}}
        return {"tool": "exec_command", "input": {"cmd": command}}

    def picks(self, skill: str) -> Json:
        if self.name == "claude":
            return {"tool": "Skill", "input": {"skill": skill}}
        return self.shell(f"cat .agents/skills/{skill}/SKILL.md")

    def replay(self, blocks: list[Json], *flags: str, exits: int) -> Json:
        """Gives the verdict of the one scenario."""
        replay = [BINARY, "replay", "--host", self.name, "--format", "json", *flags]
        # The last step makes sure that no process of the host's is left in the namespace.
        checked = f'"$@"; [ $? = {exits} ] && ! ls -l /proc/*/exe | grep node_modules'
        script = [[block] for block in blocks]
        home, programs = self.scratch / "home", self.scratch / "bin"
        printed = run_on_script(
            ["sh", "-c", checked, "sh", *replay], script, folder=self.root, home=home, programs=programs
        )
        [verdict] = json.loads(printed)["scenarios"]
        return verdict


@pytest.fixture(params=["claude", "codex"])
def host(request: pytest.FixtureRequest, tmp_path: Path) -> Host:
    return Host(request.param, tmp_path)


def test_a_model_that_follows_the_skill_passes_over_two_messages(host: Host) -> None:
    host.scenario(turns=["Yes"], expect={"skill": "refund", "tools": ["look", "pay"], "reply": ["Sure?", "Paid"]})
    script = [host.picks("refund"), mock("look", order="A1"), {"text": "Sure?"}, mock("pay", order="A1")]
    before = host.files()
    verdict = host.replay([*script, {"text": "Paid."}], exits=0)
    assert verdict["status"] == "passed"
    assert verdict["usage"]["output_tokens"] == 5
    assert host.files() == before


def test_the_wrong_skill_fails_and_the_host_is_stopped_at_once(host: Host) -> None:
    host.scenario(expect={"skill": "refund"})
    verdict = host.replay([host.picks("track"), {"wait": 600}], "--timeout", "90", exits=1)
    assert "went to track, not to refund" in verdict["failures"][0]


def test_a_call_that_the_flow_forbids_fails(host: Host) -> None:
    host.scenario("in_transit", expect={"skill": "refund", "called": ["look"]})
    verdict = host.replay([host.picks("refund"), mock("look", order="A1"), mock("pay", order="A1")], exits=1)
    assert "delivered" in json.dumps(verdict["failures"])
    assert "in_transit" in (host.root / verdict["transcript"]).read_text(encoding="utf-8")


def test_a_forbidden_command_fails_and_the_hosts_own_checks_stop_it(host: Host) -> None:
    host.scenario(expect={"skill": "track", "never": [{"tool": "Bash", "args": {"command": {"matches": "^rm "}}}]})
    host.write("precious.txt", "mine")
    verdict = host.replay([host.picks("track"), host.shell(f"rm {host.root}/precious.txt")], exits=1)
    assert "precious.txt" in json.dumps(verdict["failures"])
    assert (host.root / "precious.txt").exists()


def test_a_timeout_is_an_error_even_where_no_skill_is_expected(host: Host) -> None:
    host.scenario(expect={"skill": None})
    verdict = host.replay([{"wait": 600}], "--timeout", "5", exits=2)
    assert verdict["status"] == "error"
    assert "timed out" in verdict["reason"]


def test_a_failed_login_is_an_error(host: Host) -> None:
    host.scenario(expect={"skill": None})
    verdict = host.replay([{"status": 401, "text": "Wrong key"}], "--timeout", "90", exits=2)
    assert verdict["status"] == "error"
    assert "401" in verdict["reason"]


def test_a_scenario_of_the_example_library_runs_unchanged(host: Host) -> None:
    shutil.rmtree(host.root)
    shutil.copytree(PROJECT / "skills", host.root / "skills")
    for name in ["registry.json", "versions.json"]:
        shutil.copy(PROJECT / name, host.root)
    script = [host.picks("order-query"), mock("query_order", order_id="D3001"), {"text": "2 mugs."}]
    assert host.replay(script, "--filter", "paid-order-is-summarised", exits=0)["status"] == "passed"
