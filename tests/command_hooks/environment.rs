//! How a hook is started: its directory, its variables and its shell.

use serde_json::{Value, json};

use super::*;
use crate::support::bash;

/// A repository whose trusted layer holds `handler`. `scripts/guard.sh` blocks, and names its
/// directory.
fn project_with(handler: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
    scratch.write("project/sub/file", "");
    scratch.write("project/scripts/guard.sh", "pwd -P >&2; exit 2");
    let config = hooks("PreToolUse", json!([handler]));
    scratch.write("project/.hookbox/hooks.json", config.to_string());
    scratch.run(&["trust", "--all"]).ok();
    scratch
}

/// The reason of the block, with the scratch's root left out, for an agent that started in
/// `project/sub` and makes a call in `cwd`.
fn said(scratch: &Scratch, cwd: &str) -> String {
    let call = with(bash("ls"), "cwd", json!(scratch.path(cwd)));
    let mut hook = scratch.command(&["hook", "--agent", "codex"]);
    let reply = feed(
        hook.current_dir(scratch.path("project/sub")),
        call.to_string(),
    )
    .json();
    let reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
        .as_str()
        .unwrap();
    reason.replace(&format!("{}/", scratch.root().display()), "")
}

#[test]
fn a_hook_is_told_the_project_and_starts_where_its_script_is() {
    for (script, expected) in [
        (
            "echo $HOOKBOX_PROJECT $CLAUDE_PROJECT_DIR >&2; exit 2",
            "project project",
        ),
        (
            r#"sh "$CLAUDE_PROJECT_DIR"/scripts/guard.sh"#,
            "project/sub",
        ),
        ("sh ./scripts/guard.sh", "project"),
        ("true&&sh 'scripts/guard.sh';", "project"),
    ] {
        assert_eq!(
            said(&project_with(command(script)), "project"),
            expected,
            "{script}"
        );
    }
}

#[test]
fn a_moved_hook_follows_the_agent_through_the_project_and_its_worktrees_only() {
    let scratch = project_with(moved("pwd -P >&2; exit 2"));
    let own = "project/.git/worktrees/feature";
    let pointer = format!("gitdir: {}", scratch.path(own).display());
    let worktree = scratch.write("feature/.git", &pointer);
    scratch.write(&format!("{own}/gitdir"), worktree.to_str().unwrap());
    scratch.write(&format!("{own}/commondir"), "../..");
    scratch.write("pretender/.git", &pointer);
    for (cwd, expected) in [
        ("project/scripts", "project/scripts"),
        ("feature", "feature"),
        ("pretender", "project/sub"),
        ("project/../tmp", "project/sub"),
        ("project/gone", "project/sub"),
    ] {
        assert_eq!(said(&scratch, cwd), expected);
    }
}

#[test]
fn args_reach_the_program_without_a_shell_and_shell_names_one() {
    let args = json!([
        "-c",
        "echo \"$0 $1\" >&2; exit 2",
        "${CLAUDE_PROJECT_DIR}/a b",
        "$HOME;"
    ]);
    let scratch = project_with(with(moved("sh"), "args", args));
    assert_eq!(said(&scratch, "project"), "project/a b $HOME;");
    let scratch = project_with(with(moved("echo $0 >&2; exit 2"), "shell", "bash"));
    assert_eq!(said(&scratch, "project"), "bash");
}
