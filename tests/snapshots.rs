//! Snapshots of the messages that users meet most often.
//!
//! After changing a message, run these tests with `INSTA_UPDATE=always`, and read the difference in
//! `tests/snapshots/` as a newcomer would.

use regex::Regex;

use crate::support::{HOOKBOX, Scratch, bash, feed};

const CONFIG: &str = "project/.hookbox/config.toml";

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// What a user would see in a terminal, over several commands.
struct Transcript {
    scratch: Scratch,
    text: String,
}

impl Transcript {
    fn new() -> Self {
        Self {
            scratch: Scratch::new(),
            text: String::new(),
        }
    }

    fn write(&mut self, file: &str, contents: &str) {
        self.scratch.write(file, contents);
        self.text += &format!("$ cat /{file}\n{contents}\n\n");
    }

    /// `line` is split at spaces.
    fn run(&mut self, line: &str) {
        self.run_with_stdin(line, "");
    }

    fn run_with_stdin(&mut self, line: &str, stdin: impl ToString) {
        let args: Vec<_> = line.split(' ').collect();
        let mut command = self.scratch.command(&args);
        let ran = feed(&mut command, stdin.to_string());
        self.text += &format!("$ hookbox {line}\n{}", ran.stdout);
        for line in ran.stderr.lines() {
            self.text += &format!("[stderr] {line}\n");
        }
        self.text += &format!("[exit {}]\n\n", ran.code.unwrap());
    }

    /// Compares with the snapshot, after replacing what differs between machines and builds.
    #[track_caller]
    fn assert_matches(self, name: &str) {
        let mut text = self.text.replace(HOOKBOX, "/bin/hookbox");
        text = text.replace(self.scratch.root().to_str().unwrap(), "");
        for (pattern, replacement) in [
            (r"\b[0-9a-f]{64}\b", "[DIGEST]"),
            (r":[0-9a-f]{8}\b", ":[ID]"),
            (r" +[0-9.]+ (µs|ms|s)  [0-9]+ fuel", "  [TIME]  [FUEL]"),
            // This is printed only if no earlier test has filled the shared cache.
            (r"(?m)^Compiling .*\n", ""),
        ] {
            let pattern = Regex::new(pattern).unwrap();
            text = pattern.replace_all(&text, replacement).into_owned();
        }
        assert_snapshot(name, &text);
    }
}

fn config_with(handler: &str) -> String {
    format!("[[hooks.PreToolUse]]\nmatcher = \"Bash\"\nhooks = [{{ {handler} }}]")
}

#[test]
fn configuration_errors() {
    let mut transcript = Transcript::new();
    for config in [
        "[[hooks.PreToolUse]".into(),
        "[[hooks.PreToolUs]]".into(),
        "[[hooks.Notification]]".into(),
        config_with(r#"type = "script", command = "true""#),
        config_with(r#"type = "command""#),
        config_with(r#"type = "command", command = "true", timout = 5"#),
        config_with(r#"type = "command", command = "true", timeout = "5s""#),
        config_with(r#"type = "wasm""#),
        config_with(r#"type = "wasm", pack = "block-force-psuh""#),
    ] {
        transcript.write(CONFIG, &config);
        transcript.run("list");
    }
    transcript.assert_matches("configuration-errors");
}

#[test]
fn configuration_warnings() {
    let mut transcript = Transcript::new();
    let hook = config_with(r#"type = "command", command = "true""#);
    for config in [
        hook.replace("Bash", "bash"),
        hook.replace("Bash", "(Bash"),
        hook.replace("PreToolUse", "Stop"),
        hook.replace("PreToolUse", "preToolUse"),
        config_with(r#"type = "command", command = "true", timout = 5"#),
        config_with(r#"type = "prompt", prompt = "Is this safe?""#),
    ] {
        transcript.write("project/hooks.toml", &config);
        transcript.run("list --config hooks.toml");
    }
    transcript.assert_matches("configuration-warnings");
}

#[test]
fn trusting_a_command_hook() {
    let mut transcript = Transcript::new();
    let config = config_with(r#"type = "command", command = "./check.sh""#);
    transcript.write(CONFIG, &config);
    transcript.run("list");
    transcript.run("trust");
    transcript.run("trust --all");
    transcript.write(CONFIG, &config.replace("check.sh", "check.sh --fast"));
    transcript.run("list");
    transcript.run("trust");
    transcript.assert_matches("trust-command");
}

#[test]
fn trusting_a_component() {
    let mut transcript = Transcript::new();
    let pack = r#"type = "wasm", pack = "block-force-push""#;
    transcript.write(CONFIG, &config_with(pack));
    transcript.run("trust block-force-push");
    let grants = r#"grants = { approve = true, read = ["docs"], env = ["CI"] }"#;
    transcript.write(CONFIG, &config_with(&format!("{pack}, {grants}")));
    transcript.run("list");
    transcript.run("trust");
    transcript.write(CONFIG, "");
    transcript.run("list");
    transcript.run("trust --all");
    transcript.assert_matches("trust-component");
}

#[test]
fn adding_disabling_and_removing() {
    let mut transcript = Transcript::new();
    transcript.run("list");
    transcript.run("add block-force-psuh");
    transcript.run("add missing.wasm");
    transcript.run("add block-force-push");
    transcript.run("add block-force-push");
    transcript.run_with_stdin("dispatch", bash("git status"));
    transcript.run("disable block-force-psuh");
    transcript.run("disable block-force-push");
    transcript.run("list");
    transcript.run("enable block-force-push");
    transcript.run("remove block-force-push");
    transcript.assert_matches("add");
}

#[test]
fn installing() {
    let mut transcript = Transcript::new();
    for agent in ["codex", "claude-code", "ax-code"] {
        transcript.run(&format!("install {agent}"));
        transcript.run(&format!("uninstall {agent}"));
    }
    transcript.run("uninstall codex");
    transcript.write("home/.claude/settings.json", "{\"model\": }");
    transcript.run("install claude-code");
    transcript.assert_matches("install");
}

#[test]
fn doctor() {
    let mut transcript = Transcript::new();
    transcript.run("doctor");
    transcript.scratch.run(&["install", "claude-code"]).ok();
    transcript.scratch.run(&["add", "block-force-push"]).ok();
    transcript.run("doctor");
    transcript.scratch.run(&["install", "codex"]).ok();
    let missing_script = config_with(r#"type = "command", command = "sh guard.sh""#);
    transcript.write("etc/hookbox/config.toml", &missing_script);
    transcript.write(
        CONFIG,
        &config_with(r#"type = "command", command = "true""#),
    );
    transcript.run("doctor --agent codex");
    transcript.assert_matches("doctor");
}

#[test]
fn a_failing_hook() {
    const HOOK: &str = "hook --agent codex --event PreToolUse";
    let mut transcript = Transcript::new();
    transcript.run_with_stdin(HOOK, "not JSON");
    for config in [
        config_with(r#"type = "command", command = "exit 7", onFailure = "block""#),
        config_with(r#"type = "command", command = "exit 7""#),
        config_with(r#"type = "wasm", component = "missing.wasm""#),
        config_with(r#"type = "wasm", pack = "block-force-push", fuel = 1"#),
        "[[hooks".into(),
    ] {
        transcript.write("etc/hookbox/config.toml", &config);
        transcript.run_with_stdin(HOOK, bash("ls"));
    }
    transcript.assert_matches("failing-hook");
}
