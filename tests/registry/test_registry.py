"""Policies for a fleet, through a real registry. `.ci/registry` runs this."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path

from servers import Registry, Relay

CHECKOUT = Path(__file__).resolve().parents[2]
FIRST = (CHECKOUT / "host/assets/packs.wasm").read_bytes()
# The same policies with a custom section of 2 MiB, so that an upload takes several pieces.
SECOND = FIRST + b"\0\x82\x80\x80\x01\x01x" + bytes(2 << 20)
POLICY = ("--policy", "block-force-push")
FORCE_PUSH = {
    "hook_event_name": "PreToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "git push --force"},
}
ON_TERMINAL = "import os, pty, sys; sys.exit(os.WEXITSTATUS(pty.spawn(sys.argv[1:])))"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def basic(user, password):
    return base64.b64encode(f"{user}:{password}".encode()).decode()


class Machine:
    """A home, an /etc and a project."""

    def __init__(self, root, cache):
        self.root, self.etc = root, root / "etc"
        self.project, self.home = root / "project", root / "home"
        self.config = self.project / ".hookbox/config.toml"
        for folder in (self.project, self.home / ".docker"):
            folder.mkdir(parents=True)
        self.env = {"HOME": self.home, "XDG_CACHE_HOME": cache, "PATH": root, "TERM": "xterm"}

    def docker(self, config):
        (self.home / ".docker/config.json").write_text(json.dumps(config))

    def log_in(self, registry, host=None, password=None):
        login = basic(registry.user, password or registry.password)
        self.docker({"auths": {host or registry.host: {"auth": login}}})

    def run(self, *args, status=0, stdin="", terminal=False):
        wrapper = [sys.executable, "-c", ON_TERMINAL] if terminal else []
        done = subprocess.run(
            [*wrapper, os.environ["HOOKBOX"], *args, "--system-dir", self.etc],
            cwd=self.project,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            umask=0o077,
            timeout=300,
            check=False,
        )
        assert done.returncode == status, f"{args}: {done.returncode}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    def push(self, component, reference, **options):
        (self.root / "policy.wasm").write_bytes(component)
        return self.run("push", self.root / "policy.wasm", reference, **options)

    def dispatch(self, *args):
        return json.loads(self.run("dispatch", "--json", *args, stdin=json.dumps(FORCE_PUSH)))

    def ran(self, *args):
        """The digests of the components that ran."""
        runs = self.dispatch(*args)["runs"]
        return [run.get("digest", "").removeprefix("sha256:") for run in runs]

    def pull_from(self, other):
        shutil.copytree(other.project, self.project, dirs_exist_ok=True)

    def files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


class Fleet(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.registry = Registry(cls.root / "registry")
        cls.addClassCleanup(cls.registry.stop)

    def setUp(self):
        self.name = "team/" + self.id().rsplit(".", 1)[1]
        self.reference = f"oci://{self.registry.host}/{self.name}:1"
        self.author, self.mate = self.machine(), self.machine()
        self.author.push(FIRST, self.reference)

    def machine(self):
        machine = Machine(Path(tempfile.mkdtemp(dir=self.root)), self.root / "cache")
        machine.log_in(self.registry)
        return machine

    def relay(self, *machines):
        relay = Relay(self.registry)
        self.addCleanup(relay.stop)
        for machine in machines:
            machine.log_in(self.registry, host=relay.host)
        return relay, f"oci://{relay.host}/{self.name}:1"

    def manifest(self):
        request = urllib.request.Request(f"http://{self.registry.host}/v2/{self.name}/manifests/1")
        login = basic(self.registry.user, self.registry.password)
        request.add_header("Authorization", f"Basic {login}")
        request.add_header("Accept", "application/vnd.oci.image.manifest.v1+json")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.read()

    def assert_refused(self, machine, cause, *args):
        before = machine.files()
        self.assertIn(cause, machine.run(*args, status=1))
        self.assertTrue(machine.files() == before, "a file changed")

    def test_push_writes_the_cncf_layout(self):
        manifest = json.loads(self.manifest())
        self.assertEqual(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json")
        layers = [(layer["mediaType"], layer["digest"]) for layer in manifest["layers"]]
        self.assertEqual(layers, [("application/wasm", f"sha256:{sha256(FIRST)}")])

    def test_a_teammate_gets_the_pinned_bytes_after_the_tag_has_moved(self):
        self.author.run("add", self.reference, *POLICY)
        self.assertIn(sha256(FIRST), self.author.config.read_text())
        self.assertEqual(self.author.dispatch()["decision"], "block")
        self.author.push(SECOND, self.reference)
        self.mate.pull_from(self.author)
        self.mate.run("trust", "--all")
        self.assertEqual(self.mate.ran(), [sha256(FIRST)])

    def test_an_update_replaces_the_entry_and_waits_for_each_teammate(self):
        self.author.run("add", self.reference, *POLICY)
        self.mate.pull_from(self.author)
        self.mate.run("trust", "--all")
        newer = self.reference.removesuffix("1") + "2"
        self.author.push(SECOND, newer)
        self.assertIn("Updated", self.author.run("add", newer, *POLICY))
        self.assertEqual(self.author.ran(), [sha256(SECOND)])
        self.mate.pull_from(self.author)
        self.assertEqual(self.mate.ran(), [sha256(FIRST)])
        self.mate.run("trust", "block-force-push")
        self.assertEqual(self.mate.ran(), [sha256(SECOND)])

    def test_a_manifest_digest_pins_too(self):
        self.mate.config.parent.mkdir()
        self.mate.config.write_text(
            "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'wasm'\n"
            f"component = '{self.reference}@sha256:{sha256(self.manifest())}'\n"
            "policy = 'block-force-push'\n"
        )
        self.author.push(SECOND, self.reference)
        self.author.run("fetch", "--config", self.mate.config)
        self.assertEqual(self.author.ran("--config", self.mate.config), [sha256(FIRST)])
        self.mate.run("trust", "--all")
        self.assertEqual(self.mate.ran(), [sha256(FIRST)])

    def test_nothing_is_downloaded_unasked(self):
        relay, reference = self.relay(self.author, self.mate)
        self.author.run("add", reference, *POLICY)
        self.mate.pull_from(self.author)
        relay.connections = 0
        bypass = "--dangerously-bypass-hook-trust"
        self.assertEqual(self.mate.ran(), [])
        self.assertIn("hookbox fetch", self.mate.dispatch(bypass)["reason"])
        self.mate.run("list")
        self.mate.run("fetch")
        self.assertIn(reference, self.mate.run("trust", stdin="n\n", terminal=True))
        self.author.run("trust", "--all")
        self.assertEqual(self.author.ran(), [sha256(FIRST)])
        self.assertEqual(relay.connections, 0)

        self.mate.run("fetch", "--untrusted")
        self.assertEqual((self.mate.ran(), self.mate.ran(bypass)), ([], [sha256(FIRST)]))

    def test_an_administrator_fetches_for_every_user(self):
        self.author.run("add", "--managed", self.reference, *POLICY)
        self.assertEqual(self.author.ran(), [sha256(FIRST)])
        (self.mate.etc / "hookbox").mkdir(parents=True)
        shutil.copy(self.author.etc / "hookbox/config.toml", self.mate.etc / "hookbox")
        user = self.machine()
        user.etc = self.mate.etc
        user.docker({})
        self.assertIn("hookbox fetch", user.dispatch()["reason"])

        self.mate.run("fetch")
        self.assertEqual(user.ran(), [sha256(FIRST)])
        (copy,) = (user.etc / "hookbox/components").iterdir()
        self.assertEqual([it.stat().st_mode & 0o777 for it in (copy, copy.parent)], [0o644, 0o755])
        self.assertIn("already", self.mate.run("fetch"))

    def test_a_terminal_shows_progress(self):
        self.assertIn(" left", self.author.run("add", self.reference, *POLICY, terminal=True))
        self.assertNotIn("\x1b", self.mate.run("add", self.reference, *POLICY))

    def test_a_refused_login_changes_nothing(self):
        self.author.run("add", self.reference, *POLICY)
        self.mate.pull_from(self.author)
        (self.mate.root / "policy.wasm").write_bytes(SECOND)
        manifest = self.manifest()
        for password in ("wrong", None):
            self.mate.docker({})
            if password:
                self.mate.log_in(self.registry, password=password)
            cause = f"docker login {self.registry.host}"
            self.assert_refused(self.mate, cause, "add", "--user", self.reference, *POLICY)
            self.assert_refused(self.mate, cause, "trust", "--all")
            self.assert_refused(self.mate, cause, "push", "../policy.wasm", self.reference)
        self.assertEqual(self.manifest(), manifest)

    def test_a_credential_helper_is_asked(self):
        login = json.dumps({"Username": self.registry.user, "Secret": self.registry.password})
        helper = self.mate.root / "docker-credential-test"
        helper.write_text(f"#!/bin/sh\nread -r server\necho '{login}'\n")
        helper.chmod(0o755)
        self.mate.docker({"credsStore": "test"})
        self.mate.run("add", self.reference, *POLICY)

    def test_a_wrong_digest_changes_nothing(self):
        self.author.run("add", self.reference, *POLICY)
        self.mate.pull_from(self.author)
        blob = self.registry.blob(sha256(FIRST))
        self.addCleanup(blob.write_bytes, FIRST)
        blob.write_bytes(FIRST[::-1])
        self.assert_refused(self.mate, "wrong digest", "trust", "--all")
        self.assert_refused(self.mate, "wrong digest", "add", "--managed", self.reference)

    def test_a_cut_transfer_changes_nothing(self):
        relay, reference = self.relay(self.author, self.mate)
        self.author.run("add", reference, *POLICY)
        self.mate.pull_from(self.author)
        relay.cut_after = len(FIRST) // 2
        self.assert_refused(self.mate, "transfer was cut", "add", "--user", reference, *POLICY)
        self.assert_refused(self.mate, "transfer was cut", "trust", "--all")

    def test_what_is_not_there_or_not_a_component_is_named(self):
        self.assert_refused(self.mate, "does not have it", "add", self.reference + "0")
        self.assertIn("cannot run", self.author.push(b"junk", self.reference, status=1))
        self.author.run("add", self.reference, *POLICY)
        self.mate.pull_from(self.author)
        self.mate.config.write_text(self.mate.config.read_text().replace(sha256(FIRST), "0" * 64))
        self.assert_refused(self.mate, "does not have it", "trust", "--all")

    def test_tls_is_verified_and_never_given_up(self):
        secure = Registry(self.root / "secure", tls=True)
        self.addCleanup(secure.stop)
        reference = f"oci://{secure.host}/team/policy:1"
        self.author.log_in(secure)
        self.assert_refused(self.author, "certificate", "add", "--plain-http", reference)
        self.author.env["SSL_CERT_FILE"] = secure.certificate
        self.author.push(FIRST, reference)
        self.author.run("add", reference, *POLICY)
        self.assertEqual(self.author.ran(), [sha256(FIRST)])


if __name__ == "__main__":
    unittest.main()
