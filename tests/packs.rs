//! The built-in component, in the sandbox. `packs/tests` has most of the packs' cases.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, bash, cases, checkout, event, feed, hooks};

const SHELL_PACKS: [&str; 4] = [
    "block-force-push",
    "protect-env-files",
    "block-destructive",
    "block-pipe-to-shell",
];

fn runs(scratch: &Scratch, packs: &[&str], event: &Value) -> Vec<Value> {
    let entries = packs.iter().map(|it| json!({"type": "wasm", "pack": it}));
    let mut dispatch = scratch.dispatcher(&hooks("PreToolUse", entries.collect()));
    dispatch
        .args(["--project", "/repo"])
        .env("HOME", "/home/dev");
    let outcome = feed(&mut dispatch, event.to_string()).json();
    outcome["runs"].as_array().unwrap().clone()
}

#[test]
fn every_labelled_call_gets_its_verdict() {
    cases::check("shell-policy.jsonl", |scratch, case, _| {
        let call = json!({"tool_name": case["tool_name"], "tool_input": case["tool_input"]});
        let packs = if case["expect"] == "block" {
            &[case["pack"].as_str().unwrap()][..]
        } else {
            &SHELL_PACKS
        };
        let runs = runs(scratch, packs, &event("PreToolUse", call));
        let objection = runs.iter().find(|run| run["status"] != "completed");
        objection.map_or(json!("pass"), |run| match &run["entries"][0]["kind"] {
            kind if kind == "feedback" => json!("block"),
            _ => run.clone(),
        })
    });
}

/// Fuel has no noise, so this catches a slower pack on any machine.
#[test]
fn each_pack_stays_under_its_fuel_ceiling() {
    let line = "cd services/api && cargo test --workspace 2>&1 | tail -n 20 && git add -A \
                && git commit -m 'Fix the retry' && git push origin HEAD";
    let packs = [&SHELL_PACKS[..], &["protect-hooks", "log-bash-commands"]].concat();
    for (command, ceiling) in [("ls", 60_000), (line, 300_000)] {
        for run in runs(&Scratch::new(), &packs, &bash(command)) {
            assert_eq!(run["status"], "completed");
            assert!(run["fuel"].as_u64().unwrap() <= ceiling, "{command}: {run}");
        }
    }
}

#[test]
fn an_honest_mebibyte_passes_with_fuel_to_spare() {
    let text = fs::read_to_string(checkout("docs/packs.md")).unwrap();
    let text = text.repeat(1 + (1 << 20) / text.len());
    let code = "print(open('a.txt').read(), 'and some more text')\n".repeat(21_000);
    for command in [
        format!("cat > notes.md <<'END'\n{text}END"),
        format!("cat > notes.md <<END\n{}END", text.replace(['`', '$'], "")),
        format!("git commit -m \"$(cat <<'END'\n{text}END\n)\""),
        format!("python3 - <<'END'\n{code}END"),
    ] {
        for run in runs(&Scratch::new(), &SHELL_PACKS, &bash(&command)) {
            assert_eq!(run["status"], "completed", "{:.30}: {run}", command);
            assert!(run["fuel"].as_u64().unwrap() < 750_000_000, "{run}");
        }
    }
}

#[test]
fn nesting_and_padding_end_in_a_rules_block() {
    for padding in ["( ", "$(", "`", "{a,b}", "true; ", "case a in a) "] {
        let command = padding.repeat(100_000) + " git push --force";
        let runs = runs(&Scratch::new(), &SHELL_PACKS[..2], &bash(&command));
        assert_has(&runs[0]["entries"], "[policy block-force-push, rule ");
        assert_eq!(runs[1]["status"], "completed", "{padding}: {}", runs[1]);
    }
}
