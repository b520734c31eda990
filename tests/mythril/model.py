"""A stand-in for Gemini's model service on loopback, for the real Gemini CLI to talk to."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": "gemini-2.5-pro"},
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_turn = "streamGenerateContent" in self.path
        if is_turn:
            self.server.turns.append(request)
        answer = self.server.answers.pop(0) if is_turn else "{}"
        part = {"text": answer} if isinstance(answer, str) else {"functionCall": answer}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        body = json.dumps({"candidates": [candidate], "totalTokens": 1})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_turn else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\n" if is_turn else body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def model(home, *answers, **settings):
    """Yield the CLI's environment and the turns that it sends. An answer is text or a tool call."""
    (home / ".gemini").mkdir(parents=True, exist_ok=True)
    (home / ".gemini" / "settings.json").write_text(json.dumps(SETTINGS | settings))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.turns, server.answers = [], list(answers)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        env = {"HOME": str(home), "GEMINI_API_KEY": "any", "GOOGLE_GEMINI_BASE_URL": url}
        try:
            yield env, server.turns
        finally:
            server.shutdown()


def pictures_in(value):
    """Every picture in a turn, or in any part of one."""
    if isinstance(value, dict) and "inlineData" in value:
        return [base64.b64decode(value["inlineData"]["data"])]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [picture for part in parts for picture in pictures_in(part)]
