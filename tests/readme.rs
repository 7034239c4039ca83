//! The README and the first page of the manual, and the links between all pages.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::pages::{follow, slug};
use crate::support::{Scratch, assert_has, checkout};

#[test]
fn the_readme_leads_to_a_blocked_event() {
    let scratch = Scratch::new();
    symlink(checkout("examples"), scratch.path("project/examples")).unwrap();
    // The program under test stands in for `cargo run --release --`, which `.ci/install` builds.
    let cargo = r#"cargo() { [[ "$1 $2 $3" == "run --release --" ]]; hookbox "${@:4}"; }"#;
    let printed = follow(&scratch, "README.md", cargo);
    assert_eq!(printed.matches("decision: block").count(), 2);
    assert_has(scratch.read("home/.claude/settings.json"), "PreToolUse");
}

#[test]
fn getting_started_leads_to_a_guarded_agent() {
    // One agent is there, and those of the real machine are out of sight.
    let prelude = r#"mkdir ~/.claude
        hookbox() { PATH=/none "$HOOKBOX" --system-dir "$ETC" "$@"; }"#;
    let printed = follow(&Scratch::new(), "docs/getting-started.md", prelude);
    assert_has(&printed, "No problem found");
    assert_has(&printed, "Disabled");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let manual = ["docs", "docs/agents"]
        .into_iter()
        .flat_map(|dir| fs::read_dir(checkout(dir)).unwrap());
    let pages = (manual.map(|entry| entry.unwrap().path()))
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md", "examples/README.md"].map(checkout));
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            assert!(target.exists(), "{}: {link}", page.display());
            if !anchor.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|it| slug(it) == anchor),
                    "{}: {link}",
                    page.display()
                );
            }
        }
    }
}
