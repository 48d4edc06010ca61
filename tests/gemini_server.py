"""A stand-in for Gemini's service, on the loopback interface."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key-5f3a9"


def bones_in(request):
    return json.loads(request["contents"][0]["parts"][0]["text"])


def answer(request, edit=lambda joints: joints):
    """Whatever lies far out to the side, above the hips, is an arm. The rest is spine and legs."""

    def joint(bone):
        x, _, z = bone["head"]
        side = "centre" if abs(x) < 0.01 else "left" if x > 0 else "right"
        is_leg = side != "centre" and abs(x) < 0.07 and z < 0.45
        chain = "leg" if is_leg else "arm" if side != "centre" else "spine"
        chain = "head" if chain == "spine" and z > 0.82 else chain
        fields = {"chain": chain, "side": side, "part": "none", "pair": 0}
        return {"bone": bone["name"], "description": f"Part of the {side} {chain}.", **fields}

    return text_reply(json.dumps({"joints": edit([joint(bone) for bone in bones_in(request)])}))


def text_reply(text):
    return 200, {"candidates": [{"content": {"parts": [{"text": text}]}}]}


@contextmanager
def serving(respond):
    """Yields the address, and a list of each request's path, key and body."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, self.headers["x-goog-api-key"], request))
            if reply := respond(request):
                body = json.dumps(reply[1]).encode()
                self.send_response(reply[0])
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()
