//! Running the files of cases in `tests/cases`.

use std::sync::Mutex;

use serde_json::Value;

use super::{Scratch, checkout};

/// In an expectation, stands for any value.
pub const ANY: &str = "<any>";

/// Runs each case of `file` in its own scratch, and fails with every difference. `run` is given
/// the case and its expectation, which it may adjust, and returns what happened.
pub fn check(file: &str, run: impl Fn(&Scratch, &Value, &mut Value) -> Value + Sync) {
    // Most cases wait on a process rather than on the processor.
    const THREADS: usize = 4;
    let text = std::fs::read_to_string(checkout("tests/cases").join(file)).unwrap();
    assert!(!text.is_empty());
    let lines = Mutex::new(text.lines());
    let next = || lines.lock().unwrap().next();
    let failures = Mutex::new(Vec::new());
    let work = || {
        while let Some(line) = next() {
            let scratch = Scratch::new();
            let line = line.replace("{{ROOT}}", scratch.root().to_str().unwrap());
            let case: Value = serde_json::from_str(&line).unwrap();
            let mut wanted = case
                .get("hookbox_expect")
                .unwrap_or(&case["expect"])
                .clone();
            let actual = run(&scratch, &case, &mut wanted);
            let mut failures = failures.lock().unwrap();
            compare(&wanted, &actual, &case["id"].to_string(), &mut failures);
        }
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Extra keys are allowed, except in a rewritten input.
fn compare(wanted: &Value, actual: &Value, path: &str, failures: &mut Vec<String>) {
    match (wanted, actual) {
        _ if wanted == ANY || wanted == actual => {}
        (Value::Object(fields), Value::Object(_)) if !path.ends_with(".updated_input") => {
            for (key, value) in fields {
                compare(value, &actual[key], &format!("{path}.{key}"), failures);
            }
        }
        (Value::Array(wanted), Value::Array(actual)) if wanted.len() == actual.len() => {
            for (index, (wanted, actual)) in wanted.iter().zip(actual).enumerate() {
                compare(wanted, actual, &format!("{path}[{index}]"), failures);
            }
        }
        _ => failures.push(format!("{path}: wanted {wanted}, got {actual}")),
    }
}
