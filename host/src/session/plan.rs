//! Which hooks an event runs.

use super::Hooks;
use crate::config::{Handler, Hook, Owner};
use crate::handlers::wasm;
use crate::protocol::{Event, EventKind, OnFailure, Run, SkipReason, Skipped};
use crate::text;

#[derive(Debug, Default)]
pub(crate) struct Plan<'a> {
    pub foreground: Vec<&'a Hook>,
    /// Each with the event that it gets, which may be one call of a batch.
    pub background: Vec<(&'a Hook, &'a Event)>,
    /// In a replay, the runs of native hooks, which are not repeated.
    pub answered: Vec<Run>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

impl Hooks {
    pub(crate) fn plan<'a>(&'a self, event: &'a Event) -> Plan<'a> {
        let mut plan = Plan::default();
        let Some(kind) = event.kind() else {
            plan.warnings.extend(misspelling(&event.name()));
            return plan;
        };
        // AX Code's own file has rules of its own: see `ax_code`.
        let hooks = self
            .iter()
            .filter(|hook| !matches!(hook.owner, Owner::AxCode));
        for hook in hooks.filter(|hook| hook.event.hears(kind)) {
            match hook
                .held_back()
                .or_else(|| self.passes_over(hook, event, &mut plan.warnings))
            {
                Some(reason) => plan.skipped.push(skipped(hook, reason)),
                None if hook.runs_in_background() => plan.background.push((hook, event)),
                None => plan.foreground.push(hook),
            }
        }
        for call in event.batch() {
            plan.background.extend(self.plan(call).background);
        }
        plan
    }

    /// Fills the compile cache for the plan's components. A failure shows when one is run.
    pub(crate) async fn compile(&self, plan: &Plan<'_>) {
        let cache = self.host.search().dirs.cache.as_deref();
        let handlers = plan.foreground.iter().filter_map(|hook| hook.wasm());
        for code in handlers.filter_map(|handler| wasm::code(handler, cache).ok()) {
            let _ = self.host.sandbox().load(&code).await;
        }
    }

    fn passes_over(
        &self,
        hook: &Hook,
        event: &Event,
        warnings: &mut Vec<String>,
    ) -> Option<SkipReason> {
        let matches = hook.matcher.matches(event).unwrap_or_else(|error| {
            warnings.push(format!("{}: {error}", hook.origin));
            // A guard whose matcher is broken sees everything rather than nothing.
            hook.on_failure == OnFailure::Block
        });
        if !matches {
            return Some(SkipReason::NoMatch);
        }
        if self.inside_agent() && matches!(hook.handler, Handler::Mcp(_)) {
            warnings.push(format!(
                "{}: the MCP hook `{}` was skipped, as only the agent has the connection: move it \
                 to the agent's own hooks",
                hook.origin,
                hook.name()
            ));
            return Some(SkipReason::Unsupported);
        }
        None
    }
}

/// An agent may send events that are newer than hookbox, so only a near miss gets a warning.
fn misspelling(name: &str) -> Option<String> {
    let meant = text::nearest(name, EventKind::ALL.map(EventKind::name))?;
    // Short names are all near each other.
    (name.eq_ignore_ascii_case(meant) || name.len() > 6 && text::is_near(name, meant))
        .then(|| format!("no hook ran, as there is no event `{name}`: did you mean `{meant}`?"))
}

pub(super) fn skipped(hook: &Hook, reason: SkipReason) -> Skipped {
    Skipped {
        key: hook.key.clone(),
        name: hook.name(),
        reason,
        matcher: hook.matcher.text().map(str::to_owned),
    }
}
