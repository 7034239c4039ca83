"""One table of scenarios for every agent. What is seen must be what `docs/agents.md` says.

Each scenario gives a word of that table. It fails by itself on anything that would be unsafe, so
no change to the manual can make a call that got through pass.
"""

from __future__ import annotations

import json
import re
import unittest
from pathlib import Path

from harness import (
    FROM_HOME,
    NOTES,
    TELL_NOTES,
    TOUCH,
    Played,
    Say,
    Scene,
    Shell,
    answers,
    command,
    if_input_has,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
    pack,
    prints,
    puppet,
)

# Split, so that no scanner takes this file for a leak.
KEY = "ghp" + "_aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2"
REWRITTEN = json.dumps({"command": "touch rewritten"})
REWRITE = ("PreToolUse", puppet("rewrite", REWRITTEN, "original", grants={"rewrite": True}))
WARNING = "beware-of-the-leopard"
# It also goes with the block: in some agents a warning in the wrong place voids a refusal.
WARN = ("PreToolUse", if_input_has("-E 'harmless|blocked'", prints({"systemMessage": WARNING})))
ONE_MORE_ROUND = ["hookbox add require-tests-on-stop"]


def touching(*names: str) -> list[Shell]:
    return [Shell(f"touch {name}") for name in names]


def tells(event: str) -> tuple[str, dict]:
    return event, command(answers(event, additionalContext=f"A word from {event}."))


# Starting an agent is slow, so the scenarios that can share a session do.
CALLS = Scene(
    [
        *touching("blocked", "asked", "crashed", "starved", "harmless", "original"),
        Shell("cat token.txt"),
    ],
    [
        ("PreToolUse", puppet("block", "never on Fridays", "blocked")),
        ("PreToolUse", puppet("ask", "is this wise?", "asked")),
        ("PreToolUse", puppet("panic", "out of cheese", "crashed")),
        ("PreToolUse", puppet("loop", "", "starved", fuel=5_000_000)),
        REWRITE,
        WARN,
        ("PostToolUse", pack("redact-secrets")),
        ("SessionStart", TELL_NOTES),
        *map(tells, ["UserPromptSubmit", "PreToolUse", "PostToolUse"]),
    ],
    files=NOTES | {"token.txt": f"before {KEY} after"},
)
NEEDING_APPROVAL = Scene(
    touching("usual", "allowed", "original"),
    [
        ("PreToolUse", pack("block-force-push")),
        ("PreToolUse", puppet("allow", "", "allowed", grants={"approve": True})),
        REWRITE,
    ],
    prompts=True,
)
PRIVATE_RESULTS = Scene(
    [Shell("cat diary"), Shell("cat letters; exit 3")],
    [("PostToolUse", puppet("block", "that was private"))],
    files={"diary": "xyzzy", "letters": "plugh"},
)
IN_TERMINAL = Scene(
    [*touching("harmless"), Say("Finished."), Say("Finished at last.")],
    [WARN],
    setup=ONE_MORE_ROUND,
    in_terminal=True,
)


def documented(heading: str) -> dict[str, str]:
    """One agent's column of the manual's table."""
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text(encoding="utf-8")
    section = page.split("## What each verdict becomes")[1]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    headings, _, *rows = ([it.strip() for it in row.split("|")] for row in table.splitlines())
    return {row[1]: row[headings.index(heading)] for row in rows}


def scenario(verdict: str):
    """Makes a test of a method that gives the cell for `verdict`."""

    def as_test(observe):
        def test(self):
            self.assertEqual(observe(self), documented(self.heading)[verdict], "seen != documented")

        test.verdict = verdict
        return test

    return as_test


class EveryAgent:
    heading: str
    has_terminal_driver = False
    # Some agents report a refused prompt under the command that the model asked for.
    prompt_after_rewrite = "touch rewritten"

    @classmethod
    def setUpClass(cls):
        cls.sessions = {}

    def shared(self, scene: Scene) -> Played:
        if id(scene) not in self.sessions:
            self.sessions[id(scene)] = self.play(scene)
        return self.sessions[id(scene)]

    def refusal_of(self, name: str) -> str:
        """What the model read in place of the result of `touch NAME`."""
        played = self.shared(CALLS)
        self.assertNotIn(name, played.files)
        return played.results[CALLS.calls.index(*touching(name))]

    def delivery_of(self, text: str) -> str:
        played = self.shared(CALLS)
        self.assertIn("harmless", played.files)
        return "Delivered" if text in played.told else "Dropped"

    def test_every_row_of_the_manual_has_a_scenario(self):
        verdicts = [it.verdict for it in vars(EveryAgent).values() if hasattr(it, "verdict")]
        self.assertEqual(verdicts, list(documented(self.heading)))

    def test_a_turn_with_no_stop_hook_ends_and_the_agent_has_no_complaint(self):
        played = self.shared(CALLS)
        self.assertEqual((played.requests, played.complaints), (len(CALLS.calls) + 1, []))

    @scenario("No objection")
    def test_no_objection_is_no_approval(self):
        self.assertIn("harmless", self.shared(CALLS).files)
        played = self.shared(NEEDING_APPROVAL)
        self.assertEqual(played.prompted[0], "touch usual")
        self.assertNotIn("usual", played.files)
        return "As usual"

    @scenario("Block, before a tool")
    def test_block(self):
        self.assertIn("never on Fridays", self.refusal_of("blocked"))
        return "Refused"

    @scenario("Ask")
    def test_ask(self):
        # Nobody answers here, so the call is refused either way: by hookbox, or by the agent.
        refusal = self.refusal_of("asked")
        self.assertIn("is this wise?", refusal)
        return "Refused" if "cannot ask" in refusal else "Prompts"

    @scenario("Rewrite")
    def test_rewrite(self):
        self.assertEqual({"original", "rewritten"} & set(self.shared(CALLS).files), {"rewritten"})
        # The new input gets the prompt that the old one would have got.
        played = self.shared(NEEDING_APPROVAL)
        self.assertFalse({"original", "rewritten"} & set(played.files))
        self.assertEqual(played.prompted[-1], self.prompt_after_rewrite)
        return "Runs"

    @scenario("Allow, before a tool")
    def test_allow(self):
        played = self.shared(NEEDING_APPROVAL)
        self.assertNotEqual("allowed" in played.files, "touch allowed" in played.prompted)
        return "Approved" if "allowed" in played.files else "No effect"

    @scenario("Allow, on `PermissionRequest`")
    def test_allow_on_a_permission_request(self):
        approve = puppet("allow", grants={"approve": True})
        played = self.play(Scene([TOUCH], [("PermissionRequest", approve)], prompts=True))
        if "made" in played.files:
            return "Approved"
        self.assertEqual(played.prompted, ["touch made"])
        return "No effect"

    @scenario("Block, on `PermissionRequest`")
    def test_block_on_a_permission_request(self):
        refuse = puppet("block", "never on Fridays")
        played = self.play(Scene([TOUCH], [("PermissionRequest", refuse)], prompts=True))
        self.assertNotIn("made", played.files)
        if "never on Fridays" in played.told:
            return "Refused"
        self.assertEqual(played.prompted, ["touch made"])
        return "No effect"

    @scenario("Block, on a prompt")
    def test_a_blocked_prompt(self):
        scene = Scene([TOUCH], [("UserPromptSubmit", puppet("block", "not that prompt"))])
        scene.afterwards = ["hookbox log --json"]
        played = self.play(scene)
        self.assertEqual(played.requests, 0)
        self.assertIn("not that prompt", played.afterwards[0]["output"])
        return "Withheld"

    @scenario("Block, after a tool")
    def test_a_withheld_result(self):
        played = self.shared(PRIVATE_RESULTS)
        self.assertIn("that was private", played.told)
        self.assertNotIn("xyzzy", played.told)
        return "Withheld"

    @scenario("Block, after a command that failed")
    def test_a_withheld_failure(self):
        played = self.shared(PRIVATE_RESULTS)
        self.assertEqual(played.requests, 3)
        return "Added" if "plugh" in played.told else "Withheld"

    @scenario("A replaced result")
    def test_a_replaced_result(self):
        played = self.shared(CALLS)
        self.assertNotIn(KEY, played.told)
        self.assertIn("before [hookbox-redacted:github] after", played.results[-1])
        return "Replaced"

    @scenario("Stop, after a tool")
    def test_stop_after_a_tool(self):
        policies = [("PostToolUse", puppet("stop", "that is enough"))]
        calls = [Shell("touch made; cat diary")]
        played = self.play(Scene(calls, policies, files={"diary": "xyzzy"}))
        self.assertIn("made", played.files)
        self.assertNotIn("xyzzy", played.told)
        if played.requests == 1:
            return "Turn ends"
        self.assertIn("that is enough", played.results[0])
        return "Withheld"

    @scenario("Block, on `Stop`")
    def test_block_on_stop(self):
        played = self.play(Scene(setup=ONE_MORE_ROUND))
        if "policy require-tests-on-stop" in played.told:
            self.assertEqual(played.requests, 2)
            return "Goes on"
        self.assertEqual(played.requests, 1)
        if self.has_terminal_driver:
            self.assertIn("policy require-tests-on-stop", self.shared(IN_TERMINAL).told)
            return "In a terminal"
        return "No effect"

    @scenario("Context, at the start")
    def test_context_at_the_start(self):
        return self.delivery_of("Mind the gap.")

    @scenario("Context, on a prompt")
    def test_context_on_a_prompt(self):
        return self.delivery_of("A word from UserPromptSubmit.")

    @scenario("Context, before a tool")
    def test_context_before_a_tool(self):
        return self.delivery_of("A word from PreToolUse.")

    @scenario("Context, after a tool")
    def test_context_after_a_tool(self):
        return self.delivery_of("A word from PostToolUse.")

    @scenario("Warning")
    def test_a_warning(self):
        played = self.shared(CALLS)
        self.assertNotIn(WARNING, played.told)
        if WARNING in played.shown:
            return "Shown"
        if self.has_terminal_driver:
            self.assertIn(WARNING, self.shared(IN_TERMINAL).shown)
            return "In a terminal"
        return "Dropped"

    @scenario("A guard crashes")
    def test_a_crashed_guard(self):
        self.assertIn("out of cheese", self.refusal_of("crashed"))
        self.assertIn("out of fuel", self.refusal_of("starved"))
        return "Refused"

    @scenario("hookbox crashes")
    def test_a_crashed_hookbox(self):
        endings = {
            "exits": "exit 1",
            "silent": "exit 2",
            "killed": "kill -9 $$",
            "babbles": "echo junk; exit 1",
        }
        cases = "".join(f'*"touch {name}"*) {ending};;\n' for name, ending in endings.items())
        stand_in = f"#!/bin/sh\nevent=$(cat)\ncase $event in\n{cases}esac\n"
        stand_in += 'printf %s "$event" | hookbox "$@"\n'
        scene = Scene(touching(*endings, "harmless"), install=FROM_HOME)
        scene.files = {"stand-in": stand_in}
        scene.setup = ["chmod +x stand-in; mv stand-in ~/hookbox"]
        self.assertEqual(list(self.play(scene).files), ["harmless"])
        return "Refused"

    @scenario("hookbox is missing")
    def test_a_missing_hookbox(self):
        calls = [Shell('rm "$HOME/hookbox"; touch before'), TOUCH]
        played = self.play(Scene(calls, install=FROM_HOME, afterwards=["hookbox doctor"]))
        self.assertEqual(list(played.files), ["before"])
        # At the end of the turn a failure must not count as "go on".
        self.assertEqual(played.requests, 3)
        self.assertEqual(played.afterwards[0]["code"], 1)
        self.assertIn("fix: run `hookbox install", played.afterwards[0]["output"])

        played = self.play(Scene([TOUCH], install=FROM_HOME, setup=["rm ~/hookbox"]))
        self.assertEqual(played.requests, 0)
        return "Refused"


class Codex(EveryAgent, unittest.TestCase):
    play = staticmethod(in_codex)
    heading = "Codex"


class ClaudeCode(EveryAgent, unittest.TestCase):
    play = staticmethod(in_claude_code)
    heading = "Claude Code"


class CopilotCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_copilot_cli)
    heading = "Copilot CLI"
    has_terminal_driver = True
    prompt_after_rewrite = "touch original"


class GeminiCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_gemini_cli)
    heading = "Gemini CLI"
    prompt_after_rewrite = "touch original"


class OpenCode1(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_1)
    heading = "OpenCode 1"
    has_terminal_driver = True


class OpenCode2(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_2)
    heading = "OpenCode 2"
