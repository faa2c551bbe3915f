"""`skillbook run` on a server of the official SDK, with a real model as its judge."""

import json
import sys
from pathlib import Path

import llama
from support import Folder

ORDER = {"order_id": "{{order_id}}"}
STEPS = [
    {"type": "ask", "message": "Which order?", "pattern": "A[0-9]+", "output_key": "order_id"},
    {
        "type": "llm_judge",
        "prompt": "Why does the user want a refund?",
        "choices": ["broken", "late"],
        "output_key": "reason",
    },
    {"type": "tool_call", "tool": "query_order", "input": ORDER, "output_key": "order"},
    {"type": "confirm", "message": "Refund {{order.amount}} as {{reason}}?"},
    {
        "type": "tool_call",
        "tool": "process_refund",
        "input": ORDER,
        "input_mapping": {"amount": "order.amount"},
        "output_key": "paid",
    },
    {"type": "reply", "message": "Your receipt is {{paid.refund_id}}."},
]


def test_a_flow_asks_judges_confirms_and_pays(tmp_path: Path) -> None:
    library, ledger = Folder(tmp_path / "library"), tmp_path / "ledger"
    library.add("refund@1.0.0", steps=STEPS)
    library.run("init")
    script = str(Path(__file__).with_name("shop.py"))
    shop = {"command": sys.executable, "args": [script], "env": {"SHOP_LEDGER": str(ledger)}}
    library.write("servers.json", json.dumps({"mcpServers": {"shop": shop}}))
    options = ["--session", "chat", "--upstream", "servers.json", "--model", "small"]

    with llama.running(tmp_path / "llama.log") as address:
        library.env["OPENAI_BASE_URL"] = address
        assert library.json("run", "a refund please, my lamp is broken", *options)["replies"] == ["Which order?"]
        asked = library.json("run", "it is A1001", *options)

    # A model this small may judge wrongly, but the server holds it to the choices.
    assert asked["replies"] in (["Refund 80 as broken?"], ["Refund 80 as late?"])
    assert (asked["outcome"], asked["tools"]) == ("waiting", ["query_order"])
    paid = library.json("run", "yes", *options)
    assert (paid["outcome"], paid["replies"]) == ("completed", ["Your receipt is R-A1001."])
    calls = [json.loads(line) for line in ledger.read_text().splitlines()]
    assert [call["tool"] for call in calls] == ["query_order", "process_refund"]
    assert calls[1]["args"] == {"order_id": "A1001", "amount": 80}
