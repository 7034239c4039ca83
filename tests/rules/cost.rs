//! What rules cost in fuel, and that the default is enough for a large layer and a large call.

use serde_json::json;

use super::{ban, in_project, rule, tool, trusted};
use crate::support::{Scratch, bash};

/// Rules on commands, on paths and on content.
fn layer(count: usize) -> Scratch {
    let numbered = |n: usize| {
        let keys = match n % 4 {
            0 => return ban(&format!("tool{n} delete")),
            1 => format!("read = 'dir{n}/**/*.pem'"),
            3 if n % 20 == 19 => {
                format!("write = '*.rs'\nwhen = {{ content = '(?i)\\bmark{n}\\s*=\\s*\\w+' }}")
            }
            _ => format!("write = 'name{n}.*'\nwhen = {{ exists = true }}"),
        };
        rule(&format!("rule{n}"), &format!("{keys}\nreason = 'No.'"))
    };
    trusted(String::from_iter((0..count).map(numbered)))
}

#[test]
fn twenty_rules_that_miss_cost_little() {
    let scratch = layer(20);
    let call = in_project(&scratch, bash("cd web && cat a.txt | sort > b.txt"));
    let outcome = scratch.dispatch(&call);
    assert_eq!(outcome["decision"], "none");
    let runs = outcome["runs"].as_array().unwrap();
    let fuel: u64 = runs.iter().map(|run| run["fuel"].as_u64().unwrap()).sum();
    assert!(fuel < 1_000_000, "{fuel}");
}

#[test]
fn two_hundred_rules_judge_large_calls() {
    let scratch = layer(200);
    // Each line starts a match, and `\b` is costlier in text that is not all ASCII.
    let text = "let café = marker(1);\n".repeat(50_000);
    let write = |content| tool("Write", json!({"file_path": "a.rs", "content": content}));
    let files = String::from_iter((0..500).map(|n| format!("cp src/{n}.txt out/{n}.txt\n")));
    for event in [
        write(text + "MARK199 = x"),
        bash(&(files + "tool196 delete")),
    ] {
        let outcome = scratch.dispatch(&in_project(&scratch, event));
        let reason = outcome["reason"].as_str().unwrap();
        assert!(
            reason.starts_with("No. [rule ") && reason.matches("[rule").count() == 1,
            "{reason}"
        );
    }
}
