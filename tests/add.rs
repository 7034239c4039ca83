//! `hookbox add` and `hookbox remove`.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use serde_json::{Value, json};

use crate::support::layers::{MANAGED, PROJECT, STORE, USER, blocker, entry, native, passer};
use crate::support::{Scratch, assert_has, bash, guests};

const PACK: &str = "block-force-push";

fn force_push(scratch: &Scratch) -> Value {
    scratch.dispatch(&bash("git push --force"))["decision"].clone()
}

#[test]
fn packs_guard_as_soon_as_they_are_added_to_any_layer() {
    for (flag, file) in [
        (None, PROJECT),
        (Some("--user"), USER),
        (Some("--managed"), MANAGED),
    ] {
        let scratch = Scratch::new();
        let args = [&["add", PACK, "protect-env-files"], flag.as_slice()].concat();
        assert_has(scratch.run(&args).ok(), file);
        assert_eq!(force_push(&scratch), "block");
        assert_eq!(scratch.dispatch(&bash("cat .env"))["decision"], "block");
        assert_eq!(scratch.call()["warnings"], json!([]));

        let text = scratch.read(file);
        assert_has(scratch.run(&args).ok(), "Already there");
        assert_eq!(scratch.read(file), text);

        scratch.run(&["remove", PACK]).ok();
        assert_eq!(force_push(&scratch), "none");
        assert_eq!(scratch.call()["warnings"], json!([]));
    }
}

#[test]
fn adding_and_removing_leaves_a_file_as_it_was_saved() {
    let toml = format!(
        "# Ours, 日本語\n\n{} # why\n\n# The end\n",
        native("true").trim_end()
    );
    let json = "{\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t{\"hooks\": []}\n\t\t]\n\t}\n}\n";
    for (file, text) in [(PROJECT, &*toml), ("project/.hookbox/hooks.json", json)] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.as_bytes(), marked.as_bytes(), &wide] {
            let scratch = Scratch::new();
            let path = scratch.write(file, saved);
            scratch.run(&["add", PACK]).ok();
            assert_eq!(force_push(&scratch), "block");
            assert_eq!(scratch.files("project").len(), 1);
            if saved == marked.as_bytes() {
                assert!(!scratch.read(file).replace("\r\n", "").contains('\n'));
            }
            scratch.run(&["remove", PACK]).ok();
            assert!(fs::read(path).unwrap() == saved, "{}", scratch.read(file));
        }
    }
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let scratch = Scratch::new();
    let real = scratch.write("dotfiles/hookbox.toml", "# mine\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(scratch.path("home/.config/hookbox")).unwrap();
    symlink(&real, scratch.path(USER)).unwrap();
    scratch.run(&["add", "--user", PACK]).ok();
    assert_has(scratch.read("dotfiles/hookbox.toml"), PACK);
    assert_eq!(
        fs::metadata(real).unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn it_trusts_what_it_adds_and_nothing_else() {
    let scratch = Scratch::new();
    let planted = entry("type = 'wasm'\npack = 'block-destructive'\ngrants.approve = true");
    scratch.write(PROJECT, native("./planted.sh") + &planted);
    scratch.run(&["add", PACK]).ok();
    let refusal = scratch.run(&["add", "block-destructive"]).error();
    assert_has(refusal, "nobody has approved");
    assert_eq!(
        scratch.listed("trust"),
        ["untrusted", "untrusted", "trusted"]
    );
}

#[test]
fn adding_again_changes_only_what_is_asked_for() {
    let scratch = Scratch::new();
    scratch.write("project/policies/guard.wasm", blocker());
    let add = |flags: &[&str]| {
        let args = ["add", "policies/guard.wasm", "--event", "PreToolUse"];
        scratch.run(&[&args, flags].concat()).ok()
    };
    add(&[
        "--matcher",
        "Bash",
        "--mode",
        "observe",
        "--set",
        "hosts=[\"a\"]",
        "--set",
        "n=1",
    ]);
    assert_has(
        scratch.read(PROJECT),
        "component = \"../policies/guard.wasm\"",
    );
    assert_eq!(scratch.call()["runs"][0]["observed"], true);

    assert_has(add(&["--mode", "enforce", "--set", "n=two"]), "Updated");
    assert_has(
        scratch.read(PROJECT),
        r#"settings = { hosts = ["a"], n = "two" }"#,
    );
    assert_eq!(scratch.call()["decision"], "block");

    scratch.write("project/policies/guard.wasm", passer());
    assert_has(add(&[]), "Updated");
    assert_eq!(scratch.call()["decision"], "none");
    assert_eq!(scratch.listed("matcher"), ["Bash"]);
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}

#[test]
fn a_grant_takes_a_yes() {
    let scratch = Scratch::new();
    let policy = guests::path("use-pnpm");
    let add = ["add", policy.to_str().unwrap()];
    assert_has(scratch.run(&add).error(), "--yes");
    assert_has(scratch.on_terminal(&add, "n\n").stdout, "rewrite the input");
    assert_eq!(scratch.files("project"), []);

    scratch.on_terminal(&add, "y\n").ok();
    assert_eq!(
        scratch.dispatch(&bash("npm install"))["decision"],
        "rewrite"
    );
    // What was granted is not asked for again.
    scratch.run(&add).ok();
    for flag in ["--yes", "--grant=rewrite"] {
        scratch.run(&["remove", "use-pnpm"]).ok();
        scratch.run(&[add[0], add[1], flag]).ok();
        assert_has(scratch.read(PROJECT), "grants = { rewrite = true }");
    }
}

#[test]
fn a_policy_with_several_events_goes_by_one_name() {
    let scratch = Scratch::new();
    let policy = guests::path("project-notes");
    scratch
        .run(&["add", "--yes", policy.to_str().unwrap()])
        .ok();
    assert_eq!(scratch.listed("trust"), ["trusted"; 2]);
    scratch.run(&["disable", "project-notes"]).ok();
    assert_eq!(scratch.listed("enabled"), [false; 2]);
    scratch.run(&["remove", "project-notes"]).ok();
    assert_eq!(scratch.read(PROJECT).trim(), "");
    scratch
        .run(&["add", "--yes", policy.to_str().unwrap()])
        .ok();
    assert_eq!(scratch.listed("enabled"), [true; 2]);
}

#[test]
fn a_managed_component_is_copied_to_where_all_can_read_and_no_user_can_write() {
    let scratch = Scratch::new();
    let add = ["add", "--managed", "guard.wasm", "--event", "PreToolUse"];
    for bytes in [passer(), blocker()] {
        scratch.write("project/guard.wasm", bytes);
        scratch.run_after("umask 077", &add).ok();
    }
    scratch.write("project/guard.wasm", passer());
    assert_eq!(scratch.listed("trust"), ["managed"]);
    assert_eq!(scratch.call()["decision"], "block");
    assert_eq!(scratch.files(STORE), []);
    for (file, _) in scratch.files("etc") {
        for path in file.ancestors().take_while(|it| *it != scratch.root()) {
            assert_eq!(
                fs::metadata(path).unwrap().permissions().mode() & 0o066,
                0o044
            );
        }
    }
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    let scratch = Scratch::new();
    scratch.write("project/plain.wasm", passer());
    scratch.write("project/junk.wasm", "junk");
    let before = scratch.files("project");
    let refusals = [
        ("block-force-psuh", "did you mean `block-force-push`"),
        ("block-force-push absent.wasm", "absent.wasm"),
        ("junk.wasm", "junk.wasm"),
        ("plain.wasm", "--event"),
        ("plain.wasm --event stop", "`Stop`"),
        ("plain.wasm --event Stop --matcher Bash", "no matcher"),
        ("plain.wasm --event Stop --policy a", "no policies"),
        ("block-force-push --matcher (", "regular expression"),
        ("block-force-push --set no_such=1", "no_such"),
        ("block-force-push --set a=[b]", "JSON"),
        ("block-force-push --grant root", "read=PATH"),
        ("oci://policy", "names no registry"),
    ];
    for (line, cause) in refusals {
        let args: Vec<_> = ["add"].into_iter().chain(line.split(' ')).collect();
        assert_has(scratch.run(&args).error(), cause);
    }
    assert_eq!(scratch.files("project"), before);

    scratch.write(PROJECT, "# fine\n[[hooks");
    assert_has(scratch.run(&["add", PACK]).error(), "config.toml:2");
    assert_eq!(scratch.read(PROJECT), "# fine\n[[hooks");
}

#[test]
fn several_at_once_lose_no_entry() {
    let scratch = Scratch::new();
    std::thread::scope(|scope| {
        for name in (0..8).map(|n| format!("guard-{n}.wasm")) {
            scratch.write(&format!("project/{name}"), passer());
            let scratch = &scratch;
            scope.spawn(move || scratch.run(&["add", &name, "--event", "Stop"]).ok());
        }
    });
    assert_eq!(scratch.listed("trust"), ["trusted"; 8]);
}

#[test]
fn remove_retires_a_copy_whose_entry_is_gone_or_cannot_be_read() {
    for text in ["", "[[hooks"] {
        let scratch = Scratch::guarded();
        scratch.write(PROJECT, text);
        assert_has(scratch.run(&["remove", "guard"]).ok(), "Retired");
        assert_eq!(scratch.call()["runs"], json!([]));
        assert_eq!(scratch.read(PROJECT), text);
    }
}

#[test]
fn remove_takes_a_native_hook_out_and_its_neighbours_stay_trusted() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, native("echo one") + &native("echo two"));
    scratch.run(&["trust", "--all"]).ok();
    scratch.run(&["remove", "echo one"]).ok();
    assert_eq!(scratch.read(PROJECT), native("echo two"));
    assert_eq!(scratch.listed("trust"), ["trusted"]);
}

#[test]
fn an_entry_that_would_guard_nothing_gets_a_warning() {
    let scratch = Scratch::new();
    let add = |flags: &[&str]| {
        scratch
            .run(&[&["add", "block-force-push"], flags].concat())
            .stderr
    };
    assert_has(add(&["--matcher", "bash"]), "did you mean \"Bash\"?");
    assert_has(add(&["--event", "Stop"]), "not for Stop");
    assert_has(scratch.run(&["doctor"]).stdout, "not for Stop");
}

#[test]
fn edits_of_one_layer_at_the_same_time_lose_nothing() {
    const EDITS: usize = 12;
    for layer in [&["--managed"][..], &["--user"], &[]] {
        let scratch = Scratch::new();
        let add = |name: String| {
            scratch.write(&format!("project/{name}"), passer());
            scratch
                .run(&[&["add", &name, "--event", "PreToolUse"], layer].concat())
                .ok()
        };
        std::thread::scope(|scope| {
            for index in 0..EDITS {
                let (add, scratch) = (&add, &scratch);
                scope.spawn(move || {
                    add(format!("kept-{index}.wasm"));
                    add(format!("removed-{index}.wasm"));
                    scratch.run(&["remove", &format!("removed-{index}")]).ok();
                });
            }
        });
        let names = scratch.listed("name");
        assert_eq!(names.len(), EDITS, "{layer:?}: {names:?}");
        assert!(
            names
                .iter()
                .all(|name| name.as_str().unwrap().starts_with("kept-"))
        );
    }
}

#[test]
fn changing_a_pack_in_one_layer_names_its_entry_in_another() {
    let scratch = Scratch::new();
    scratch.run(&["add", "--user", PACK]).ok();
    let added = scratch.run(&["add", PACK, "--mode", "observe"]);
    for part in [USER, "also runs from here", "with --user"] {
        assert_has(&added.stderr, part);
    }
    added.ok();
    assert_eq!(force_push(&scratch), "block");
}
