//! `hookbox install` and `hookbox uninstall`.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Finished, HOOKBOX, Scratch, assert_has, bash, event, feed};

pub const CODEX: &str = "home/.codex/hooks.json";
pub const CODEX_TOML: &str = "home/.codex/config.toml";
pub const REQUIREMENTS: &str = "etc/codex/requirements.toml";
pub const CLAUDE: &str = "home/.claude/settings.json";
pub const CLAUDE_MANAGED: &str = "etc/claude-code/managed-settings.json";
pub const AX: &str = "project/.ax-code/hooks.json";

/// Each way to install, and the file that it writes.
const TARGETS: [(&[&str], &str); 5] = [
    (&["codex"], CODEX),
    (&["codex", "--managed"], REQUIREMENTS),
    (&["claude-code"], CLAUDE),
    (&["claude-code", "--managed"], CLAUDE_MANAGED),
    (&["ax-code"], AX),
];

fn run(scratch: &Scratch, command: &str, args: &[&str]) -> Finished {
    scratch.run(&[&[command], args].concat())
}

pub fn value(scratch: &Scratch, file: &str) -> Value {
    parse(file, &scratch.read(file))
}

pub fn edit(scratch: &Scratch, file: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = value(scratch, file);
    change(&mut settings);
    scratch.write(file, format!("{settings:#}\n"));
}

/// Installs from another path to the program, which it gives.
pub fn install_from(scratch: &Scratch, dir: &str, agent: &str) -> PathBuf {
    let program = scratch.path(dir).join("hookbox");
    fs::create_dir_all(scratch.path(dir)).unwrap();
    symlink(HOOKBOX, &program).unwrap();
    let mut install = scratch.program(&program);
    install.args(["install", agent, "--system-dir"]);
    feed(install.arg(scratch.path("etc")), "").ok();
    program
}

fn group(command: &str) -> Value {
    json!({"hooks": [{"type": "command", "command": command}]})
}

fn shell(scratch: &Scratch, line: &Value, event: &Value) -> Finished {
    let mut shell = scratch.program("/bin/sh");
    feed(
        shell.arg("-c").arg(line.as_str().unwrap()),
        event.to_string(),
    )
}

#[test]
fn a_first_install_can_be_repeated_and_uninstall_removes_what_it_made() {
    for (args, file) in TARGETS {
        let scratch = Scratch::new();
        assert_has(run(&scratch, "install", args).ok(), "Added hookbox");
        let first = scratch.read(file);
        assert_eq!(
            first.matches("--event PreToolUse").count()
                + first.matches("\"--event\", \"PreToolUse\"").count(),
            1,
            "{first}"
        );
        assert_has(run(&scratch, "install", args).ok(), "needs no change");
        assert_eq!(scratch.read(file), first);

        assert_has(run(&scratch, "uninstall", args).ok(), "Removed hookbox");
        assert!(!scratch.path(file).parent().unwrap().exists(), "{file}");
        assert_has(run(&scratch, "uninstall", args).ok(), "is not in the");
    }
}

#[test]
fn each_agent_gets_the_events_that_it_has_and_guards_fail_closed() {
    let scratch = Scratch::new();
    for agent in ["codex", "claude-code", "ax-code"] {
        scratch.run(&["install", agent]).ok();
    }
    for (file, only_here) in [(CODEX, "Interrupt"), (CLAUDE, "PostToolUseFailure")] {
        let settings = value(&scratch, file);
        let events = settings["hooks"].as_object().unwrap();
        assert!(events.len() == 12 && events.contains_key(only_here));
        let closed = events
            .iter()
            .filter(|(_, it)| it[0]["hooks"][0]["onFailure"] == "block");
        assert_eq!(
            Vec::from_iter(closed.map(|(name, _)| name)),
            ["PreToolUse", "PermissionRequest", "UserPromptSubmit"]
        );
    }
    let entries = value(&scratch, AX)["hooks"].take();
    assert_eq!(entries.as_array().unwrap().len(), 11);
    assert!(
        !entries
            .to_string()
            .contains(scratch.root().to_str().unwrap())
    );
}

/// Ways in which people save a JSON file whose `hooks` is `hooks`.
fn json_forms(hooks: Value, empty: &str) -> Vec<Vec<u8>> {
    let settings = json!({"description": "naïve 日本語", "hooks": hooks});
    let pretty = format!("{settings:#}\n");
    let utf16 = format!("\u{feff}{pretty}");
    let texts = [
        settings.to_string(),
        pretty.replace('\n', "\r\n"),
        pretty.replace("  ", "\t"),
        format!("\u{feff}{pretty}"),
        format!("\n\n{}", pretty.trim_end()),
        format!("{{ \"hooks\" : {empty} }}"),
        "{}".into(),
        "{\n}\n".into(),
        String::new(),
        " \r\n".into(),
        pretty,
    ];
    let utf16 = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.map(Vec::from).into_iter().chain([utf16]).collect()
}

fn toml_forms() -> Vec<Vec<u8>> {
    let tables = "# Ours.\nmodel = 'x'  # why\n\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\n\
                  type = \"command\"\ncommand = \"true\"\n\n[features]\nother = true\n# The end.\n";
    let inline = r#"{ hooks = [{ type = "command", command = "true" }] }"#;
    let texts = [
        tables.replace('\n', "\r\n"),
        tables.replacen('\n', "\r\n", 2),
        format!("\u{feff}{tables}"),
        tables.replace("other", "hooks"),
        format!("[hooks]\nStop = [\n  {inline}, # mine\n]"),
        format!("features = {{ other = true }}\nhooks = {{ Stop = [{inline}] }}\n"),
        format!("hooks.Stop = [{inline}]\nfeatures.other = true\nhooks.PreToolUse = []\n"),
        tables.into(),
    ];
    texts.map(Vec::from).into()
}

/// The text of a settings file, with its byte order mark if it has one.
fn decode(bytes: &[u8]) -> String {
    if !bytes.starts_with(&[0xff, 0xfe]) {
        return String::from_utf8(bytes.to_vec()).unwrap();
    }
    let units = bytes
        .chunks(2)
        .map(|pair| u16::from_le_bytes([pair[0], pair[1]]));
    char::decode_utf16(units).map(Result::unwrap).collect()
}

fn parse(file: &str, text: &str) -> Value {
    match text.trim_start_matches('\u{feff}').trim() {
        "" => json!({}),
        text if file.ends_with(".toml") => toml::from_str(text).unwrap(),
        text => serde_json::from_str(text).unwrap(),
    }
}

/// `before` with the values of `added`: lists are appended to, and tables merged.
fn merged(before: Value, added: &Value) -> Value {
    match (before, added) {
        (Value::Array(mut items), Value::Array(more)) => {
            items.extend_from_slice(more);
            items.into()
        }
        (Value::Object(mut members), Value::Object(more)) => {
            for (name, value) in more {
                let slot = members.entry(name).or_insert(Value::Null);
                *slot = merged(slot.take(), value);
            }
            members.into()
        }
        _ => added.clone(),
    }
}

/// Checks that the installed file is the user's own plus `added`, in the user's style.
fn assert_only_added(file: &str, before: &[u8], after: &[u8], added: &Value) {
    let (old, new) = (decode(before), decode(after));
    assert_eq!(
        parse(file, &new),
        merged(parse(file, &old), added),
        "{old:?}"
    );

    let keeps_mark = file == CLAUDE || file.ends_with(".toml");
    if keeps_mark && old.starts_with('\u{feff}') {
        assert_eq!(after[..2], before[..2], "{old:?}");
    } else {
        assert!(!new.starts_with('\u{feff}'), "{old:?}");
    }
    let count_line_ends = |text: &str| (text.matches('\n').count(), text.matches("\r\n").count());
    let ((old_all, old_crlf), (new_all, new_crlf)) = (count_line_ends(&old), count_line_ends(&new));
    if old_crlf == 0 {
        assert_eq!(new_crlf, 0, "{new:?}");
    } else if old_crlf == old_all {
        assert_eq!(new_crlf, new_all, "{new:?}");
    } else {
        // In a file with both kinds, the user's lines keep theirs.
        assert!(
            new_all - new_crlf >= old_all - old_crlf && new_crlf >= old_crlf,
            "{new:?}"
        );
    }
    for comment in old
        .lines()
        .filter_map(|line| Some(&line[line.find('#')?..]))
    {
        assert_has(&new, comment);
    }
}

/// What an install adds to `file`, found by installing where the user has next to nothing.
fn added_by_install(scratch: &Scratch, args: &[&str], file: &str) -> Value {
    // Codex's `config.toml` is chosen only if it has hooks.
    let seed = if file == CODEX_TOML {
        "hooks.PreModelRequest = [{ hooks = [] }]"
    } else {
        ""
    };
    scratch.write(file, seed);
    run(scratch, "install", args).ok();
    let mut added = value(scratch, file);
    run(scratch, "uninstall", args).ok();
    if let Some(events) = added["hooks"].as_object_mut() {
        events.remove("PreModelRequest");
    }
    assert_has(added.to_string(), "PreToolUse");
    added
}

#[test]
fn install_only_adds_its_entries_and_uninstall_restores_the_bytes() {
    let grouped = json_forms(json!({"Stop": [group("true")], "PreToolUse": []}), "{}");
    let listed = json_forms(json!([{"event": "Stop", "command": "true"}]), "[]");
    for (args, file, forms) in [
        (&["codex"][..], CODEX, &grouped),
        (&["claude-code"], CLAUDE, &grouped),
        (&["ax-code"], AX, &listed),
        (&["codex"], CODEX_TOML, &toml_forms()),
        (&["codex", "--managed"], REQUIREMENTS, &toml_forms()),
    ] {
        let scratch = Scratch::new();
        let added = added_by_install(&scratch, args, file);
        for form in forms {
            let (path, shown) = (scratch.write(file, form), String::from_utf8_lossy(form));
            let said = run(&scratch, "install", args).ok();
            assert_has(&said, &format!("Added hookbox to {}", path.display()));
            assert!(!said.contains("would not load"), "{said}");
            assert_only_added(file, form, &fs::read(&path).unwrap(), &added);
            assert_has(run(&scratch, "install", args).ok(), "needs no change");
            run(&scratch, "uninstall", args).ok();
            assert!(fs::read(&path).unwrap() == *form, "{file}: {shown:?}");
        }
    }
}

#[test]
fn while_installed_a_file_keeps_its_style_and_the_users_edits_outlive_uninstall() {
    let json = format!(
        "{:#}\n",
        json!({"model": "x", "hooks": {"Stop": [group("true")]}})
    );
    let json = format!("\u{feff}{}", json.replace("  ", "\t").replace('\n', "\r\n"));
    let toml = String::from_utf8(toml_forms().remove(0)).unwrap();
    for (agent, file, before) in [("claude-code", CLAUDE, json), ("codex", CODEX_TOML, toml)] {
        let scratch = Scratch::new();
        scratch.write(file, &before);
        scratch.run(&["install", agent]).ok();
        let during = scratch.read(file);
        assert!(during.starts_with(&before[..20]), "{during}");
        assert_eq!(during.matches('\n').count(), during.matches("\r\n").count());
        assert!(!during.contains("\n "), "{during}");
        assert_eq!(value(&scratch, file)["hooks"]["Stop"][0], group("true"));

        scratch.write(file, during.replace("model", "theme"));
        scratch.run(&["uninstall", agent]).ok();
        assert_eq!(scratch.read(file), before.replace("model", "theme"));
    }
}

#[test]
fn a_byte_order_mark_that_codex_cannot_read_is_dropped_with_a_note() {
    let scratch = Scratch::new();
    scratch.write(CODEX, "\u{feff}{}");
    assert_has(scratch.run(&["install", "codex"]).ok(), "byte order mark");
    assert!(scratch.read(CODEX).starts_with('{'));
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused_and_left_alone() {
    for (args, file, text, cause) in [
        (
            &["codex"][..],
            CODEX,
            "{\n// mine\n}",
            ":2: is not valid JSON",
        ),
        (&["claude-code"], CLAUDE, "{\n// mine\n}", "has a comment"),
        (&["claude-code"], CLAUDE, "{\"a\": 1,}", "trailing comma"),
        (&["claude-code"], CLAUDE, "[]", "must hold a JSON object"),
        (
            &["claude-code"],
            CLAUDE,
            r#"{"hooks": []}"#,
            "`hooks` must be an object",
        ),
        (
            &["codex"],
            CODEX,
            r#"{"hooks": {"Stop": {}}}"#,
            "`hooks.Stop` must be a list",
        ),
        (
            &["ax-code"],
            AX,
            r#"{"hooks": {}}"#,
            "`hooks` must be a list",
        ),
        (
            &["codex"],
            CODEX_TOML,
            "a = 1\nb =\n",
            ":2: is not valid TOML",
        ),
        (
            &["codex", "--managed"],
            REQUIREMENTS,
            "features.hooks = false",
            "switches hooks off",
        ),
        (
            &["claude-code"],
            CLAUDE,
            &"[".repeat(100_000),
            "recursion limit",
        ),
    ] {
        let scratch = Scratch::new();
        let path = scratch.write(file, text);
        let error = run(&scratch, "install", args).error();
        assert_has(&error, path.to_str().unwrap());
        assert_has(&error, cause);
        assert_eq!(scratch.read(file), text);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn a_dry_run_shows_the_lines_and_writes_nothing() {
    for (args, file) in TARGETS {
        let scratch = Scratch::new();
        let dry = [args, &["--dry-run"]].concat();
        assert_has(run(&scratch, "install", &dry).ok(), "--event PreToolUse");
        for dir in ["home", "project"] {
            assert_eq!(fs::read_dir(scratch.path(dir)).unwrap().count(), 0);
        }
        assert!(!scratch.path("etc").exists());
        run(&scratch, "install", args).ok();
        assert_has(run(&scratch, "uninstall", &dry).ok(), "Would remove");
        assert!(scratch.path(file).exists());
    }
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let scratch = Scratch::new();
    let real = scratch.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(scratch.path("home/.claude")).unwrap();
    symlink("../../dotfiles/claude.json", scratch.path(CLAUDE)).unwrap();
    for (command, has_hookbox) in [("install", true), ("uninstall", false)] {
        scratch.run(&[command, "claude-code"]).ok();
        assert!(scratch.path(CLAUDE).is_symlink());
        assert_eq!(
            scratch.read("dotfiles/claude.json").contains("hookbox"),
            has_hookbox
        );
        assert_eq!(mode(&real), 0o640);
    }
}

#[test]
fn the_agents_own_variables_say_where_their_settings_are() {
    for (agent, variable, file) in [
        ("codex", "CODEX_HOME", "elsewhere/hooks.json"),
        (
            "claude-code",
            "CLAUDE_CONFIG_DIR",
            "elsewhere/settings.json",
        ),
    ] {
        let scratch = Scratch::new();
        let dir = scratch.path("elsewhere");
        fs::create_dir(&dir).unwrap();
        for (command, exists) in [("install", true), ("uninstall", false)] {
            feed(scratch.command(&[command, agent]).env(variable, &dir), "").ok();
            assert_eq!(scratch.path(file).exists(), exists);
        }
        assert!(dir.exists());
    }
}

#[test]
fn codexs_positions_survive_a_moved_binary_and_an_uninstall() {
    let scratch = Scratch::new();
    scratch.write(
        CODEX,
        json!({"hooks": {"Stop": [group("first")]}}).to_string(),
    );
    let groups = || value(&scratch, CODEX)["hooks"]["Stop"].take();
    install_from(&scratch, "old", "codex");
    edit(&scratch, CODEX, |it| {
        it["hooks"]["Stop"]
            .as_array_mut()
            .unwrap()
            .push(group("later"));
    });

    install_from(&scratch, "new", "codex");
    assert!(!scratch.read(CODEX).contains("/old/"));
    assert_has(&groups()[1], "/new/hookbox");
    assert_has(scratch.run(&["uninstall", "codex"]).ok(), "stay approved");
    assert_eq!(groups()[1]["hooks"], json!([]));
    assert_eq!(
        (&groups()[0], &groups()[2]),
        (&group("first"), &group("later"))
    );

    install_from(&scratch, "newer", "codex");
    assert_has(&groups()[1], "/newer/hookbox");
    assert_eq!(groups().as_array().unwrap().len(), 3);
}

#[test]
fn install_fixes_its_own_entries_and_leaves_a_hand_written_one() {
    let scratch = Scratch::new();
    let by_hand = json!([group("hookbox hook --agent codex --config mine.toml")]);
    let before = json!({"hooks": {"Stop": by_hand}}).to_string();
    scratch.write(CODEX, &before);
    assert_has(scratch.run(&["install", "codex"]).ok(), "left as it is");
    let sound = value(&scratch, CODEX);
    assert_eq!(sound["hooks"]["Stop"], by_hand);

    edit(&scratch, CODEX, |it| {
        let groups = it["hooks"]["PreToolUse"].as_array_mut().unwrap();
        groups.push(groups[0].clone());
        groups[0]["matcher"] = "Bash".into();
        groups[0]["hooks"][0]["async"] = true.into();
    });
    assert_has(scratch.run(&["install", "codex"]).ok(), "Updated");
    assert_eq!(value(&scratch, CODEX), sound);
    scratch.run(&["uninstall", "codex"]).ok();
    assert_eq!(value(&scratch, CODEX).to_string(), before);
}

#[test]
fn the_line_works_from_an_awkward_path_and_blocks_once_the_binary_has_gone() {
    let scratch = Scratch::new();
    let program = install_from(&scratch, "my \"tool's\" $(dir) `é` \\!", "codex");
    scratch.run(&["add", "block-force-push"]).ok();
    let hooks = value(&scratch, CODEX)["hooks"].take();
    let call =
        |name: &str, event: &Value| shell(&scratch, &hooks[name][0]["hooks"][0]["command"], event);
    assert_has(call("PreToolUse", &bash("git push -f")).ok(), "deny");
    assert_eq!(call("PreToolUse", &bash("ls")).ok(), "");
    assert_eq!(
        scratch.dispatch(&bash("ls"))["runs"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    fs::remove_file(program).unwrap();
    for name in ["PreToolUse", "PermissionRequest", "UserPromptSubmit"] {
        let ran = call(name, &event(name, json!({})));
        assert_eq!(ran.code, Some(2));
        assert_has(ran.stderr, "moved or deleted");
    }
    // Here a block would keep the turn going for ever.
    assert_eq!(call("Stop", &event("Stop", json!({}))).code, Some(127));
}

#[test]
fn ax_codes_line_says_how_to_get_hookbox() {
    let scratch = Scratch::new();
    assert_has(
        scratch.run(&["install", "ax-code"]).ok(),
        "AX_CODE_TRUST_PROJECT_CONFIG=1",
    );
    let line = value(&scratch, AX)["hooks"][0]["command"].take();
    let mut shell = scratch.program("/bin/sh");
    let ran = feed(
        shell
            .env("PATH", "/nowhere")
            .args(["-c", line.as_str().unwrap()]),
        "{}",
    );
    assert_eq!(ran.code, Some(2));
    assert_has(ran.stderr, "cargo install");
    assert_has(
        scratch.run(&["install", "ax-code", "--managed"]).error(),
        "leave out --managed",
    );
}

#[test]
fn a_managed_install_replaces_the_users_and_is_readable_under_any_umask() {
    for (agent, own, managed) in [
        ("codex", CODEX, REQUIREMENTS),
        ("claude-code", CLAUDE, CLAUDE_MANAGED),
    ] {
        let scratch = Scratch::new();
        scratch.run(&["install", agent]).ok();
        let mut strict = scratch.program("/bin/sh");
        strict.args([
            "-c",
            r#"umask 077; exec "$@""#,
            "sh",
            HOOKBOX,
            "install",
            agent,
        ]);
        feed(strict.args(["--managed", "--system-dir", "../etc"]), "").ok();
        let managed = scratch.path(managed);
        assert_eq!(
            (mode(&managed), mode(managed.parent().unwrap())),
            (0o644, 0o755)
        );
        assert!(!scratch.path(own).exists());
        assert_has(scratch.run(&["install", agent]).ok(), "for everyone");
        assert!(!scratch.path(own).exists());
    }
}

#[test]
fn another_users_codex_line_does_nothing_beside_the_managed_one() {
    let scratch = Scratch::new();
    scratch.run(&["install", "codex"]).ok();
    scratch.run(&["add", "block-force-push"]).ok();
    // A session's id tells when it began: here in 2020, or in 2318.
    let (old, new) = ("0170", "0a00");
    let answer = |file, began| {
        let mut event = bash("git push -f");
        event["session_id"] = format!("{began}0000-0000-7000-8000-000000000000").into();
        let line = &value(&scratch, file)["hooks"]["PreToolUse"][0]["hooks"][0]["command"];
        shell(&scratch, line, &event).ok()
    };
    let as_root = |command| {
        let mut command = scratch.command(&[command, "codex", "--managed"]);
        feed(command.env("HOME", scratch.path("root")), "").ok();
    };
    as_root("install");
    assert_eq!(value(&scratch, REQUIREMENTS)["features"]["hooks"], true);
    assert_has(answer(REQUIREMENTS, new), "deny");
    assert_eq!(answer(CODEX, new), "");
    assert_has(answer(CODEX, old), "deny");
    as_root("uninstall");
    assert_has(answer(CODEX, new), "deny");
}
