//! A repository that nobody has trusted has next to no effect.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::layers::{PROJECT, USER, entry};
use crate::support::{Scratch, assert_has, event, feed, hooks};

const PROJECT_JSON: &str = "project/.hookbox/hooks.json";

fn commands(count: usize) -> Value {
    let handler = json!({"type": "command", "command": "true", "timeout": 9});
    hooks("SessionEnd", vec![handler; count].into())
}

fn warning_with_a_prompt(scratch: &Scratch) -> String {
    let prompt = event("UserPromptSubmit", json!({"prompt": "hello"}));
    let mut hook = scratch.command(&["hook", "--agent", "codex"]);
    let answer = feed(&mut hook, prompt.to_string()).json();
    answer["systemMessage"].as_str().unwrap().to_owned()
}

#[test]
fn any_number_of_untrusted_hooks_gives_one_short_warning_and_a_short_report() {
    for count in [10, 2_000, 80_000] {
        let scratch = Scratch::new();
        scratch.write(PROJECT_JSON, commands(count).to_string());
        let warning = warning_with_a_prompt(&scratch);
        assert_has(&warning, "hookbox trust");
        assert!(warning.len() < 400 && !warning.contains('\n'), "{warning}");

        let doctor = scratch.run(&["doctor"]);
        assert_has(&doctor.stdout, "not trusted");
        assert!(doctor.stdout.lines().count() < 60, "{}", doctor.stdout);
        let list = scratch.run(&["list"]);
        assert!(list.stdout.lines().count() <= 1001 && list.stderr.lines().count() < 50);
    }
}

#[test]
fn a_large_layer_can_still_be_trusted() {
    let scratch = Scratch::new();
    scratch.write(PROJECT_JSON, commands(3_000).to_string());
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(scratch.listed("trust"), vec!["trusted"; 3_000]);
}

#[test]
fn the_mistakes_of_an_untrusted_layer_give_one_short_warning() {
    let scratch = Scratch::new();
    let name = "k".repeat(50_000);
    let mistakes = (0..100).map(|n| format!(r#""key{n}": 1"#));
    let mistakes = mistakes.collect::<Vec<_>>().join(",");
    let text = format!(r#"{{"{name}": 1, "{name}": 1, {mistakes}}}"#);
    scratch.write(PROJECT_JSON, text);
    let warning = warning_with_a_prompt(&scratch);
    assert!(warning.len() < 1500 && !warning.contains('\n'), "{warning}");
}

#[test]
fn an_agents_untrusted_files_give_one_short_warning() {
    let scratch = Scratch::new();
    let large = json!({"event": "Stop", "command": "x".repeat(30_000)});
    let ax_code = json!({"hooks": vec![large; 100]});
    scratch.write("project/.ax-code/hooks.json", ax_code.to_string());
    scratch.write("project/.codex/hooks.json", commands(2_000).to_string());
    let project = scratch.path("project");
    let trusted = format!("[projects.{project:?}]\ntrust_level = 'trusted'");
    for (agent, codex) in [("ax-code", ""), ("codex", ""), ("codex", &*trusted)] {
        scratch.write("home/.codex/config.toml", codex);
        let listing = scratch.run(&["list", "--json", "--agent", agent]).json();
        let warnings = listing["warnings"].as_array().unwrap();
        assert_has(&warnings[0], "trust");
        assert!(warnings.len() <= if codex.is_empty() { 1 } else { 22 });
    }
}

#[test]
fn a_slow_matcher_is_checked_when_it_is_trusted_and_not_on_each_call() {
    let scratch = Scratch::new();
    let matcher = format!(r"(?i)\p{{Unknown}}{}", r"\p{Any}".repeat(1000));
    let mut config = hooks(
        "PreToolUse",
        json!([{"type": "command", "command": "true"}]),
    );
    config["hooks"]["PreToolUse"][0]["matcher"] = matcher.into();
    scratch.write(PROJECT_JSON, config.to_string());
    assert_eq!(scratch.listed("trust"), ["untrusted"]);
    assert_has(scratch.run(&["trust", "--all"]).error(), "not a valid");
}

#[test]
fn many_hooks_cannot_multiply_a_large_server() {
    let scratch = Scratch::new();
    let handler = json!({"type": "mcp_tool", "server": "s", "tool": "t"});
    let mut config = hooks("PreToolUse", vec![handler; 1_000].into());
    config["mcp_servers"] = json!({"s": {"command": "x", "args": vec!["a"; 15_000]}});
    scratch.write(PROJECT_JSON, config.to_string());
    assert_has(scratch.run(&["list"]).error(), "limit of 1 MiB");
}

#[test]
fn a_huge_name_is_a_short_error() {
    let name = "n".repeat(70_000);
    for keys in [
        format!("component = 'a.wasm'\npolicy = '{name}'"),
        format!("component = '{name}'"),
        format!("pack = '{name}'"),
    ] {
        let scratch = Scratch::new();
        scratch.write(USER, entry(&format!("type = 'wasm'\n{keys}")));
        for args in [&["list"][..], &["trust", "--all"]] {
            let error = scratch.run(args).error();
            assert_has(&error, "config.toml:3");
            assert!(error.len() < 1500, "{error}");
        }
        assert_eq!(scratch.call()["runs"], json!([]));
    }
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_project() {
    let (add, install) = (["add", "block-force-push"], ["install", "ax-code"]);
    for (link, target, args) in [
        (".hookbox/config.toml", "../../outside/empty", add),
        (".hookbox/config.toml", "../../outside/absent", add),
        (".hookbox", "../outside", add),
        (".ax-code/hooks.json", "../../outside/empty", install),
        (".ax-code/hooks.json", "../.git/absent", install),
        (".ax-code", "../outside", install),
        (".ax-code", "../outside/absent", install),
    ] {
        let scratch = Scratch::new();
        scratch.write("outside/empty", "");
        scratch.write("project/.git/HEAD", "");
        let link = scratch.path("project").join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, &link).unwrap();
        let before = (scratch.files("outside"), scratch.files("project"));
        assert_has(scratch.run(&args).error(), "link");
        assert_eq!((scratch.files("outside"), scratch.files("project")), before);
    }
}

#[test]
fn links_inside_the_project_and_the_users_own_are_followed() {
    for (link, target, flags) in [
        (PROJECT, "project/shared.toml", &[][..]),
        (USER, "dotfiles/hookbox.toml", &["--user"]),
    ] {
        let scratch = Scratch::new();
        let link = scratch.path(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(scratch.write(target, ""), &link).unwrap();
        scratch
            .run(&[&["add", "block-force-push"], flags].concat())
            .ok();
        assert_has(scratch.read(target), "block-force-push");
    }
}
