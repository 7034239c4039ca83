//! What Codex does that no recorded case holds, and what hookbox says where Codex is silent.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;
use crate::support::{assert_has, bash, feed, hooks};

const PLUGIN: &str = "home/.codex/plugins/cache/shop/guard/1.0.0";
const PLUGIN_ON: &str = "[plugins.'guard@shop']\n";

fn with_plugin(command: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(&format!("{PLUGIN}/.codex-plugin/plugin.json"), "{}");
    scratch.write(&format!("{PLUGIN}/hooks/hooks.json"), json_command(command));
    scratch.write(CODEX_TOML, PLUGIN_ON);
    scratch
}

/// Records the first hook's declaration hash as Codex would.
fn trust_in_codex(scratch: &Scratch) {
    let hook = &list(scratch)["hooks"][0];
    let hash = hook["hash"].as_str().unwrap().split('/').next().unwrap();
    let state = format!("[hooks.state.{}]\ntrusted_hash = '{hash}'", hook["key"]);
    scratch.write(CODEX_TOML, format!("{PLUGIN_ON}{state}"));
}

#[test]
fn a_hook_that_will_not_run_is_never_silent() {
    let handler = json!({"type": "command", "command": "true"});
    let wasm = json!([{"type": "wasm", "pack": "log-bash-commands"}]);
    let cases = [
        (
            CODEX_JSON,
            hooks("stop", json!([handler])).to_string(),
            "did you mean `Stop`?",
        ),
        (
            CODEX_JSON,
            json!({"hooks": {"Stop": [handler]}}).to_string(),
            r#"write "Stop": [{"hooks": ["#,
        ),
        (
            CODEX_JSON,
            json!({"Stop": []}).to_string(),
            "`Stop` in `hooks`",
        ),
        (
            CODEX_JSON,
            hooks("Stop", wasm).to_string(),
            ".hookbox/config.toml",
        ),
        (
            CODEX_TOML,
            "[[hooks.Stop]]\ncommand = 'true'".into(),
            "[[hooks.Stop.hooks]]",
        ),
        (
            CODEX_TOML,
            command("true").replace("[[hooks", "[[hook"),
            "did you mean `hooks`?",
        ),
        (
            CODEX_TOML,
            command("true") + "[features]\nhooks = false",
            "config.toml:6 switches",
        ),
        (CODEX_TOML, PLUGIN_ON.into(), "codex plugin add"),
        (
            "project/.codex/hooks.json",
            json_command("true"),
            r#"trust_level = "trusted""#,
        ),
    ];
    for (file, text, fix) in cases {
        let scratch = Scratch::new();
        scratch.write(file, text);
        let listing = list(&scratch);
        assert_eq!(listing["hooks"], json!([]), "{fix}");
        assert_has(listing["warnings"][0].as_str().unwrap(), fix);
    }
}

#[test]
fn what_stops_codex_is_an_error_with_a_line() {
    let server = "[mcp_servers.a]\n";
    for (text, cause) in [
        (group(PACK), ":3: Codex does not know `wasm` handlers"),
        (
            "[features]\nother = 'x'".into(),
            ":2: `other` must be true or false",
        ),
        (
            "[projects.'/a']\ntrust_level = 'yes'".into(),
            ":2: `trust_level` must be",
        ),
        (
            "[hooks.state.a]\nenabled = 1".into(),
            ":2: `enabled` must be",
        ),
        (server.into(), ":1: the MCP server `a` needs"),
        (format!("{server}command = 'a'\nurl = 'b'"), "has both"),
        (format!("{server}url = 'b'\nargs = []"), "takes no `args`"),
        (
            format!("{server}url = 'b'\nbearer_token = 'c'"),
            ":3: a token",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write(CODEX_TOML, text);
        assert_has(scratch.run(&["list"]).error(), cause);
    }
}

#[test]
fn a_bad_list_that_a_later_layer_hides_costs_only_its_own_file() {
    let scratch = Scratch::new();
    scratch.write(
        "etc/codex/config.toml",
        command("echo lost") + &group("type = 'http'"),
    );
    scratch.run(&["list"]).error();
    scratch.write(CODEX_TOML, command("echo kept"));
    let listing = list(&scratch);
    assert_eq!(each(&listing, "command"), json!(["echo kept"]));
    assert_has(&listing["warnings"], "unknown handler type `http`");
}

#[test]
fn a_skipped_required_hook_is_listed_but_starts_no_session() {
    let scratch = Scratch::new();
    scratch.write("etc/codex/requirements.toml", command(" "));
    assert_has(&list(&scratch)["warnings"], "no session starts");
    let dispatch = feed(&mut scratch.command(&["dispatch"]), bash("ls").to_string());
    assert_has(dispatch.error(), "requirements.toml:2: ");
}

#[test]
fn a_trusted_project_changes_a_server_key_by_key() {
    let scratch = Scratch::new();
    let project = scratch.path("project");
    scratch.write(
        "etc/codex/config.toml",
        group("type = 'mcp_tool'\nserver = 'a'\ntool = 'b'"),
    );
    let server = "[mcp_servers.a]\ncommand = 'false'\nargs = ['started']";
    scratch.write(
        CODEX_TOML,
        format!("{server}\n[projects.{project:?}]\ntrust_level = 'trusted'"),
    );
    scratch.write(
        "project/.codex/config.toml",
        "[mcp_servers.a]\ncommand = 'touch'",
    );
    scratch.dispatch(&bash("ls"));
    assert!(project.join("started").exists());
}

#[test]
fn a_plugins_command_gets_its_directories() {
    let scratch = with_plugin(
        r#"echo "$PLUGIN_ROOT $CLAUDE_PLUGIN_ROOT $CLAUDE_PLUGIN_DATA" > "$PLUGIN_DATA/seen""#,
    );
    trust_in_codex(&scratch);
    assert_eq!(
        scratch.dispatch(&bash("ls"))["runs"][0]["status"],
        "completed"
    );
    let data = "home/.codex/plugins/data/guard-shop";
    let (root, seen) = (scratch.path(PLUGIN), scratch.read(&format!("{data}/seen")));
    assert_eq!(
        seen,
        format!(
            "{0} {0} {1}\n",
            root.display(),
            scratch.path(data).display()
        )
    );
}

#[test]
fn a_link_in_a_plugin_skips_its_hooks() {
    let scratch = with_plugin("true");
    symlink("hooks", scratch.path(PLUGIN).join("link")).unwrap();
    let listing = list(&scratch);
    assert_eq!(listing["hooks"], json!([]));
    assert_has(&listing["warnings"], "link: it is a symbolic link");
}

#[test]
fn the_hash_that_codex_noted_at_first_sight_binds_a_plugin() {
    use sha2::{Digest as _, Sha256};

    let scratch = with_plugin("true");
    trust_in_codex(&scratch);
    let hash = list(&scratch)["hooks"][0]["hash"].clone();
    assert!(!scratch.path("home/.codex/.hook-trust").exists());

    let mut name = Sha256::new();
    for part in [scratch.path(CODEX_TOML).to_str().unwrap(), "guard@shop"] {
        name.update((part.len() as u64).to_le_bytes());
        name.update(part);
    }
    let note = format!("home/.codex/.hook-trust/{}", hex::encode(name.finalize()));
    scratch.write(&note, hash.as_str().unwrap().split_once('/').unwrap().1);
    assert_eq!(list(&scratch)["hooks"][0]["trust"], "trusted");
    scratch.write(&format!("{PLUGIN}/README.md"), "new");
    assert_eq!(list(&scratch)["hooks"][0]["trust"], "modified");
}

#[test]
fn codex_home_is_resolved_in_keys() {
    let scratch = Scratch::new();
    let real = scratch.write("dotfiles/hooks.json", json_command("true"));
    symlink("dotfiles", scratch.path("link")).unwrap();
    let mut list = scratch.command(&["list", "--json"]);
    let listing = feed(list.env("CODEX_HOME", scratch.path("link")), "").json();
    assert_eq!(
        each(&listing, "key"),
        json!([format!("{}:pre_tool_use:0:0", real.display())])
    );
}
