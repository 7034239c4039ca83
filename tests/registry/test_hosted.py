"""Logins, retries and indexes, on a mock of a hosted registry. `.ci/registry` runs this."""

import json
import tempfile
import unittest
from pathlib import Path

from hosted import HostedRegistry, digest_of
from servers import Relay
from test_registry import CHECKOUT, Machine, sha256

# A tiny WASI command, which compiles at once.
COMPONENT = (CHECKOUT / "tests/fixtures/trust-v1/guard.wasm").read_bytes()
# The same with a custom section of 6 MiB.
LARGE = COMPONENT + b"\0\x82\x80\x80\x03\x01x" + bytes(6 << 20)
WASM = {"architecture": "wasm", "os": "wasip2"}


class Hosted(unittest.TestCase):
    def setUp(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.registry = HostedRegistry()
        self.addCleanup(self.registry.stop)
        self.machine = Machine(root, root / "cache")
        self.machine.log_in(self.registry)
        self.repository = f"oci://{self.registry.host}/team/policy"

    def add(self, tag, **options):
        reference = self.repository + tag
        return self.machine.run("add", reference, "--event", "PreToolUse", **options)

    def assert_round_trip(self, component=COMPONENT):
        self.machine.push(component, self.repository + ":1")
        self.add(":1")
        self.assertEqual(self.machine.ran(), [sha256(component)])

    def publish_index(self, *entries):
        manifests = [{"digest": digest_of(body), "platform": where} for body, where in entries]
        index = json.dumps({"schemaVersion": 2, "manifests": manifests}).encode()
        self.registry.manifests |= {"index": index, digest_of(index): index}
        return digest_of(index)

    def test_a_registry_without_chunked_uploads_gets_one_piece(self):
        self.registry.takes_chunks = False
        self.assert_round_trip(LARGE)

    def test_the_login_is_sent_although_the_greeting_needs_none(self):
        self.registry.greets_anyone = True
        for self.registry.scheme in ("Basic", "Bearer"):
            self.assert_round_trip()

    def test_an_expired_token_is_renewed(self):
        self.registry.token_expires_at = "/manifests/"
        self.assert_round_trip()

    def test_a_wrong_password_names_docker_login(self):
        self.machine.log_in(self.registry, password="wrong")
        self.assertIn("docker login", self.add(":1", status=1))

    def test_a_busy_registry_is_tried_again(self):
        self.registry.faults = {"/token": [429, 503], "/manifests/": [502], "/blobs/sha": [429]}
        self.assert_round_trip()
        self.assertFalse(any(self.registry.faults.values()))

    def test_a_token_service_that_stays_busy_is_not_blamed_on_the_login(self):
        for status in (429, 503):
            self.registry.faults = {"/token": [status] * 100}
            error = self.add(":1", status=1)
            self.assertRegex(error, f"answered {status} .*try again later")
            self.assertNotIn("docker login", error)

    def test_the_credential_store_wins_over_an_old_entry(self):
        login = json.dumps({"Username": self.registry.user, "Secret": self.registry.password})
        helper = self.machine.root / "docker-credential-test"
        helper.write_text(f"#!/bin/sh\nread -r server\necho '{login}'\n")
        helper.chmod(0o755)
        stale = {self.registry.host: {"username": "old", "password": "old"}}
        self.machine.docker({"credsStore": "test", "auths": stale})
        self.assert_round_trip()

    def test_a_registry_on_this_machine_is_reached_without_the_proxy(self):
        self.registry.port = self.registry.server_port
        proxy = Relay(self.registry)
        self.addCleanup(proxy.stop)
        for name in ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"):
            self.machine.env[name] = f"http://{proxy.host}"
        self.assert_round_trip()
        self.assertEqual(proxy.connections, 0)

    def test_an_index_leads_to_its_one_component(self):
        self.machine.push(COMPONENT, self.repository + ":1")
        manifest = self.registry.manifests["1"]
        image = (b"image", {"architecture": "amd64", "os": "linux"})
        attestation = (b"attestation", {"architecture": "unknown", "os": "unknown"})
        for platform in (WASM, None):
            digest = self.publish_index(image, (manifest, platform), attestation)
            for name in (":index", f"@{digest}"):
                self.add(name)
                self.assertEqual(self.machine.ran(), [sha256(COMPONENT)])

        self.publish_index(image)
        self.assertIn("not a Wasm artifact", self.add(":index", status=1))
        self.machine.push(LARGE, self.repository + ":2")
        self.publish_index((manifest, WASM), (self.registry.manifests["2"], WASM))
        self.assertIn("several components", self.add(":index", status=1))

    def test_a_manifest_must_have_the_digest_that_was_asked_for(self):
        self.machine.push(COMPONENT, self.repository + ":1")
        digest = digest_of(self.registry.manifests["1"])
        self.registry.manifests[digest] += b" "
        self.assertIn("wrong digest", self.add(f"@{digest}", status=1))
