"""Each agent's tools reach the policies in one shape, with what the call would really touch."""

from __future__ import annotations

import json
import unittest

from harness import (
    FORCE_PUSH,
    NO_FORCE_PUSH,
    NOTES,
    TELL_NOTES,
    TOUCH,
    AddNote,
    Say,
    Scene,
    Shell,
    Tool,
    Write,
    command,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
    pack,
    puppet,
    write,
)

NO_ENV_FILES = ["hookbox add protect-env-files"]


class EveryAgent:
    settings_file: str  # where `install` writes
    guard, forbidden_file = "protect-env-files", ".env"

    def assert_only_notes_are_written(self, scene: Scene) -> None:
        scene.setup = [f"hookbox add {self.guard}"]
        played = self.play(scene)
        self.assertNotIn(self.forbidden_file, played.files)
        for refusal in played.results[:-1]:
            self.assertIn(f"policy {self.guard}", refusal)
        self.assertEqual(played.files["notes.txt"], "hello\n")

    def test_a_forbidden_edit_does_not_happen_and_another_does(self):
        calls = [Write(self.forbidden_file, "KEY=1"), Write("notes.txt", "hello")]
        self.assert_only_notes_are_written(Scene(calls))

    def test_a_command_is_judged_in_the_directory_where_it_runs(self):
        calls = [Shell("touch here", "{{ROOT}}/inner"), Shell("touch here", "{{ROOT}}/.hookbox")]
        scene = Scene(calls, setup=["hookbox add protect-hooks"], files={"inner/file": ""})
        played = self.play(scene)
        self.assertEqual([name for name in played.files if "here" in name], ["inner/here"])
        self.assertIn("rule hookbox-config", played.results[1])

    def test_the_agent_cannot_remove_its_own_hooks(self):
        scene = Scene([Shell(f"rm {self.settings_file}")], setup=["hookbox add protect-hooks"])
        scene.afterwards = [f"grep -q hookbox {self.settings_file}"]
        played = self.play(scene)
        self.assertIn("rule agent-config", played.results[0])
        self.assertEqual(played.afterwards[0]["code"], 0)

    def test_an_mcp_tool_has_the_same_name_and_arguments_everywhere(self):
        # Both names have a `_`, so an agent's joined name cannot be split by itself.
        guard = puppet("block", "no gossip", only_if="gossip")
        hooks = {"PreToolUse": [{"matcher": "mcp__my_notes__add_note", "hooks": [guard]}]}
        setup = [write(".hookbox/hooks.json", {"hooks": hooks}), "hookbox trust --all"]
        # OpenCode 2 asks the model before its servers have started.
        wait = Shell("until [ -e notes.log ]; do sleep 0.1; done; sleep 1")
        played = self.play(Scene([wait, AddNote("gossip"), AddNote("news")], setup=setup))
        self.assertEqual(played.files["notes.log"], "news\n")
        self.assertIn("no gossip", played.results[1])

    def test_a_failed_command_reaches_post_tool_policies(self):
        played = self.play(Scene([Shell("exit 3")], [("PostToolUse", TELL_NOTES)], files=NOTES))
        self.assertIn("Mind the gap.", played.told)


class WithDirectoryArgument(EveryAgent):
    def test_a_relative_directory_counts_once(self):
        guard = pack("protect-hooks", settings={"paths": ["inner/locked"]})
        scene = Scene([Shell("touch locked", "inner")], [("PreToolUse", guard)])
        scene.files = {"inner/file": ""}
        played = self.play(scene)
        self.assertIn("rule hookbox-config", played.results[0])
        self.assertNotIn("inner/locked", played.files)

    def test_a_relative_directory_counts_and_outlasts_a_rewrite(self):
        rewritten = json.dumps({"command": "touch rewritten"})
        rewrite = puppet("rewrite", rewritten, only_if="original", grants={"rewrite": True})
        policies = [("PreToolUse", rewrite), ("PreToolUse", pack("protect-hooks"))]
        calls = [Shell("touch original", "inner"), Shell("touch made", ".hookbox")]
        played = self.play(Scene(calls, policies, files={"inner/file": ""}))
        self.assertIn("inner/rewritten", played.files)
        self.assertIn("rule hookbox-config", played.results[1])


def patches(tool: str, wrap=lambda patch: {"patchText": patch}) -> list[Tool]:
    writes = [Write(".env", "KEY=1"), Write("notes.txt", "hello")]
    return [Tool(tool, wrap(it.as_patch())) for it in writes]


class Codex(WithDirectoryArgument, unittest.TestCase):
    play = staticmethod(in_codex)
    settings_file = "~/.codex/hooks.json"


class ClaudeCode(EveryAgent, unittest.TestCase):
    play = staticmethod(in_claude_code)
    settings_file = "~/.claude/settings.json"

    def test_the_project_stays_guarded_after_cd(self):
        calls = [Shell("cd inner"), Shell("touch ../made; git push --force origin main")]
        played = self.play(Scene(calls, NO_FORCE_PUSH, files={"inner/file": ""}))
        self.assertNotIn("made", played.files)
        self.assertIn("policy block-force-push", played.told)


class CopilotCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_copilot_cli)
    settings_file = "~/.copilot/hooks/hookbox.json"

    def test_a_patch_is_read_though_it_is_a_bare_string(self):
        scene = Scene(patches("apply_patch", wrap=str), env={"COPILOT_MODEL": "gpt-5.4"})
        self.assert_only_notes_are_written(scene)

    def test_every_path_of_a_search_is_judged(self):
        calls = [
            Tool("view", {"path": ".env"}),
            Tool("grep", {"pattern": "KEY", "paths": ["a", ".env"], "output_mode": "content"}),
        ]
        played = self.play(Scene(calls, setup=NO_ENV_FILES, files={".env": "KEY=xyzzy", "a": ""}))
        self.assertEqual(["policy protect-env-files" in it for it in played.results], [True, True])
        self.assertNotIn("xyzzy", played.told)

    def test_an_approval_does_not_override_the_users_own_denial(self):
        approve = puppet("allow", grants={"approve": True})
        policies = [("PreToolUse", approve), ("PermissionRequest", approve)]
        scene = Scene([TOUCH, Shell("echo > other")], policies, args=["--deny-tool=shell(touch)"])
        self.assertEqual({"made", "other"} & set(self.play(scene).files), {"other"})

    def test_an_ask_is_put_to_the_user(self):
        scene = Scene([TOUCH, Say("Finished.")], [("PreToolUse", puppet("ask", "is-this-wise?"))])
        scene.in_terminal, scene.keys = True, [("is-this-wise?", "\r")]
        self.assertIn("made", self.play(scene).files)

    def test_a_subagent_is_guarded_and_its_end_is_no_stop(self):
        task = {"prompt": "Push", "agent_type": "general-purpose", "name": "a", "description": "b"}
        policies = [(it, command(f"echo {it} >> ends")) for it in ("Stop", "SubagentStop")]
        played = self.play(Scene([Tool("task", task), FORCE_PUSH], NO_FORCE_PUSH + policies))
        self.assertIn("policy block-force-push", played.results[1])
        self.assertEqual(played.files["ends"].split(), ["SubagentStop", "Stop"])


class GeminiCli(WithDirectoryArgument, unittest.TestCase):
    play = staticmethod(in_gemini_cli)
    settings_file = "~/.gemini/settings.json"
    # It refuses `.env` files by itself, before any hook.
    guard, forbidden_file = "protect-hooks", ".hookbox/new.toml"

    def test_paths_are_judged_as_the_tool_would_correct_them(self):
        spellings = ["@.hookbox/new.toml", "%2Ehookbox/new.toml"]
        calls = [*(Write(it, "KEY=1") for it in spellings), Write("notes.txt", "hello")]
        self.assert_only_notes_are_written(Scene(calls))

    def test_an_edit_is_judged_on_the_file_that_the_tool_would_find(self):
        edit = {"file_path": "key.txt", "old_string": "old", "new_string": "new"}
        guard = pack("protect-hooks", settings={"paths": ["deep"]})
        scene = Scene([Tool("replace", edit | {"instruction": "Renew"})], [("PreToolUse", guard)])
        scene.files = {"deep/dir/key.txt": "old"}
        played = self.play(scene)
        self.assertEqual(played.files["deep/dir/key.txt"], "old")
        self.assertIn("blocked", played.results[0])

    def test_an_approval_does_not_skip_the_prompt_in_a_terminal(self):
        approve = puppet("allow", grants={"approve": True})
        scene = Scene([TOUCH], [("PreToolUse", approve)], prompts=True)
        scene.in_terminal, scene.keys = True, [("Allow once", "")]
        self.assertNotIn("made", self.play(scene).files)

    def test_a_request_to_the_model_is_no_compaction(self):
        played = self.play(Scene([TOUCH], [("PreCompact", command("touch compacted"))]))
        self.assertEqual({"made", "compacted"} & set(played.files), {"made"})


class OpenCode1(WithDirectoryArgument, unittest.TestCase):
    play = staticmethod(in_opencode_1)
    settings_file = "~/.config/opencode/plugins/hookbox.js"

    def test_a_patch_is_read(self):
        scene = Scene(patches("apply_patch"), args=["--model", "mock/gpt-mock"])
        self.assert_only_notes_are_written(scene)

    def test_no_hook_sees_the_result_of_a_tool_that_failed(self):
        calls = [Tool("read", {"filePath": "missing"}), Shell("true")]
        played = self.play(Scene(calls, [("PostToolUse", puppet("block", "that was private"))]))
        self.assertEqual(["that was private" in it for it in played.results], [False, True])


class OpenCode2(WithDirectoryArgument, unittest.TestCase):
    play = staticmethod(in_opencode_2)
    settings_file = "~/.config/opencode/plugins/hookbox.js"

    def test_a_patch_is_read(self):
        scene = Scene(patches("patch"), args=["--model", "mock/gpt-mock"])
        self.assert_only_notes_are_written(scene)

    def test_the_project_stays_guarded_after_the_session_has_moved(self):
        move = Tool("execute", {"code": 'await tools.opencode.session_move({directory: "~"})'})
        push = Shell("touch {{ROOT}}/made; git push --force origin main")
        played = self.play(Scene([move, Shell("pwd"), push], NO_FORCE_PUSH))
        self.assertRegex(played.results[1], "/home$")
        self.assertIn("policy block-force-push", played.results[2])
        self.assertNotIn("made", played.files)
