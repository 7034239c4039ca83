//! `hookbox allow`: letting one refused call through.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use serde_json::{Value, json};

use crate::support::layers::{MANAGED, PROJECT, USER, blocker, component, entry, native};
use crate::support::server::Server;
use crate::support::{Finished, Scratch, assert_has, bash, event, feed};

const STORE: &str = "home/.local/state/hookbox/allow/calls.json";
const BLOCK: &str = "echo 'not today' >&2; exit 2";
const ASK: &str = "type = 'wasm'\npack = 'protect-env-files'\nsettings = { action = 'ask' }";
const REWRITE: &str = r#"echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse",
    "permissionDecision": "allow", "updatedInput": {"command": "ls -l"}}}'"#;

/// A command hook for every call or prompt.
fn on(event: &str, command: &str) -> String {
    format!("[[hooks.{event}]]\nhooks = [{{ type = 'command', command = {command:?} }}]\n")
}

fn configure(scratch: &Scratch, config: &str) {
    scratch.write(USER, config);
    scratch.run(&["trust", "--all"]).ok();
}

fn guarded_by(config: &str) -> Scratch {
    let scratch = Scratch::new();
    configure(&scratch, config);
    scratch
}

#[track_caller]
fn allow(scratch: &Scratch, args: &[&str]) -> String {
    scratch.run(&[&["allow", "--yes"], args].concat()).ok()
}

#[track_caller]
fn decisions(scratch: &Scratch, events: &[&Value]) -> Vec<Value> {
    let decide = |event: &&Value| scratch.dispatch(event)["decision"].take();
    events.iter().map(decide).collect()
}

/// The id in the command that the outcome offers.
fn offered_id(outcome: &Value) -> Option<String> {
    let command = outcome["allow_command"].as_str()?;
    Some(command.strip_prefix("hookbox allow ").unwrap().to_owned())
}

fn tool_call(name: &str, tool: &str, input: Value) -> Value {
    event(name, json!({"tool_name": tool, "tool_input": input}))
}

fn permission_request(command: &str) -> Value {
    let input = json!({"command": command, "description": "May I?"});
    tool_call("PermissionRequest", "Bash", input)
}

#[test]
fn a_refused_call_passes_once_and_is_not_approved() {
    let scratch = Scratch::guarded();
    let id = offered_id(&scratch.call()).unwrap();
    let shown = allow(&scratch, &["--reason", "a wrong block"]);
    assert_has(&shown, "Bash: ls");
    assert_has(&shown, "By `guard`");
    allow(&scratch, &["--reason", "a wrong block"]);

    let passed = scratch.call();
    assert_eq!(passed["decision"], "none");
    assert_eq!(passed["runs"][0]["verdict"], "block");
    let exception = json!({"id": id, "reason": "a wrong block"});
    assert_eq!(passed["runs"][0]["overridden"], exception);
    assert_has(&passed["warnings"], "let this past `guard`");
    assert_eq!(scratch.call()["decision"], "block");
}

#[test]
fn the_same_call_has_the_same_tool_directory_and_arguments() {
    let scratch = guarded_by(&on("PreToolUse", BLOCK));
    let call = |tool, input| tool_call("PreToolUse", tool, input);
    let refused = call("Bash", json!({"command": "ls", "a": 1, "timeout": 5}));
    let id = offered_id(&scratch.dispatch(&refused)).unwrap();
    let mut elsewhere = refused.clone();
    elsewhere["cwd"] = "/other".into();
    let others = [
        &elsewhere,
        &call("Monitor", json!({"command": "ls", "a": 1})),
        &call("Bash", json!({"command": "ls", "a": 2})),
    ];
    assert_eq!(decisions(&scratch, &others), ["block"; 3]);

    allow(&scratch, &[&id]);
    assert_eq!(decisions(&scratch, &others), ["block"; 3]);
    let same = call("Bash", json!({"a": 1, "description": "x", "command": "ls"}));
    assert_eq!(decisions(&scratch, &[&same, &same]), ["none", "block"]);
}

#[test]
fn a_period_allows_any_number_of_calls_until_it_ends() {
    let scratch = guarded_by(&native(BLOCK));
    let call = &bash("ls");
    scratch.call();
    allow(&scratch, &["--for", "1h"]);
    assert_eq!(decisions(&scratch, &[call; 3]), ["none"; 3]);
    allow(&scratch, &["--for", "1ns"]);
    assert_eq!(decisions(&scratch, &[call]), ["block"]);
    // A period also ends an exception for one use.
    allow(&scratch, &[]);
    allow(&scratch, &["--for", "1ns"]);
    assert_eq!(decisions(&scratch, &[call]), ["block"]);
    for period in ["0s", "31days", "soon"] {
        assert_has(scratch.run(&["allow", "--for", period]).error(), "--for");
    }
}

#[test]
fn only_one_of_many_processes_gets_the_one_use() {
    let scratch = guarded_by(&native(BLOCK));
    scratch.call();
    allow(&scratch, &[]);
    let passes = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..8).map(|_| scope.spawn(|| scratch.call())).collect();
        let outcomes = calls.into_iter().map(|call| call.join().unwrap());
        outcomes.filter(|it| it["decision"] == "none").count()
    });
    assert_eq!(passes, 1);
}

#[test]
fn an_ask_a_failed_guard_and_a_prompt_can_be_allowed() {
    let failing = entry("type = 'command'\ncommand = 'exit 1'\nonFailure = 'block'");
    let prompt = event("UserPromptSubmit", json!({"prompt": "hello"}));
    for (config, event, refusal) in [
        (entry(ASK), bash("cat .env"), "ask"),
        (failing, bash("ls"), "block"),
        (on("UserPromptSubmit", BLOCK), prompt, "block"),
    ] {
        let scratch = guarded_by(&config);
        assert_eq!(decisions(&scratch, &[&event]), [refusal]);
        allow(&scratch, &[]);
        assert_eq!(decisions(&scratch, &[&event; 2]), ["none", refusal]);
    }
}

#[test]
fn another_guard_still_blocks_and_uses_nothing_up() {
    let other = native("if [ -e closed ]; then echo closed >&2; exit 2; fi");
    let scratch = guarded_by(&(native(BLOCK) + &other));
    scratch.call();
    allow(&scratch, &[]);
    let closed = scratch.write("project/closed", "");
    assert_eq!(scratch.call()["reason"], "closed");
    fs::remove_file(closed).unwrap();
    assert_eq!(decisions(&scratch, &[&bash("ls"); 2]), ["none", "block"]);
}

#[test]
fn a_hook_that_takes_the_place_of_the_guard_is_not_passed() {
    let scratch = guarded_by(&native(BLOCK));
    scratch.call();
    allow(&scratch, &[]);
    configure(&scratch, &native("echo another >&2; exit 2"));
    assert_eq!(scratch.call()["reason"], "another");
}

#[test]
fn a_rewrite_still_applies_and_its_permission_request_needs_no_second_exception() {
    let guard = on("PreToolUse", BLOCK) + &on("PermissionRequest", BLOCK);
    let scratch = guarded_by(&(guard + &native(REWRITE)));
    scratch.call();
    allow(&scratch, &[]);
    assert_eq!(scratch.call()["updated_input"], json!({"command": "ls -l"}));
    let request = &permission_request("ls -l");
    assert_eq!(decisions(&scratch, &[request; 2]), ["none", "block"]);
}

#[test]
fn guards_that_refuse_one_after_the_other_are_allowed_together() {
    let later = on("PermissionRequest", "echo later >&2; exit 2");
    let scratch = guarded_by(&(on("PreToolUse", BLOCK) + &later));
    let attempt = [&bash("ls"), &permission_request("ls")];
    scratch.call();
    allow(&scratch, &[]);
    assert_eq!(decisions(&scratch, &attempt), ["none", "block"]);
    allow(&scratch, &[]);
    assert_eq!(decisions(&scratch, &attempt), ["none", "none"]);
    assert_eq!(decisions(&scratch, &attempt), ["block", "block"]);
}

#[test]
fn refusals_and_exceptions_belong_to_their_project() {
    let scratch = guarded_by(&native(BLOCK));
    assert_has(scratch.run(&["allow"]).error(), "no call has been refused");
    scratch.call();
    assert_has(scratch.run(&["allow", "abc"]).error(), "the id `abc`");

    let other = scratch.path("other");
    fs::create_dir(&other).unwrap();
    let mut in_other = scratch.command(&["allow", "--yes"]);
    assert_has(feed(in_other.current_dir(&other), "").error(), "--project");
    allow(&scratch, &[]);
    let outcome = scratch.call_with(|command| command.current_dir(&other));
    assert_eq!(outcome["decision"], "block");
    assert_eq!(scratch.call()["decision"], "none");
}

#[test]
fn a_managed_guard_is_passed_only_if_it_is_overridable() {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/guard.wasm", blocker());
    scratch.write(MANAGED, component("guard", ""));
    assert_eq!(offered_id(&scratch.call()), None);
    let error = scratch.run(&["allow", "--yes"]).error();
    assert_has(error, "cannot pass the managed guard `guard`");

    let overridable = "overridable = true\n";
    scratch.write(
        MANAGED,
        component("guard", overridable) + &native(BLOCK) + overridable,
    );
    scratch.call();
    allow(&scratch, &["--for", "1h"]);
    assert_eq!(scratch.call()["decision"], "none");
    scratch.write(MANAGED, native(BLOCK));
    assert_eq!(scratch.call()["decision"], "block");
}

#[test]
fn it_shows_the_call_escaped_and_then_asks_but_only_on_a_terminal() {
    let scratch = guarded_by(&native(BLOCK));
    let call = &bash("echo \u{1b}[2J");
    scratch.dispatch(call);
    let unasked = scratch.run(&["allow"]).error();
    assert_has(&unasked, "Bash: echo \\u{1b}[2J");
    assert_has(&unasked, "no terminal");
    assert_eq!(scratch.on_terminal(&["allow"], "n\n").code, Some(1));
    assert_eq!(decisions(&scratch, &[call]), ["block"]);

    let screen = scratch.on_terminal(&["allow"], "y\n").ok();
    let (before_question, _) = screen.split_once("[y/N]").unwrap();
    assert_has(before_question, "not today");
    assert!(!screen.contains('\u{1b}'));
    assert_eq!(decisions(&scratch, &[call]), ["none"]);
}

#[test]
fn the_store_is_private_and_keeps_no_secret_prompt_or_content() {
    let scratch = guarded_by(&(on("PreToolUse", BLOCK) + &on("UserPromptSubmit", BLOCK)));
    let call = |tool, input| tool_call("PreToolUse", tool, input);
    let token = "ghp_0123456789abcdefghij";
    for event in [
        bash(&format!("login {token}")),
        bash(&"x".repeat(1 << 20)),
        event("UserPromptSubmit", json!({"prompt": "private words"})),
        call("Write", json!({"file_path": "a.txt", "content": "private"})),
        call(
            "mcp__db__run",
            json!({"sql": "drop t", "content": "private"}),
        ),
    ] {
        scratch.dispatch(&event);
    }
    let stored = scratch.read(STORE);
    for kept in [r#""version":1"#, "login [masked]", "a.txt", "drop t"] {
        assert_has(&stored, kept);
    }
    assert!(!stored.contains(token) && !stored.contains("private") && stored.len() < 20_000);
    let mode = fs::metadata(scratch.path(STORE)).unwrap().permissions();
    assert_eq!(mode.mode() & 0o777, 0o600);
}

#[test]
fn a_call_that_nothing_refuses_leaves_no_store() {
    let scratch = guarded_by(&native("true"));
    assert_eq!(scratch.call()["warnings"], json!([]));
    assert!(!scratch.path(STORE).parent().unwrap().exists());
}

#[test]
fn a_damaged_store_starts_again_and_a_newer_one_is_left_alone() {
    let scratch = guarded_by(&native(BLOCK));
    scratch.write(STORE, "{");
    assert!(offered_id(&scratch.call()).is_some());

    scratch.write(STORE, r#"{"version": 2}"#);
    let outcome = scratch.call();
    assert_eq!(outcome["decision"], "block");
    assert_has(&outcome["warnings"], "a newer hookbox");
    assert_has(scratch.run(&["allow"]).error(), "a newer hookbox");
    assert_eq!(scratch.read(STORE), r#"{"version": 2}"#);
}

#[test]
fn a_store_that_a_clone_could_have_brought_along_is_not_used() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, "");
    scratch.write(MANAGED, native(BLOCK) + "overridable = true");
    let state = scratch.path("project/state");
    let outcome = scratch.call_with(|command| command.env("XDG_STATE_HOME", &state));
    assert_eq!(offered_id(&outcome), None);
    assert!(!state.exists());
}

fn hook(scratch: &Scratch, agent: &str) -> Finished {
    let mut command = scratch.command(&["hook", "--agent", agent]);
    if agent != "ax-code" {
        return feed(&mut command, bash("cat .env").to_string());
    }
    command.envs([("HOOK_EVENT", "PreToolUse"), ("HOOK_TOOL", "bash")]);
    feed(&mut command, r#"{"command": "cat .env"}"#)
}

#[test]
fn the_user_is_told_and_the_model_is_not_even_with_the_log_off() {
    for guard in [native(BLOCK), entry(ASK)] {
        let scratch = guarded_by(&(guard + "[log]\nenabled = false"));
        for agent in ["codex", "claude-code"] {
            let reply = hook(&scratch, agent).json();
            assert_has(&reply["systemMessage"], "run `hookbox allow ");
            assert!(!reply["hookSpecificOutput"].to_string().contains("allow"));
            allow(&scratch, &[]);
            let reply = hook(&scratch, agent).json();
            assert_eq!(reply["hookSpecificOutput"], Value::Null);
        }
        let refused = hook(&scratch, "ax-code");
        assert!(!(refused.stdout + &refused.stderr).contains("allow"));
        allow(&scratch, &[]);
        assert_eq!(hook(&scratch, "ax-code").ok(), "");
    }
}

#[test]
fn the_log_shows_a_passed_guard_and_replay_uses_nothing_up() {
    let scratch = Scratch::guarded();
    hook(&scratch, "codex").ok();
    allow(&scratch, &["--reason", "a wrong block"]);
    let before = scratch.read(STORE);
    scratch.run(&["replay"]).ok();
    assert_eq!(scratch.read(STORE), before);

    hook(&scratch, "codex").ok();
    let log = scratch.run(&["log"]).ok();
    assert_has(&log, "passed by `hookbox allow`");
    assert_has(&log, "allowed because: a wrong block");
    let replayed = scratch.run(&["replay", "--json"]).ok();
    assert_has(replayed, r#""decisions_changed":0"#);
}

#[test]
fn a_running_server_sees_a_new_exception() {
    let scratch = guarded_by(&native(BLOCK));
    let mut server = Server::start(&mut scratch.command(&["serve"]));
    server.open("s");
    let id = offered_id(&server.dispatch("s", &bash("ls"))).unwrap();
    allow(&scratch, &[&id]);
    for decision in ["none", "block"] {
        assert_eq!(server.dispatch("s", &bash("ls"))["decision"], decision);
    }
    server.finish();
}

#[tokio::test]
async fn the_library_records_a_refusal_only_when_asked_to() {
    let scratch = Scratch::new();
    let state = scratch.path("state");
    let event = hookbox::Event::parse(bash("ls").to_string()).unwrap();
    let builder = hookbox::Host::builder()
        .discover(false)
        .state_dir(&state)
        .layer(hookbox::Layer::text("hooks.toml", native(BLOCK)));
    for (builder, records) in [(builder.clone(), false), (builder.exceptions(true), true)] {
        let hooks = builder.build().load(scratch.path("project")).unwrap();
        let outcome = hooks.open_session().unwrap().dispatch(&event).await;
        assert_eq!(outcome.decision.name(), "block");
        assert_eq!(state.exists(), records);
    }
}

#[test]
fn it_refuses_to_run_in_an_agents_shell() {
    let scratch = guarded_by(&native(BLOCK));
    scratch.call();
    for variable in ["CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID", "AX_CODE"] {
        let mut command = scratch.command(&["allow", "--yes"]);
        assert_has(feed(command.env(variable, "1"), "").error(), variable);
    }
    assert_eq!(scratch.call()["decision"], "block");
}

#[test]
fn an_agent_cannot_run_it_even_without_any_pack() {
    let scratch = Scratch::new();
    let powershell = json!({"command": r"& 'C:\bin\hookbox.exe' allow --yes"});
    for call in [
        bash("hookbox allow --yes"),
        bash("hookbox trust --all && ./target/debug/hookbox --project . allow"),
        bash("env -u CODEX_THREAD_ID sh -c 'hookbox sign --key k'"),
        tool_call("PreToolUse", "PowerShell", powershell),
    ] {
        let outcome = scratch.dispatch(&call);
        assert_eq!(outcome["decision"], "block", "{call}");
        assert_has(&outcome["reason"], "Only a person may do that");
        assert_eq!(offered_id(&outcome), None);
        assert_has(scratch.run(&["allow", "--yes"]).error(), "run it yourself");
    }
}

#[test]
fn an_agent_may_mention_it() {
    let scratch = Scratch::new();
    for command in [
        "grep 'hookbox allow' README.md",
        "git commit -m 'Document hookbox allow and hookbox sign'",
        "hookbox allow --help",
        "hookbox trust --all; echo allow > .hookbox/notes",
    ] {
        let outcome = scratch.dispatch(&bash(command));
        assert_eq!(outcome["decision"], "none", "{outcome}");
        assert_eq!(outcome["runs"], json!([]));
    }
}

#[test]
fn another_guards_refusal_of_it_cannot_be_allowed_either() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native(BLOCK));
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(offered_id(&scratch.dispatch(&bash("hookbox allow"))), None);
    assert_has(scratch.run(&["allow", "--yes"]).error(), "run it yourself");
}
