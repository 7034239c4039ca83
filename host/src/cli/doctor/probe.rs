//! Running each installed line as its agent would, with an event that runs no hook.

use std::collections::HashMap;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::reach::{Reach, is_serious};
use super::report::{EventStatus, Level, Section, grouped, names};
use crate::agents::settings::{Entry, Scope, exec_form};
use crate::agents::wire::{PROBE_ANSWER, PROBE_SESSION};
use crate::files::MIB;
use crate::handlers::command::Shell;
use crate::handlers::process::{self, Bounds};
use crate::protocol::process::Exit;
use crate::text::excerpt;
use crate::{Agent, Hooks, audit, platform};

const BOUNDS: Bounds = Bounds {
    timeout: Duration::from_secs(20),
    output_bytes: MIB,
    end_floods: true,
};

#[derive(PartialEq, Eq)]
enum Fault {
    /// hookbox answered, but something else printed too.
    StrayText(String),
    NoAnswer(String),
}

pub(super) async fn check(reach: &Reach<'_>, own: &Hooks, section: &mut Section) {
    let agent = reach.agent();
    let seen = last_seen(own, section);
    let probes = reach.lines.iter().map(async |line| {
        // A project's file may be a stranger's. It is run only where the user has told AX Code to.
        let is_trusted = agent == Agent::AxCode && line.obstacles.is_empty();
        match line.scope != Scope::Project || is_trusted {
            true => Some(probe(agent, &line.entry, own).await),
            false => None,
        }
    });
    let results = futures_util::future::join_all(probes).await;

    let mut faults = Vec::new();
    for (line, result) in reach.lines.iter().zip(results) {
        let entry = &line.entry;
        let probe = match result {
            None => "skipped",
            Some(Ok(())) => "ok",
            Some(Err(fault)) => {
                faults.push(((line.scope, &line.file, fault), entry.event));
                "failed"
            }
        };
        match (section.events.iter_mut()).find(|known| known.event == entry.event) {
            Some(known) if probe == "failed" => known.probe = probe,
            Some(_) => {}
            None => section.events.push(EventStatus {
                event: entry.event,
                probe,
                last_seen: seen.get(&(agent, entry.event.name().into())).copied(),
            }),
        }
    }
    for ((scope, path, fault), events) in grouped(faults) {
        let level = Level::problem_if(is_serious(&events, own));
        let line = format!("{}: the line for {}", path.display(), names(&events));
        match fault {
            Fault::StrayText(text) => section.advise(
                level,
                format_args!("{line} also prints {text:?}, so the agent would miss a verdict"),
                "keep the shell's start-up files (BASH_ENV, .zshenv) from printing",
            ),
            Fault::NoAnswer(why) => section.advise(
                level,
                format_args!("{line} does not reach hookbox: {why}"),
                match agent {
                    Agent::AxCode => "add hookbox's directory to the PATH of AX Code".into(),
                    _ => reach.reinstall(scope),
                },
            ),
        }
    }
}

fn last_seen(own: &Hooks, section: &mut Section) -> HashMap<(Agent, String), SystemTime> {
    let Some(path) = own.log_path().filter(|_| own.config.log.enabled) else {
        section.state(Level::Note, "the log is off, so no event shows as seen");
        return HashMap::new();
    };
    audit::last_seen(&path).unwrap_or_else(|error| {
        let message = format!("{} cannot be read: {error}", path.display());
        section.advise(
            Level::Warning,
            message,
            "mend its permissions, or delete it",
        );
        HashMap::new()
    })
}

async fn probe(agent: Agent, entry: &Entry, own: &Hooks) -> Result<(), Fault> {
    let payload = match agent {
        Agent::AxCode => json!({}),
        _ => json!({
            "session_id": PROBE_SESSION, "hook_event_name": entry.event,
            "tool_name": "Bash", "tool_input": {"command": "true"},
        }),
    };
    let payload = payload.to_string();
    let command = command(agent, entry, own);
    let ended = process::run(command, payload.as_bytes(), BOUNDS)
        .await
        .process;
    let stdout = String::from_utf8_lossy(&ended.stdout.bytes);
    let stderr = String::from_utf8_lossy(&ended.stderr.bytes);
    let said = |text: &str| excerpt(text.trim(), 400);
    Err(match (ended.exit, stdout.split_once(PROBE_ANSWER)) {
        (Exit::Code(0), Some((before, after))) => match said(&format!("{before}{after}")) {
            stray if stray.is_empty() => return Ok(()),
            stray => Fault::StrayText(stray),
        },
        (Exit::Code(code), _) => {
            let reply = serde_json::from_str::<Value>(&stdout).unwrap_or_default();
            let reason = ["/hookSpecificOutput/permissionDecisionReason", "/reason"]
                .iter()
                .find_map(|field| reply.pointer(field)?.as_str());
            let text = reason.map_or_else(|| said(&format!("{stderr}{stdout}")), said);
            Fault::NoAnswer(format!("it exited with {code}, saying {text:?}"))
        }
        (Exit::NotStarted(cause), _) => Fault::NoAnswer(cause),
        (Exit::Signal(signal), _) => Fault::NoAnswer(format!("signal {signal} ended it")),
        (Exit::TimedOut(_) | Exit::Flooded, _) => Fault::NoAnswer("it did not end".into()),
    })
}

fn command(agent: Agent, entry: &Entry, own: &Hooks) -> Command {
    let system_shell = || Shell::from_platform(platform::system_shell());
    let mut command = match (agent, exec_form(&entry.handler)) {
        (Agent::Codex, _) => own.host.shell().command(&entry.line, &own.dir),
        (Agent::ClaudeCode, Some((program, args))) => {
            let mut command = Command::new(program);
            command.args(args).current_dir(&own.dir);
            command
        }
        _ => system_shell().command(&entry.line, &own.dir),
    };
    match agent {
        Agent::Codex => &mut command,
        Agent::ClaudeCode => command.env("CLAUDE_PROJECT_DIR", &*own.dir),
        Agent::AxCode => command.envs([
            ("HOOK_EVENT", entry.event.name()),
            (
                "HOOK_TOOL",
                if entry.event.is_tool_event() {
                    "bash"
                } else {
                    ""
                },
            ),
            ("HOOK_SESSION_ID", PROBE_SESSION),
            ("HOOK_ARGS_STDIN", "1"),
        ]),
    };
    command
}
