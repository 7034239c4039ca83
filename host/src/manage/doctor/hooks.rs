//! Checks of the hooks in hookbox's own layers.

use std::collections::HashMap;

use super::failures::{self, Failures};
use super::program::CannotRun;
use super::report::{Finding, Level, Section};
use super::required::never_objects;
use super::{commands, limits, rules, signatures};
use crate::config::{Handler, Hook, WasmHandler};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::handlers::wasm;
use crate::manage::matcher;
use crate::protocol::{Agent, EventKind, OnFailure, SkipReason};
use crate::sandbox::{self, Contents};
use crate::session::Hooks;
use crate::text::shell_word;

/// `installed_in` lists the agents that would call hookbox. Beside the section, this gives the
/// finding about each hook, in their order.
pub(super) async fn check(own: &Hooks, installed_in: &[Agent]) -> (Section, Vec<Finding>) {
    let mut section = Section::new("hooks");
    for error in own.config.errors() {
        section.add(Finding::new(Level::Problem, error));
    }
    let failures = failures::in_log(own).unwrap_or_else(|error| {
        let message = format!("the log cannot be read, so failing hooks are not found: {error}");
        section.add(Finding::new(Level::Warning, message));
        HashMap::new()
    });
    let mut about_hooks = Vec::new();
    for hook in own.iter() {
        about_hooks.push(match hook.held_back() {
            Some(reason) => explain_skipped(hook, reason, own),
            None => check_hook(hook, own, installed_in, failures.get(hook.key())).await,
        });
    }
    for finding in &about_hooks {
        section.add(finding.clone());
    }
    for (position, finding) in rules::check(own).await {
        if let Some(position) = position {
            about_hooks[position] = finding.clone();
        }
        section.add(finding);
    }
    for diagnostic in own.diagnostics() {
        let level = Level::of(diagnostic.effect());
        section.add(Finding::from_diagnostic(level, diagnostic));
    }
    signatures::check(own, &mut section);
    let cache_warning = own.host.sandbox().cache_warning();
    let log_warning = own.host.shared_log_warning(&own.config.log);
    for warning in cache_warning.into_iter().chain(&log_warning) {
        section.add(Finding::from_diagnostic(Level::Warning, warning));
    }
    // A problem may be what keeps a guard from running, and has its own fix.
    let has_problem = section.findings.iter().any(|it| it.level == Level::Problem);
    if !has_guard(own) && !has_problem {
        section.add(no_guard(own));
    }
    (section, about_hooks)
}

/// Whether any hook could refuse a call or a prompt here.
pub(super) fn has_guard(own: &Hooks) -> bool {
    own.iter().any(|hook| {
        hook.event.rules().guards
            && hook.held_back().is_none()
            && !(never_objects(hook) || hook.runs_in_background() || hook.is_observed())
    })
}

fn no_guard(own: &Hooks) -> Finding {
    let mut message = format!(
        "no guard is configured for {}",
        own.config.project.display()
    );
    // After a change of `HOME`, this is not where the user's guards are.
    if let Some(dir) = &own.host.search().dirs.config {
        message += &format!(", nor for you in {}", dir.display());
    }
    Finding::new(Level::Warning, message).with_fix("run `hookbox add recommended`")
}

/// Reports a hook that is untrusted, modified or disabled.
fn explain_skipped(hook: &Hook, reason: SkipReason, own: &Hooks) -> Finding {
    // The user has chosen to disable a hook, so that is only a problem for a guard.
    let level = Level::problem_if(reason != SkipReason::Disabled || hook.event.rules().guards);
    let explains_it = |diagnostic: &&Diagnostic| {
        use DiagnosticCode::{Disabled, Modified, Signature, Untrusted};
        // Many untrusted hooks share one diagnostic, which names their directory.
        let is_summary =
            reason == SkipReason::Untrusted && diagnostic.file() == hook.origin.file().parent();
        (is_summary || diagnostic.hook() == Some(hook.key()))
            && matches!(
                diagnostic.code(),
                Untrusted | Modified | Disabled | Signature
            )
    };
    match own.diagnostics().find(explains_it) {
        Some(diagnostic) => Finding::from_diagnostic(level, diagnostic),
        None => Finding::new(
            level,
            format!("{} will not run, because {reason}", title(hook)),
        ),
    }
}

/// Checks a hook that is trusted and enabled.
async fn check_hook(
    hook: &Hook,
    own: &Hooks,
    installed_in: &[Agent],
    failures: Option<&Failures>,
) -> Finding {
    let (name, event, title) = (hook.name(), hook.event, title(hook));
    let remove = format!("run `hookbox remove {}`", shell_word(hook.key()));
    let component = match check_handler(hook, own).await {
        Ok(component) => component,
        Err(CannotRun { cause, fix }) => {
            return Finding::new(Level::Problem, format!("{title}: {cause}"))
                .with_fix(format!("{fix}, or {remove}"));
        }
    };
    let if_lost = Level::problem_if(event.rules().guards || hook.on_failure == OnFailure::Block);
    if let Some((cause, fix)) = matcher::never_fires(hook) {
        return Finding::new(if_lost, format!("{title}: {cause}")).with_fix(fix);
    }
    if let Some(error) = limits::too_low(hook, own).await {
        let message = format!("{title}: its limits are too low for even a tiny event: {error}");
        let fix = "raise or remove its `fuel` and `memory`, and run `hookbox trust`";
        return Finding::new(Level::Problem, message).with_fix(fix);
    }
    if let Some(failures) = failures {
        let message = format!("{title}: {failures}");
        let fix = format!("correct it (a run that works clears this), or {remove}");
        return Finding::new(if_lost, message).with_fix(fix);
    }
    if let Some(tool) = matcher::missed_by_case(hook) {
        let message = format!("{title}: its matcher misses `{tool}`, because case matters");
        return Finding::new(Level::Warning, message).with_fix(format!("write `{tool}`"));
    }
    if let (Some(contents), Some(wasm)) = (component, hook.wasm())
        && let Some(mismatch) = contents.event_mismatch(wasm.policy(), event)
    {
        let level = Level::problem_if(is_made_to_guard(&contents, wasm));
        return Finding::new(level, format!("{title}: {mismatch}"))
            .with_fix(format!("add it again with `hookbox add`, and {remove}"));
    }
    let sends_event = |agent: &Agent| {
        let sent = agent.adapter().events();
        sent.iter().any(|&sent| event.runs_on(sent))
    };
    if !installed_in.is_empty() && !installed_in.iter().any(sends_event) {
        let message = format!("{title} never runs: no installed agent sends hookbox {event}");
        return Finding::new(Level::Warning, message).with_fix(remove);
    }
    if hook.is_observed() {
        let message = format!("{name} on {event} is in observe mode, so it is only logged");
        return Finding::new(Level::Note, message);
    }
    Finding::new(Level::Ok, format!("{name} on {event}"))
}

/// Whether the policy says that it is for an event on which a call or a prompt can be refused.
fn is_made_to_guard(contents: &Contents, handler: &WasmHandler) -> bool {
    let policy = contents.description(handler.policy());
    let mut events = policy.into_iter().flat_map(|policy| &policy.events);
    events.any(|name| EventKind::from_name(name).is_some_and(|event| event.rules().guards))
}

/// Checks that the hook could run, without running it. For a component, returns what it holds.
async fn check_handler(hook: &Hook, own: &Hooks) -> Result<Option<Contents>, CannotRun> {
    if let Some(error) = hook.matcher.error() {
        return Err(CannotRun::new(error, "correct it and run `hookbox trust`"));
    }
    let cannot_run = match &hook.handler {
        Handler::Command(handler) => commands::check_command(hook, handler, own),
        Handler::Mcp(handler) => commands::check_server(handler, own),
        Handler::Wasm(handler) => {
            let fix = "correct its entry or its file and run `hookbox trust`";
            return match load_component(hook, handler, own).await {
                Ok(contents) => Ok(Some(contents)),
                Err(error) => Err(CannotRun::new(error, fix)),
            };
        }
    };
    cannot_run.map_or(Ok(None), Err)
}

/// Loads the component, and checks its policy, its settings and its grants.
async fn load_component(
    hook: &Hook,
    handler: &WasmHandler,
    own: &Hooks,
) -> anyhow::Result<Contents> {
    let cache = own.host.search().dirs.cache.as_deref();
    let code = wasm::code(handler, cache).map_err(anyhow::Error::msg)?;
    let guest = own.host.sandbox().load(&code).await?;
    guest.check(handler.policy(), &handler.settings).await?;
    let home = own.host.search().dirs.home.as_deref();
    sandbox::check_grants(&handler.grants, own.config.project_of(hook), home)?;
    Ok(guest.describe().await?)
}

fn title(hook: &Hook) -> String {
    format!("the hook `{}` ({})", hook.name(), hook.origin)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::Layer;
    use crate::host::Host;

    async fn findings(hooks: Value) -> Vec<Finding> {
        let dir = tempfile::tempdir().unwrap();
        let layer = Layer::text("will not run.json", json!({"hooks": hooks}).to_string());
        let builder = Host::builder().discover(false).state_dir(&dir).layer(layer);
        let own = builder.build().load(&dir).unwrap();
        check(&own, &[]).await.0.findings
    }

    async fn levels(hooks: Value) -> Vec<Level> {
        findings(hooks).await.iter().map(|it| it.level).collect()
    }

    fn command(line: &str) -> Value {
        json!([{"hooks": [{"type": "command", "command": line}]}])
    }

    #[tokio::test]
    async fn a_working_hook_is_ok_and_no_hook_at_all_is_a_warning() {
        assert_eq!(
            findings(json!({"PreToolUse": command("exit 0")})).await,
            [Finding::new(Level::Ok, "exit 0 on PreToolUse")]
        );
        assert_eq!(levels(json!({})).await, [Level::Warning]);
    }

    #[tokio::test]
    async fn hooks_that_are_skipped_are_a_problem() {
        let misspelled_event = json!({"PreToolUs": command("exit 2")});
        assert_eq!(levels(misspelled_event).await, [Level::Problem]);
    }

    #[tokio::test]
    async fn the_words_of_a_warning_do_not_decide_its_level() {
        // The warning quotes the name of the file.
        let mut group = command("exit 0");
        group[0]["hooks"][0]["timout"] = 5.into();
        assert_eq!(
            levels(json!({"PreToolUse": group})).await,
            [Level::Ok, Level::Warning]
        );
    }
}
