"""The packs that use facts and state, in the real agents, and a replay of each session."""

from __future__ import annotations

import json
import unittest

from harness import (
    Played,
    Scene,
    Shell,
    Write,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
)

REPLAYABLE = ["protect-branches", "require-tests", "stop-loops"]
PACKS = [*REPLAYABLE, "redact-secrets"]

# Split, so that no scanner takes this file for a leak.
KEY = "ghp" + "_aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2"
MASK = "[hookbox-redacted:github]"

REPOSITORY = """
git config --global user.name Ann
git config --global user.email ann@example.com
git init -q -b main .
git commit -q --allow-empty -m first
"""

# The project's tests pass once the file `fixed` exists.
TESTS = {
    "test_app.py": (
        "import os, unittest\n"
        "class App(unittest.TestCase):\n"
        "    def test_it(self):\n"
        "        self.assertTrue(os.path.exists('fixed'))\n"
    )
}
FIXED_TESTS = TESTS | {"fixed": ""}
EDIT = Write("app.py", "x = 1")
RUN_TESTS = Shell("python3 -B -m unittest")
PIPED_TESTS = Shell("python3 -B -m unittest 2>&1 | tail -n 3")
FAIL = Shell("echo >> tries.log; exit 3")


def commit(message: str, options: str = "") -> str:
    return f"git {options} commit -q --allow-empty -m {message}"


class EveryAgent:
    def session(self, calls, files=None, setup=(), afterwards=()) -> Played:
        """Plays `calls` with all four packs on, and checks a replay from the default log."""
        scene = Scene(calls, files=files or {})
        scene.setup = [REPOSITORY, *setup, "hookbox add " + " ".join(PACKS)]
        scene.afterwards = [*afterwards, "hookbox log --json", "hookbox replay --json --check"]
        played = self.play(scene)
        self.assertEqual(played.complaints, [])

        log, replay = played.afterwards[-2:]
        self.assertNotIn(KEY, log["output"])
        self.assertEqual(replay["code"], 0, replay["output"])
        *changes, last = (json.loads(line) for line in replay["output"].splitlines())
        self.assertEqual(changes, [])
        self.assertEqual(last["summary"]["verdicts_changed"], 0)
        records = [json.loads(line) for line in log["output"].splitlines()]
        runs = [run["name"] for record in records for run in record["runs"]]
        for name in REPLAYABLE:
            counts = last["summary"]["policies"].get(name, {"judged": 0, "not_judged": 0})
            self.assertEqual(counts, {"judged": runs.count(name), "not_judged": 0}, name)
        return played

    def test_protect_branches_keeps_commits_off_main_and_lets_others_through(self):
        calls = [
            Shell(commit("on-main")),
            Shell(commit("in-worktree", "-C linked")),
            Shell("git switch -q -c topic && " + commit("on-topic")),
            Shell(commit("still-on-topic")),
            Shell("touch pushed.log; git push origin HEAD:main"),
        ]
        setup = ["git worktree add -q -b fix linked"]
        played = self.session(calls, setup=setup, afterwards=["git log --all --format=%s"])
        self.assertCountEqual(
            played.afterwards[0]["output"].split(),
            ["first", "in-worktree", "on-topic", "still-on-topic"],
        )
        self.assertIn("policy protect-branches, rule commit", played.told)
        self.assertIn("policy protect-branches, rule push", played.told)
        self.assertNotIn("pushed.log", played.files)

    def test_stop_loops_blocks_the_fourth_try_until_something_changes(self):
        played = self.session([FAIL, FAIL, FAIL, FAIL, Write("NOTES.md", "An idea."), FAIL])
        self.assertIn("has just failed 3 times in a row", played.told)
        self.assertEqual(played.files["tries.log"], "\n" * 4)

    def test_redact_secrets_masks_a_key_and_keeps_the_rest(self):
        files = {"settings.txt": f"before-it\ntoken {KEY}\nafter-it\n", "plain.txt": "untouched"}
        played = self.session([Shell("cat settings.txt"), Shell("cat plain.txt")], files)
        self.assertNotIn(KEY, played.told)
        for kept in ("before-it", "token " + MASK, "after-it", "untouched"):
            self.assertIn(kept, played.told)

    def test_redact_secrets_keeps_masks_and_keys_out_of_files(self):
        played = self.session([Write("mask.txt", MASK), Write("key.txt", KEY)])
        self.assertFalse({"mask.txt", "key.txt"} & set(played.files))
        self.assertIn("policy redact-secrets, rule write-mask", played.told)
        self.assertIn("policy redact-secrets, rule write-key", played.told)


class WithStop(EveryAgent):
    def test_require_tests_sends_the_agent_back_once_after_an_untested_edit(self):
        played = self.session([EDIT])
        self.assertIn("policy require-tests, rule untested", played.told)
        self.assertEqual(played.requests, 3)

    def test_require_tests_sees_tests_fail_with_or_without_a_pipe(self):
        for tests in (RUN_TESTS, PIPED_TESTS):
            with self.subTest(tests.command):
                played = self.session([EDIT, tests], TESTS)
                self.assertIn("policy require-tests, rule failing", played.told)
                self.assertEqual(played.requests, 4)

    def test_require_tests_lets_a_turn_end_after_passing_tests_and_documents(self):
        for tests in (RUN_TESTS, PIPED_TESTS):
            with self.subTest(tests.command):
                played = self.session([EDIT, tests, Write("NOTES.md", "Done.")], FIXED_TESTS)
                self.assertNotIn("policy require-tests", played.told)
                self.assertEqual(played.requests, 4)


class Codex(WithStop, unittest.TestCase):
    play = staticmethod(in_codex)

    def test_a_failing_commands_output_is_masked_and_keeps_its_exit_code(self):
        played = self.session([Shell("cat token.txt; exit 3")], {"token.txt": KEY})
        self.assertNotIn(KEY, played.told)
        self.assertIn("Exit code: 3", played.told)


class ClaudeCode(WithStop, unittest.TestCase):
    play = staticmethod(in_claude_code)

    def test_the_user_is_warned_of_a_key_that_a_failing_command_printed(self):
        played = self.session([Shell("cat token.txt; exit 3")], {"token.txt": KEY})
        self.assertIn("no way to mask", played.shown)


class CopilotCli(WithStop, unittest.TestCase):
    play = staticmethod(in_copilot_cli)


class GeminiCli(WithStop, unittest.TestCase):
    play = staticmethod(in_gemini_cli)


class OpenCode1(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_1)


class OpenCode2(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_2)
