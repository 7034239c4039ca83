//! `redact-secrets`

use hookbox_packs::RedactSecrets;
use hookbox_sdk::{Decision, Event, Policy, Value, Verdict, json};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const MASK: &str = "[hookbox-redacted:github]";

/// Made of parts, so that no scanner takes this file for a leak.
fn key() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

fn judge(event: Event) -> Verdict {
    RedactSecrets::default().judge(&event)
}

fn replaced(event: Event) -> Value {
    match judge(event).decision {
        Decision::ReplaceOutput(output) => output,
        other => panic!("expected a new result, but got {other:?}"),
    }
}

#[test]
fn a_key_is_masked_to_its_end_and_the_rest_is_kept() {
    let (key, run) = (key(), "x9Y8".repeat(10));
    let pem = |edge| format!("-----{edge} PRIVATE KEY-----");
    let (begin, end) = (pem("BEGIN"), pem("END"));
    for (output, expected) in [
        (
            format!("é A={key}\r\nB={key}."),
            "é A=[github]\r\nB=[github].",
        ),
        (format!("https://x:{key}@host"), "https://x:[github]@host"),
        (format!(r"a\n{key} %3D{key}"), r"a\n[github] %3D[github]"),
        (
            format!("\x1b[1;31m{key}\x1b[0m"),
            "\x1b[1;31m[github]\x1b[0m",
        ),
        (format!("eyJ{run}.eyJ{run}.{run} b"), "[jwt] b"),
        (format!("SG.{run}.{run} b"), "[sendgrid] b"),
        (
            format!("aws_secret_access_key = {run}\n"),
            "aws_secret_access_key = [aws]\n",
        ),
        (
            format!("AWS_SESSION_TOKEN={run}/{run}+{run}== b"),
            "AWS_SESSION_TOKEN=[aws] b",
        ),
        (
            format!(r#"{{"SessionToken": "{run}{run}{run}"}}"#),
            r#"{"SessionToken": "[aws]"}"#,
        ),
        (
            format!("https://hooks.slack.com/services/T01/B02/{run}?a"),
            "https://hooks.slack.com/services/T01/B02/[slack]?a",
        ),
        (
            format!(r#""{begin}\n{run}\nab==\n{end}\n", b"#),
            r#""[private-key]\n", b"#,
        ),
        (
            format!("a\n{begin}\n{run}\n{end}\nb"),
            "a\n[private-key]\n[private-key]\n[private-key]\nb",
        ),
        (
            format!("{begin} {run} {run} cut off"),
            "[private-key] cut off",
        ),
    ] {
        let masked = replaced(Event::bash("cat a").with_output(output));
        assert_eq!(
            masked.as_str().unwrap().replace("hookbox-redacted:", ""),
            expected
        );
    }
}

#[test]
fn dashes_among_a_keys_random_characters_do_not_hide_it() {
    let random = "aB3dE_fG5hI-".repeat(4);
    for key in [
        format!("AIza{random}"),
        format!("glpat-{}", &random[..20]),
        format!("sk-proj-{random}"),
        format!("sk-ant-api03-{random}"),
        format!("SG.{}.{random}", &random[..22]),
        format!("SG.{}.{}", "aBcD-".repeat(4), "x9Y8".repeat(10)),
    ] {
        let masked = replaced(Event::bash("x").with_output(&key));
        let masked = masked.as_str().unwrap();
        assert!(masked.starts_with('[') && masked.ends_with(']'), "{masked}");
    }
    for name in [
        "sk-myButtonPrimary-hoverState-dark",
        "sk-ant-api03-YOUR_KEY_GOES_HERE",
        "sk-123e4567-e89b-12d3-a456-426614174000",
    ] {
        assert_eq!(judge(Event::bash("x").with_output(name)), Verdict::pass());
    }
}

#[test]
fn each_agents_result_keeps_its_shape() {
    let shapes: [fn(&str) -> Value; 4] = [
        |text| json!({"stdout": "a", "stderr": text, "interrupted": false}),
        |text| json!({"type": "text", "file": {"filePath": "/a", "content": text, "numLines": 1}}),
        |text| json!([{"type": "text", "text": text}, {"type": "image", "data": key()}]),
        |text| json!({"content": [{"type": "text", "text": text}], "structuredContent": [text]}),
    ];
    for shape in shapes {
        assert_eq!(
            replaced(Event::bash("x").with_response(shape(&key()))),
            shape(MASK)
        );
        let harmless = shape("sk-learn-compatible-estimator -----BEGIN PRIVATE KEY-----");
        assert_eq!(
            judge(Event::bash("x").with_response(harmless)),
            Verdict::pass()
        );
    }
    let failed = Event::bash("x").with_output(key()).with_exit_code(3);
    assert_eq!(replaced(failed), format!("Exit code: 3\n{MASK}"));
}

#[test]
fn where_nothing_can_be_masked_the_user_is_warned() {
    for event in [
        Event::bash("x")
            .with_agent("claude-code")
            .with_error(format!("Exit code 1\n{}", key())),
        Event::bash("x").with_agent("ax-code").with_output(key()),
    ] {
        let verdict = judge(event);
        assert!(verdict.is_pass() && !format!("{verdict:?}").contains(&key()));
        assert!(verdict.warning.unwrap().contains("a GitHub token"));
    }
}

#[test]
fn a_written_mask_blocks_and_a_written_key_asks() {
    let writes: [fn(&str) -> Event; 9] = [
        |it| Event::tool("Write", json!({"file_path": "f", "content": it})),
        |it| {
            Event::tool(
                "Edit",
                json!({"file_path": "f", "old_string": "x", "new_string": it}),
            )
        },
        |it| {
            Event::tool(
                "apply_patch",
                json!({"command": format!("*** Add File: f\n+{it}")}),
            )
        },
        |it| Event::bash(format!("echo K={it} >> f")),
        |it| Event::bash(format!("cat > f <<'E'\n{it}\nE")),
        |it| Event::bash(format!("printf %s '{it}' | tee f")),
        |it| Event::bash(format!("sed -i 's/x/{it}/' f")),
        |it| Event::bash(format!("python3 -c \"open('f', 'w').write('{it}')\"")),
        |it| {
            Event::tool(
                "PowerShell",
                json!({"command": format!("Set-Content f '{it}'")}),
            )
        },
    ];
    for write in writes {
        judge(write(MASK)).assert_block("`/repo/f`");
        let verdict = judge(write(&key()));
        assert!(matches!(&verdict.decision, Decision::Ask(reason) if !reason.contains(&key())));
        judge(write("[hookbox-redacted:KIND] or [REDACTED]")).assert_pass();
    }
}

#[test]
fn using_or_removing_a_key_passes() {
    let key = key();
    for event in [
        Event::bash(format!(
            "curl -H 'Authorization: {key}' example.com > a.json"
        )),
        Event::bash(format!("grep -rF '{MASK}' . > found")),
        Event::bash(format!("echo {key} > /dev/null")),
        Event::tool(
            "Edit",
            json!({"file_path": "a", "old_string": key, "new_string": "$KEY"}),
        ),
    ] {
        assert_eq!(judge(event), Verdict::pass());
    }
}

#[test]
fn settings_add_and_remove_kinds_of_key() {
    let settings = json!({"prefixes": ["acme_"], "ignore": ["github"], "disable": ["write-key"]});
    let pack = RedactSecrets::from_settings(settings).unwrap();
    let own = "acme_0123456789abcdef";
    let verdict = pack.judge(&Event::bash("x").with_output(format!("{own} {}", key())));
    let expected = format!("[hookbox-redacted:custom] {}", key());
    assert_eq!(verdict.decision, Decision::ReplaceOutput(expected.into()));
    pack.judge(&Event::bash(format!("echo {own} > a")))
        .assert_pass();
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_text_around_a_key_lets_it_through(
        noise in r"(-----BEGIN PRIVATE KEY-----|-----END |-----|MII|SG\.|eyJ|[a-z0-9]{20}|[é\n.%\\ ]){0,12}",
    ) {
        let masked = replaced(Event::bash("x").with_output(format!("{noise} {} {noise}", key())));
        prop_assert!(!masked.as_str().unwrap().contains("a1B2"), "{masked}");
    }
}
