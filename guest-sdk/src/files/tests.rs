use serde_json::json;

use super::{Access, Path};
use crate::Event;

/// Each file as `access path`, with a `/...` after one that is recursive.
fn listed(event: &Event) -> Vec<String> {
    let files = event.files().into_iter().map(|file| {
        let below = if file.is_recursive() { "/..." } else { "" };
        format!("{:?} {}{below}", file.access(), file.path())
    });
    files.collect()
}

/// Each file that has a text, as `name: text`.
fn written(event: &Event) -> Vec<String> {
    let files = event.files();
    let texts = files
        .iter()
        .filter_map(|file| Some(format!("{}: {}", file.path().name(), file.text()?)));
    texts.collect()
}

#[test]
fn commands_list_what_they_do_to_each_file() {
    let cases: &[(&str, &[&str])] = &[
        ("cat a > b", &["Write /repo/b", "Read /repo/a"]),
        ("ls a; test -f b; echo c", &[]),
        ("rm -r a", &["Delete /repo/a/..."]),
        ("uniq -f 1 a b", &["Read /repo/a", "Write /repo/b"]),
        ("xxd -r -s 8 a b", &["Read /repo/a", "Write /repo/b"]),
        ("rm -r --help a", &[]),
        ("chmod -R u+w a", &["Permissions /repo/a/..."]),
        ("sed -i s/a/b/ c", &["Write /repo/c"]),
        ("rg a; date | rg b", &["Read /repo/..."]),
        ("grep -r a b", &["Read /repo/b/..."]),
        (
            "tar -cf a.tar b",
            &["Write /repo/a.tar", "Read /repo/b/..."],
        ),
        ("tar cf a.tar b", &["Write /repo/a.tar", "Read /repo/b/..."]),
        ("git show main:a", &["Read /repo/a"]),
        ("git clone --depth 1 host:a.git b", &["Write /repo/b"]),
        ("git clone https://host/team/a.git", &["Write /repo/a"]),
        ("git restore a", &["Write /repo/a/..."]),
        ("prettier --write a", &["Write /repo/a"]),
        ("gofmt -w a", &["Write /repo/a"]),
        ("clang-format -i a", &["Write /repo/a"]),
        ("yapf -ri a", &["Write /repo/a"]),
        ("goimports -w -local b a", &["Write /repo/a"]),
        ("prettier -w a '!b'", &["Write /repo/a"]),
        ("node --env-file b a", &["Read /repo/a"]),
        ("tsc -w a", &["Read /repo/a"]),
        (
            "wget --directory-prefix b https://host/a",
            &["Write /repo/b/a"],
        ),
        ("find a -name '*.o' -delete", &["Delete /repo/a/**/*.o/..."]),
        ("rsync -n --delete a/ b", &[]),
        (
            "cp -r a /b",
            &["Read /repo/a/...", "Write /b", "Write /b/a/..."],
        ),
        (
            "rsync -r --delete a/ /b",
            &[
                "Read /repo/a/...",
                "Write /b",
                "Write /b/...",
                "Delete /b/...",
            ],
        ),
    ];
    for (command, files) in cases {
        assert_eq!(listed(&Event::bash(*command)), *files, "{command}");
    }
}

#[test]
fn file_tools_list_their_paths() {
    for (tool, input, files) in [
        (
            "Read",
            json!({"file_path": "~/a"}),
            &["Read /home/dev/a"][..],
        ),
        ("view_image", json!({"path": "a"}), &["Read /repo/a"]),
        ("Grep", json!({"path": " a "}), &["Read /repo/a/..."]),
        (
            "Grep",
            json!({"glob": "a,b !c {d,e}"}),
            &[
                "Read /repo/**/a/...",
                "Read /repo/**/b/...",
                "Read /repo/**/d/...",
                "Read /repo/**/e/...",
            ],
        ),
        (
            "mcp__fs__move_file",
            json!({"source": "a", "destination": "b"}),
            &["Move /repo/a", "Write /repo/b"],
        ),
        (
            "MultiEdit",
            json!({"edits": [1, {"file_path": "a"}]}),
            &["Write /repo/a"],
        ),
    ] {
        assert_eq!(listed(&Event::tool(tool, input)), files, "{tool}");
    }
}

#[test]
fn edit_tools_give_the_text_that_they_write() {
    let patch = "*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n*** Move to: c\n\
        @@\n same\n-old\n+two\n*** Delete File: d\n*** End Patch";
    let edits = json!([
        {"new_string": "one"},
        {"file_path": "b", "new_string": "two"},
        {"new_string": "three"},
    ]);
    for (tool, input, texts) in [
        (
            "Write",
            json!({"file_path": "a", "content": "one"}),
            &["a: one"][..],
        ),
        (
            "Edit",
            json!({"file_path": "a", "new_string": "one"}),
            &["a: one"],
        ),
        (
            "Edit",
            json!({"file_path": "a", "content": "ignored", "new_string": "one"}),
            &["a: ignored\none"],
        ),
        (
            "Write",
            json!({"file_path": "a", "content": "one", "edits": [{"new_string": "ignored"}]}),
            &["a: ignored\none"],
        ),
        (
            "NotebookEdit",
            json!({"notebook_path": "a", "new_source": "one"}),
            &["a: one"],
        ),
        (
            "MultiEdit",
            json!({"file_path": "a", "edits": edits}),
            &["a: one\nthree", "b: two"],
        ),
        (
            "apply_patch",
            json!({"command": patch}),
            &["a: one\n", "c: two\n"],
        ),
    ] {
        assert_eq!(written(&Event::tool(tool, input)), texts, "{tool}");
    }
}

#[test]
fn commands_give_the_text_that_they_write_where_it_is_known() {
    let cases: &[(&str, &[&str])] = &[
        ("cat > a <<'END'\none\nEND", &["a: one\n"]),
        ("echo one >> a 2> errors", &["a: one\n"]),
        ("echo \"key=$KEY\" > a", &["a: key=\u{fffd}\n"]),
        ("echo one | sudo tee -a a > /dev/null", &["a: one\n"]),
        (
            "git apply <<'END'\n--- a/a\n+++ b/a\n@@\n-old\n+one\nEND",
            &["a: one\n"],
        ),
        ("date > a; cat b > c; date | tee d", &[]),
    ];
    for (command, texts) in cases {
        assert_eq!(written(&Event::bash(*command)), *texts, "{command}");
    }
}

#[test]
fn a_search_that_prints_no_line_does_not_show_contents() {
    for (command, shows) in [
        ("grep x a", true),
        ("grep x a 2>/dev/null", true),
        ("rg -L x a", true),
        ("grep -e -q a", true),
        ("grep x a >/dev/null", false),
        ("grep -qs x < a", false),
        ("rg --count x a", false),
        ("git grep -l x a", false),
    ] {
        let files = Event::bash(command).files();
        let read = files.iter().find(|it| it.access() == Access::Read).unwrap();
        assert_eq!(read.shows_contents(), shows, "{command}");
    }
}

#[test]
fn a_file_reaches_what_it_matches_and_what_is_below_it() {
    let key = Path::new("/home/dev/.aws/credentials");
    for (command, reaches) in [
        ("cat ~/.aws/*", true),
        ("cp -r ~/.aws /tmp/x", true),
        ("zip -r /tmp/x.zip ~/.a*", true),
        ("cat ~/.aws", false),
        ("cp -r ~/.aws/cli /tmp/x", false),
    ] {
        let files = Event::bash(command).files();
        assert_eq!(
            files.iter().any(|it| it.may_reach(&key)),
            reaches,
            "{command}"
        );
    }
}
