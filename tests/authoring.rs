//! A new author's way from `new` to a blocked event, outside the checkout.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use crate::support::pages::{follow, shell};
use crate::support::{Scratch, assert_has, checkout, feed, guests};

#[test]
#[ignore = "it compiles the SDK twice more: run it with `.ci/run long-tests`"]
fn the_tutorial_leads_to_a_blocked_event() {
    guests::install_target();
    let scratch = Scratch::new();
    let printed = follow(&scratch, "docs/writing-a-policy.md", "");
    assert_has(&printed, "test result: ok. 1 passed");
    assert_has(&printed, "decision: block");

    let component = fs::read(scratch.path("project/no-prod-db/no-prod-db.wasm")).unwrap();
    let component = String::from_utf8_lossy(&component);
    assert!(component.contains("/cargo/serde_json-"));
    for local in [
        scratch.root().to_str().unwrap(),
        "/registry/src/",
        "/toolchains/",
    ] {
        assert!(!component.contains(local), "it contains {local}");
    }
}

/// Builds a program that uses a crate from beside it. Gives the component, and the warnings.
fn build_with_a_neighbour(scratch: &Scratch, main: &str) -> (String, String) {
    guests::install_target();
    scratch.write("shared/Cargo.toml", "[package]\nname = 'shared'\n");
    scratch.write(
        "shared/src/lib.rs",
        "pub fn file() -> &'static str { file!() }",
    );
    scratch.write(
        "project/Cargo.toml",
        "[package]\nname = 'plain'\nedition = '2024'\n[workspace]\n\
         [dependencies]\nshared = { path = '../shared' }\n[profile.release]\ndebug = true\n",
    );
    scratch.write("project/src/main.rs", main);
    let built = feed(
        shell(scratch, "hookbox build").env_remove("CARGO_TARGET_DIR"),
        "",
    );
    let warnings = built.stderr.clone();
    built.ok();
    let component = fs::read(scratch.path("project/plain.wasm")).unwrap();
    (String::from_utf8_lossy(&component).into_owned(), warnings)
}

#[test]
fn build_leaves_out_local_paths_and_keeps_the_authors_flags() {
    let scratch = Scratch::new();
    let flags = "[build]\nrustflags = '--cfg mine'\n";
    scratch.write("project/.cargo/config.toml", flags);
    let main = "#[cfg(mine)] fn main() { println!(\"{}\", shared::file()) }";
    let (component, warnings) = build_with_a_neighbour(&scratch, main);
    assert!(component.contains("/shared/src/lib.rs"));
    assert!(!component.contains(scratch.root().to_str().unwrap()));
    assert!(!warnings.contains("local path"), "{warnings}");

    let main = "fn main() { println!(env!(\"CARGO_MANIFEST_DIR\")) }";
    let (_, warnings) = build_with_a_neighbour(&scratch, main);
    assert_has(warnings, "the component contains the local path");
}

#[test]
fn build_says_that_the_sdk_is_stale_until_it_is_updated() {
    let scratch = Scratch::new();
    scratch.run(&["new", "guard"]).ok();
    // The warning comes even if cargo fails, so nothing has to be compiled.
    let run = |command| {
        let mut command = scratch.command(&[command]);
        command.current_dir(scratch.path("project/guard/src"));
        feed(command.env("PATH", ""), "")
    };
    assert!(!run("build").error().contains("stale"));
    assert_has(run("update-sdk").ok(), "is up to date");

    // As hookbox 0.1.0 left it, with an edit.
    let current = scratch.read("project/guard/sdk/src/lib.rs");
    fs::remove_file(scratch.path("project/guard/sdk/hookbox-sdk.json")).unwrap();
    scratch.write("project/guard/sdk/src/lib.rs", "edited");
    scratch.write("project/guard/src/lib.rs", "my policy");
    let first_contract = fs::read(checkout("wit/hook.wit")).unwrap();
    let dropped = scratch.write("project/guard/sdk/wit/hook.wit", first_contract);
    assert_has(run("build").error(), "run `hookbox update-sdk`");

    let updated = run("update-sdk");
    assert_has(&updated.stderr, "Your version is in ../sdk/src/lib.rs.orig");
    assert_eq!(updated.stderr.lines().count(), 1, "{}", updated.stderr);
    assert_has(updated.ok(), "Updated the SDK");
    assert_eq!(scratch.read("project/guard/sdk/src/lib.rs"), current);
    assert_eq!(scratch.read("project/guard/sdk/src/lib.rs.orig"), "edited");
    assert_eq!(scratch.read("project/guard/src/lib.rs"), "my policy");
    assert!(!dropped.exists());
    assert!(!run("build").error().contains("stale"));
}

#[test]
fn new_leaves_an_enclosing_workspace_working() {
    let scratch = Scratch::new();
    let workspace = "[workspace]\nmembers = [\"crates/*\"] # ours\n";
    scratch.write("project/Cargo.toml", workspace);
    scratch.write("project/crates/app/Cargo.toml", "[package]\nname = 'app'\n");
    scratch.write("project/crates/app/src/lib.rs", "");

    scratch.run(&["new", "beside"]).ok();
    assert_eq!(scratch.read("project/Cargo.toml"), workspace);
    assert_has(scratch.run(&["new", "crates/among"]).ok(), "`exclude`");
    assert!(scratch.read("project/Cargo.toml").starts_with(workspace));

    for (dir, name) in [
        (".", "app"),
        ("beside", "beside"),
        ("crates/among", "among"),
    ] {
        let script = format!("cd {dir}; cargo metadata --offline --no-deps --format-version 1");
        let metadata = feed(&mut shell(&scratch, &script), "").json();
        let members = metadata["workspace_default_members"].as_array().unwrap();
        assert_eq!(members.len(), 1, "{members:?}");
        assert_has(&members[0], name);
    }
}

#[test]
fn new_overwrites_nothing_and_refuses_a_name_that_cargo_would() {
    let scratch = Scratch::new();
    scratch.write("project/mine/src/lib.rs", "mine");
    assert_has(scratch.run(&["new", "mine"]).error(), "already exists");
    assert_eq!(scratch.read("project/mine/src/lib.rs"), "mine");

    for name in ["two words", "9lives", "a\"b", "日本語", ".."] {
        assert_has(scratch.run(&["new", name]).error(), "cannot name a crate");
    }
    assert_has(
        scratch.run(&["new", "hookbox_sdk"]).error(),
        "the SDK's name",
    );
    assert_eq!(fs::read_dir(scratch.path("project")).unwrap().count(), 1);
}

#[test]
fn build_says_what_it_lacks() {
    let scratch = Scratch::new();
    assert_has(scratch.run(&["build"]).error(), "hookbox new NAME");

    scratch.write(
        "project/Cargo.toml",
        "[package]\nname = 'plain'\n[workspace]\n",
    );
    scratch.write("project/src/lib.rs", "");
    let rustc = scratch.write("rustc", "#!/bin/sh\necho /no/such/toolchain/lib\n");
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    let without_target = feed(scratch.command(&["build"]).env("RUSTC", rustc), "");
    assert_has(without_target.error(), "rustup target add wasm32-wasip2");

    let without_cargo = feed(scratch.command(&["build"]).env("PATH", ""), "");
    assert_has(without_cargo.error(), "cannot run cargo");

    guests::install_target();
    let build = || {
        feed(
            shell(&scratch, "hookbox build").env_remove("CARGO_TARGET_DIR"),
            "",
        )
    };
    assert_has(build().error(), "cdylib");
    scratch.write("project/src/lib.rs", "oops");
    assert_has(build().error(), "src/lib.rs:1");
}

#[test]
fn build_takes_a_plain_command_from_any_of_its_directories() {
    guests::install_target();
    let scratch = Scratch::new();
    scratch.write(
        "project/Cargo.toml",
        "[package]\nname = 'plain'\n[workspace]\n",
    );
    scratch.write("project/src/main.rs", "fn main() {}");
    let mut shell = shell(&scratch, "cd src; hookbox build; hookbox inspect");
    let printed = feed(shell.env_remove("CARGO_TARGET_DIR"), "").ok();
    assert_has(&printed, "Built ../plain.wasm");
    assert_has(&printed, "A plain WASI command");
}
