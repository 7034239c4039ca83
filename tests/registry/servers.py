"""A real registry on loopback, and a relay to it that misbehaves."""

import os
import secrets
import socket
import socketserver
import subprocess
import threading
import time
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def bcrypt(password):
    """The registry takes no other hash. Debian always has Perl, and Python has lost `crypt`."""
    salt = "$2b$04$" + secrets.token_hex(10) + "0e"
    script = "print crypt($ARGV[0], $ARGV[1])"
    return subprocess.check_output(["perl", "-e", script, password, salt], text=True)


class Registry:
    def __init__(self, root: Path, tls=False):
        root.mkdir()
        self.root, self.port = root, free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.user, self.password = "publisher", secrets.token_hex(12)
        (root / "htpasswd").write_text(f"{self.user}:{bcrypt(self.password)}\n")
        (root / "config.yml").write_text(
            f"""version: 0.1
storage: {{filesystem: {{rootdirectory: "{root}/data"}}}}
auth: {{htpasswd: {{realm: test, path: "{root}/htpasswd"}}}}
http: {{addr: "{self.host}", {self.certify() if tls else ""}}}
"""
        )
        with (root / "log").open("w") as log:
            self.process = subprocess.Popen(
                [os.environ["DOCKER_REGISTRY"], "serve", root / "config.yml"],
                stdout=log,
                stderr=log,
                env={},
            )
        while not self.is_listening():
            assert self.process.poll() is None, (root / "log").read_text()
            time.sleep(0.05)

    def certify(self):
        self.certificate, key = self.root / "cert.pem", self.root / "key.pem"
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=registry "
            "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        )
        files = ["-out", self.certificate, "-keyout", key]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        return f'tls: {{certificate: "{self.certificate}", key: "{key}"}}'

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def blob(self, digest):
        return self.root / f"data/docker/registry/v2/blobs/sha256/{digest[:2]}/{digest}/data"

    def stop(self):
        self.process.kill()
        self.process.wait()


class Relay(socketserver.ThreadingTCPServer):
    """Counts connections to a registry, and hangs up each after `cut_after` bytes of answer."""

    daemon_threads = True

    def __init__(self, registry):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.registry, self.connections, self.cut_after = registry, 0, float("inf")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, client_address):
        self.connections += 1
        with socket.create_connection(("127.0.0.1", self.registry.port)) as upstream:
            forward = (request, upstream, float("inf"))
            threading.Thread(target=pump, args=forward, daemon=True).start()
            pump(upstream, request, self.cut_after)

    def stop(self):
        self.shutdown()
        self.server_close()


def pump(source, sink, limit):
    try:
        while limit > 0 and (data := source.recv(4096)):
            sink.sendall(data)
            limit -= len(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass  # The other side hung up first.
