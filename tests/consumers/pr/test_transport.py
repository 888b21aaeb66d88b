"""Certificates, proxies and limits, against servers on loopback."""

import gzip
import os
import select
import socket
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement

from execmatrix.consumers.pr.github import client
from execmatrix.support.errors import ExecmatrixError

ANSWER = b'{"data": {"a": 1}}'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append(self.headers)
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(gzip.compress(self.server.body))

    def do_CONNECT(self):
        self.server.seen.append(self.headers)
        port = int(self.path.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            peer = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(peer), [], [])[0][0]).recv(65536):
                peer[ready].sendall(data)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    servers = []

    def start(context=None, body=ANSWER):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.seen, server.body, server.place = [], body, f"127.0.0.1:{server.server_port}"
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def ask(url):
    with closing(client.Client(client.Endpoint(url, "a-made-up-token"), 0)) as github:
        return github.mutate("{ a }", {})


@pytest.mark.integration
def test_certificates_and_proxies(serve, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server, proxy = serve(context), serve()
    url = f"https://{server.place}"
    with pytest.raises(ExecmatrixError, match="CERTIFICATE_VERIFY_FAILED"):
        ask(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    with pytest.raises(ExecmatrixError, match="mismatch"):
        ask(url.replace("127.0.0.1", "localhost"))
    assert not server.seen
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@{proxy.place}")
    assert ask(url) == {"a": 1}
    assert proxy.seen[0]["Proxy-Authorization"] == "Basic " + b64encode(b"me:p@ss").decode()
    assert "Authorization" not in proxy.seen[0]
    assert "Proxy-Authorization" not in server.seen[0]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert ask(url) == {"a": 1}
    assert (len(proxy.seen), len(server.seen)) == (1, 2)


@pytest.mark.parametrize("proxy", ["socks5://me:secret@127.0.0.1", "me:secret@127.0.0.1:port"])
def test_an_unusable_proxy_is_refused_and_not_quoted(serve, monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(ExecmatrixError, match="must look like") as raised:
        ask(f"https://{serve().place}")
    assert "secret" not in str(raised.value)


def test_the_limit_counts_unpacked_bytes(serve, monkeypatch):
    monkeypatch.setattr(client, "_MAX_ANSWER_BYTES", 100_000)
    assert ask(f"http://{serve(body=ANSWER + b' ' * 90_000).place}") == {"a": 1}
    with pytest.raises(ExecmatrixError, match="does not end"):
        ask(f"http://{serve(body=ANSWER + b' ' * 100_000).place}")


def test_no_dependency_brings_an_unknown_pytest_plugin():
    """Every pytest beside us loads them all, and one that needs a newer pytest stops it."""

    def with_plugins(name):
        package = distribution(name)
        if package.entry_points.select(group="pytest11"):
            yield name
        for needed in map(Requirement, package.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": ""}):
                yield from with_plugins(needed.name)

    assert set(with_plugins("execmatrix")) == {"execmatrix", "hypothesis"}
