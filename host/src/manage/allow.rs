//! Turning a recorded refusal into an exception.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, bail, ensure};

use crate::agents::wire;
use crate::audit::{Action, ActionName, AffectedHook, AllowedCall, HookChange, redact};
use crate::exceptions::{Exception, Refusal, Store, Uses};
use crate::host::HostBuilder;
use crate::session::Hooks;
use crate::text::excerpt;

/// How long an exception for one use waits for its call.
pub(crate) const ONE_USE_WITHIN: Duration = Duration::from_secs(15 * 60);

const MAX_DAYS: u64 = 30;

/// A refused call, found in the store.
pub(crate) struct RefusedCall {
    hooks: Hooks,
    store: Store,
    pub refusal: Refusal,
}

/// Fails if an agent started this process. `command` is the one that only a person may run.
pub(crate) fn require_person(command: &str) -> anyhow::Result<()> {
    if let Some(variable) = wire::variable_set_by_an_agent() {
        bail!(
            "only a person may run `hookbox {command}`, and {variable} shows that this is an \
             agent's shell: run it in a terminal of your own"
        );
    }
    Ok(())
}

/// Reads the time for which an exception lasts, such as `15m`.
pub(crate) fn parse_period(text: &str) -> anyhow::Result<Duration> {
    let period = humantime::parse_duration(text)?;
    ensure!(
        !period.is_zero() && period <= Duration::from_secs(MAX_DAYS * 24 * 60 * 60),
        "it must be above zero, and {MAX_DAYS} days at most"
    );
    Ok(period)
}

impl RefusedCall {
    /// The project's refusal with this id, or its latest.
    pub fn find(builder: HostBuilder, start_dir: &Path, id: Option<&str>) -> anyhow::Result<Self> {
        let host = builder.inside_agent().one_shot().build();
        let hooks = host.load(start_dir)?;
        let store = Store::find(&hooks.config, host.search()).context(
            "there is no safe place for exceptions: set HOME or XDG_STATE_HOME to a directory \
             outside the project",
        )?;
        let project = &store.project;
        let is_meant = |refusal: &Refusal| id.is_none_or(|id| id == refusal.id());
        let refusals = store.read()?.refusals.into_iter().filter(is_meant);
        let (mut here, mut elsewhere): (Vec<_>, Vec<_>) =
            refusals.partition(|refusal| refusal.project == *project);
        if let Some(refusal) = here.pop() {
            return Ok(Self {
                hooks,
                store,
                refusal,
            });
        }
        let what = match id {
            Some(id) => format!("no refused call has the id `{}`", excerpt(id, 64)),
            None => "no call has been refused".into(),
        };
        match elsewhere.pop() {
            Some(other) => bail!(
                "{what} in {project}, but one was refused in {}: run this there, or name that \
                 project with --project",
                other.project
            ),
            None => bail!(
                "{what} in {project} in the last day: have the agent make the call again, and \
                 then run this"
            ),
        }
    }

    /// Fails if no exception could let the call through.
    pub fn check(&self) -> anyhow::Result<()> {
        match self.refusal.why_not_overridable() {
            Some(cause) => bail!("`hookbox allow` cannot let this through, as {cause}"),
            None => Ok(()),
        }
    }

    /// Lets the call past its guards: any number of times for `period`, or else once.
    pub fn allow(&self, period: Option<Duration>, reason: Option<&str>) -> anyhow::Result<()> {
        self.check()?;
        let exception = Exception {
            project: self.refusal.project.clone(),
            call: self.refusal.call,
            id: self.refusal.id(),
            guards: self.refusal.guards.clone(),
            uses: period.map_or(Uses::Once, |_| Uses::Unlimited),
            expires: SystemTime::now() + period.unwrap_or(ONE_USE_WITHIN),
            reason: reason.map(redact::text),
        };
        let action = as_action(&exception, self.refusal.description_for_log());
        self.store
            .update(|contents| contents.add_exception(exception))?;
        self.hooks.host.log_action(&self.hooks.config, action);
        Ok(())
    }
}

fn as_action(exception: &Exception, call: &str) -> Action {
    let guards = exception.guards.iter().map(|guard| AffectedHook {
        name: guard.name.clone(),
        change: HookChange::Overridden,
        key: None,
        hash: None,
        digest: None,
    });
    Action {
        hooks: guards.collect(),
        exception: Some(AllowedCall {
            id: exception.id.clone(),
            call: redact::text(call),
            once: exception.uses == Uses::Once,
            reason: exception.reason.clone(),
        }),
        ..Action::new(ActionName::Allow).with_end(exception.expires)
    }
}
