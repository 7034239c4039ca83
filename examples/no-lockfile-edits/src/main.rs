//! A plain WASI command: an ordinary Codex hook, with no SDK, which gains the sandbox by being
//! compiled for wasm32-wasip2.

use std::io;

use serde_json::{Value, json};

const LOCK_FILES: [&str; 4] = [
    "Cargo.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "uv.lock",
];

fn main() -> io::Result<()> {
    let event: Value = serde_json::from_reader(io::stdin().lock())?;
    // Answer on stdout: on this target `process::exit(2)` reaches the host as exit 1.
    if let Some(file) = edited_lock_file(&event["tool_input"]) {
        let answer = json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": format!("{file} is generated. Run the package manager."),
        }});
        println!("{answer}");
    }
    Ok(())
}

/// Codex edits through a patch, and Claude Code names a file.
fn edited_lock_file(input: &Value) -> Option<&str> {
    let patch = input["command"].as_str().unwrap_or_default();
    let patched = patch.lines().filter_map(|line| {
        let (_action, path) = line.strip_prefix("*** ")?.split_once(": ")?;
        Some(path.trim())
    });
    patched
        .chain(input["file_path"].as_str())
        .filter_map(|path| path.rsplit(['/', '\\']).next())
        .find(|name| LOCK_FILES.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looks_at_a_patchs_files_and_not_at_its_text() {
        let edit = json!({"command": "*** Begin Patch\n*** Update File: web/uv.lock\n"});
        assert_eq!(edited_lock_file(&edit), Some("uv.lock"));
        let mention = json!({"command": "*** Begin Patch\n*** Add File: a.md\n+See: uv.lock\n"});
        assert_eq!(edited_lock_file(&mention), None);
    }
}
