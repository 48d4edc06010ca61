"""A loopback server of files that can be told to misbehave. It also answers as Hugging Face."""

import hashlib
import io
import json
import random
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

COMMIT = "a" * 40
WORKS = "from numpy import ones as _ones\ndef ones(count, device): return _ones(count)\n"
NAME = "torch-2.10.0+cu128-py3-none-any.whl"


def wheel(code):
    """A small one that only poses as torch."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("torch/__init__.py", code)
        archive.writestr("torch/lib/cuda.so", random.Random(0).randbytes(2_000_000))
    return content.getvalue()


def pinned(host):
    content = host.files[NAME]
    digest = hashlib.sha256(content).hexdigest()
    return [{"name": NAME, "url": f"{host.url}/{NAME}", "sha256": digest, "size": len(content)}]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server, unquote(self.path.partition("?")[0])
        content, headers = self._content(path), {"X-Repo-Commit": COMMIT}
        if content is None:
            self.send_error(404)
            return
        first = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0]) * host.resumes
        host.asked.append((path, first))
        self.send_response(206 if first else 200)
        headers |= {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        for name, value in (headers | {"Content-Length": len(content) - first}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):  # the download was cancelled
                self.wfile.write(content[first : host.cut_at])

    do_HEAD = do_GET  # noqa: N815

    def _content(self, path):
        files = self.server.files
        if path.endswith("/torch/"):  # as PyTorch's index
            hashes = {n: f"#sha256={hashlib.sha256(c).hexdigest()}" for n, c in files.items()}
            links = (
                f'<a href="/{quote(n)}{hashes[n] * self.server.gives_hashes}">{n}</a>'
                for n in files
            )
            return "<br/>".join(links).encode()
        if not path.startswith("/api/models/studio/ours"):
            return files.get(path.rpartition("/")[2])
        tree = [
            {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for name, data in files.items()
        ]
        info = {"id": "studio/ours", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
        return json.dumps(tree if "/tree/" in path else info).encode()

    def log_message(self, *_):
        pass


@contextmanager
def hosting(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as host:
        host.files, host.asked, host.cut_at, host.resumes = files, [], None, True
        host.gives_hashes = True
        host.url = f"http://127.0.0.1:{host.server_port}"
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()
