//! The entries of built-in packs: their matchers, the recommended set, and updates.

use serde_json::{Value, json};

use crate::support::layers::{MANAGED, PROJECT, USER, entry};
use crate::support::{Scratch, assert_has, bash, event};

const PACK: &str = "block-force-push";
const HANDLER: &str = "type = 'wasm'\npack = 'block-force-push'";
const CURRENT: &str = "Bash|PowerShell|mcp__.*";

fn call(scratch: &Scratch, tool: &str, input: Value) -> Value {
    scratch.dispatch(&event(
        "PreToolUse",
        json!({"tool_name": tool, "tool_input": input}),
    ))
}

fn force_push_in_powershell(scratch: &Scratch) -> Value {
    call(
        scratch,
        "PowerShell",
        json!({"command": "git push --force"}),
    )
}

#[test]
fn a_matcher_that_an_earlier_add_wrote_takes_in_the_new_tools() {
    for file in [PROJECT, USER, MANAGED] {
        let scratch = Scratch::new();
        let env_files = entry("type = 'wasm'\npack = 'protect-env-files'")
            .replace("Bash", "Bash|Read|Grep|Edit|Write");
        scratch.write(file, entry(HANDLER) + &env_files);
        scratch.run(&["trust", "--all"]).ok();
        assert_eq!(force_push_in_powershell(&scratch)["decision"], "block");
        for tool in ["view_image", "mcp__fs__read_file"] {
            assert_eq!(
                call(&scratch, tool, json!({"path": ".env"}))["decision"],
                "block"
            );
        }
        assert_eq!(call(&scratch, "TodoWrite", json!({}))["runs"], json!([]));

        if file != MANAGED {
            // What runs from here on is the approved copy.
            scratch.write(file, "");
            assert_eq!(force_push_in_powershell(&scratch)["decision"], "block");
        }
    }
}

#[test]
fn a_matcher_that_a_person_wrote_is_left_alone() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, entry(HANDLER).replace("Bash", "^Bash$"));
    scratch.run(&["trust", "--all"]).ok();
    assert_has(scratch.run(&["add", PACK]).ok(), "Already there");
    assert_eq!(force_push_in_powershell(&scratch)["runs"], json!([]));

    let asked = scratch.run(&["add", "--user", PACK, "--matcher", "Bash"]);
    assert_has(asked.stderr, r#"write it as "^(Bash)$""#);
}

#[test]
fn add_updates_an_earlier_matcher_in_place_and_keeps_the_key() {
    for is_trusted in [true, false] {
        let scratch = Scratch::new();
        scratch.write(PROJECT, entry(HANDLER));
        if is_trusted {
            scratch.run(&["trust", "--all"]).ok();
        }
        let keys = scratch.listed("key");
        let said = scratch.run(&["add", PACK]).ok();
        assert_has(said, &format!(r#"matcher: "Bash" -> "{CURRENT}""#));
        assert_eq!(
            scratch.read(PROJECT),
            entry(HANDLER).replace("Bash", CURRENT)
        );
        assert_eq!(scratch.listed("key"), keys);
        assert_eq!(scratch.listed("trust"), ["trusted"]);
        assert_eq!(scratch.call()["warnings"], json!([]));
    }
}

#[test]
fn a_command_hook_in_the_packs_group_still_does_not_see_powershell() {
    let scratch = Scratch::new();
    let text = entry(HANDLER) + "[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'true'\n";
    scratch.write(PROJECT, &text);
    scratch.run(&["trust", "--all"]).ok();
    assert_has(scratch.run(&["add", PACK]).ok(), "Already there");
    assert_eq!(scratch.read(PROJECT), text);
    let outcome = force_push_in_powershell(&scratch);
    assert_eq!(outcome["decision"], "block");
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn the_recommended_set_is_added_once_to_any_layer() {
    for (flag, file) in [
        (None, PROJECT),
        (Some("--user"), USER),
        (Some("--managed"), MANAGED),
    ] {
        let scratch = Scratch::new();
        let args = [&["add", "recommended", PACK], flag.as_slice()].concat();
        scratch.run(&args).ok();
        assert_eq!(scratch.listed("name").len(), 9);
        let destroy = bash("terraform destroy -auto-approve");
        assert_ne!(scratch.dispatch(&destroy)["decision"], "none");

        let text = scratch.read(file);
        assert_eq!(scratch.run(&args).ok().matches("Already there").count(), 9);
        assert_eq!(scratch.read(file), text);

        scratch
            .run(&[&args[..], &["--mode", "observe"]].concat())
            .ok();
        assert_eq!(scratch.dispatch(&destroy)["decision"], "none");
    }
}

#[test]
fn a_setting_goes_to_the_recommended_packs_that_have_it() {
    let scratch = Scratch::new();
    let add = |flags: &[&str]| scratch.run(&[&["add", "recommended"], flags].concat());
    assert_has(
        add(&["--set", "colour=red"]).error(),
        "has the setting `colour`",
    );
    assert_has(
        add(&["--set", r#"disable=["nope"]"#]).error(),
        r#"has the rule "nope""#,
    );
    assert_has(
        add(&["--set", r#"except={"nope":["x"]}"#]).error(),
        r#"has the rule "nope""#,
    );
    assert_has(add(&["--matcher", "Bash"]).error(), "leave out");
    assert_eq!(scratch.files("project"), []);

    let pack = scratch.run(&["inspect", PACK, "--json"]).json();
    let disable = format!("disable=[{}]", pack["policies"][0]["rules"][0]["name"]);
    add(&["--set", "block_force_with_lease=true", "--set", &disable]).ok();
    add(&["--set", r#"except={"delete-outside":["/srv/app"]}"#]).ok();
    for setting in ["block_force_with_lease", "disable", "/srv/app"] {
        assert_eq!(scratch.read(PROJECT).matches(setting).count(), 1);
    }
}

#[test]
fn inspect_lists_a_packs_rules_and_settings() {
    let scratch = Scratch::new();
    let pack = &scratch.run(&["inspect", PACK, "--json"]).json()["policies"][0];
    let text = scratch.run(&["inspect", PACK]).ok();
    for list in [&pack["rules"], &pack["settings"]] {
        assert_ne!(*list, json!([]));
        for item in list.as_array().unwrap() {
            assert_has(&text, item["name"].as_str().unwrap());
            assert_has(&text, item["summary"].as_str().unwrap());
        }
    }
    scratch.write(
        "project/recommended",
        "A file does not hide the packs of its name.",
    );
    let set = scratch.run(&["inspect", "recommended", "--json"]).json();
    assert_eq!(set["policies"].as_array().unwrap().len(), 9);
}

#[test]
fn an_update_shows_each_value_before_and_after() {
    let scratch = Scratch::new();
    let add = |flags: &[&str]| {
        scratch
            .run(&[&["add", "protect-env-files"], flags].concat())
            .ok()
    };
    add(&["--set", r#"paths=["a"]"#]);
    let said = add(&[
        "--set",
        r#"paths=["b"]"#,
        "--set",
        "action=ask",
        "--mode",
        "observe",
    ]);
    assert_has(&said, r#"paths: ["a"] -> ["b"]"#);
    assert_has(&said, r#"action: not set -> "ask""#);
    assert_has(&said, r#"mode: "enforce" -> "observe""#);
}

#[test]
fn a_pack_in_both_files_of_a_layer_has_two_keys_and_is_removed_one_at_a_time() {
    for removed in 0..2 {
        let scratch = Scratch::new();
        let group = json!({"matcher": "Bash", "hooks": [{"type": "wasm", "pack": PACK}]});
        let json = json!({"hooks": {"PreToolUse": [group]}});
        scratch.write("project/.hookbox/hooks.json", json.to_string());
        scratch.write(PROJECT, entry(HANDLER));
        scratch.run(&["trust", "--all"]).ok();
        let (keys, files) = (scratch.listed("key"), scratch.listed("file"));
        assert_ne!(keys[0], keys[1]);
        assert_has(scratch.run(&["remove", PACK]).error(), "several hooks");

        scratch
            .run(&["remove", keys[removed].as_str().unwrap()])
            .ok();
        assert_eq!(scratch.listed("file"), [files[1 - removed].clone()]);
        assert_eq!(scratch.listed("trust"), ["trusted"]);
    }
}
