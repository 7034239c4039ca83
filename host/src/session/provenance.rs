//! Saying why a refusal does not follow from the configuration that the user sees in the project.

use super::Hooks;
use crate::config::{Hook, Owner, Source};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{Decision, EntryKind, Outcome, Run};

const FROM_APPROVED_COPY: &str =
    "This is the guard as it was last approved: a change to it waits for a person's review.";
const FROM_MANAGED: &str =
    "An administrator manages this guard, so no setting of the project or the user changes it.";

impl Hooks {
    /// Puts `diagnostics`, which are about the configuration, ahead of the outcome's own warnings,
    /// and explains each refusal by an approved copy or by a managed guard.
    pub(crate) fn explain(&self, outcome: &mut Outcome, mut diagnostics: Vec<Diagnostic>) {
        self.explain_provenance(outcome, &mut diagnostics);
        let warnings = diagnostics.iter().map(ToString::to_string);
        outcome.warnings.splice(0..0, warnings);
        outcome.diagnostics.splice(0..0, diagnostics);
    }

    fn explain_provenance(&self, outcome: &mut Outcome, warnings: &mut Vec<Diagnostic>) {
        if !outcome.decision.is_objection() || outcome.updated_output.is_some() {
            return;
        }
        let Outcome { runs, decision, .. } = outcome;
        let objections = runs
            .iter()
            .filter(|run| run.is_enforced() && run.decision.is_objection());
        for run in objections {
            let Some(hook) = self.iter().find(|hook| hook.key == run.key) else {
                continue;
            };
            let (sentence, warning) = if hook.is_approved_copy {
                let warning = self.about_approved_copy(hook);
                warnings.retain(|it| (it.hook(), it.code()) != (warning.hook(), warning.code()));
                (FROM_APPROVED_COPY, Some(warning))
            } else if hook.source == Source::Managed && matches!(hook.owner, Owner::Hookbox(_)) {
                (FROM_MANAGED, self.about_overruled_entry(hook, runs))
            } else {
                continue;
            };
            warnings.extend(warning.filter(|it| !warnings.contains(it)));
            // Other hooks' reasons are their authors' words, and a failure has its own advice.
            if (hook.pack().is_some() || hook.rule().is_some())
                && run.texts(EntryKind::Error).next().is_none()
                && decision.reason() == run.decision.reason()
                && let Decision::Block { reason } | Decision::Ask { reason, .. } = decision
            {
                *reason += &format!(" {sentence}");
            }
        }
    }

    /// The configuration's own warning says what has happened to the entry, and what to do.
    fn about_approved_copy(&self, hook: &Hook) -> Diagnostic {
        let mut about_hook = self.diagnostics().filter(|it| it.hook() == Some(&hook.key));
        let known = about_hook.find(|it| it.effect() == Effect::ApprovedCopyRuns);
        let (code, state) = match known {
            Some(known) => (known.code(), known.message().to_owned()),
            None => (
                DiagnosticCode::Modified,
                format!("the hook `{}` has changed", hook.name()),
            ),
        };
        let fix = known.and_then(Diagnostic::fix);
        let message = format!("this refusal comes from an approved copy: {state}");
        Diagnostic::new(code, Effect::ApprovedCopyRuns, message)
            .at(&hook.origin)
            .for_hook(&hook.key)
            .with_fix(fix.unwrap_or("review it with `hookbox trust`"))
    }

    /// Finds the entry with which a project or the user meant to let this call through: one that
    /// approved it, or one with the managed guard's name that did not object.
    fn about_overruled_entry(&self, managed: &Hook, runs: &[Run]) -> Option<Diagnostic> {
        let name = managed.name();
        let is_overruled = |hook: &&Hook| {
            let run = runs.iter().rfind(|run| run.key == hook.key);
            let approved = run.is_some_and(|run| matches!(run.decision, Decision::Allow { .. }));
            let objected = run.is_some_and(|run| run.is_enforced() && run.decision.is_objection());
            let is_namesake = hook.event == managed.event && hook.name() == name;
            hook.source != Source::Managed && (approved || is_namesake && !objected)
        };
        let overruled = self.iter().find(is_overruled)?;
        let message = format!(
            "this refusal comes from the managed guard `{name}` ({}), which this entry cannot \
             change",
            managed.origin
        );
        let warning = Diagnostic::new(DiagnosticCode::NotAllowed, Effect::Advisory, message);
        Some(
            warning
                .at(&overruled.origin)
                .for_hook(&overruled.key)
                .with_fix("ask your administrator for the exception"),
        )
    }
}
