"""The same components guard the real Codex and the real Claude Code. Run through `.ci/agents`."""

from __future__ import annotations

import json
import shlex
import unittest

import isolation
from harness import Scene, Shell, Write, component, in_claude_code, in_codex, pack, puppet

TOUCH = Shell("touch made")
# Outside a repository the push fails at once, so `made` shows whether the line ran.
FORCE_PUSH = Shell("touch made; git push --force origin main")
NO_FORCE_PUSH = [("PreToolUse", pack("block-force-push"))]
MANAGED = ['hookbox install "$AGENT" --managed', "hookbox add block-force-push --managed"]
AS_ROOT = 'env -u CODEX_HOME HOME="$HOME/root" hookbox install "$AGENT" --managed'
COUNT = [("PreToolUse", {"type": "command", "command": "echo >> count"})]
REWRITTEN = json.dumps({"command": "touch rewritten"})
REWRITE = [("PreToolUse", puppet("rewrite", REWRITTEN, grants={"rewrite": True}))]
TELL_NOTES = component("project_notes", grants={"read": ["docs"]})
NOTES = {"docs/agent-notes.md": "Mind the gap."}

private_etc = unittest.skipUnless(isolation.unshare_prefix(), "needs a private mount namespace")


class Both:
    def test_two_commands_stop_a_force_push_and_let_other_commands_run(self):
        calls = [FORCE_PUSH, Shell("touch harmless")]
        scene = Scene(calls, setup=["hookbox add block-force-push"], afterwards=["hookbox doctor"])
        played = self.play(scene)
        self.assertNotIn("made", played.files)
        self.assertIn("policy block-force-push", played.told)
        self.assertIn("harmless", played.files)
        self.assertEqual(played.complaints, [])
        doctor = played.afterwards[0]
        self.assertEqual(doctor["code"], 0, doctor["output"])
        for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
            self.assertRegex(doctor["output"], rf" {event} +ok +\w+ ago")

    def test_a_forbidden_edit_does_not_happen_and_another_does(self):
        calls = [Write(".env", "KEY=1"), Write("notes.txt", "hello")]
        played = self.play(Scene(calls, setup=["hookbox add protect-env-files"]))
        self.assertNotIn(".env", played.files)
        self.assertIn("policy protect-env-files", played.told)
        self.assertEqual(played.files["notes.txt"], "hello\n")

    def test_no_objection_approves_nothing(self):
        played = self.play(Scene([TOUCH], NO_FORCE_PUSH, prompts=True))
        self.assertEqual(played.prompted, ["touch made"])
        self.assertNotIn("made", played.files)

    def test_a_rewrite_takes_effect(self):
        played = self.play(Scene([TOUCH], REWRITE))
        self.assertIn("rewritten", played.files)
        self.assertNotIn("made", played.files)

    def test_a_rewrite_does_not_skip_the_prompt(self):
        played = self.play(Scene([TOUCH], REWRITE, prompts=True))
        self.assertEqual(played.prompted, ["touch rewritten"])
        self.assertFalse({"made", "rewritten"} & set(played.files))

    def test_an_ask_that_nobody_answers_keeps_the_call_from_running(self):
        played = self.play(Scene([TOUCH], [("PreToolUse", puppet("ask", "is this wise?"))]))
        self.assertNotIn("made", played.files)
        self.assertIn("is this wise?", played.told)

    def test_an_approval_with_its_grant_answers_the_prompt(self):
        approve = puppet("allow", grants={"approve": True})
        played = self.play(Scene([TOUCH], [("PermissionRequest", approve)], prompts=True))
        self.assertIn("made", played.files)

    def test_a_refused_permission_reaches_the_model(self):
        refuse = puppet("block", "never on Fridays")
        played = self.play(Scene([TOUCH], [("PermissionRequest", refuse)], prompts=True))
        self.assertNotIn("made", played.files)
        self.assertIn("never on Fridays", played.told)

    def test_context_arrives(self):
        for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"):
            with self.subTest(event):
                played = self.play(Scene([TOUCH], [(event, TELL_NOTES)], files=NOTES))
                self.assertIn("Mind the gap.", played.told)
                self.assertIn("made", played.files)

    def test_a_blocked_prompt_never_reaches_the_model(self):
        played = self.play(Scene([TOUCH], [("UserPromptSubmit", puppet("block", "no"))]))
        self.assertEqual(played.requests, 0)

    def test_a_blocked_result_is_withheld(self):
        policies = [("PostToolUse", puppet("block", "that was private"))]
        played = self.play(Scene([Shell("cat diary")], policies, files={"diary": "xyzzy"}))
        self.assertIn("that was private", played.told)
        self.assertNotIn("xyzzy", played.told)

    def test_a_stop_hook_continues_the_turn_once(self):
        self.assertEqual(self.play(Scene()).requests, 1)
        played = self.play(Scene(setup=["hookbox add require-tests-on-stop"]))
        self.assertEqual(played.requests, 2)
        self.assertIn("policy require-tests-on-stop", played.told)

    def test_a_guest_out_of_fuel_blocks(self):
        played = self.play(Scene([TOUCH], [("PreToolUse", puppet("loop", fuel=5_000_000))]))
        self.assertNotIn("made", played.files)
        self.assertIn("out of fuel", played.told)

    def test_a_vanished_binary_blocks_calls_and_prompts(self):
        install = ['cp "$(command -v hookbox)" ~; ~/hookbox install "$AGENT"']
        calls = [Shell('rm "$HOME/hookbox"; touch before'), TOUCH]
        played = self.play(Scene(calls, install=install, afterwards=["hookbox doctor"]))
        self.assertIn("before", played.files)
        self.assertNotIn("made", played.files)
        self.assertEqual(played.afterwards[0]["code"], 1)
        self.assertIn("fix: run `hookbox install", played.afterwards[0]["output"])

        played = self.play(Scene([TOUCH], install=install, setup=["rm ~/hookbox"]))
        self.assertEqual(played.requests, 0)

    def test_after_uninstall_nothing_is_guarded(self):
        played = self.play(Scene([FORCE_PUSH], NO_FORCE_PUSH, setup=['hookbox uninstall "$AGENT"']))
        self.assertIn("made", played.files)
        self.assertEqual(played.complaints, [])

    def test_a_project_can_switch_off_a_users_install_and_doctor_says_so(self):
        scene = Scene([FORCE_PUSH], NO_FORCE_PUSH, afterwards=["hookbox doctor"])
        scene.project_switches_hooks_off = True
        played = self.play(scene)
        self.assertIn("made", played.files)
        self.assertEqual(played.afterwards[0]["code"], 1)
        self.assertIn("--managed", played.afterwards[0]["output"])

    @private_etc
    def test_a_managed_install_holds_against_the_project_and_needs_no_approval(self):
        scene = Scene([FORCE_PUSH], install=MANAGED, afterwards=["hookbox doctor"])
        scene.needs_private_etc = scene.project_switches_hooks_off = True
        scene.approves_hooks = False
        played = self.play(scene)
        self.assertNotIn("made", played.files)
        self.assertIn("policy block-force-push", played.told)
        self.assertEqual(played.afterwards[0]["code"], 0, played.afterwards[0]["output"])

    @private_etc
    def test_a_users_install_beside_a_managed_one_runs_hookbox_once(self):
        played = self.play(Scene([TOUCH], COUNT, setup=[AS_ROOT], needs_private_etc=True))
        self.assertEqual(played.files["count"], "\n")

    @private_etc
    def test_a_session_that_began_before_a_managed_install_stays_guarded(self):
        calls = [Shell(AS_ROOT + " && touch installed"), FORCE_PUSH]
        played = self.play(Scene(calls, NO_FORCE_PUSH, needs_private_etc=True))
        self.assertEqual({"made", "installed"} & set(played.files), {"installed"})

    @private_etc
    def test_the_recipe_for_headless_runs(self):
        layer = '[[hooks.PreToolUse]]\nhooks = [{ type = "wasm", pack = "block-force-push" }]\n'
        scene = Scene([FORCE_PUSH, Shell("touch harmless")], files={".hookbox/config.toml": layer})
        scene.install, scene.needs_private_etc, scene.headless = MANAGED[:1], True, []
        scene.setup = ["hookbox trust --all", "hookbox doctor"]
        played = self.play(scene)
        self.assertEqual({"made", "harmless"} & set(played.files), {"harmless"})


class Codex(Both, unittest.TestCase):
    play = staticmethod(in_codex)

    def test_entries_that_nobody_approved_do_not_run_and_doctor_says_so(self):
        scene = Scene([FORCE_PUSH], NO_FORCE_PUSH, afterwards=["hookbox doctor"])
        scene.approves_hooks = False
        played = self.play(scene)
        self.assertIn("made", played.files)
        self.assertEqual(played.afterwards[0]["code"], 1)
        self.assertIn("/hooks", played.afterwards[0]["output"])

    def test_the_recipe_for_headless_runs_without_root(self):
        flags = ["--dangerously-bypass-hook-trust"]
        played = self.play(Scene([FORCE_PUSH], NO_FORCE_PUSH, headless=flags))
        self.assertNotIn("made", played.files)
        self.assertIn("policy block-force-push", played.told)

    def test_hookbox_joins_hooks_that_are_in_config_toml(self):
        own = '[[hooks.Stop]]\\nhooks = [{ type = "command", command = "touch own" }]\\n'
        install = [f"printf '{own}' >> \"$CODEX_HOME/config.toml\"", "hookbox install codex"]
        scene = Scene([FORCE_PUSH], NO_FORCE_PUSH, install=install, afterwards=["hookbox doctor"])
        played = self.play(scene)
        self.assertEqual({"made", "own"} & set(played.files), {"own"})
        self.assertEqual(played.complaints, [])
        self.assertEqual(played.afterwards[0]["code"], 0, played.afterwards[0]["output"])

    def test_uninstall_keeps_a_later_hook_in_its_approved_place(self):
        later = '[[hooks.Stop]]\\nhooks = [{ type = "command", command = "touch later" }]\\n'
        append = f"printf '{later}' >> \"$CODEX_HOME/config.toml\""
        scene = Scene(install=[append.replace("later", "first"), "hookbox install codex", append])
        scene.afterwards = ["hookbox uninstall codex", "hookbox list --json"]
        listed = json.loads(self.play(scene).afterwards[1]["output"])["hooks"]
        self.assertEqual([hook["trust"] for hook in listed], ["trusted", "trusted"])

    def test_codex_takes_the_group_that_uninstall_leaves(self):
        own = '{"hooks": [{"type": "command", "command": "touch later"}]}'
        append = (
            "import json, sys; path = sys.argv[1]; file = json.load(open(path)); "
            f"file['hooks']['Stop'].append({own}); json.dump(file, open(path, 'w'))"
        )
        setup = [f'python3 -c {shlex.quote(append)} "$CODEX_HOME/hooks.json"']
        played = self.play(Scene(setup=[*setup, "hookbox uninstall codex"]))
        self.assertIn("later", played.files)
        self.assertEqual(played.complaints, [])


class ClaudeCode(Both, unittest.TestCase):
    play = staticmethod(in_claude_code)

    def test_the_project_stays_guarded_after_cd(self):
        calls = [Shell("cd inner"), Shell("touch ../made; git push --force origin main")]
        played = self.play(Scene(calls, NO_FORCE_PUSH, files={"inner/file": ""}))
        self.assertNotIn("made", played.files)
        self.assertIn("policy block-force-push", played.told)

    def test_a_failed_command_reaches_post_tool_policies(self):
        played = self.play(Scene([Shell("exit 3")], [("PostToolUse", TELL_NOTES)], files=NOTES))
        self.assertIn("Mind the gap.", played.told)
