//! The README and the first page of the manual, and the links between all pages.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::support::pages::{follow, slug};
use crate::support::{Scratch, assert_has, checkout};

#[test]
fn the_readme_leads_to_a_blocked_event() {
    let scratch = Scratch::new();
    symlink(checkout("examples"), scratch.path("project/examples")).unwrap();
    fs::create_dir_all(scratch.path("project/.hookbox")).unwrap();
    // The program under test stands in for the builds, and `--yes` for the reader's answer. One
    // agent is there, and those of the real machine are out of sight.
    let prelude = r#"mkdir ~/.claude
        cargo() {
            case "$*" in
                "build --workspace --bins --examples") ;;
                "test --workspace" | "install --locked --path host") ;;
                *) return 1 ;;
            esac
        }
        target/debug/hookbox() { "$HOOKBOX" --system-dir "$ETC" "$@"; }
        hookbox() {
            [[ $1 != init ]] || set -- init --yes
            PATH=/none "$HOOKBOX" --system-dir "$ETC" "$@"
        }"#;
    let printed = follow(&scratch, "README.md", prelude);
    assert_eq!(printed.matches("decision: block").count(), 2);
    assert_has(&printed, "The agent wants to push.");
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

/// The Markdown files in `dir` and below it, apart from what builds and tools leave there.
fn pages_below(dir: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if name.ends_with(".md") {
            pages.push(path);
        } else if path.is_dir() && name != "target" && !name.starts_with('.') {
            pages.extend(pages_below(&path));
        }
    }
    pages
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = ["README.md", "CONTRIBUTING.md", "SECURITY.md"]
        .map(checkout)
        .into_iter()
        .chain(
            ["docs", "examples", "guest-sdk", "packs", "tests"]
                .into_iter()
                .flat_map(|dir| pages_below(&checkout(dir))),
        );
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
