//! What becomes of each kind of hook in Claude Code's settings.

use serde_json::{Value, json};

use super::{GUARD, LAYER, claude_code_with, command, import, is_guarded};
use crate::install::{CLAUDE, edit, value};
use crate::support::{Scratch, assert_has, hooks};

/// A command hook with `keys` added.
fn with(keys: Value) -> Value {
    let mut handler = command("true");
    let fields = handler.as_object_mut().unwrap();
    fields.extend(keys.as_object().unwrap().clone());
    handler
}

#[test]
fn every_other_byte_of_the_settings_stays() {
    let moved = format!("{},\r\n\t\t\t", command(GUARD));
    let settings = format!(
        "\u{feff}{{\r\n\t\"model\":  \"Zoë\",\r\n\t\"hooks\": {{\"PreToolUse\": [\r\n\t\t\
         {{\"hooks\": [\r\n\t\t\t{moved}{{\"type\":\"prompt\",  \"prompt\": \"safe?\"}}\r\n\t\t]}}\
         \r\n\t]}}\r\n}}"
    );
    let scratch = Scratch::new();
    scratch.write(CLAUDE, settings);
    scratch.run(&["install", "claude-code"]).ok();
    let installed = scratch.read(CLAUDE);
    import(&scratch, "claude-code").ok();
    assert_eq!(scratch.read(CLAUDE), installed.replace(&moved, ""));
}

#[test]
fn keys_keep_their_meaning() {
    let all = json!({
        "args": [], "if": "Bash(git *)", "timeout": 5, "onFailure": "block", "statusMessage": "Hm",
    });
    for (event, written, imported) in [
        ("PreToolUse", all.clone(), all),
        ("PreToolUse", json!({"timeout": 0.2}), json!({"timeout": 1})),
        ("Stop", json!({"onFailure": "block"}), json!({})),
        (
            "PostToolUse",
            json!({"async": true, "onFailure": "block", "timeout": 900}),
            json!({"async": true, "timeout": 900}),
        ),
    ] {
        let scratch = claude_code_with(&hooks(event, json!([with(written)])));
        import(&scratch, "claude-code").ok();
        let mut expected = with(imported);
        expected["dialect"] = "claude-code".into();
        let layer = value(&scratch, LAYER);
        assert_eq!(layer["hooks"][event], json!([{"hooks": [expected]}]));
    }
}

#[test]
fn a_matcher_with_commas_still_matches() {
    let group = json!({"matcher": "Read, Bash", "hooks": [command(GUARD)]});
    let scratch = claude_code_with(&json!({"hooks": {"PreToolUse": [group]}}));
    import(&scratch, "claude-code").ok();
    assert!(is_guarded(&scratch, "claude-code"));
}

#[test]
fn what_cannot_move_stays_and_is_explained() {
    let group = |handler: Value| json!({"hooks": [handler]});
    let keys = |keys: Value| group(with(keys));
    let plain = || command("true");
    let http = json!({"type": "http", "url": "http://127.0.0.1/"});
    let prompt = json!({"type": "prompt", "prompt": "Done?"});
    let mcp = json!({"type": "mcp_tool", "server": "db", "tool": "check"});
    let look_ahead = json!({"matcher": "^(?!Read)", "hooks": [plain()]});
    let described = json!({"description": "Mine", "hooks": [plain()]});
    for (event, group, cause) in [
        ("Notification", group(plain()), "does not send this event"),
        ("WorktreeCreate", group(plain()), "does not send this event"),
        ("PreToolUse", group(http), "`http` handlers"),
        ("Stop", group(prompt), "`prompt` handlers"),
        ("PreToolUse", group(mcp), "MCP server"),
        ("PreToolUse", look_ahead, "look-around"),
        ("PreToolUse", described, "`description`"),
        ("Stop", keys(json!({"asyncRewake": true})), "`asyncRewake`"),
        ("PreToolUse", keys(json!({"mode": "observe"})), "`mode`"),
        ("Stop", keys(json!({"timeout": "5"})), "not valid"),
        ("Stop", keys(json!({"timeout": 900})), "600 seconds"),
        (
            "UserPromptSubmit",
            keys(json!({"timeout": 60})),
            "30 seconds",
        ),
        ("SessionEnd", keys(json!({"timeout": 10})), "3 seconds"),
        ("SessionEnd", keys(json!({"async": true})), "background"),
    ] {
        let scratch = claude_code_with(&json!({"hooks": {event: [group]}}));
        let before = scratch.read(CLAUDE);
        let shown = import(&scratch, "claude-code").ok();
        assert_has(&shown, &format!("The {event} hook"));
        assert_has(&shown, cause);
        assert_eq!(scratch.read(CLAUDE), before);
        assert!(!scratch.path(LAYER).exists());
    }
}

#[test]
fn a_hook_stays_if_hookbox_has_no_entry_for_its_event() {
    let scratch = claude_code_with(&hooks("Stop", json!([command("true")])));
    edit(&scratch, CLAUDE, |settings| {
        settings["hooks"]["Stop"].as_array_mut().unwrap().pop();
    });
    let shown = import(&scratch, "claude-code").ok();
    assert_has(shown, "does not call hookbox for Stop");
    assert!(!scratch.path(LAYER).exists());
}

#[test]
fn a_hook_that_will_not_see_codexs_tools_gets_a_warning() {
    let shown_for = |matcher: &str, line: &str| {
        let group = json!({"matcher": matcher, "hooks": [command(line)]});
        let scratch = claude_code_with(&json!({"hooks": {"PreToolUse": [group]}}));
        scratch.write("home/check.sh", "jq -r .tool_input.file_path");
        let shown = import(&scratch, "claude-code").ok();
        assert_has(&shown, "Moved 1 hook");
        shown
    };
    for line in ["jq .tool_input.file_path", "sh \"$HOME\"/check.sh"] {
        assert_has(shown_for("Edit|Write", line), "reads `file_path`");
    }
    assert_has(shown_for("Read", "true"), "Codex has no Read tool");
    assert!(!shown_for("Bash", "sh ~/check.sh").contains("warning"));
    assert!(!shown_for("Edit", "true").contains("warning"));
}
