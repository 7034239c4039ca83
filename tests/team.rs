//! A team's rollout from end to end: two users' homes, real git, and one collected log.

use serde_json::{Value, json};

use crate::support::layers::{MANAGED, PROJECT};
use crate::support::{Scratch, assert_has, bash, feed};

const OBSERVED_RULE: &str = r#"
[[rule]]
name = "no-prod"
command = "terraform apply"
reason = "Production changes go through the pipeline."
mode = "observe"
match = ["terraform apply -auto-approve"]
no_match = ["terraform plan"]
"#;

fn sign_and_push(lead: &Scratch, layer: &str) {
    lead.write(PROJECT, layer);
    let key = lead.path("lead");
    lead.run(&["sign", "--key", key.to_str().unwrap()]).ok();
    lead.git(&["add", ".hookbox"]);
    lead.git(&["commit", "-m", "Change the policy"]);
    lead.git(&["push", "origin", "main"]);
}

/// Whether hookbox, as Codex's hook, refuses the call that the rule is about.
fn is_refused(user: &Scratch) -> bool {
    let mut hook = user.command(&["hook", "--agent", "codex"]);
    let answer = feed(&mut hook, bash("terraform apply").to_string());
    (answer.stdout + &answer.stderr).contains("Production changes go through the pipeline.")
}

/// What a record says, in a few words.
fn summary(record: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (event, run) = (text(&record["event"]), &record["runs"][0]);
    if let Some(hook) = record["action"]["hooks"].get(0) {
        return format!("{event}: {} {}", text(&hook["name"]), text(&hook["change"]));
    }
    match run {
        Value::Null => event,
        _ if run["observed"] == true => format!("{event}: observed"),
        _ if run["overridden"].is_object() => format!("{event}: let through"),
        _ => format!("{event}: {}", text(&record["decision"])),
    }
}

#[test]
fn a_lead_signs_a_teammate_is_guarded_and_the_log_has_all_of_it() {
    let [company, lead, teammate] = [Scratch::new(), Scratch::new(), Scratch::new()];
    let remote = company.path("project").display().to_string();
    company.git(&["init", "--bare", "--initial-branch", "main"]);
    std::fs::create_dir(company.path("logs")).unwrap();
    let log_settings = format!("[log]\npath = {:?}", company.path("logs/{user}.jsonl"));
    for user in [&lead, &teammate] {
        user.write(MANAGED, &log_settings);
    }

    // The lead signs a rule that only observes.
    lead.make_key("lead", &["-t", "ed25519"]);
    lead.git(&["init", "--initial-branch", "main"]);
    lead.git(&["remote", "add", "origin", &remote]);
    sign_and_push(&lead, OBSERVED_RULE);

    // The teammate trusts the lead once, clones, and is covered from the first call.
    let public_key = teammate.write("home/lead.pub", lead.read("lead.pub"));
    teammate
        .run(&["trust", "--signer", public_key.to_str().unwrap()])
        .ok();
    teammate.git(&["clone", &remote, "."]);
    assert!(!is_refused(&teammate));

    // A pull turns observing into enforcing.
    sign_and_push(&lead, &OBSERVED_RULE.replace("observe", "enforce"));
    teammate.git(&["pull", "--ff-only"]);
    assert!(is_refused(&teammate));

    // The agent edits the rule, and then checks out the signed version that only observed.
    teammate.write(PROJECT, OBSERVED_RULE);
    assert!(is_refused(&teammate));
    teammate.git(&["checkout", "HEAD~", "--", ".hookbox"]);
    assert!(is_refused(&teammate));

    // The teammate makes one exception.
    teammate
        .run(&["allow", "--yes", "--reason", "incident 7"])
        .ok();
    assert!(!is_refused(&teammate));
    assert!(is_refused(&teammate));

    // Both homes belong to the account that runs this test, so they share one file.
    let (_, log) = company.files("logs").remove(0);
    let records = serde_json::Deserializer::from_slice(&log).into_iter::<Value>();
    let records: Vec<_> = records.map(Result::unwrap).collect();
    let story: Vec<_> = records
        .iter()
        .map(|record| {
            let is_leads = record["project"] == json!(lead.path("project"));
            let who = if is_leads { "lead" } else { "teammate" };
            format!("{who}: {}", summary(record))
        })
        .collect();
    assert_eq!(
        story,
        [
            "lead: sign",
            "teammate: trust",
            "teammate: accept-signature: no-prod approved",
            "teammate: PreToolUse: observed",
            "lead: sign",
            "teammate: accept-signature: no-prod approved",
            "teammate: PreToolUse: block",
            "teammate: PreToolUse: block",
            "teammate: PreToolUse: block",
            "teammate: allow: no-prod overridden",
            "teammate: PreToolUse: let through",
            "teammate: PreToolUse: block",
        ]
    );
    let signer = teammate.listed("signer").remove(0);
    assert_has(&signer, "SHA256:");
    for index in [0, 1, 2, 4, 5] {
        assert_eq!(records[index]["action"]["signer"], signer);
    }
    assert_eq!(records[9]["action"]["exception"]["reason"], "incident 7");
    for record in &records {
        assert_eq!(record["hookbox_version"], env!("CARGO_PKG_VERSION"));
        assert!(record["user"].is_string() && record["host"].is_string());
    }
}
