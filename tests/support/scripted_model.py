"""Runs a coding agent's client against a model that follows a script.

Usage: scripted_model.py SCRIPT LOG COMMAND...

It is meant for a network namespace that has only loopback, where the port is always free. SCRIPT
is a JSON object: for a word that a conversation's prompt holds, the model's turns in it. A turn is
a text to say, or a pair of a tool and its arguments. Each request is added to LOG.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PORT = 8471

Json = dict[str, Any]
Turn = str | list[Any]

SCRIPT: dict[str, list[Turn]] = json.loads(Path(sys.argv[1]).read_text())
LOG = Path(sys.argv[2])


def next_turn(request: Json, history: list[Json]) -> tuple[Turn, str]:
    """The turn that is due, and an id for it. A request with no tools is the client's own."""
    models = [n for n, item in enumerate(history) if is_models(item)]
    prompt = json.dumps(history[: models[0]] if models else history)
    for word, turns in SCRIPT.items():
        if word in prompt and request.get("tools"):
            return turns[min(len(models), len(turns) - 1)], f"{word}{len(models)}"
    return "ok", "other"


def is_models(item: Json) -> bool:
    return item.get("role") in ("assistant", "model") or item.get("type") in ("function_call", "custom_tool_call")


def anthropic(request: Json) -> list[Json]:
    turn, name = next_turn(request, request["messages"])
    if isinstance(turn, str):
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": turn}
    else:
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": turn[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    reason = "end_turn" if isinstance(turn, str) else "tool_use"
    return [
        {"type": "message_start", "message": message | {"model": request["model"]}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(request: Json) -> list[Json]:
    turn, name = next_turn(request, request["input"])
    if isinstance(turn, str):
        item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn}]}
    elif isinstance(turn[1], str):
        item = {"type": "custom_tool_call", "call_id": name, "name": turn[0], "input": turn[1]}
    else:
        item = {"type": "function_call", "call_id": name, "name": turn[0], "arguments": json.dumps(turn[1])}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name}},
    ]


def google(request: Json) -> list[Json]:
    turn, _ = next_turn(request, request["contents"])
    part = {"text": turn} if isinstance(turn, str) else {"functionCall": {"name": turn[0], "args": turn[1]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with LOG.open("a") as log:
            log.write(json.dumps(request) + "\n")
        path = self.path.split("?")[0]
        ways = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}
        answer = next((way for end, way in ways.items() if path.endswith(end)), None)
        if answer is None:
            self.send_error(404)
            return

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in answer(request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Model).serve_forever, daemon=True).start()
sys.exit(subprocess.run(sys.argv[3:], stdin=subprocess.DEVNULL, timeout=240, check=False).returncode)
