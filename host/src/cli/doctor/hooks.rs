//! The hooks themselves: those in hookbox's layers, and those that an agent runs by itself.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::program::{Fault, Surroundings};
use super::reach::Reach;
use super::report::{Level, Section};
use crate::agents::settings::{events, exec_form};
use crate::config::{Handler, Mode, Owner, WasmHandler, calls_hookbox};
use crate::handlers::wasm;
use crate::sandbox::Guest;
use crate::text::shell_word;
use crate::{Agent, EventKind, Hook, Hooks, SkipReason};

/// Checks hookbox's own layers, for the agents in `installed`.
pub(super) async fn check(own: &Hooks, installed: &[Agent]) -> Section {
    let mut section = Section::new("hooks");
    let config = &own.config;
    for error in config.errors() {
        section.state(Level::Problem, error);
    }
    // What trust has to say of a hook names its key and the command that mends it.
    let notice = |hook: &Hook| {
        let ending = format!("({})", hook.origin);
        let start = format!("the hook `{}` {ending}", hook.name());
        own.warnings().find(|it| it.starts_with(&start))
    };
    for hook in own.iter() {
        if let Some(reason) = hook.held_back() {
            let level = Level::problem_if(reason != SkipReason::Disabled || is_guard(hook));
            let fallback = || format!("{} will not run, as {reason}", title(hook));
            section.state(level, notice(hook).map_or_else(fallback, str::to_owned));
        } else if let Some(Fault { what, fix }) = fault(hook, own).await {
            let remove = format!("{fix}, or run `hookbox remove {}`", shell_word(&hook.key));
            section.advise(Level::Problem, format!("{}: {what}", title(hook)), remove);
        } else if let Some(doubt) = doubt(hook, own).await {
            let remove = format!(
                "add it anew, and run `hookbox remove {}`",
                shell_word(&hook.key)
            );
            section.advise(Level::Warning, format!("{}: {doubt}", title(hook)), remove);
        } else {
            check_use(hook, installed, &mut section);
        }
    }
    for warning in own.warnings() {
        section.state(Level::problem_if(warning.contains("will not run")), warning);
    }
    if section.findings.is_empty() {
        let none = format!("no hook is set up for {}", config.project.display());
        section.advise(Level::Warning, none, "run `hookbox add block-force-push`");
    }
    section
}

fn title(hook: &Hook) -> String {
    format!("the hook `{}` ({})", hook.name(), hook.origin)
}

fn is_guard(hook: &Hook) -> bool {
    hook.event.rules().guards
}

fn check_use(hook: &Hook, installed: &[Agent], section: &mut Section) {
    let event = hook.event;
    let is_sent = |agent: &Agent| events(*agent).any(|sent| event.hears(sent));
    if !installed.is_empty() && !installed.iter().any(is_sent) {
        section.advise(
            Level::Warning,
            format_args!("{}: no installed agent sends hookbox {event}", title(hook)),
            format_args!("run `hookbox remove {}`", shell_word(&hook.key)),
        );
    } else if hook.wasm().is_some_and(|wasm| wasm.mode == Mode::Observe) {
        let message = format!("{} on {event} only observes", hook.name());
        section.state(Level::Note, message);
    } else {
        section.state(Level::Ok, format_args!("{} on {event}", hook.name()));
    }
}

async fn fault(hook: &Hook, own: &Hooks) -> Option<Fault> {
    let fault = |what: String, fix: &str| {
        let fix = fix.to_owned();
        Some(Fault { what, fix })
    };
    if let Some(error) = hook.matcher.error() {
        return fault(error, "correct it and run `hookbox trust`");
    }
    match &hook.handler {
        Handler::Wasm(handler) => fault(
            component_fault(handler, own).await?,
            "correct its entry or its file and run `hookbox trust`",
        ),
        Handler::Mcp(_) => fault(
            "an MCP hook is skipped inside an agent, which alone has the connection".into(),
            "move it to the agent's own hooks",
        ),
        _ => surroundings(own).fault_in_line(hook.command()?),
    }
}

async fn component_fault(handler: &WasmHandler, own: &Hooks) -> Option<String> {
    let check = async {
        let guest = guest(handler, own).await?;
        let checked = guest.check(handler.policy(), &handler.settings).await;
        checked.map_err(|failure| failure.to_string())
    };
    check.await.err()
}

async fn doubt(hook: &Hook, own: &Hooks) -> Option<String> {
    let handler = hook.wasm()?;
    let contents = guest(handler, own).await.ok()?.describe().await.ok()?;
    contents.doubt(handler.policy(), hook.event)
}

async fn guest(handler: &WasmHandler, own: &Hooks) -> Result<Arc<Guest>, String> {
    let cache = own.host.search().dirs.cache.as_deref();
    let guest = own.host.sandbox().load(&wasm::code(handler, cache)?).await;
    guest.map_err(|failure| failure.to_string())
}

fn surroundings(own: &Hooks) -> Surroundings<'_> {
    Surroundings {
        dir: &own.dir,
        project: &own.config.project,
        home: own.host.search().dirs.home.as_deref(),
    }
}

/// The hooks in the agent's own files. One with a missing script blocks everything or nothing.
pub(super) fn check_agents_own(reach: &Reach<'_>, own: &Hooks, section: &mut Section) {
    let here = surroundings(own);
    let mut report = |event: EventKind, file: &Path, fault: Option<Fault>| {
        if let Some(Fault { what, fix }) = fault {
            let message = format!("{}: a {event} hook cannot run: {what}", file.display());
            let level = Level::problem_if(event.rules().guards);
            section.advise(level, message, fix + ", or delete the hook");
        }
    };
    let Some(loaded) = &reach.loaded else {
        for (_, file) in &reach.files {
            for event in EventKind::ALL {
                let groups = file.list(&format!("/hooks/{event}")).iter();
                for handler in groups.filter_map(|it| it["hooks"].as_array()).flatten() {
                    report(event, &file.path, handler_fault(handler, here));
                }
            }
        }
        return;
    };
    let Ok(config) = loaded else { return };
    let theirs = (config.hooks.iter()).filter(|hook| !matches!(hook.owner, Owner::Hookbox(_)));
    for hook in theirs.clone().filter(|hook| hook.held_back().is_none()) {
        let fault = hook.command().and_then(|line| here.fault_in_line(line));
        report(hook.event, hook.origin.file(), fault);
    }
    // AX Code has one switch for the whole file, which the loader's warning names.
    let theirs = theirs.filter(|_| reach.agent() == Agent::Codex);
    for (hook, reason) in theirs.filter_map(|hook| Some((hook, hook.held_back()?))) {
        let message = format!("{} will not run, as {reason}", title(hook));
        section.advise(Level::Warning, message, "review it in Codex, with /hooks");
    }
    for warning in config.diagnostics.iter().map(ToString::to_string) {
        if (section.findings.iter()).all(|known| !known.message.contains(&warning)) {
            section.state(Level::Warning, warning);
        }
    }
}

fn handler_fault(handler: &Value, here: Surroundings<'_>) -> Option<Fault> {
    match exec_form(handler) {
        // The probe tries hookbox's own line.
        Some((_, args)) if args.starts_with(&["hook", "--agent"]) => None,
        Some((program, args)) => here.fault(program, &args),
        None => here.fault_in_line(
            handler["command"]
                .as_str()
                .filter(|it| !calls_hookbox(it))?,
        ),
    }
}
