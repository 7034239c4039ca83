//! Each recipe of `docs/cookbook.md`, followed from the page. The calls that it must stop and those
//! that must pass are in `tests/cases/cookbook`, in a file that is named after its heading.

use std::os::unix::fs::PermissionsExt as _;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::pages::{blocks, shell, slug};
use crate::support::{Scratch, assert_has, checkout, event, feed};

/// The one recipe whose effect is on files, and not a verdict.
const FORMAT: &str = "format-after-each-edit";

/// The slug of each recipe's heading, and its text.
fn recipes() -> Vec<(String, String)> {
    let page = fs::read_to_string(checkout("docs/cookbook.md")).unwrap();
    let recipe = |section: &str| (slug(section.lines().next().unwrap()), section.to_owned());
    page.split("\n## ").skip(1).map(recipe).collect()
}

/// A project in which a reader has followed the recipe.
fn follow(recipe: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/topic\n");
    let mut script = String::from("mkdir .hookbox\n");
    for (info, body) in blocks(recipe) {
        script += &match (info, info.split_once(" file=")) {
            (_, Some((_, path))) => format!("cat > {path} <<'END'\n{body}\nEND\n"),
            ("toml", _) => format!("cat >> .hookbox/config.toml <<'END'\n{body}\nEND\n"),
            ("sh", _) => format!("{body}\n"),
            _ => panic!("a block of `{info}` would not be tested"),
        };
    }
    feed(&mut shell(&scratch, &(script + "hookbox trust --all")), "").ok();
    scratch
}

#[test]
fn each_recipe_decides_its_cases() {
    let key = ["ghp_", &"a1B2c3".repeat(6)].concat();
    for (name, recipe) in recipes().iter().filter(|(name, _)| name != FORMAT) {
        let cases = fs::read_to_string(checkout(&format!("tests/cases/cookbook/{name}.toml")));
        let cases = cases.unwrap_or_else(|error| panic!("{name} has no cases: {error}"));
        let scratch = follow(recipe);
        scratch.write(
            "project/.hookbox/cases.toml",
            cases.replace("KEY_HERE", &key),
        );
        assert_has(scratch.run(&["test"]).ok(), " passed, 0 failed");
    }
}

#[test]
fn the_formatter_gets_the_projects_changed_files_from_any_tool() {
    let (_, recipe) = recipes()
        .into_iter()
        .find(|(name, _)| name == FORMAT)
        .unwrap();
    let scratch = follow(&recipe);
    let ruff = scratch.write("bin/ruff", "#!/bin/sh\necho \"$1\" >> \"$2\"\n");
    fs::set_permissions(ruff, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!(
        "{}:{}",
        scratch.path("bin").display(),
        env::var("PATH").unwrap()
    );

    let is_formatted = |agent: &str, tool: &str, input: Value, file: &str| {
        scratch.write(file, "");
        let call = json!({
            "tool_name": tool, "tool_input": input, "tool_response": "", "tool_use_id": "call-1",
            "cwd": scratch.path("project"),
        });
        let mut hook = scratch.command(&["hook", "--agent", agent]);
        let printed = feed(
            hook.env("PATH", &path),
            event("PostToolUse", call).to_string(),
        )
        .ok();
        assert!(!printed.contains("systemMessage"), "{printed}");
        scratch.read(file) == "format\n"
    };
    let patch = "*** Begin Patch\n*** Add File: a b.py\n+x=1\n*** End Patch";
    let edit = |path| json!({"file_path": path, "old_string": "", "new_string": ""});
    let command = |text| json!({ "command": text });
    assert!(is_formatted(
        "codex",
        "apply_patch",
        command(patch),
        "project/a b.py"
    ));
    assert!(is_formatted(
        "codex",
        "Bash",
        command("cd src; echo > b.py"),
        "project/src/b.py"
    ));
    assert!(is_formatted(
        "claude-code",
        "Edit",
        edit("c.py"),
        "project/c.py"
    ));
    assert!(!is_formatted(
        "claude-code",
        "Edit",
        edit("c.txt"),
        "project/c.txt"
    ));
    assert!(!is_formatted(
        "claude-code",
        "Edit",
        edit("../d.py"),
        "d.py"
    ));
    assert!(!is_formatted(
        "codex",
        "Bash",
        command("cat e.py"),
        "project/e.py"
    ));
}
