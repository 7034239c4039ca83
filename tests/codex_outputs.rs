//! Hooks' outputs, as recorded from the real Codex.

use serde_json::json;

use crate::support::cases::{self, ANY};
use crate::support::feed;

#[test]
fn every_recorded_case_has_codexs_outcome() {
    cases::check("codex-outputs.jsonl", |scratch, case, wanted| {
        // A null text is one in Codex's own words.
        if wanted["reason"].is_null()
            && matches!(wanted["decision"].as_str(), Some("block" | "stop"))
        {
            wanted["reason"] = ANY.into();
        }
        for run in wanted["runs"].as_array_mut().unwrap() {
            let entries = run["entries"].as_array_mut().unwrap().iter_mut();
            entries
                .filter(|entry| entry["text"].is_null())
                .for_each(|entry| entry["text"] = ANY.into());
        }
        let mut dispatch = scratch.dispatcher(&json!({"hooks": case["hooks"]}));
        feed(
            dispatch.current_dir(scratch.root()),
            case["event"].to_string(),
        )
        .json()
    });
}
