"""Collects the audit log with real rsyslog, configured as docs/audit-log.md says.

Run it through .ci/collector. Only the directory, the receiver's address and the size at which
the log is rotated differ from the page.
"""

import json
import os
import re
import socketserver
import subprocess
import tempfile
import threading
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/audit-log.md"
HOOKBOX = os.environ["HOOKBOX"]
RSYSLOG = Path(os.environ["RSYSLOG_ROOT"])
WRITERS = 8


def from_page(file, replacements):
    """The page's code block for `file`. Each text to replace must be in it."""
    pattern = rf"^```\w+ file={re.escape(file)}\n(.*?)^```$"
    text = re.search(pattern, PAGE.read_text(), re.DOTALL | re.MULTILINE)[1]
    for old, new in replacements.items():
        assert old in text, f"{old} is not in the page's {file}"
        text = text.replace(old, str(new))
    return text


class Receiver(socketserver.ThreadingTCPServer):
    """Stands for the company's log service."""

    daemon_threads = True

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                self.server.lines.append(line)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler, bind_and_activate=False)
        self.server_bind()
        self.lines = []

    def start(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Collecting(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["etc/hookbox", "home", "log", "project", "spool"]:
            (self.root / name).mkdir(parents=True)
        self.receiver = self.enterContext(Receiver())
        directory = {"/var/log/hookbox": self.root / "log"}
        layer = from_page("/etc/hookbox/config.toml", directory)
        layer = layer.replace("max_size = 32\nkeep = 3\n", "max_size = 0.25\nkeep = 99\n")
        (self.root / "etc/hookbox/config.toml").write_text(layer)
        address = {"logs.example.com": "127.0.0.1", "5140": self.receiver.server_address[1]}
        recipe = from_page("/etc/rsyslog.d/hookbox.conf", directory | address)
        # Debian's own rsyslog.conf sets a work directory too.
        spool = f'global(workDirectory="{self.root}/spool")\n'
        (self.root / "rsyslog.conf").write_text(spool + recipe)

    def start_rsyslog(self):
        modules = next(RSYSLOG.glob("usr/lib/*/rsyslog"))
        command = [RSYSLOG / "usr/sbin/rsyslogd", "-n", "-M", modules]
        command += ["-f", self.root / "rsyslog.conf", "-i", self.root / "pid"]
        environment = {"LD_LIBRARY_PATH": modules.parent}
        subprocess.run([*command, "-N1"], env=environment, check=True, capture_output=True)
        rsyslog = subprocess.Popen(command, env=environment)
        self.addCleanup(rsyslog.wait)
        self.addCleanup(rsyslog.terminate)
        return rsyslog

    def hookbox(self, *args, stdin=""):
        return subprocess.run(
            [HOOKBOX, *args, "--system-dir", self.root / "etc"],
            input=stdin,
            cwd=self.root / "project",
            env={"HOME": self.root / "home"},
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def call(self, label, padding=5_000):
        command = f"echo {label} 'zoë\n\t日本語' #{'-' * padding}"
        event = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
        event["tool_input"] = {"command": command}
        answer = self.hookbox("hook", stdin=json.dumps(event, ensure_ascii=False))
        self.assertEqual(answer, "")

    def call_in_parallel(self, count):
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(self.call, range(count)))

    def rotations(self):
        return len(list(self.root.glob("log/*.jsonl.[0-9]*")))

    def assert_collected(self, count, may_repeat=0):
        """Each of the `count` lines of the log arrives unchanged, and all but `may_repeat` once."""
        lines = [
            line for file in self.root.glob("log/*") for line in file.read_bytes().split(b"\n")
        ]
        written = Counter(line + b"\n" for line in lines if line)
        self.assertEqual(written.total(), count)
        deadline = time.monotonic() + 90
        while len(self.receiver.lines) < count and time.monotonic() < deadline:
            time.sleep(0.1)
        # A line that is sent twice would come after the last one.
        time.sleep(2)
        received = Counter(self.receiver.lines)
        self.assertEqual(len(written.keys() - received.keys()), 0, "lines were lost")
        self.assertEqual(len(received.keys() - written.keys()), 0, "lines were changed")
        self.assertLessEqual(received.total(), count + may_repeat, "lines were doubled")

    def test_parallel_writers_lose_and_double_nothing_across_rotations(self):
        self.receiver.start()
        self.start_rsyslog()
        self.call("first")
        self.assert_collected(1)
        self.call_in_parallel(1_000)
        self.assert_collected(1_001)
        self.assertGreaterEqual(self.rotations(), 10)

    def test_an_action_and_the_largest_call_arrive_whole(self):
        self.receiver.start()
        self.start_rsyslog()
        hook = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
        (self.root / "project/.hookbox").mkdir()
        (self.root / "project/.hookbox/hooks.json").write_text(json.dumps(hook))
        self.hookbox("trust", "--all")
        self.assert_collected(1)
        self.call("large", padding=2_000_000)
        self.assert_collected(2)
        self.assertGreater(len(self.receiver.lines[1]), 2_000_000)

    def test_a_restart_of_rsyslog_goes_on_where_it_stopped(self):
        self.receiver.start()
        rsyslog = self.start_rsyslog()
        self.call_in_parallel(10)
        self.assert_collected(10)
        rsyslog.terminate()
        rsyslog.wait()
        self.call_in_parallel(10)
        self.start_rsyslog()
        self.assert_collected(20)

    def test_records_wait_while_the_receiver_is_away(self):
        self.start_rsyslog()
        self.call("first")
        # Nothing shows when rsyslog has begun to watch the directory.
        time.sleep(3)
        self.call_in_parallel(200)
        self.assertGreaterEqual(self.rotations(), 2)
        self.receiver.start()
        # rsyslog sends the record that it failed on twice.
        self.assert_collected(201, may_repeat=1)


if __name__ == "__main__":
    unittest.main()
