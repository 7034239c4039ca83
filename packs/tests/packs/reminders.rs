//! The packs that refuse no call.

use hookbox_packs::{FormatAfterEdit, LogBashCommands, RequireTestsOnStop};
use hookbox_sdk::{Event, EventKind, Policy, json};

#[test]
fn the_formatter_is_named_for_each_edited_file() {
    let patch = "*** Begin Patch\n*** Update File: src/a.rs\n*** Add File: web/b.ts\n\
                 *** Add File: vendor/c.go\n*** Delete File: d.py\n*** Add File: e.bin\n*** End Patch";
    let event =
        Event::tool("apply_patch", json!({"command": patch})).with_kind(EventKind::PostToolUse);
    let settings = json!({"formatters": {"ts": "biome format"}, "except": ["vendor"]});
    let verdict = FormatAfterEdit::from_settings(settings)
        .unwrap()
        .judge(&event);
    verdict.assert_pass();
    let context = verdict.context.unwrap();
    let steps = ": `biome format` for `web/b.ts`; `cargo fmt` for `src/a.rs`.";
    assert!(context.ends_with(steps), "{context}");

    let unknown = Event::tool("Write", json!({"file_path": "notes.txt"}));
    assert_eq!(FormatAfterEdit::default().judge(&unknown).context, None);
}

#[test]
fn the_agent_is_sent_back_once() {
    let pack = RequireTestsOnStop::from_settings(json!({"command": "make check"})).unwrap();
    pack.judge(&Event::stop(None, false))
        .assert_block("`make check`");
    pack.judge(&Event::stop(None, true)).assert_pass();
}

#[test]
fn a_command_is_noted_for_the_log() {
    let pack = LogBashCommands::from_settings(json!({"max_length": 7})).unwrap();
    let note = |command| pack.judge(&Event::bash(command)).note;
    assert_eq!(note("ls -l").as_deref(), Some("ls -l"));
    assert_eq!(note("echo 日本語").as_deref(), Some("echo 日本…"));
}
