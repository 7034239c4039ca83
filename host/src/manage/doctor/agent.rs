//! Checks of an agent's settings: hookbox's entries in them, and the agent's own hooks.

use super::events::{self, group_by_cause, level_if_lost};
use super::program::ProgramFinder;
use super::report::{Finding, Level, Section};
use crate::agents::inspection::{CommandLine, Inspection, reinstall_advice};
use crate::agents::settings::Scope;
use crate::config::Matcher;
use crate::manage::matcher;
use crate::protocol::Agent;
use crate::session::Hooks;
use crate::text::excerpt;

pub(super) fn not_installed(agent: Agent, level: Level) -> Finding {
    Finding::new(level, "hookbox is not installed").with_fix(reinstall_advice(agent, Scope::User))
}

/// Checks that the agent would call hookbox exactly once for each event.
pub(super) fn check_installation(inspection: &Inspection, own: &Hooks, section: &mut Section) {
    for file in &inspection.unreadable {
        let level = Level::problem_if(file.may_hold_hookbox);
        section.add(Finding::new(level, &file.error).with_fix("correct that file"));
    }
    for entry in &inspection.installed {
        let message = format!("installed in {} ({})", entry.file.display(), entry.scope);
        section.add(Finding::new(Level::Ok, message));
    }
    check_broken_entries(inspection, own, section);
    check_missing_entries(inspection, own, section);
    check_duplicate_entries(inspection, section);
}

/// A broken entry matters only if its event has no other entry that works.
fn check_broken_entries(inspection: &Inspection, own: &Hooks, section: &mut Section) {
    let mut problems = Vec::new();
    for entry in &inspection.installed {
        let event = entry.hook.event;
        if inspection.working(event).next().is_none() {
            problems.extend(entry.problems.iter().map(|problem| (problem, event)));
        }
    }
    for (problem, events) in group_by_cause(problems) {
        let mut finding = Finding::from_diagnostic(level_if_lost(&events, own), problem);
        finding.message += &format!("\nThis affects {}.", events::list(&events));
        section.add(finding);
    }
}

fn check_missing_entries(inspection: &Inspection, own: &Hooks, section: &mut Section) {
    let Some(first) = inspection.installed.first() else {
        return;
    };
    let mut missing = inspection.agent.adapter().events().to_vec();
    missing.retain(|&event| inspection.installed.iter().all(|it| it.hook.event != event));
    if !missing.is_empty() {
        let message = format!("hookbox has no entry for {}", events::list(&missing));
        let fix = reinstall_advice(inspection.agent, first.scope);
        section.add(Finding::new(level_if_lost(&missing, own), message).with_fix(fix));
    }
}

fn check_duplicate_entries(inspection: &Inspection, section: &mut Section) {
    let mut duplicated = inspection.agent.adapter().events().to_vec();
    duplicated.retain(|&event| inspection.runs_twice(event));
    if !duplicated.is_empty() {
        let message = format!("hookbox would run twice for {}", events::list(&duplicated));
        let reinstall = reinstall_advice(inspection.agent, Scope::User);
        let fix = format!("{reinstall}, and delete any hookbox entry that you wrote by hand");
        section.add(Finding::new(Level::Warning, message).with_fix(fix));
    }
}

/// Checks the hooks that the agent runs by itself. A guard whose script is missing blocks either
/// every call or none.
pub(super) fn check_agents_own_hooks(inspection: &Inspection, own: &Hooks, section: &mut Section) {
    let finder = ProgramFinder::new(own);
    for hook in inspection.native_commands() {
        let (file, event) = (hook.file.display(), hook.event);
        let level = Level::problem_if(event.rules().guards);
        if let Some(text) = hook.matcher.as_deref().filter(|_| event.is_tool_event())
            && let Some(fix) = matcher::misses_every_tool(&Matcher::new(Some(text)))
        {
            let text = excerpt(text, 200);
            let message = format!("{file}: the matcher {text:?} of a {event} hook can never fire");
            section.add(Finding::new(level, message).with_fix(fix));
        }
        let cannot_run = match &hook.command {
            CommandLine::Shell(line) => finder.check_shell_line(line),
            CommandLine::Exec { program, args } => finder.check(program, args),
        };
        if let Some(cannot_run) = cannot_run {
            let message = format!("{file}: a {event} hook cannot run: {}", cannot_run.cause);
            let finding = Finding::new(level, message);
            section.add(finding.with_fix(format!("{}, or delete the hook", cannot_run.fix)));
        }
    }
    for warning in inspection.native_warnings() {
        section.add(Finding::from_diagnostic(Level::Warning, warning));
    }
}
