"""Runs a command beside a model that follows a script, and speaks Anthropic's Messages API on loopback.

    python scripted_model.py SCRIPT.json COMMAND...

The script is a list of replies, and a reply is a list of blocks: {"text": ...} or {"tool": ..., "input": ...}.
The reply is chosen by how many the conversation already has, so a request that is sent twice gets the same one.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

LAST_WORDS: list[Json] = [{"text": "Done."}]


def stream(number: int, blocks: list[Json]) -> Iterator[Json]:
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
            number = sum(message["role"] == "assistant" for message in request["messages"])
            # A request with no tools is one of the host's own, such as for a title.
            is_scripted = request.get("tools") and number < len(script)
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in stream(number, script[number] if is_scripted else LAST_WORDS):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Stderr is left to the command."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> None:
    script, *command = sys.argv[1:]
    server = serve(json.loads(Path(script).read_text(encoding="utf-8")))
    address = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}", "ANTHROPIC_API_KEY": "dummy"}
    sys.exit(subprocess.run(command, env={**os.environ, **address}, check=False).returncode)


if __name__ == "__main__":
    main()
