//! The built-in component, in the sandbox. `packs/tests` has most of the packs' cases.

use std::fs;

use serde_json::{Value, json};

use crate::support::layers::USER;
use crate::support::server::Server;
use crate::support::{Scratch, assert_has, bash, cases, checkout, event, feed, hooks};

const SHELL_PACKS: [&str; 4] = [
    "block-force-push",
    "protect-env-files",
    "block-destructive",
    "block-pipe-to-shell",
];

fn runs(scratch: &Scratch, packs: &[&str], event: &Value) -> Vec<Value> {
    let entries = packs.iter().map(|it| json!({"type": "wasm", "pack": it}));
    let mut dispatch = scratch.dispatcher(&hooks("PreToolUse", entries.collect()));
    dispatch
        .args(["--project", "/repo"])
        .env("HOME", "/home/dev");
    let outcome = feed(&mut dispatch, event.to_string()).json();
    outcome["runs"].as_array().unwrap().clone()
}

#[test]
fn every_labelled_call_gets_its_verdict() {
    cases::check("shell-policy.jsonl", |scratch, case, _| {
        let call = json!({"tool_name": case["tool_name"], "tool_input": case["tool_input"]});
        let packs = if case["expect"] == "block" {
            &[case["pack"].as_str().unwrap()][..]
        } else {
            &SHELL_PACKS
        };
        let runs = runs(scratch, packs, &event("PreToolUse", call));
        let objection = runs.iter().find(|run| run["status"] != "completed");
        objection.map_or(json!("pass"), |run| match &run["entries"][0]["kind"] {
            kind if kind == "feedback" => json!("block"),
            _ => run.clone(),
        })
    });
}

/// The nine guards of tool calls, each with the matcher and the limits that `add` gives it.
struct Guards {
    server: Server,
    _scratch: Scratch,
}

impl Guards {
    /// `more` holds the arguments of further `add` commands.
    fn start(more: &[&[&str]]) -> Self {
        let scratch = Scratch::new();
        for args in [&["recommended", "protect-work"][..]].iter().chain(more) {
            scratch.run(&[&["add", "--user"], *args].concat()).ok();
        }
        // Fuel is the limit under test. Time depends on the machine.
        let config = scratch
            .read(USER)
            .replace("pack = ", "timeout = 600\npack = ");
        let mut serve = scratch.command(&["serve", "--project", "/repo"]);
        serve
            .arg("--config")
            .arg(scratch.write("guards.toml", config));
        serve
            .env("HOME", "/home/dev")
            .env("XDG_STATE_HOME", scratch.path("state"));
        let mut server = Server::start(&mut serve);
        server.open("session-1");
        Self {
            server,
            _scratch: scratch,
        }
    }

    /// The runs that did not simply pass.
    fn objections(&mut self, tool: &str, input: &Value) -> Vec<Value> {
        let call = event(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input}),
        );
        let outcome = self.server.dispatch("session-1", &call);
        let runs = outcome["runs"].as_array().unwrap().iter();
        let objects = |run: &&Value| run["verdict"] != "none" || run["status"] != "completed";
        runs.filter(objects).cloned().collect()
    }

    #[track_caller]
    fn assert_passes(&mut self, tool: &str, input: &Value) {
        let objections = Value::from(self.objections(tool, input));
        assert_eq!(objections, json!([]), "{:.200}", input.to_string());
    }

    /// Asserts that a rule of `pack` gives `verdict`, which a failed run does not.
    #[track_caller]
    fn assert_answers(&mut self, pack: &str, verdict: &str, tool: &str, input: &Value) {
        let objections = self.objections(tool, input);
        let rule = format!("[policy {pack}, rule ");
        let is_wanted = |run: &Value| run["verdict"] == verdict && run.to_string().contains(&rule);
        assert!(objections.iter().any(is_wanted), "{input}: {objections:?}");
    }
}

#[test]
fn every_accident_is_stopped_and_its_look_alike_passes() {
    let mut guards = Guards::start(&[]);
    for line in include_str!("cases/guard-policy.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| case[key].as_str().unwrap();
        let (tool, input) = (text("tool_name"), &case["tool_input"]);
        match text("expect") {
            "pass" => guards.assert_passes(tool, input),
            verdict => guards.assert_answers(text("pack"), verdict, tool, input),
        }
    }
}

#[test]
fn a_guard_sees_each_way_to_reach_what_it_protects() {
    let paths = r#"paths=["~/.aws/credentials"]"#;
    let mut guards = Guards::start(&[&["protect-env-files", "--set", paths]]);
    for (tool, input) in [
        ("Grep", json!({"pattern": "a", "glob": "a.txt,.env"})),
        ("Grep", json!({"pattern": "a", "path": ".env "})),
        ("view_image", json!({"path": ".env"})),
        ("mcp__files__read_file", json!({"path": ".env"})),
        ("Bash", json!({"command": "cat ~/.aws/*"})),
        ("Bash", json!({"command": "cp -r ~/.aws /tmp/x"})),
    ] {
        guards.assert_answers("protect-env-files", "block", tool, &input);
    }
    let discard = json!({"action": "remove", "discard_changes": true});
    guards.assert_answers("block-destructive", "block", "ExitWorktree", &discard);

    let list = json!({"command": ["git", "push", "--force"]});
    let failures = Value::from(guards.objections("Bash", &list));
    assert_has(failures, "`command` is not a string");

    let loops = "for a in {1..52}; do for b in {1..52}; do x=$a$b; echo $x; done; done";
    let moves_state = json!({"command": format!("{loops}; mv ~/.local/state ~/x")});
    guards.assert_answers("protect-hooks", "block", "Bash", &moves_state);
    guards.assert_passes("Bash", &json!({"command": format!("{loops}; rm out.tmp")}));
}

#[test]
fn big_honest_calls_pass_every_guard_within_the_default_limits() {
    let lines = |line: fn(u32) -> String| (0..1200).map(line).collect::<String>();
    let moves = lines(|n| format!("git mv src/old/Widget{n}.tsx src/new/Widget{n}.tsx\n"));
    let cmdlets = lines(|n| format!("Move-Item -Path old\\W{n}.cs -Destination new -Force\n"));
    let text = "A line of an ordinary document, of no interest to a guard.\n".repeat(18_000);
    let added: String = text.lines().flat_map(|line| ["+", line, "\n"]).collect();
    let patch = format!("*** Begin Patch\n*** Add File: notes.md\n{added}*** End Patch");
    let mut guards = Guards::start(&[]);
    for (tool, command) in [
        ("Bash", moves),
        ("Bash", format!("cat > notes.md <<'END'\n{text}END")),
        ("PowerShell", cmdlets),
        ("PowerShell", format!("@'\n{text}'@ | Set-Content notes.md")),
        ("apply_patch", patch),
    ] {
        guards.assert_passes(tool, &json!({"command": command}));
    }
    guards.assert_passes("Write", &json!({"file_path": "notes.md", "content": text}));
}

/// Fuel has no noise, so this catches a slower pack on any machine.
#[test]
fn each_pack_stays_under_its_fuel_ceiling() {
    let line = "cd services/api && cargo test --workspace 2>&1 | tail -n 20 && git add -A \
                && git commit -m 'Fix the retry' && git push origin HEAD";
    let packs = [&SHELL_PACKS[..], &["protect-hooks", "log-bash-commands"]].concat();
    for (command, ceiling) in [("ls", 60_000), (line, 300_000)] {
        for run in runs(&Scratch::new(), &packs, &bash(command)) {
            assert_eq!(run["status"], "completed");
            assert!(run["fuel"].as_u64().unwrap() <= ceiling, "{command}: {run}");
        }
    }
}

#[test]
fn an_honest_mebibyte_passes_with_fuel_to_spare() {
    let text = fs::read_to_string(checkout("docs/packs.md")).unwrap();
    let text = text.repeat(1 + (1 << 20) / text.len());
    let code = "print(open('a.txt').read(), 'and some more text')\n".repeat(21_000);
    for command in [
        format!("cat > notes.md <<'END'\n{text}END"),
        format!("cat > notes.md <<END\n{}END", text.replace(['`', '$'], "")),
        format!("git commit -m \"$(cat <<'END'\n{text}END\n)\""),
        format!("python3 - <<'END'\n{code}END"),
    ] {
        for run in runs(&Scratch::new(), &SHELL_PACKS, &bash(&command)) {
            assert_eq!(run["status"], "completed", "{:.30}: {run}", command);
            assert!(run["fuel"].as_u64().unwrap() < 750_000_000, "{run}");
        }
    }
}

#[test]
fn nesting_and_padding_end_in_a_rules_block() {
    for padding in ["( ", "$(", "`", "{a,b}", "true; ", "case a in a) "] {
        let command = padding.repeat(100_000) + " git push --force";
        let runs = runs(&Scratch::new(), &SHELL_PACKS[..2], &bash(&command));
        assert_has(&runs[0]["entries"], "[policy block-force-push, rule ");
        assert_eq!(runs[1]["status"], "completed", "{padding}: {}", runs[1]);
    }
}

#[test]
fn a_file_tool_of_an_mcp_server_is_guarded_under_ax_codes_name_for_it() {
    let scratch = Scratch::new();
    scratch.run(&["add", "--user", "protect-env-files"]).ok();
    let decision = |tool, path| {
        let event = json!({"event": "PreToolUse", "tool": tool, "args": {"path": path}});
        let mut dispatch = scratch.command(&["dispatch", "--json", "--agent", "ax-code"]);
        feed(&mut dispatch, event.to_string()).json()["decision"].take()
    };
    assert_eq!(decision("my_files_read_file", ".env"), "block");
    assert_eq!(decision("my_files_read_file", "README.md"), "none");
    assert_eq!(decision("my_files_list_directory", ".env"), "none");

    let mut hook = scratch.command(&["hook", "--agent", "ax-code"]);
    hook.env("HOOK_EVENT", "PreToolUse")
        .env("HOOK_TOOL", "files_read_file");
    assert_eq!(feed(&mut hook, r#"{"path": ".env"}"#).code, Some(2));
    scratch.run(&["replay", "--check"]).ok();
}

#[test]
fn a_tool_that_a_setting_names_is_guarded_under_ax_codes_name_too() {
    let scratch = Scratch::new();
    let tools = r#"tools={"mcp__box__run": {"command": "script"}}"#;
    let add = ["add", "--user", "block-destructive", "--set", tools];
    scratch.run(&add).ok();
    let exit_code = |script| {
        let mut hook = scratch.command(&["hook", "--agent", "ax-code"]);
        hook.env("HOOK_EVENT", "PreToolUse")
            .env("HOOK_TOOL", "box_run");
        feed(&mut hook, json!({"script": script}).to_string()).code
    };
    assert_eq!(exit_code("git reset --hard"), Some(2));
    assert_eq!(exit_code("git status"), Some(0));
}

#[test]
fn settings_that_name_nothing_real_get_a_warning() {
    let scratch = Scratch::new();
    for (pack, setting, part) in [
        ("protect-hooks", "commands = ['trsut']", "`trust`?"),
        (
            "protect-hooks",
            "commands = ['hookbox trust']",
            "no command",
        ),
        ("protect-branches", "branches = ['origin/main']", "local"),
        ("protect-credentials", "paths = ['~/a, ~/b']", "a list"),
        ("protect-work", "wrappers = ['retry,lock']", "a list"),
        ("protect-branches", "branches = []", "is empty"),
        ("protect-branches", "branches = ['main,master']", "a list"),
        ("protect-branches", "branches = ['release/.*']", "the dot"),
        ("protect-env-files", "paths = ['*.pem,*.key']", "a list"),
        (
            "protect-work",
            "tools = { 'mcp__box__*' = {} }",
            "whole name",
        ),
        (
            "protect-work",
            "tools = { box__run = {} }",
            "mcp__SERVER__TOOL",
        ),
        (
            "protect-work",
            "tools = { mcp_box_run = {} }",
            "mcp__SERVER__TOOL",
        ),
    ] {
        let handler = format!("type = 'wasm', pack = '{pack}', settings = {{ {setting} }}");
        let config = format!("[[hooks.PreToolUse]]\nhooks = [{{ {handler} }}]");
        scratch.write("etc/hookbox/config.toml", config);
        assert_has(scratch.run(&["list"]).stderr, part);
    }
}

#[test]
fn a_setting_or_a_matcher_that_guards_nothing_gets_a_warning() {
    let scratch = Scratch::new();
    let add = |args: &[&str]| scratch.run(&[&["add", "--user"], args].concat()).stderr;
    let branches = add(&["protect-branches", "--set", r#"branches=["main|master"]"#]);
    assert_has(branches, "is read as one glob");
    let paths = add(&["protect-env-files", "--set", r#"paths=["Read(./keys)"]"#]);
    assert_has(paths, "write the path alone");
    assert_has(scratch.run(&["list"]).stderr, "probably guards nothing");

    let matcher = add(&["block-force-push", "--matcher", "Bash(git *)"]);
    assert_has(matcher, "can never fire");
    let in_home = add(&[
        "protect-credentials",
        "--set",
        r#"paths=["$HOME/Acme, Inc"]"#,
    ]);
    assert!(!in_home.contains("$HOME"), "{in_home}");
}

#[test]
fn an_agent_that_sends_nothing_to_judge_gets_a_warning() {
    let scratch = Scratch::new();
    let packs = ["add", "--user", "block-force-push", "block-secrets"];
    scratch.run(&packs).ok();
    let answer = |event: Value| feed(&mut scratch.command(&["hook"]), event.to_string()).ok();
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "input": "ls"});
    assert_has(answer(call), "with no arguments");
    let spaced = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { }}"#;
    let answer_to_spaced = feed(&mut scratch.command(&["hook"]), spaced).ok();
    assert_has(answer_to_spaced, "with no arguments");
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "text": "Hello"});
    assert_has(answer(prompt), "with no prompt");
    assert_eq!(answer(bash("ls")), "");
}
