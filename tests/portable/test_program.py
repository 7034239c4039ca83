"""A first hour with the program, on any operating system.

HOOKBOX names the program, and COMPONENT a build of examples/no-prod-db. Where WINE names Wine's
loader, the program is a Windows one and runs under that.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
HOOKBOX = Path(os.environ["HOOKBOX"]).resolve()
LOADER = [os.environ["WINE"]] if "WINE" in os.environ else []
IS_WINDOWS = bool(LOADER) or os.name == "nt"
CONFIG = ".hookbox/config.toml"
# For POSIX and for Windows. The work is in a child of the hook's shell.
SLOW_COMMANDS = (
    "sh -c 'touch started; sleep 30; touch finished'",
    'cmd /c "echo > started & ping -n 30 127.0.0.1 & echo > finished"',
)

# The same, but the child adds a line to a file every second.
TICKING_COMMANDS = (
    "sh -c 'for i in 1 2 3 4 5 6 7 8 9 10 11 12; do echo $i >> ticks; sleep 1; done'; true",
    'cmd /c "for /L %i in (1,1,12) do (echo %i >> ticks & ping -n 2 127.0.0.1)"',
)

RULES = """
[[rule]]
name = "no-destroy"
command = "terraform destroy"
reason = "Use the pipeline."
match = ["terraform -chdir=infra destroy"]

[[rule]]
name = "keep-migrations"
write = "migrations/**"
when = { exists = true }
reason = "Add a new migration instead."
"""


def native(path):
    """A path as the program's own system writes it."""
    return "Z:" + str(path).replace("/", "\\") if LOADER else str(path)


def setUpModule():
    global CACHE
    CACHE = Path(tempfile.mkdtemp()).resolve()
    unittest.addModuleCleanup(shutil.rmtree, CACHE, ignore_errors=True)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="Zoë and co ")).resolve()
        self.addCleanup(shutil.rmtree, self.root, ignore_errors=True)
        self.project = self.root / "project"
        self.write(".git/HEAD", "ref: refs/heads/main\n")
        places = {
            "XDG_CACHE_HOME": CACHE,
            "XDG_CONFIG_HOME": self.root / "config",
            "XDG_STATE_HOME": self.root / "state",
            "CODEX_HOME": self.root / "codex",
            "CLAUDE_CONFIG_DIR": self.root / "claude",
        }
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CODEX", "CLAUDE"))
        }
        self.env = inherited | {name: native(path) for name, path in places.items()}

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\r\n" if IS_WINDOWS else "\n")
        return path

    def start(self, words, stdin="", stderr=subprocess.PIPE, **variables):
        return subprocess.run(
            [*LOADER, *words],
            cwd=self.project,
            env=self.env | variables,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            timeout=600,
            check=False,
        )

    def hookbox(self, *args, stdin="", code=0):
        done = self.start([HOOKBOX, *args, "--system-dir", native(self.root / "etc")], stdin)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout

    def event(self, tool, **arguments):
        return json.dumps(
            {
                "hook_event_name": "PreToolUse",
                "session_id": "session-1",
                "cwd": native(self.project),
                "tool_name": tool,
                "tool_input": arguments,
            }
        )

    def dispatch(self, tool, **arguments):
        return json.loads(self.hookbox("dispatch", "--json", stdin=self.event(tool, **arguments)))

    def assert_blocked(self, outcome, reason):
        self.assertEqual(outcome["decision"], "block", outcome)
        self.assertIn(reason, outcome["reason"])

    def assert_passed(self, outcome):
        self.assertEqual(outcome["decision"], "none", outcome)

    def command_hook(self, posix, windows, **keys):
        hook = {
            "type": "command",
            "command": posix,
            "commandWindows": windows,
            "onFailure": "block",
        } | keys
        self.write(
            ".hookbox/hooks.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
        )
        self.hookbox("trust", "--all")

    def test_the_quickstart_blocks_a_force_push(self):
        example = CHECKOUT / "examples" / "quickstart"
        files = [native(example / "hooks.toml"), native(example / "force-push.json")]
        outcome = json.loads(self.hookbox("dispatch", "--json", "--config", *files))
        self.assert_blocked(outcome, "policy block-force-push")

    def test_the_recommended_packs_judge_commands_and_files(self):
        self.hookbox("add", "--user", "recommended")
        self.assert_blocked(self.dispatch("Bash", command="git push -f"), "block-force-push")
        secrets = native(self.project / ".env")
        self.assert_blocked(self.dispatch("Read", file_path=secrets), "protect-env-files")
        self.assert_passed(self.dispatch("Bash", command="git status"))

    def test_a_call_from_an_agent_is_refused_and_logged(self):
        self.hookbox("add", "block-force-push")
        event = self.event("Bash", command="git push -f")
        self.assertIn('"deny"', self.hookbox("hook", "--agent", "codex", stdin=event))
        self.assertIn("git push -f", self.hookbox("log"))

    def test_an_added_component_keeps_running_when_its_file_is_deleted(self):
        component = Path(shutil.copy(os.environ["COMPONENT"], self.project / "policy.wasm"))
        self.hookbox("add", "policy.wasm", "--set", 'hosts=["db.prod"]')
        self.assert_passed(self.dispatch("Bash", command="psql -h localhost"))
        component.unlink()
        self.assert_blocked(self.dispatch("Bash", command="psql -h db.prod"), "is production")

    def test_a_rule_runs_once_it_is_trusted(self):
        self.write(CONFIG, RULES)
        self.assert_passed(self.dispatch("Bash", command="terraform destroy"))
        self.hookbox("trust", "--all")
        self.assert_blocked(self.dispatch("Bash", command="terraform destroy"), "the pipeline")

    def test_a_rule_finds_a_path_in_the_project(self):
        self.write(CONFIG, RULES)
        self.hookbox("trust", "--all")
        old = self.write("migrations/1.sql", "")
        self.assert_blocked(self.dispatch("Write", file_path=native(old)), "a new migration")
        self.assert_passed(self.dispatch("Write", file_path=native(old.with_name("2.sql"))))

    def test_a_command_hook_is_heard(self):
        self.write("answer.json", json.dumps({"decision": "block", "reason": "Not today."}))
        self.command_hook("cat answer.json", "type answer.json")
        self.assert_blocked(self.dispatch("Bash", command="ls"), "Not today.")

    def test_a_command_hook_is_ended_at_its_timeout(self):
        self.command_hook(*TICKING_COMMANDS, timeout=3)
        self.assert_blocked(self.dispatch("Bash", command="ls"), "timed out")
        ticks = (self.project / "ticks").read_text()
        time.sleep(3)
        self.assertEqual((self.project / "ticks").read_text(), ticks)
        self.assertNotIn("12", ticks)

    def test_the_agent_does_not_wait_for_an_async_hook(self):
        self.command_hook(*SLOW_COMMANDS, onFailure="continue", timeout=45, **{"async": True})
        hook = [HOOKBOX, "hook", "--agent", "codex", "--system-dir", native(self.root / "etc")]
        # Wine gives every process its own stderr, for its messages.
        stderr = subprocess.DEVNULL if LOADER else subprocess.PIPE
        self.start(hook, self.event("Bash", command="ls"), stderr).check_returncode()
        for _ in range(600):
            if (self.project / "started").exists():
                break
            time.sleep(0.1)
        self.assertTrue((self.project / "started").exists())
        self.assertFalse((self.project / "finished").exists())

    def test_doctor_reaches_hookbox_through_what_install_wrote(self):
        self.hookbox("add", "block-force-push")
        self.hookbox("doctor", "--agent", "claude-code", code=1)
        self.hookbox("install", "claude-code")
        self.hookbox("doctor", "--agent", "claude-code")
        self.hookbox("install", "codex", "--managed")
        self.hookbox("doctor", "--agent", "codex")
        self.hookbox("uninstall", "claude-code")
        self.assertFalse((self.root / "claude" / "settings.json").exists())

    def test_the_line_that_a_team_shares_for_ax_code_works_in_this_shell(self):
        self.hookbox("add", "block-force-push")
        self.hookbox("install", "ax-code")
        settings = json.loads((self.project / ".ax-code" / "hooks.json").read_bytes())
        line = settings["hooks"][0]["command"]
        if IS_WINDOWS:
            shell = ["cmd", "/D", "/Q", "/C", self.write("line.cmd", line + "\n").name]
        else:
            shell = ["/bin/sh", "-c", line]
        path_variable = "WINEPATH" if LOADER else "PATH"
        with_hookbox = native(HOOKBOX.parent)
        if not LOADER:
            with_hookbox += os.pathsep + os.environ["PATH"]

        def call(command, path):
            variables = {"HOOK_EVENT": "PreToolUse", "HOOK_TOOL": "bash", path_variable: path}
            return self.start(shell, json.dumps({"command": command}), **variables)

        # The line tells cmd.exe not to look in the project first. Wine's ignores that.
        if not LOADER:
            self.write("hookbox.cmd", "exit 0\n")
        refused = call("git push -f", with_hookbox)
        self.assertEqual((refused.returncode, refused.stdout), (2, ""))
        self.assertIn("block-force-push", refused.stderr)
        passed = call("git status", with_hookbox)
        self.assertEqual((passed.returncode, passed.stdout), (0, ""), passed.stderr)
        self.assertEqual(call("git status", native(self.root)).returncode, 2)


if __name__ == "__main__":
    unittest.main()
