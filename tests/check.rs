//! `hookbox check`

use serde_json::{Value, json};

use crate::support::layers::{MANAGED, PROJECT, entry, native};
use crate::support::{Scratch, assert_has, bash, feed};

fn pack(name: &str) -> String {
    format!("[[hooks.PreToolUse]]\nhooks = [{{ type = 'wasm', pack = '{name}' }}]\n")
}

/// The managed layer needs no trust.
fn managed(config: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(MANAGED, config);
    scratch
}

#[track_caller]
fn check(scratch: &Scratch, args: &[&str]) -> Value {
    scratch.run(&[&["check", "--json"], args].concat()).json()
}

/// The event that `check` makes, as far as a guard can tell.
fn in_project(scratch: &Scratch, command: &str) -> Value {
    let mut event = bash(command);
    event["cwd"] = json!(scratch.path("project"));
    event
}

#[test]
fn it_shows_the_parse_and_what_each_hook_says_and_never_runs_the_command() {
    let other_tool = native("exit 2").replace("Bash", "Read");
    let background = entry("type = 'command'\ncommand = 'touch notified'\nasync = true");
    let second = native("echo 'not on Fridays' >&2; exit 2");
    let scratch = managed(&[pack("block-force-push"), second, other_tool, background].concat());
    scratch.write(PROJECT, native("touch untrusted"));

    let printed = scratch.run(&["check", "touch ran; sudo git push -f"]).ok();
    for part in [
        "run    git push -f",
        "write  ",
        "\n      `git push --force` overwrites",
        "\n      not on Fridays",
        r#"not run: its matcher "Read" does not match"#,
        "not run: it is `async`",
        "not run: it is not trusted",
        "hookbox trust",
        "decision: block",
    ] {
        assert_has(&printed, part);
    }
    for file in ["ran", "notified", "untrusted"] {
        assert!(!scratch.path("project").join(file).exists(), "{file}");
    }
}

#[test]
fn its_json_is_that_of_dispatch_with_the_view() {
    let scratch = managed(&pack("block-force-push"));
    let mut checked = check(&scratch, &["A=1 git -C api status"]);
    let view = checked.as_object_mut().unwrap().shift_remove("view");
    let command = view.unwrap()["commands"][0].take();
    assert_eq!(command["args"], json!(["-C", "api", "status"]));
    assert_eq!(command["env"], json!({"A": "1"}));
    assert_eq!(command["dir"], json!(scratch.path("project")));

    let mut dispatched = scratch.dispatch(&in_project(&scratch, "A=1 git -C api status"));
    for outcome in [&mut checked, &mut dispatched] {
        outcome["runs"][0]["duration_us"].take();
        outcome["runs"][0]["fuel"].take();
    }
    assert_eq!(checked, dispatched);
    assert!(check(&scratch, &["echo 'open"])["view"]["unreadable"].is_string());
}

#[test]
fn a_path_is_read_or_written_from_the_working_directory_in_every_agent() {
    let scratch = managed(&pack("protect-env-files"));
    scratch.write("project/api/main.py", "");
    for agent in ["codex", "claude-code", "ax-code"] {
        for access in ["read", "write"] {
            let flag = format!("--{access}");
            let mut command =
                scratch.command(&["check", "--json", "--agent", agent, &flag, ".env"]);
            let checked = feed(command.current_dir(scratch.path("project/api")), "").json();
            assert_eq!(checked["decision"], "block", "{agent} {access}");
            let file = &checked["view"]["files"][0];
            assert_eq!(file["path"], json!(scratch.path("project/api/.env")));
            assert_eq!(file["access"], access);
        }
    }
    let in_home = check(&scratch, &["--read", "~/my notes; $x"]);
    let path = &in_home["view"]["files"][0]["path"];
    assert_eq!(*path, json!(scratch.path("home/my notes; $x")));
    assert!(!scratch.path("project/api/.env").exists());
}

#[test]
fn it_takes_the_text_to_write_and_a_supplied_file() {
    let scratch = managed(&pack("protect-env-files"));
    let guard = native("grep -q DROP && { echo no >&2; exit 2; }; true").replace("Bash", "Write");
    let config = scratch.write("other.toml", guard);
    let decide = |content| {
        let config = config.to_str().unwrap();
        let args = ["--config", config, "--write", ".env", "--content", content];
        check(&scratch, &args)["decision"].take()
    };
    assert_eq!([decide("-- DROP"), decide("SELECT")], ["block", "none"]);
}

#[test]
fn it_stores_nothing() {
    let scratch = Scratch::new();
    let with_state = "
        [[rule]]
        name = 'built'
        command = 'make'
        action = 'log'
        [[rule]]
        name = 'build-once'
        command = 'make'
        when.after = 'built'
        reason = 'Once is enough.'
    ";
    scratch.write(PROJECT, with_state);
    scratch.run(&["trust", "--all"]).ok();
    scratch.run(&["add", "block-force-push"]).ok();
    let before = scratch.files("home");
    assert_eq!(check(&scratch, &["git push -f"])["decision"], "block");
    for _ in 0..2 {
        let printed = scratch.run(&["check", "make"]).ok();
        assert_has(&printed, "for the log: matched `make`");
        assert_has(&printed, "decision: none");
    }
    assert_eq!(scratch.files("home"), before);
}

#[test]
fn it_sees_an_exception_and_leaves_it_for_the_real_call() {
    let scratch = Scratch::new();
    scratch.run(&["add", "block-force-push"]).ok();
    let call = in_project(&scratch, "git push -f");
    assert_eq!(scratch.dispatch(&call)["decision"], "block");
    scratch.run(&["allow", "--yes"]).ok();

    for _ in 0..2 {
        let printed = scratch.run(&["check", "git push -f"]).ok();
        assert_has(&printed, "passed by `hookbox allow`");
        assert_has(&printed, "decision: none");
    }
    assert_eq!(scratch.dispatch(&call)["decision"], "none");
    assert_eq!(scratch.dispatch(&call)["decision"], "block");
}

#[test]
fn it_needs_exactly_one_call() {
    let scratch = Scratch::new();
    for (args, error) in [
        (&[][..], "required"),
        (&[" "], "the command is empty"),
        (&["ls", "--read", "a"], "cannot be used with"),
        (&["--read", "a", "--write", "a"], "cannot be used with"),
        (&["ls", "--content", "a"], "cannot be used with"),
    ] {
        assert_has(scratch.run(&[&["check"], args].concat()).error(), error);
    }
}

#[test]
fn a_refusal_by_a_managed_guard_says_so() {
    let scratch = managed(&pack("block-force-push"));
    let outcome = check(&scratch, &["git push -f"]);
    assert_has(&outcome["reason"], "An administrator manages this guard");
}

#[test]
fn a_hooks_name_cannot_forge_a_line() {
    let scratch = Scratch::new();
    let handler = "type = 'wasm'\ncomponent = './a.wasm'\npolicy = \"a\\ndecision: block\"";
    scratch.write(PROJECT, entry(handler));
    let printed = scratch.run(&["check", "ls"]).ok();
    assert_has(&printed, r"a\ndecision: block  not run");
    assert!(!printed.contains("\ndecision: block"), "{printed}");
}
