//! Probing: running each installed command as its agent would, with an event that runs no hook.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;

use super::events::{self, group_by_cause, level_if_lost};
use super::report::{EventStatus, Finding, Level, ProbeStatus, Section};
use crate::agents::inspection::{Inspection, Probe};
use crate::agents::wire::{PROBE_ANSWER, hooks_line, reason_in};
use crate::audit;
use crate::files::MIB;
use crate::handlers::process::{self, Bounds};
use crate::protocol::Agent;
use crate::protocol::process::Exit;
use crate::session::Hooks;
use crate::text::excerpt;

const BOUNDS: Bounds = Bounds {
    timeout: Duration::from_secs(20),
    output_bytes: MIB,
    end_floods: true,
};

#[derive(Debug, PartialEq, Eq)]
enum ProbeError {
    /// hookbox answered, but this text was printed too.
    ExtraOutput(String),
    /// hookbox did not answer, for this reason.
    NoAnswer(String),
}

pub(super) async fn check(inspection: &Inspection, own: &Hooks, section: &mut Section) {
    let (agent, adapter) = (inspection.agent, inspection.agent.adapter());
    let last_seen = last_seen(own).unwrap_or_else(|finding| {
        section.add(finding);
        HashMap::new()
    });
    let probes = inspection.installed.iter().map(async |entry| {
        if !inspection.may_probe(entry) {
            return (entry, None);
        }
        (entry, Some(run(adapter.probe(&entry.hook, own)).await))
    });

    let own_hooks = hooks_line(own);
    let mut problems = Vec::new();
    for (entry, result) in join_all(probes).await {
        let event = entry.hook.event;
        let probe = match result {
            None => ProbeStatus::Skipped,
            Some(Ok(stderr)) => {
                if entry.problems.is_empty() && !stderr.contains(&own_hooks) {
                    section.runs_other_hooks.push((event, entry.file.clone()));
                }
                ProbeStatus::Ok
            }
            Some(Err(error)) => {
                problems.push(((entry.scope, &entry.file, error), event));
                ProbeStatus::Failed
            }
        };
        // An event with several entries has one row, which shows a failure of any of them.
        match section.events.iter_mut().find(|row| row.event == event) {
            Some(row) if probe == ProbeStatus::Failed => row.probe = probe,
            Some(_) => {}
            None => section.events.push(EventStatus {
                event,
                probe,
                last_seen: last_seen.get(&(agent, event.name().into())).copied(),
            }),
        }
    }
    for ((scope, file, error), events) in group_by_cause(problems) {
        let (what, fix) = match error {
            ProbeError::ExtraOutput(text) => (
                format!("also prints {text:?}, so the agent could not read hookbox's answer"),
                "stop your shell's start-up files (BASH_ENV, .zshenv) from printing".to_owned(),
            ),
            ProbeError::NoAnswer(cause) => (
                format!("does not reach hookbox: {cause}"),
                adapter.fix_for_failed_probe(scope),
            ),
        };
        let (file, names) = (file.display(), events::list(&events));
        let message = format!("{file}: the command for {names} {what}");
        section.add(Finding::new(level_if_lost(&events, own), message).with_fix(fix));
    }
}

/// When each agent last sent each event. The error says why that is not known.
fn last_seen(own: &Hooks) -> Result<HashMap<(Agent, String), SystemTime>, Finding> {
    let Some(path) = own.log_path().filter(|_| own.config.log.enabled) else {
        let message = "the log is off, so it is not known when each event was last seen";
        return Err(Finding::new(Level::Note, message));
    };
    audit::last_seen(&path).map_err(|error| {
        let message = format!("{} cannot be read: {error}", path.display());
        Finding::new(Level::Warning, message)
            .with_fix("correct its permissions, or the log's `path`")
    })
}

/// Gives what hookbox printed on stderr.
async fn run(probe: Probe) -> Result<String, ProbeError> {
    let result = process::run(probe.command, probe.stdin.as_bytes(), BOUNDS).await;
    let stdout = String::from_utf8_lossy(&result.process.stdout.bytes);
    let stderr = String::from_utf8_lossy(&result.process.stderr.bytes);
    let cause = match result.process.exit {
        Exit::Code(code) => return read_answer(code, &stdout, &stderr).map(|()| stderr.into()),
        Exit::NotStarted(cause) => cause,
        Exit::Signal(signal) => format!("it was killed by signal {signal}"),
        Exit::TimedOut(_) => "it timed out".into(),
        Exit::Flooded => "it printed too much".into(),
    };
    Err(ProbeError::NoAnswer(cause))
}

fn read_answer(exit_code: i32, stdout: &str, stderr: &str) -> Result<(), ProbeError> {
    let shorten = |text: &str| excerpt(text.trim(), 400);
    if exit_code == 0 && stdout.contains(PROBE_ANSWER) {
        let extra = shorten(&stdout.replacen(PROBE_ANSWER, "", 1));
        if extra.is_empty() {
            return Ok(());
        }
        return Err(ProbeError::ExtraOutput(extra));
    }
    let output = reason_in(stdout).unwrap_or_else(|| format!("{stderr}{stdout}"));
    let output = shorten(&output);
    let cause = format!("it exited with {exit_code} and printed {output:?}");
    Err(ProbeError::NoAnswer(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_answer_alone_passes() {
        assert_eq!(
            read_answer(0, &format!("{PROBE_ANSWER}\n"), "noise"),
            Ok(())
        );
        assert_eq!(
            read_answer(0, &format!("Welcome\n{PROBE_ANSWER}\n"), ""),
            Err(ProbeError::ExtraOutput("Welcome".into()))
        );
        assert!(read_answer(1, PROBE_ANSWER, "").is_err());
    }

    #[test]
    fn a_failure_quotes_the_reason_or_else_all_the_output() {
        let no_answer = |cause: &str| Err(ProbeError::NoAnswer(cause.into()));
        assert_eq!(
            read_answer(0, r#"{"decision": "block", "reason": "broken"}"#, ""),
            no_answer(r#"it exited with 0 and printed "broken""#)
        );
        assert_eq!(
            read_answer(127, "{half", "not found "),
            no_answer(r#"it exited with 127 and printed "not found {half""#)
        );
    }
}
