//! Which hooks are found, as recorded from the real Codex.

use serde_json::json;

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
        // A null hash depends on the root's path, and hookbox may warn where Codex is silent.
        let hooks = wanted["hooks"].as_array_mut().unwrap().iter_mut();
        (hooks.filter(|hook| hook["hash"].is_null())).for_each(|hook| hook["hash"] = ANY.into());
        if wanted["warns"] == false {
            wanted["warns"] = ANY.into();
        }
        let mut listing = ran.json();
        listing["warns"] = (listing["warnings"] != json!([])).into();
        listing
    });
}
