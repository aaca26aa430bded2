"""An HTTP proxy on loopback that records, delays and breaks the requests that pass through it."""

import contextlib
import http.client
import http.server
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body_bytes: int
    answer_bytes: int = 0


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client may go away at any moment."""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, headers=(), body=b""):
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def drop(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)


def new_tls(folder):
    """The server's side of TLS for 127.0.0.1. A client must trust the file `cert` of `folder`."""
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=t -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=folder, capture_output=True, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    return tls


@contextlib.contextmanager
def serving(handle, tls=None):
    """Passes every request to `handle(handler)`, and gives the address as HOST:PORT."""
    methods = {f"do_{method}": handle for method in ["GET", "HEAD", "PUT", "POST", "DELETE"]}
    server = Server(("127.0.0.1", 0), type("Each", (Handler,), methods))
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class Proxy(contextlib.ExitStack):
    """Stands before a server, and before those to which it redirects.

    `fault(request)` says what becomes of each request:
      None     it is passed on
      "503"    the proxy answers that it is busy
      "drop"   the connection is closed, and the server sees nothing
      "half"   the server gets half of the body, and then both connections are closed
      "cut"    the client gets half of the answer's body
      "lose"   the server carries it out, but the client gets no answer
      "stall"  nothing happens until the proxy is closed
    or it is a status, headers and a body to answer with.
    """

    def __init__(self, upstream, tls=None):
        super().__init__()
        self.requests = []
        self.fault = lambda request: None
        self.delay = 0
        self.most_at_once = 0
        self._tls = tls
        self._at_once = 0
        self._fronts = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self.callback(self._closed.set)
        self.address = self._front_of(upstream)

    def _front_of(self, upstream):
        with self._lock:
            if upstream not in self._fronts:
                self._fronts[upstream] = self.enter_context(
                    serving(lambda client: self._relay(client, upstream), self._tls)
                )
            return self._fronts[upstream]

    def _relay(self, client, upstream):
        body = client.rfile.read(int(client.headers.get("Content-Length", 0)))
        request = Request(client.command, client.path, dict(client.headers), len(body))
        with self._lock:
            self.requests.append(request)
            fault = self.fault(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.delay)
        with self._lock:
            self._at_once -= 1
        if fault == "stall":
            self._closed.wait()
        if fault in ("drop", "stall"):
            return client.drop()
        if fault == "503" or isinstance(fault, tuple):
            return client.answer(*((503,) if fault == "503" else fault))
        with contextlib.closing(http.client.HTTPConnection(upstream)) as server:
            server.request(
                client.command, client.path, body[: len(body) // 2] if fault == "half" else body, request.headers
            )
            if fault == "half":
                time.sleep(0.2)
                return client.drop()
            answer = server.getresponse()
            content = answer.read()
        request.answer_bytes = len(content)
        if fault == "lose":
            return client.drop()
        headers = {k.title(): v for k, v in answer.getheaders() if k.lower() not in ("transfer-encoding", "connection")}
        if client.command != "HEAD":
            headers["Content-Length"] = len(content)
        if answer.status == 307:
            location = urlsplit(headers["Location"])
            scheme = "https" if self._tls else "http"
            headers["Location"] = location._replace(scheme=scheme, netloc=self._front_of(location.netloc)).geturl()
        client.answer(answer.status, headers, content[: len(content) // 2] if fault == "cut" else content)
        return client.drop() if fault == "cut" else None
