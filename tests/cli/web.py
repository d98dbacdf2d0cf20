"""An HTTPS server on loopback, which keeps files as grid storage does, and misbehaves when it is told to."""

import ssl
import subprocess
import threading
import zlib
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    @property
    def file(self):
        return self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")

    def is_refused(self):
        self.server.requests.append((self.command, self.path))
        if self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            self.send_error(403)
        elif self.command != "PUT" and not self.file.is_file():
            self.send_error(404)
        else:
            return False
        return True

    def describe(self, content):
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.send_header("Last-Modified", formatdate(self.file.stat().st_mtime, usegmt=True))
        self.send_header("Digest", f"adler32={zlib.adler32(content):x}")
        self.end_headers()

    def do_HEAD(self):
        if not self.is_refused():
            self.describe(self.file.read_bytes())

    def do_GET(self):
        if self.is_refused():
            return
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "busy":
            self.send_error(503)
            return
        content = self.file.read_bytes()
        self.describe(content)
        self.wfile.write({"cut": content[:100], "garbled": content[::-1]}.get(fault, content))

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.is_refused():
            self.file.parent.mkdir(exist_ok=True)
            self.file.write_bytes(content)
            self.send_response(201)
            self.send_header("Content-Length", 0)
            self.end_headers()


@contextmanager
def serving(folder):
    """The server has its `url`, its `certificate`, the `requests` so far, and `faults` for the next downloads."""
    folder.mkdir()
    key, certificate = folder.with_suffix(".key"), folder.with_suffix(".pem")
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.folder, server.certificate, server.url = folder, certificate, f"https://127.0.0.1:{server.server_port}"
        server.requests, server.faults, server.token = [], [], None
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()
