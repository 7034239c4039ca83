"""What `install`, `uninstall` and `doctor` achieve in the real agents."""

from __future__ import annotations

import json
import shlex
import unittest

from harness import (
    FORCE_PUSH,
    MANAGED,
    NO_FORCE_PUSH,
    TOUCH,
    Say,
    Scene,
    Shell,
    command,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
    private_etc,
    write,
)

# The model runs this too, and in its shell OpenCode has put a value of its own in `$AGENT`.
AS_ROOT = 'env -u CODEX_HOME HOME="$HOME/root" hookbox install {{AGENT}} --managed'
COUNT = [("PreToolUse", command("echo >> count"))]


class EveryAgent:
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")

    def assert_unguarded(self, scene: Scene, finding: str) -> None:
        """The scene's force push runs, and doctor fails with `finding`."""
        scene.afterwards = ["hookbox doctor"]
        played = self.play(scene)
        self.assertIn("made", played.files)
        self.assertEqual(played.afterwards[0]["code"], 1, played.afterwards[0]["output"])
        self.assertIn(finding, played.afterwards[0]["output"])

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
        for event in self.events:
            self.assertRegex(doctor["output"], rf" {event} +ok +\w+ ago")

    def test_after_uninstall_nothing_is_guarded(self):
        played = self.play(Scene([FORCE_PUSH], NO_FORCE_PUSH, setup=['hookbox uninstall "$AGENT"']))
        self.assertIn("made", played.files)
        self.assertEqual(played.complaints, [])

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


class WithProjectSwitch(EveryAgent):
    def test_a_project_can_switch_off_a_users_install_and_doctor_says_so(self):
        scene = Scene([FORCE_PUSH], NO_FORCE_PUSH, project_switches_hooks_off=True)
        self.assert_unguarded(scene, "--managed")


class Codex(WithProjectSwitch, unittest.TestCase):
    play = staticmethod(in_codex)

    def test_entries_that_nobody_approved_do_not_run_and_doctor_says_so(self):
        self.assert_unguarded(Scene([FORCE_PUSH], NO_FORCE_PUSH, approves_hooks=False), "/hooks")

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


class ClaudeCode(WithProjectSwitch, unittest.TestCase):
    play = staticmethod(in_claude_code)


class CopilotCli(WithProjectSwitch, unittest.TestCase):
    play = staticmethod(in_copilot_cli)

    def test_an_install_for_claude_code_neither_guards_nor_harms_it(self):
        played = self.play(Scene([FORCE_PUSH], NO_FORCE_PUSH, ["hookbox install claude-code"]))
        self.assertIn("made", played.files)

    def test_claude_codes_entry_in_the_project_refuses_every_call_and_doctor_says_so(self):
        copy = "hookbox install claude-code; mkdir .claude; mv ~/.claude/settings.json .claude"
        played = self.play(Scene([TOUCH], setup=[copy], afterwards=["hookbox doctor"]))
        self.assertNotIn("made", played.files)
        self.assertEqual(played.afterwards[0]["code"], 1)
        self.assertIn(".claude/settings.json", played.afterwards[0]["output"])


class GeminiCli(WithProjectSwitch, unittest.TestCase):
    play = staticmethod(in_gemini_cli)

    @private_etc
    def test_a_project_can_switch_off_a_managed_install_by_name_and_doctor_says_so(self):
        scene = Scene([FORCE_PUSH], install=MANAGED, needs_private_etc=True)
        scene.setup = [write(".gemini/settings.json", {"hooksConfig": {"disabled": ["hookbox"]}})]
        self.assert_unguarded(scene, "hooksConfig.disabled")

    @private_etc
    def test_a_variable_can_replace_the_administrators_file_and_doctor_says_so(self):
        variable = "GEMINI_CLI_SYSTEM_SETTINGS_PATH"
        scene = Scene([FORCE_PUSH], env={variable: "{{HOME}}/none.json"}, needs_private_etc=True)
        scene.install = [f"env -u {variable} {script}" for script in MANAGED]
        self.assert_unguarded(scene, variable)

    def test_no_hook_runs_in_an_untrusted_folder_and_doctor_says_so(self):
        scene = Scene([FORCE_PUSH, Say("Finished.")], NO_FORCE_PUSH, prompts=True)
        scene.setup = [write("~/.gemini/trustedFolders.json", {"{{ROOT}}": "DO_NOT_TRUST"})]
        scene.in_terminal, scene.keys = True, [("Allow once", "\r")]
        self.assert_unguarded(scene, "trust")


class OpenCode1(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_1)
    # A headless run may have ended before the plugin hears of the end of the turn.
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")

    @private_etc
    def test_pure_skips_even_a_managed_install(self):
        scene = Scene([FORCE_PUSH], install=MANAGED, args=["--pure"], needs_private_etc=True)
        self.assertIn("made", self.play(scene).files)

    def test_the_variable_for_pure_switches_hookbox_off_and_doctor_says_so(self):
        scene = Scene([FORCE_PUSH], NO_FORCE_PUSH, env={"OPENCODE_PURE": "1"})
        self.assert_unguarded(scene, "OPENCODE_PURE")


class OpenCode2(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_2)
    events = ("UserPromptSubmit", "PreToolUse", "PostToolUse")
