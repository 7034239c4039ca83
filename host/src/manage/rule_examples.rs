//! Checking rules against their own `match` and `no_match` examples, inside the sandbox.

use std::path::Path;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::config::{Hook, RULES_POLICY, RuleHandler, RuleSettings};
use crate::facts::{FactSource, NoFacts};
use crate::protocol::{Agent, Event, Grants, Limits};
use crate::sandbox::{Call, Code, GuestReply, Sandbox};

const TIMEOUT: Duration = Duration::from_secs(30);

/// One example of a rule, and how it fared.
#[cfg(feature = "cli")]
#[derive(Debug)]
pub(crate) struct Example<'a> {
    pub rule: &'a Hook,
    pub text: &'a str,
    /// It is in `match`, and not in `no_match`.
    pub should_match: bool,
    /// A sentence that quotes the example. `None` if it passed.
    pub failure: Option<String>,
}

/// Every example of the rules among `hooks`, whether or not they are trusted.
#[cfg(feature = "cli")]
pub(crate) async fn check<'a>(sandbox: &Sandbox, hooks: &[&'a Hook]) -> Vec<Example<'a>> {
    let mut examples = Vec::new();
    for &hook in hooks {
        let Some(rule) = hook.rule() else { continue };
        let failures = failures(sandbox, hook, hooks).await;
        let lists = [
            ("match", &rule.should_match),
            ("no_match", &rule.should_not_match),
        ];
        for (list, texts) in lists {
            for (index, text) in texts.iter().enumerate() {
                let failure = match &failures {
                    Ok(failures) => failures
                        .iter()
                        .find(|it| it.list == list && it.index == index)
                        .map(|it| it.message.clone()),
                    Err(error) => Some(error.clone()),
                };
                examples.push(Example {
                    rule: hook,
                    text,
                    should_match: list == "match",
                    failure,
                });
            }
        }
    }
    examples
}

/// Fails if `hook` is a rule that the sandbox rejects, or that fails its own examples.
/// `all_hooks` has the other rules of its layer.
pub(crate) async fn verify(
    sandbox: &Sandbox,
    hook: &Hook,
    all_hooks: &[&Hook],
) -> Result<(), String> {
    const MAX_SHOWN: usize = 5;
    let Some(wasm) = hook.wasm().filter(|wasm| wasm.rule.is_some()) else {
        return Ok(());
    };
    let packs = sandbox.load(&Code::Packs).await;
    let packs = packs.map_err(|failure| failure.to_string())?;
    let accepted = packs.check(wasm.policy(), &wasm.settings).await;
    accepted.map_err(|failure| failure.to_string())?;

    let failures = failures(sandbox, hook, all_hooks).await?;
    if failures.is_empty() {
        return Ok(());
    }
    let shown = failures.iter().take(MAX_SHOWN);
    let mut messages: Vec<_> = shown.map(|failure| failure.message.clone()).collect();
    if failures.len() > MAX_SHOWN {
        messages.push(format!("and {} more", failures.len() - MAX_SHOWN));
    }
    Err(format!(
        "it fails its own examples: {}",
        messages.join("; ")
    ))
}

#[derive(Deserialize)]
struct Results {
    failures: Vec<FailedExample>,
}

#[derive(Deserialize)]
struct FailedExample {
    /// `match` or `no_match`.
    #[cfg(feature = "cli")]
    list: String,
    #[cfg(feature = "cli")]
    index: usize,
    message: String,
}

async fn failures(
    sandbox: &Sandbox,
    hook: &Hook,
    all_hooks: &[&Hook],
) -> Result<Vec<FailedExample>, String> {
    let Some(rule) = hook.rule_handler() else {
        return Ok(Vec::new());
    };
    let count = rule.entry.should_match.len() + rule.entry.should_not_match.len();
    if count == 0 {
        return Ok(Vec::new());
    }
    let settings = RuleSettings::for_examples(rule, fellow_allow_rules(hook, all_hooks)).to_json();
    let results = run(sandbox, &settings, count).await;
    results
        .map(|results| results.failures)
        .map_err(|cause| format!("its examples cannot be judged: {cause}"))
}

/// A call with several commands may take several `allow` rules to approve it.
fn fellow_allow_rules<'a>(hook: &Hook, all_hooks: &[&'a Hook]) -> Vec<&'a RuleHandler> {
    let is_fellow = |other: &&Hook| {
        hook.is_allow_rule()
            && other.is_allow_rule()
            && other.layer_name() == hook.layer_name()
            && !ptr::eq(*other, hook)
    };
    let fellows = all_hooks.iter().copied().filter(is_fellow);
    fellows.filter_map(Hook::rule_handler).collect()
}

/// The policy makes up its own events and project, and ignores those of this call.
async fn run(sandbox: &Sandbox, settings: &str, examples: usize) -> Result<Results, String> {
    let packs = sandbox.load(&Code::Packs).await;
    let packs = packs.map_err(|failure| failure.to_string())?;
    let event = r#"{"hook_event_name": "UserPromptSubmit", "cwd": "/", "prompt": ""}"#;
    let event = Event::parse(event).map_err(|error| error.to_string())?;
    let facts: Arc<dyn FactSource> = Arc::new(NoFacts);
    let fuel = Limits::default().fuel_for(settings.len());
    let call = Call {
        event: &event,
        agent: Agent::default(),
        project: Path::new("/"),
        home: None,
        policy: Some(RULES_POLICY),
        settings,
        grants: &Grants::default(),
        facts: &facts,
        state: None,
        limits: Limits {
            fuel: Some(fuel.saturating_mul(examples as u64)),
            memory: None,
        },
        timeout: TIMEOUT,
        shared: None,
    };
    match Box::pin(packs.judge(call)).await.answer {
        Ok(GuestReply::Typed(reply)) => {
            serde_json::from_str(&reply.context.unwrap_or_default()).map_err(|it| it.to_string())
        }
        Ok(GuestReply::Process(_)) => Err("this is not the built-in component".into()),
        Err(failure) => Err(failure.to_string()),
    }
}
