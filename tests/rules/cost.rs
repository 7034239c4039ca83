//! What rules cost in fuel, and that the default is enough for a large layer and a large call.

use serde_json::{Value, json};

use super::{ban, in_project, rule, tool, trusted};
use crate::support::{Scratch, bash};

/// The outcome's decision, and the fuel of all its runs.
fn judge(scratch: &Scratch, event: Value) -> (Value, u64) {
    let mut outcome = scratch.dispatch(&in_project(scratch, event));
    let runs = outcome["runs"].as_array().unwrap();
    assert!(runs.iter().all(|run| run["error"].is_null()), "{}", runs[0]);
    let fuel = runs.iter().map(|run| run["fuel"].as_u64().unwrap()).sum();
    (outcome["decision"].take(), fuel)
}

/// Rules on commands, on paths and on content, in turn.
fn layer(count: usize) -> Scratch {
    let numbered = |n: usize| {
        let keys = match n % 4 {
            0 => return ban(&format!("tool{n} delete")),
            1 => format!("read = 'dir{n}/**/*.pem'"),
            2 => format!("write = 'name{n}.*'\nwhen = {{ exists = true }}"),
            _ => format!("write = '*.rs'\nwhen = {{ content = '(?i)\\bmark{n}\\s*=\\s*\\w+' }}"),
        };
        rule(&format!("rule{n}"), &format!("{keys}\nreason = 'No.'"))
    };
    trusted(String::from_iter((0..count).map(numbered)))
}

#[test]
fn twenty_rules_that_miss_cost_little() {
    let (decision, fuel) = judge(&layer(20), bash("cd web && cat a.txt | sort > b.txt"));
    assert_eq!(decision, "none");
    assert!(fuel < 1_000_000, "{fuel}");
}

#[test]
fn two_hundred_rules_judge_large_calls() {
    let scratch = layer(200);
    // Past a letter that is not ASCII, `\b` takes the regular expressions' slowest engine.
    let text = "let café = marker(1);\n".repeat(50_000);
    let write = |content| tool("Write", json!({"file_path": "a.rs", "content": content}));
    let files = String::from_iter((0..2_000).map(|n| format!("cp src/{n}.txt out/{n}.txt\n")));
    for (event, expected) in [
        (write(text.clone()), "none"),
        (write(text + "MARK199 = x"), "block"),
        (bash(&files), "none"),
        (bash(&(files + "tool196 delete")), "block"),
    ] {
        let (decision, _) = judge(&scratch, event);
        assert_eq!(decision, expected);
    }
}
