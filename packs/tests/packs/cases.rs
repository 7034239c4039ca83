//! The labelled calls: `tests/cases/shell-policy.jsonl`, and the files in `packs/tests/cases`.

use std::fs;
use std::path::Path;

use hookbox_packs::{
    BlockDestructive, BlockForcePush, BlockPipeToShell, ProtectCredentials, ProtectDatabases,
    ProtectEnvFiles, ProtectHooks, ProtectInfrastructure, ProtectWork,
};
use hookbox_sdk::{Decision, Event, Policy, Value, Verdict};

pub const SHELL_PACKS: [&str; 4] = [
    "block-force-push",
    "protect-env-files",
    "block-destructive",
    "block-pipe-to-shell",
];

const ACCIDENT_PACKS: [&str; 4] = [
    "protect-databases",
    "protect-infrastructure",
    "protect-credentials",
    "protect-work",
];

pub struct Case {
    pub pack: String,
    pub blocks: bool,
    pub asks: bool,
    pub event: Event,
}

impl Case {
    pub fn command(&self) -> Option<String> {
        let call = self
            .event
            .tool_call()
            .filter(|call| call.name() == "Bash")?;
        Some(call.text("command")?.into_owned())
    }
}

pub fn judge(pack: &str, event: &Event) -> Verdict {
    match pack {
        "block-force-push" => BlockForcePush::default().judge(event),
        "protect-env-files" => ProtectEnvFiles::default().judge(event),
        "block-destructive" => BlockDestructive::default().judge(event),
        "block-pipe-to-shell" => BlockPipeToShell::default().judge(event),
        "protect-hooks" => ProtectHooks::default().judge(event),
        "protect-databases" => ProtectDatabases::default().judge(event),
        "protect-infrastructure" => ProtectInfrastructure::default().judge(event),
        "protect-credentials" => ProtectCredentials::default().judge(event),
        "protect-work" => ProtectWork::default().judge(event),
        _ => panic!("no guard is named {pack}"),
    }
}

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

pub fn corpus() -> Vec<Case> {
    let case = |line| {
        let case: Value = serde_json::from_str(line).unwrap();
        Case {
            pack: case["pack"].as_str().unwrap().to_owned(),
            blocks: case["expect"] == "block",
            asks: case["expect"] == "ask",
            event: Event::tool(
                case["tool_name"].as_str().unwrap(),
                case["tool_input"].clone(),
            ),
        }
    };
    read("../tests/cases/shell-policy.jsonl")
        .lines()
        .map(case)
        .collect()
}

/// Reads the format that `packs/tests/cases/README.md` describes.
pub fn own(pack: &str) -> Vec<Case> {
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in read(&format!("tests/cases/{pack}.txt")).lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("" | "#", _) => {}
            ("|", more) => entries.last_mut().unwrap().1.extend(["\n", more]),
            (label, text) => entries.push((label.to_owned(), text.to_owned())),
        }
    }
    let case = |(label, text): (String, String)| {
        let (expected, event) = match label.split_once(':') {
            Some((expected, tool)) => (expected, Event::tool(tool, text.parse().unwrap())),
            None => (label.as_str(), Event::bash(text)),
        };
        assert!(matches!(expected, "block" | "ask" | "pass"), "{label}");
        Case {
            pack: pack.to_owned(),
            blocks: expected == "block",
            asks: expected == "ask",
            event,
        }
    };
    entries.into_iter().map(case).collect()
}

/// A block must come from a real rule. A pass must hold for all four shell packs, on readable text.
fn check(cases: &[Case]) {
    let mut wrong = Vec::new();
    for case in cases {
        let input = case.event.tool_call().unwrap().input();
        if let Some(cause) = case.event.shell().and_then(|script| script.unreadable()) {
            wrong.push(format!("{input} {cause}"));
        }
        let alone = [case.pack.as_str()];
        let with_others = !case.blocks && SHELL_PACKS.contains(&alone[0]);
        for pack in if with_others {
            &SHELL_PACKS[..]
        } else {
            &alone
        } {
            match (case.blocks, judge(pack, &case.event)) {
                (true, verdict) if !verdict.is_block() => {
                    wrong.push(format!("{pack} misses {input}"))
                }
                (false, verdict) if !verdict.is_pass() => {
                    wrong.push(format!("{pack} blocks {input}"))
                }
                _ => {}
            }
        }
    }
    assert!(!cases.is_empty());
    assert!(
        wrong.is_empty(),
        "{} wrong in {}:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

#[test]
fn the_corpus() {
    check(&corpus());
}

#[test]
fn our_own_cases() {
    check(&Vec::from_iter(SHELL_PACKS.into_iter().flat_map(own)));
}

#[test]
fn the_cases_of_protect_hooks() {
    check(&own("protect-hooks"));
}

/// A pass must hold for all four of these packs.
#[test]
fn the_cases_of_the_accident_packs() {
    let mut wrong = Vec::new();
    for case in ACCIDENT_PACKS.into_iter().flat_map(own) {
        let passes = !case.blocks && !case.asks;
        for pack in ACCIDENT_PACKS
            .into_iter()
            .filter(|it| passes || *it == case.pack)
        {
            let verdict = judge(pack, &case.event);
            let asks = matches!(verdict.decision, Decision::Ask(_));
            let is_unreadable = verdict.rule.as_deref() == Some("unreadable");
            if (verdict.is_block(), asks) != (case.blocks, case.asks) || is_unreadable {
                let input = case.event.tool_call().unwrap().input();
                wrong.push(format!("{pack}: {input} got {:?}", verdict.decision));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
