//! Reviews of a scratch project. No component is run, so any bytes will do for one.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::TrustState::{Approved, Changed, InBrokenFile, New, NotRequired, Removed};
use super::*;
use crate::config::{self, ComponentSource, Config, Definition, Search};
use crate::diagnostic::DiagnosticCode;
use crate::digest::Digest;
use crate::protocol::{OnFailure, SkipReason};

pub(crate) const PROJECT: &str = "project/.hookbox/config.toml";
const GUARD: &str = "project/.hookbox/guard.wasm";

/// A project, with a home and a system directory of its own.
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("project/.git/HEAD", "ref: refs/heads/main\n");
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn host(&self) -> crate::Host {
        crate::Host::builder().in_scratch_dir(self.0.path()).build()
    }

    fn load(&self) -> (Config, Search) {
        let search = self.host().search().clone();
        (
            config::load(&search, &self.path("project")).unwrap(),
            search,
        )
    }

    fn review(&self) -> Review {
        let (mut config, search) = self.load();
        Review::new(&mut config, &search)
    }

    /// The configuration as it would run.
    fn applied(&self) -> Config {
        let (mut config, search) = self.load();
        apply(&mut config, &search);
        config
    }

    pub fn states(&self) -> Vec<TrustState> {
        self.review()
            .hooks
            .into_iter()
            .map(|hook| hook.state)
            .collect()
    }

    fn change(&self, index: usize, change: Change) {
        let review = self.review();
        review
            .commit(&[(&review.hooks[index], change)], &review.lock().unwrap())
            .unwrap();
    }

    fn approve_all(&self) {
        for (index, reviewed) in self.review().hooks.iter().enumerate() {
            let bytes = match reviewed.hook.wasm().map(|wasm| &wasm.source) {
                Some(ComponentSource::File(path)) => Some(ComponentBytes::read(path).unwrap()),
                _ => None,
            };
            self.change(index, Change::Approve(bytes));
        }
    }

    fn store_file(&self) -> PathBuf {
        let mut files = fs::read_dir(self.path("state/trust/layers")).unwrap();
        files.next().unwrap().unwrap().path()
    }
}

pub(crate) fn entry(handler: &str) -> String {
    format!("[[hooks.PreToolUse]]\nmatcher = 'Bash'\nhooks = [{{ {handler} }}]\n")
}

pub(crate) fn command(text: &str) -> String {
    entry(&format!("type = 'command', command = '{text}'"))
}

fn guard(more_keys: &str) -> String {
    entry(&format!(
        "type = 'wasm', component = 'guard.wasm' {more_keys}"
    ))
}

fn with_approved_guard() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(GUARD, "first");
    scratch.write(PROJECT, guard(""));
    assert_eq!(scratch.states(), [New]);
    scratch.approve_all();
    scratch
}

#[test]
fn a_component_has_a_state_for_each_way_in_which_it_can_differ() {
    let scratch = with_approved_guard();
    assert_eq!(scratch.states(), [Approved]);
    for (text, state) in [
        (guard(", mode = 'observe'"), Changed),
        (String::new(), Removed),
        ("[[hooks".into(), InBrokenFile),
        (guard(""), Approved),
    ] {
        scratch.write(PROJECT, &text);
        assert_eq!(scratch.states(), [state], "{text}");
    }
    scratch.write(GUARD, "second");
    assert_eq!(scratch.states(), [Changed]);
    fs::remove_file(scratch.path(GUARD)).unwrap();
    assert!(matches!(
        &scratch.states()[..],
        [TrustState::ComponentUnreadable(_)]
    ));
}

#[test]
fn a_changed_component_runs_with_its_approved_entry_and_bytes() {
    let scratch = with_approved_guard();
    scratch.write(GUARD, "second");
    scratch.write(PROJECT, guard(", grants.approve = true"));
    let config = scratch.applied();
    let wasm = config.hooks[0].wasm().unwrap();
    assert_eq!(wasm.grants.iter().count(), 0);
    assert_eq!(
        fs::read(&wasm.approved.as_ref().unwrap().path).unwrap(),
        b"first"
    );
    assert_eq!(config.diagnostics[0].code(), DiagnosticCode::Modified);
}

#[test]
fn a_command_keeps_its_approval_and_its_pause_when_it_moves() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, command("one") + &command("two"));
    scratch.approve_all();
    scratch.change(0, Change::Disable(None));

    scratch.write(
        PROJECT,
        command("two") + &command("three") + &command("one"),
    );
    assert_eq!(scratch.states(), [Approved, New, Approved]);
    let paused: Vec<_> = scratch
        .review()
        .hooks
        .iter()
        .map(|hook| hook.pause.is_some())
        .collect();
    assert_eq!(paused, [false, false, true]);

    scratch.write(PROJECT, command("edited"));
    assert_eq!(scratch.states(), [Changed]);
}

#[test]
fn one_record_approves_one_entry() {
    let scratch = with_approved_guard();
    scratch.write(PROJECT, guard("").repeat(2));
    assert_eq!(scratch.states(), [Approved, New]);
}

#[test]
fn a_removed_component_stays_in_its_layers_place_until_it_is_retired() {
    let scratch = Scratch::new();
    scratch.write(
        "config/config.toml",
        entry("type = 'wasm', pack = 'block-secrets'"),
    );
    scratch.approve_all();
    scratch.write("config/config.toml", "");
    scratch.write("etc/hookbox/config.toml", command("managed"));
    scratch.write(PROJECT, command("project"));
    assert_eq!(scratch.states(), [NotRequired, Removed, New]);
    scratch.change(1, Change::Retire);
    assert_eq!(scratch.states(), [NotRequired, New]);
}

#[test]
fn a_commit_approves_what_was_reviewed_and_keeps_what_others_wrote() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, command("one") + &command("two"));
    let earlier = scratch.review();
    scratch.change(1, Change::Approve(None));
    scratch.write(PROJECT, command("swapped") + &command("two"));

    let changes = [(&earlier.hooks[0], Change::Approve(None))];
    earlier.commit(&changes, &earlier.lock().unwrap()).unwrap();
    assert_eq!(scratch.states(), [Changed, Approved]);
}

#[test]
fn a_pause_ends_for_hooks_that_are_loaded_already() {
    let scratch = with_approved_guard();
    let hour = Duration::from_hours(1);
    scratch.change(0, Change::Disable(Some(SystemTime::now() + hour)));
    let mut hook = scratch.applied().hooks.remove(0);
    assert_eq!(hook.held_back(), Some(SkipReason::Disabled));
    hook.disabled_until = Some(SystemTime::now() - hour);
    assert_eq!(hook.held_back(), None);
}

#[test]
fn an_entry_from_a_newer_release_fails_alone_and_is_kept_as_it_is() {
    for (key, value) in [
        ("pack", json!("from-the-future")),
        ("grants", json!({"approve": false, "teleport": true})),
        ("mode", json!("dream")),
        ("newKey", json!(1.5)),
        ("type", json!("spell")),
    ] {
        let scratch = Scratch::new();
        scratch.write(
            PROJECT,
            entry("type = 'wasm', pack = 'block-secrets'") + &command("one"),
        );
        scratch.approve_all();
        let mut stored: Value =
            serde_json::from_slice(&fs::read(scratch.store_file()).unwrap()).unwrap();
        stored["hooks"][0]["approved"][0]["definition"]["handler"][key] = value;
        fs::write(scratch.store_file(), stored.to_string()).unwrap();
        scratch.write(PROJECT, command("one"));

        let config = scratch.applied();
        assert_eq!(config.lockdown, None, "{key}");
        assert_eq!(config.hooks[0].held_back(), None);
        assert!(
            config.hooks[1].wasm().unwrap().unsupported.is_some(),
            "{key}"
        );
        assert_eq!(config.hooks[1].on_failure, OnFailure::Block);
        assert!(
            config.diagnostics[0]
                .fix()
                .unwrap()
                .starts_with("upgrade hookbox")
        );

        scratch.change(1, Change::Retire);
        assert_eq!(scratch.states(), [Approved]);
        stored["hooks"][0]["retired"] = true.into();
        assert_eq!(
            fs::read_to_string(scratch.store_file()).unwrap(),
            format!("{stored}\n")
        );
    }
}

#[test]
fn an_entry_for_an_unknown_event_gets_a_warning() {
    let scratch = with_approved_guard();
    let stored = fs::read_to_string(scratch.store_file()).unwrap();
    fs::write(
        scratch.store_file(),
        stored.replace("PreToolUse", "PreDream"),
    )
    .unwrap();
    // The written entry is not what was approved, so it must not run.
    assert!(
        scratch.applied().hooks[0]
            .wasm()
            .unwrap()
            .unsupported
            .is_some()
    );

    scratch.write(PROJECT, "");
    let config = scratch.applied();
    assert!(config.hooks.is_empty() && config.lockdown.is_none());
    assert_eq!(config.diagnostics[0].fix(), Some("upgrade hookbox"));
}

/// These are the bytes of format 1, with every key of each handler. Never change them.
#[test]
fn definitions_are_stored_as_format_1_has_them() {
    let digest = Digest::of("");
    let handlers = [
        r#"{"type":"command","command":"a","async":false}"#.to_owned(),
        r#"{"type":"command","command":"a","commandWindows":"b","timeout":1,"async":true,"onFailure":"continue","statusMessage":"s","additionalContextLimit":2}"#.into(),
        r#"{"type":"mcp_tool","server":"s","tool":"t","input":{}}"#.into(),
        r#"{"type":"mcp_tool","server":"s","tool":"t","input":{"b":1,"a":2},"timeout":1,"onFailure":"block","statusMessage":"s","additionalContextLimit":2}"#.into(),
        r#"{"type":"wasm","pack":"p"}"#.into(),
        format!(r#"{{"type":"wasm","component":"c","policy":"p","sha256":"{digest}","settings":{{"b":1,"a":2}},"fuel":1,"memory":2,"timeout":5.0,"grants":{{"approve":true,"rewrite":false,"clock":false,"read":[],"env":["A"]}},"onFailure":"block","mode":"observe","statusMessage":"s","additionalContextLimit":2}}"#),
    ];
    for handler in handlers {
        let text = format!(r#"{{"event":"PreToolUse","matcher":"Bash","handler":{handler}}}"#);
        let definition: Definition = serde_json::from_str(&text).unwrap();
        let stored = StoredDefinition::from(&definition);
        assert_eq!(serde_json::to_string(&stored).unwrap(), text);
        assert_eq!(
            serde_json::from_str::<StoredDefinition>(&text).unwrap(),
            stored
        );
    }
}

#[test]
fn a_projects_mcp_server_is_stored_with_its_hook_and_survives_later_writes() {
    const SERVER: &str = r#""projectServer":{"command":"serve","args":null,"cwd":null,"env":{},"env_vars":null,"url":null,"bearer_token_env_var":null,"http_headers":{},"env_http_headers":{},"startup_timeout_sec":null,"startup_timeout_ms":null,"tool_timeout_sec":null,"enabled":null,"required":null,"enabled_tools":null,"disabled_tools":null}"#;
    let scratch = Scratch::new();
    let hooks = entry("type = 'mcp_tool', server = 's', tool = 't'") + &command("one");
    scratch.write(
        PROJECT,
        format!("{hooks}[mcp_servers.s]\ncommand = 'serve'"),
    );
    scratch.approve_all();
    assert!(
        fs::read_to_string(scratch.store_file())
            .unwrap()
            .contains(SERVER)
    );

    scratch.write(
        PROJECT,
        format!("{hooks}[mcp_servers.s]\ncommand = 'other'"),
    );
    assert_eq!(scratch.states(), [Changed, Approved]);
}
