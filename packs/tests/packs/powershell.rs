//! The labelled calls in `packs/tests/cases/powershell.txt`.

use hookbox_sdk::{Event, json};

use crate::guard_policy::{Case, mistakes};

fn cases() -> Vec<Case> {
    let mut entries: Vec<(usize, &str, &str, String)> = Vec::new();
    let mut pack = "";
    for (index, line) in include_str!("../cases/powershell.txt").lines().enumerate() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("" | "#", _) => {}
            ("|", more) => entries.last_mut().unwrap().3.extend(["\n", more]),
            (heading, "") => pack = heading.trim_matches(['[', ']']),
            (label, text) => entries.push((index + 1, pack, label, text.to_owned())),
        }
    }
    let case = |(line, pack, label, text): (usize, &str, &str, String)| {
        let (expect, tool) = match label.strip_suffix(":bash") {
            Some(expect) => (expect, "Bash"),
            None => (label, "PowerShell"),
        };
        Case {
            id: format!("line {line}"),
            pack: pack.to_owned(),
            tool_name: tool.to_owned(),
            tool_input: json!({ "command": text }),
            expect: expect.to_owned(),
        }
    };
    entries.into_iter().map(case).collect()
}

#[test]
fn every_case_is_readable_and_gets_its_verdict() {
    let cases = cases();
    for case in &cases {
        let script = Event::tool(&case.tool_name, case.tool_input.clone()).shell();
        assert_eq!(script.unwrap().unreadable(), None, "{}", case.id);
    }
    let wrong: Vec<String> = cases.iter().flat_map(mistakes).collect();
    assert!(
        !cases.is_empty() && wrong.is_empty(),
        "{} wrong answers in {} cases:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}
