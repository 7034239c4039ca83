//! Which hooks are found, as recorded from the real Codex.

use serde_json::{Value, json};

use crate::support::cases::{self, ANY};
use crate::support::feed;

#[test]
fn every_recorded_case_lists_what_codex_does() {
    cases::check("codex-discovery.jsonl", |scratch, case, wanted| {
        for (name, text) in case["files"].as_object().unwrap() {
            scratch.write(name, text.as_str().unwrap());
        }
        let cwd = scratch.path(case["cwd"].as_str().unwrap());
        std::fs::create_dir_all(&cwd).unwrap();
        let ran = feed(scratch.command(&["list", "--json"]).current_dir(cwd), "");
        if wanted["error"] == true {
            return json!({"error": ran.code == Some(1) && ran.stderr.contains(".toml:")});
        }
        if ran.code != Some(0) {
            return ran.stderr.into();
        }
        // A null hash depends on the root's path.
        for hook in wanted["hooks"].as_array_mut().unwrap() {
            if hook["hash"].is_null() {
                hook["hash"] = ANY.into();
            }
        }
        let codex_warns = wanted.as_object_mut().unwrap().remove("warns") == Some(true.into());
        let mut listing = ran.json();
        wanted["wrong_warnings"] = json!([]);
        listing["wrong_warnings"] = wrong_warnings(&listing, case, codex_warns).into();
        listing
    });
}

/// The warnings that are missing from `listing`, and those that should not be in it.
///
/// Each hook that is untrusted or disabled has one warning, and there is one more if Codex warns.
/// Where hookbox says more than that, the case's `hookbox_warnings` has a phrase from each warning.
fn wrong_warnings(listing: &Value, case: &Value, codex_warns: bool) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut expected = Vec::new();
    for hook in listing["hooks"].as_array().unwrap() {
        if hook["enabled"] == false || hook["trust"] == "untrusted" || hook["trust"] == "modified" {
            expected.push(format!("the hook `{}` ", text(&hook["name"])));
        }
    }
    match case["hookbox_warnings"].as_array() {
        Some(phrases) => expected.extend(phrases.iter().map(text)),
        // Codex's wording is not recorded, so any one warning will do.
        None if codex_warns => expected.push(String::new()),
        None => {}
    }

    let mut actual: Vec<_> = listing["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect();
    let mut wrong = Vec::new();
    for phrase in expected {
        match actual.iter().position(|warning| warning.contains(&phrase)) {
            Some(index) => drop(actual.remove(index)),
            None => wrong.push(format!("missing: {phrase:?}")),
        }
    }
    wrong.extend(
        actual
            .iter()
            .map(|warning| format!("unexpected: {warning}")),
    );
    wrong
}
