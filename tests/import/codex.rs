//! Importing from Codex, which approves each hook by its position.

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{GUARD, LAYER, assert_refuses, command, import, is_guarded};
use crate::install::{CODEX, CODEX_TOML, value};
use crate::support::{Scratch, assert_has, hooks};

/// Codex with `text` in `file`, and then with hookbox. The user approves every command that does
/// not contain "unapproved", and disables those that contain "disabled".
fn codex_with(file: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(file, text);
    scratch.run(&["install", "codex"]).ok();
    let mut config = std::fs::read_to_string(scratch.path(CODEX_TOML)).unwrap_or_default();
    let word_start = regex::Regex::new(r"\B[A-Z]").unwrap();
    for (event, groups) in value(&scratch, file)["hooks"].as_object().unwrap() {
        let event = word_start.replace_all(event, "_$0").to_lowercase();
        for (group_index, group) in groups.as_array().unwrap().iter().enumerate() {
            for (index, handler) in group["hooks"].as_array().unwrap().iter().enumerate() {
                let line = handler["command"].as_str().unwrap();
                if line.contains("unapproved") {
                    continue;
                }
                let path = scratch.path(file);
                let key = format!("{}:{event}:{group_index}:{index}", path.display());
                let hash = hash(&event, group, handler);
                let enabled = !line.contains("disabled");
                config += &format!(
                    "\n[hooks.state.{key:?}]\ntrusted_hash = \"sha256:{hash}\"\nenabled = {enabled}\n"
                );
            }
        }
    }
    scratch.write(CODEX_TOML, config);
    scratch
}

fn hash(event: &str, group: &Value, written: &Value) -> String {
    let mut handler = json!({"async": false, "timeout": 600});
    let keys = written.as_object().unwrap().clone();
    handler.as_object_mut().unwrap().extend(keys);
    let mut hashed = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = group.get("matcher") {
        hashed["matcher"] = matcher.clone();
    }
    hashed.sort_all_objects();
    hex::encode(Sha256::digest(hashed.to_string()))
}

#[track_caller]
fn assert_still_approved(scratch: &Scratch) {
    scratch.run(&["doctor", "--agent", "codex"]).ok();
    assert!(is_guarded(scratch, "codex"));
}

#[test]
fn an_empty_group_keeps_hookboxs_entry_approved() {
    let groups = json!([
        {"matcher": "Bash", "hooks": [command(GUARD), command("echo 1")]},
        {"hooks": [command("echo 2")]},
    ]);
    let scratch = codex_with(CODEX, &json!({"hooks": {"PreToolUse": groups}}).to_string());
    let config = scratch.read(CODEX_TOML);
    assert_has(import(&scratch, "codex").ok(), "Moved 3 hooks");
    assert_still_approved(&scratch);
    let groups = &value(&scratch, CODEX)["hooks"]["PreToolUse"];
    assert_eq!([&groups[0]["hooks"], &groups[1]["hooks"]], [&json!([]); 2]);
    assert_eq!(scratch.read(CODEX_TOML), config);
    assert_has(scratch.read(LAYER), "dialect = \"codex\"");
    assert_has(import(&scratch, "codex").ok(), "nothing to import");
}

#[test]
fn hooks_move_out_of_config_toml_however_they_are_written() {
    let inline = format!("{{ type = 'command', command = '{GUARD}' }}");
    let table = format!("[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = '{GUARD}'");
    for hooks in [
        format!("[[hooks.PreToolUse]]\nmatcher = 'Bash'\n# Why\n{table}\n"),
        format!("[[hooks.PreToolUse]]\r\n# Why\r\n{table}\r\n"),
        format!("[[hooks.PreToolUse]]\nhooks = [{inline}] # Why\n"),
        format!("[[hooks.PreToolUse]]\nhooks = [\n  # Why\n  {inline},\n]\n"),
        format!("[hooks]\n# Why\nPreToolUse = [{{ matcher = 'Bash', hooks = [{inline}] }}]\n"),
    ] {
        let scratch = codex_with(CODEX_TOML, &format!("model  =  'mine'\n\n{hooks}"));
        assert_has(import(&scratch, "codex").ok(), "Moved 1 hook");
        assert_still_approved(&scratch);
        let config = scratch.read(CODEX_TOML);
        assert!(config.starts_with("model  =  'mine'\n") && config.contains("# Why"));
        assert!(!config.contains(GUARD), "{config}");
    }
}

#[test]
fn a_hook_that_codex_does_not_run_stays() {
    let mut verbose = command("echo verbose");
    verbose["additionalContextLimit"] = 0.into();
    for (handler, cause) in [
        (command("echo unapproved"), "Codex has not approved it"),
        (command("echo disabled"), "disabled in Codex"),
        (verbose, "additionalContextLimit"),
    ] {
        let scratch = codex_with(CODEX, &hooks("PreToolUse", json!([handler])).to_string());
        let before = scratch.read(CODEX);
        assert_has(import(&scratch, "codex").ok(), cause);
        assert_eq!(scratch.read(CODEX), before);
    }
}

#[test]
fn a_hook_stays_if_an_approved_one_in_its_group_would_move_up() {
    let handlers = json!([
        command("echo first"),
        command("echo disabled"),
        command(GUARD),
        command("echo unapproved"),
    ]);
    let scratch = codex_with(CODEX, &hooks("PreToolUse", handlers).to_string());
    assert_has(import(&scratch, "codex").ok(), "would lose its approval");
    assert_still_approved(&scratch);
    assert_eq!(
        value(&scratch, CODEX)["hooks"]["PreToolUse"][0]["hooks"],
        json!(["echo first", "echo disabled", "echo unapproved"].map(command))
    );
}

#[test]
fn it_refuses_until_codex_has_approved_hookbox() {
    let text = hooks("PreToolUse", json!([command(GUARD)])).to_string();
    let scratch = codex_with(CODEX, &text);
    scratch.write(CODEX_TOML, "");
    assert_refuses(&scratch, "codex", "/hooks");
}

#[test]
fn a_hook_that_reads_a_patch_gets_a_warning() {
    let group = json!({"matcher": "apply_patch", "hooks": [command("grep 'Update File'")]});
    let scratch = codex_with(
        CODEX,
        &json!({"hooks": {"PreToolUse": [group]}}).to_string(),
    );
    assert_has(import(&scratch, "codex").ok(), "Claude Code's edits");
}
