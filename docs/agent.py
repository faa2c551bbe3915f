"""A whole agent on skillbook: python agent.py MODEL "Please refund A1". See integrating.md."""

import json
import os
import subprocess
import sys
import urllib.request
import uuid
from typing import Any

Json = dict[str, Any]

MAX_REQUESTS = 20
ORDERS = {"A1": {"status": "delivered", "total": 30}, "A2": {"status": "shipped", "total": 45}}
PARAMETERS: dict[str, Json] = {
    "get_order": {"order_id": {"type": "string"}},
    "pay_refund": {"order_id": {"type": "string"}, "amount": {"type": "number"}},
}


def run_tool(tool: str, args: Json) -> Json:
    """Your real tools go here. They check nothing: that is the skill's job."""
    if tool not in PARAMETERS or args.get("order_id") not in ORDERS:
        return {"error": "there is no such tool or order"}
    return {"result": ORDERS[args["order_id"]] if tool == "get_order" else {"paid": args.get("amount")}}


def skillbook(*arguments: str, line: Json | None = None) -> Any:
    text = json.dumps(line) + "\n" if line else ""
    done = subprocess.run(["skillbook", *arguments], input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return json.loads(done.stdout)


def ask_model(model: str, messages: list[Json]) -> Any:
    tools = [
        {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}
        for name, properties in PARAMETERS.items()
    ]
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions",
        json.dumps({"model": model, "messages": messages, "tools": tools}).encode(),
        {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '')}"},
    )
    with urllib.request.urlopen(request, timeout=120) as response:
        return json.load(response)["choices"][0]["message"]


def guarded_call(session: str, tool: str, args: Json) -> Json:
    call = {"tool": tool, "args": args}
    verdict = skillbook("guard", line={"session": session, **call})
    if verdict.get("verdict") != "allow":
        return {**call, "refused": True, "error": verdict.get("message") or verdict["error"]}
    call |= run_tool(tool, args)
    skillbook("guard", line={"session": session, **call})
    return call


def main() -> None:
    model, request = sys.argv[1:]
    session = str(uuid.uuid4())
    loaded = skillbook("load", "--session", session, "--format", "json", "--", request)
    messages: list[Json] = [{"role": "user", "content": f"{request}\n\n{loaded['text']}"}]
    calls = []
    for _ in range(MAX_REQUESTS):
        reply = ask_model(model, messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            print(reply["content"])
            break
        for wanted in reply["tool_calls"]:
            call = guarded_call(session, wanted["function"]["name"], json.loads(wanted["function"]["arguments"]))
            calls.append(call)
            answer = call.get("error") or json.dumps(call["result"])
            messages.append({"role": "tool", "tool_call_id": wanted["id"], "content": answer})

    trace: Json = {"id": session, "input": request, "calls": calls}
    triggered = [skill for skill in loaded["skills"] if skill["reason"] != "persistent"]
    if triggered:
        trace |= {"skill": triggered[0]["skill"], "version": triggered[0]["version"]}
    with open("traces.jsonl", "a", encoding="utf-8") as log:
        log.write(json.dumps(trace) + "\n")


if __name__ == "__main__":
    main()
