"""Runs a command beside a model that follows a script, on loopback, for Claude Code and for Codex.

    python scripted_model.py SCRIPT.json COMMAND...

The script is a list of replies, and a reply is a list of blocks: {"text": ...} or {"tool": ..., "input": ...}.
The reply is chosen by how many the conversation already has, so a request that is sent twice gets the same one.
Codex gets one block a reply. A block {"wait": SECONDS} holds the reply back, and {"status": ..., "text": ...} refuses.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

LAST_WORDS: list[Json] = [{"text": "Done."}]


CODEX_SETTINGS = """
model = "scripted"
model_provider = "local"
check_for_update_on_startup = false
analytics = {enabled = false}
features = {plugins = false, apps = false}
model_providers.local = {name = "local", base_url = "ADDRESS/v1", wire_api = "responses"}
"""


def responses_stream(number: int, blocks: list[Json]) -> Iterator[Json]:
    """OpenAI's Responses API."""
    [block] = blocks
    item: Json
    if "tool" in block:
        namespace, _, name = block["tool"].rpartition("__")
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name}
        item |= {"namespace": namespace or None, "arguments": json.dumps(block["input"])}
    else:
        content = [{"type": "output_text", "text": block["text"]}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def messages_stream(number: int, blocks: list[Json]) -> Iterator[Json]:
    """Anthropic's Messages API."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    for index, block in enumerate(blocks):
        if "tool" in block:
            start = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": block["tool"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "tool_use" if any("tool" in block for block in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def serve(script: list[list[Json]]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if not request.get("stream"):
                self.send_error(404)
                return
            is_codex = "input" in request
            items = request["input" if is_codex else "messages"]
            number = sum(item.get("role") == "assistant" or item.get("type") == "function_call" for item in items)
            # A request with no tools is one of the host's own, such as for a title.
            blocks = script[number] if request.get("tools") and number < len(script) else LAST_WORDS
            time.sleep(blocks[0].get("wait", 0))
            if "status" in blocks[0]:
                self.send_response(blocks[0]["status"])
                self.end_headers()
                self.wfile.write(json.dumps({"type": "error", "error": {"message": blocks[0]["text"]}}).encode())
                return
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in (responses_stream if is_codex else messages_stream)(number, blocks):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Stderr is left to the command."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> None:
    script, *command = sys.argv[1:]
    server = serve(json.loads(Path(script).read_text(encoding="utf-8")))
    address = f"http://127.0.0.1:{server.server_port}"
    # Beside the script, so that no one's own settings are touched.
    codex_home = Path(script).with_name(".codex")
    codex_home.mkdir(exist_ok=True)
    (codex_home / "config.toml").write_text(CODEX_SETTINGS.replace("ADDRESS", address), encoding="utf-8")
    env = {**os.environ, "ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "dummy", "CODEX_HOME": str(codex_home)}
    sys.exit(subprocess.run(command, env=env, check=False).returncode)


if __name__ == "__main__":
    main()
