"""A mock registry on loopback, with the habits of hosted ones that docker-registry lacks."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


class HostedRegistry(ThreadingHTTPServer):
    user, password = "publisher", "sesame"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.blobs, self.manifests, self.upload = {}, {}, b""
        self.scheme = "Bearer"
        self.greets_anyone = False
        self.takes_chunks = True
        # From a part of a path to the statuses with which its next requests fail.
        self.faults = {}
        self.token = "first"
        # A request whose path has this part finds that the token has just expired.
        self.token_expires_at = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"content_length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def has_password(self):
        login = base64.b64encode(f"{self.server.user}:{self.server.password}".encode())
        return self.headers["authorization"] == f"Basic {login.decode()}"

    def is_logged_in(self):
        registry = self.server
        if registry.token_expires_at and registry.token_expires_at in self.path:
            registry.token, registry.token_expires_at = "second", None
        if registry.scheme == "Basic":
            return self.has_password()
        return self.headers["authorization"] == f"Bearer {registry.token}"

    def handle_request(self):
        registry, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        for part, statuses in registry.faults.items():
            if part in url.path and statuses:
                return self.answer(statuses.pop(), retry_after=0)
        if url.path == "/token":
            token = json.dumps({"access_token": registry.token}).encode()
            return self.answer(200, token) if self.has_password() else self.answer(401)
        if url.path == "/v2/" and registry.greets_anyone:
            return self.answer(200)
        if not self.is_logged_in():
            challenge = f'{registry.scheme} realm="http://{registry.host}/token",service="mock"'
            return self.answer(401, www_authenticate=challenge)
        if "/uploads/" in url.path:
            return self.handle_upload(url, body)
        store = registry.manifests if "/manifests/" in url.path else registry.blobs
        name = url.path.rsplit("/", 1)[1]
        if self.command == "PUT":
            store[name] = store[digest_of(body)] = body
            return self.answer(201)
        return self.answer(200, store[name]) if name in store else self.answer(404)

    def handle_upload(self, url, body):
        registry = self.server
        if self.command == "PATCH" and not registry.takes_chunks:
            return self.answer(405)
        registry.upload = b"" if self.command == "POST" else registry.upload + body
        if self.command != "PUT":
            return self.answer(202, location=url.path + "?state=1")
        (digest,) = parse_qs(url.query)["digest"]
        if digest != digest_of(registry.upload):
            return self.answer(400)
        registry.blobs[digest] = registry.upload
        return self.answer(201)

    do_GET = do_POST = do_PATCH = do_PUT = handle_request

    def log_message(self, *args):
        pass
