//! hookbox's own layers, supplied ones, and what each may do.

use std::fs;

use hookbox::{Host, Layer, Source, Trust};
use serde_json::json;

use super::*;
use crate::support::{assert_has, bash, feed};

fn every_layer() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(CODEX_JSON, json_command("echo codex"));
    scratch.write(MANAGED, command("echo managed"));
    scratch.write("home/.config/hookbox/hooks.json", json_command("echo json"));
    scratch.write(USER, command("echo user"));
    scratch.write(PROJECT, group(PACK));
    scratch
}

#[test]
fn layers_add_up_after_the_agents() {
    let scratch = every_layer();
    let listing = list(&scratch);
    assert_eq!(
        each(&listing, "name"),
        json!([
            "echo codex",
            "echo managed",
            "echo json",
            "echo user",
            "log-bash-commands"
        ])
    );
    assert_eq!(
        each(&listing, "source"),
        json!(["user", "managed", "user", "user", "project"])
    );
    assert_eq!(
        each(&listing, "managed"),
        json!([false, true, false, false, false])
    );

    let claude = scratch
        .run(&["list", "--json", "--agent", "claude-code"])
        .json();
    assert_eq!(each(&claude, "name")[0], "echo managed");
    let for_people = scratch.run(&["list"]).ok();
    assert_has(&for_people, "managed    PreToolUse: command echo managed");
    assert_has(&for_people, "untrusted  PreToolUse: pack log-bash-commands");
}

#[test]
fn dispatch_runs_what_list_calls_runnable() {
    let scratch = every_layer();
    let (listing, outcome) = (list(&scratch), scratch.dispatch(&bash("ls")));
    assert_eq!(outcome["runs"].as_array().unwrap().len(), 1);
    assert_eq!(outcome["runs"][0]["key"], listing["hooks"][1]["key"]);
    assert_eq!(outcome["warnings"], listing["warnings"]);
}

#[test]
fn a_named_file_replaces_discovery() {
    let scratch = every_layer();
    scratch.write("project/mine", command("echo named"));
    let listing = scratch.run(&["list", "--json", "--config", "mine"]).json();
    assert_eq!(each(&listing, "command"), json!(["echo named"]));
    assert_eq!(each(&listing, "trust"), json!(["trusted"]));
    assert_has(
        scratch.run(&["list", "--config", "absent"]).error(),
        "no such file",
    );
}

#[test]
fn an_embedder_supplies_text_and_an_administrators_layer() {
    let host = Host::builder()
        .discover(false)
        .layer(Layer::text("/policy/mdm", json_command("echo mdm")).managed())
        .layer(Layer::text("/policy/mine.toml", command("echo mine")))
        .build();
    let hooks = host.load("/").unwrap();
    let found: Vec<_> = hooks
        .iter()
        .map(|it| (it.key(), it.source(), it.trust()))
        .collect();
    assert_eq!(
        found,
        [
            (
                "/policy/mdm:pre_tool_use:0:0",
                Source::Managed,
                Trust::Managed
            ),
            (
                "/policy/mine.toml:pre_tool_use:0:0",
                Source::Supplied,
                Trust::Trusted
            ),
        ]
    );
}

#[test]
fn the_project_is_found_from_any_folder_in_it() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, command("echo top"));
    scratch.write("project/a/.hookbox/config.toml", command("echo nested"));
    scratch.write("project/a/b/file", "");
    let from = |dir: &str, args: &[&str]| {
        let mut list = scratch.command(&[&["list", "--json"], args].concat());
        each(
            &feed(list.current_dir(scratch.path(dir)), "").json(),
            "command",
        )
    };
    assert_eq!(from("project/a/b", &[]), json!(["echo top", "echo nested"]));

    scratch.write(".hookbox/config.toml", command("echo outside"));
    scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
    assert_eq!(from("project/a/b", &[]), json!(["echo top", "echo nested"]));
    assert_eq!(
        from("home", &["--project", "../project"]),
        json!(["echo top"])
    );
}

#[test]
fn a_components_key_outlives_reordering_and_is_shared_by_real_worktrees_only() {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
    scratch.write("project/.git/worktrees/tree/commondir", "../..\n");
    scratch.write(
        "project/.git/worktrees/tree/gitdir",
        "../../../../tree/.git\n",
    );
    scratch.write(PROJECT, group(PACK));
    let key_in = |dir: &str| {
        scratch.write(
            &format!("{dir}/.git"),
            "gitdir: ../project/.git/worktrees/tree\n",
        );
        scratch.write(
            &format!("{dir}/.hookbox/config.toml"),
            command("true") + &group(PACK),
        );
        scratch
            .run(&["list", "--json", "--project", &format!("../{dir}")])
            .json()["hooks"][1]["key"]
            .clone()
    };
    let key = list(&scratch)["hooks"][0]["key"].clone();
    assert_has(&key, "project:pre_tool_use:log-bash-commands:");
    assert_eq!(key_in("tree"), key);
    assert_ne!(key_in("impostor"), key);
}

#[test]
fn a_project_can_only_add_hooks() {
    let scratch = Scratch::new();
    scratch.write(MANAGED, command("echo no >&2; exit 2"));
    for (setting, complaint) in [
        ("[features]\nhooks = false", "hookbox disable"),
        ("[hooks.state.x]\nenabled = false", "hookbox disable"),
        ("[log]\npath = 'here'", "cannot be set by a project"),
        (
            "allow_managed_hooks_only = true",
            "can be set only by an administrator",
        ),
    ] {
        scratch.write(PROJECT, setting);
        assert_has(scratch.run(&["list"]).error(), complaint);
        assert_eq!(scratch.dispatch(&bash("ls"))["reason"], "no", "{setting}");
    }
}

#[test]
fn codexs_switches_leave_hookboxs_layers_alone() {
    let scratch = every_layer();
    scratch.write(
        "etc/codex/requirements.toml",
        "allow_managed_hooks_only = true\n[features]\nhooks = false",
    );
    assert_eq!(
        each(&list(&scratch), "source"),
        json!(["managed", "user", "user", "project"])
    );
}

#[test]
fn an_administrator_limits_what_runs() {
    let scratch = every_layer();
    let under = |switch: &str| {
        scratch.write(
            MANAGED,
            format!("{switch} = true\n{}", command("echo managed")),
        );
        let listing = list(&scratch);
        assert_has(
            &listing["warnings"],
            "`echo user` will not run, because an administrator",
        );
        each(&listing, "name")
    };
    assert_eq!(under("allow_managed_hooks_only"), json!(["echo managed"]));
    assert_eq!(
        under("allow_managed_hooks_and_components_only"),
        json!(["echo managed", "log-bash-commands"])
    );
}

#[test]
fn an_unreadable_managed_file_blocks_and_a_users_does_not() {
    let scratch = Scratch::new();
    let decision = || scratch.dispatch(&bash("ls"))["decision"].clone();
    scratch.write(USER, "[[hooks");
    assert_eq!(decision(), "none");
    let managed = scratch.write(MANAGED, "[[hooks");
    assert_eq!(decision(), "block");
    fs::remove_file(&managed).unwrap();
    std::os::unix::fs::symlink("unmounted", &managed).unwrap();
    assert_has(
        &scratch.dispatch(&bash("ls"))["reason"],
        "a link to nothing",
    );
    assert_has(scratch.run(&["list"]).error(), "etc/hookbox/config.toml");
}

#[test]
fn the_installed_line_never_runs_from_hookbox() {
    let scratch = Scratch::new();
    let installed = command("\"/my tools/hookbox\" hook --agent codex");
    scratch.write(
        "etc/codex/config.toml",
        installed.clone() + &command("true"),
    );
    let listing = list(&scratch);
    assert_eq!(each(&listing, "command"), json!(["true"]));
    assert_has(&listing["hooks"][0]["key"], ":pre_tool_use:1:0");
    assert_eq!(listing["warnings"], json!([]));

    scratch.write(MANAGED, installed);
    assert_has(&list(&scratch)["warnings"], "would call itself");
}

#[test]
fn a_projects_server_serves_only_its_own_hooks_and_is_part_of_their_hashes() {
    let scratch = Scratch::new();
    let hook = group("type = 'mcp_tool'\nserver = 'scanner'\ntool = 'scan'");
    let server =
        |mark: &str| format!("[mcp_servers.scanner]\ncommand = 'touch'\nargs = ['{mark}']\n");
    scratch.write(MANAGED, &hook);
    scratch.write(PROJECT, server("ours") + &hook);
    scratch.write("project/.codex/config.toml", server("codexs"));
    let started = |mark: &str| scratch.path("project").join(mark).exists();

    assert_eq!(scratch.dispatch(&bash("ls"))["runs"][0]["status"], "failed");
    assert!(!started("ours") && !started("codexs"));

    let before = each(&list(&scratch), "hash");
    scratch.write(PROJECT, server("other") + &hook);
    let after = each(&list(&scratch), "hash");
    assert!(before[0] == after[0] && before[1] != after[1]);

    let mut bypass = scratch.command(&["dispatch", "--dangerously-bypass-hook-trust"]);
    feed(&mut bypass, bash("ls").to_string()).ok();
    assert!(started("other") && !started("codexs"));
}

#[test]
fn a_broken_managed_file_lets_nothing_run_that_it_may_have_forbidden() {
    let scratch = Scratch::new();
    scratch.write(
        USER,
        group("type = 'command'\ncommand = 'touch ran'\nasync = true"),
    );
    scratch.run(&["trust", "--all"]).ok();
    scratch.write(MANAGED, "allow_managed_hooks_only = true\noops [");
    let outcome = scratch.dispatch(&bash("ls"));
    assert_has(&outcome["warnings"], "the managed layer is broken");
    assert!(!scratch.path("project/ran").exists());

    scratch.write(MANAGED, "");
    scratch.dispatch(&bash("ls"));
    assert!(scratch.path("project/ran").exists());
}

#[test]
fn a_misnamed_file_directory_or_event_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("project/.hookbox/hooks.toml", command("true"));
    assert_has(&list(&scratch)["warnings"], "name the file `config.toml`");

    let listing = scratch.run(&["list", "--json", "--project", "typo"]).json();
    assert_has(&listing["warnings"], "typo: this is not a directory");
    let added = scratch.run(&["add", "block-force-push", "--project", "typo"]);
    assert_has(added.error(), "typo is not a directory");

    let outcome = scratch.dispatch(&json!({"hook_event_name": "PreTooluse"}));
    assert_has(&outcome["warnings"], "did you mean `PreToolUse`?");
}

#[test]
fn a_file_whose_name_is_nearly_right_gets_a_warning() {
    for name in [
        "config.toml.txt",
        "Config.toml",
        "rules.toml",
        "hookbox.toml",
    ] {
        let scratch = Scratch::new();
        scratch.write(&format!("etc/hookbox/{name}"), "");
        scratch.write("etc/hookbox/allowed-hosts.toml", "");
        let warnings = scratch.run(&["list"]).stderr;
        assert_has(&warnings, &format!("{name}: hookbox does not read"));
        assert!(!warnings.contains("allowed-hosts"), "{warnings}");
    }
}

#[test]
fn beside_a_file_that_is_read_only_a_likely_second_one_gets_a_warning() {
    let scratch = Scratch::new();
    for name in ["config.toml", "Config.toml", "config.yaml"] {
        scratch.write(&format!("etc/hookbox/{name}"), "");
    }
    let warnings = scratch.run(&["list"]).stderr;
    assert_has(&warnings, "Config.toml: hookbox does not read");
    assert_has(&warnings, "move its hooks into `config.toml`");
    assert!(!warnings.contains("yaml"), "{warnings}");
}
