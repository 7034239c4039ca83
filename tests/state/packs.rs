//! The packs that use facts and state, as `hookbox add` registers them: without a grant.

use serde_json::{Value, json};

use super::facts::{after_shell, transcript_line};
use super::hook;
use crate::support::{Scratch, assert_has, bash, event};

fn with_pack(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
    let added = scratch.run(&["add", name]);
    assert!(!added.stderr.contains("warning"), "{}", added.stderr);
    added.ok();
    for grants in scratch.listed("grants") {
        assert!(!grants.to_string().contains("true"), "{grants}");
    }
    scratch
}

/// What `hookbox hook` prints for an event in the project.
fn send(scratch: &Scratch, agent: &str, mut event: Value) -> String {
    event["cwd"] = json!(scratch.path("project"));
    hook(scratch, agent, &event).ok()
}

/// Reports a command's end as each agent does.
fn end_command(scratch: &Scratch, agent: &str, command: &str, code: i32) {
    let transcript = scratch.write("transcript.jsonl", transcript_line("call-1", code, ""));
    let (name, fields) = match (agent, code) {
        ("codex", _) => (
            "PostToolUse",
            json!({"tool_response": "", "transcript_path": transcript}),
        ),
        (_, 0) => (
            "PostToolUse",
            json!({"tool_response": {"stdout": "", "stderr": ""}}),
        ),
        _ => (
            "PostToolUseFailure",
            json!({"error": format!("Exit code {code}")}),
        ),
    };
    assert_eq!(send(scratch, agent, after_shell(name, command, fields)), "");
}

#[test]
fn protect_branches_knows_the_branch() {
    let scratch = with_pack("protect-branches");
    assert_has(send(&scratch, "codex", bash("git commit -m a")), "deny");
    scratch.write("project/.git/HEAD", "ref: refs/heads/topic\n");
    assert_eq!(send(&scratch, "codex", bash("git commit -m a")), "");
}

#[test]
fn stop_loops_counts_each_failure_once() {
    let scratch = with_pack("stop-loops");
    for agent in ["codex", "claude-code"] {
        for _ in 0..3 {
            assert_eq!(send(&scratch, agent, bash("make")), "", "{agent}");
            end_command(&scratch, agent, "make", 2);
        }
        assert_has(send(&scratch, agent, bash("make")), "deny");
        send(
            &scratch,
            agent,
            event("UserPromptSubmit", json!({"prompt": "again"})),
        );
        assert_eq!(send(&scratch, agent, bash("make")), "");
    }
}

#[test]
fn require_tests_remembers_edits_and_test_runs() {
    let scratch = with_pack("require-tests");
    for agent in ["codex", "claude-code"] {
        let stop = || {
            send(
                &scratch,
                agent,
                event("Stop", json!({"stop_hook_active": false})),
            )
        };
        assert_eq!(stop(), "");
        end_command(&scratch, agent, "echo a > src/lib.rs", 0);
        end_command(&scratch, agent, "cargo test", 101);
        assert_has(stop(), "block");
        end_command(&scratch, agent, "echo b > src/lib.rs", 0);
        end_command(&scratch, agent, "cargo test", 0);
        assert_eq!(stop(), "");
    }
}

#[test]
fn redact_secrets_masks_a_large_output() {
    let scratch = with_pack("redact-secrets");
    let key = format!("ghp_{}", "aZ3kQ9xLm2Pv".repeat(3));
    let output = format!("{}{key}\nthe end", "an ordinary line\n".repeat(60_000));
    for (agent, result) in [
        ("codex", json!(output)),
        ("claude-code", json!({"stdout": output, "stderr": ""})),
    ] {
        let event = after_shell("PostToolUse", "cat a", json!({"tool_response": result}));
        let reply = send(&scratch, agent, event);
        assert!(
            reply.contains("the end") && !reply.contains(&key),
            "{reply:.400}"
        );
    }
}
