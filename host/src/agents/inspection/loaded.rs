//! Checks for an agent whose files hookbox can load by that agent's own rules.

use std::fs;
use std::path::Path;

use super::{CommandLine, Installation, NativeCommand, NativeHooks, problem, reinstall_advice};
use crate::agents::settings::Scope;
use crate::config::{self, Config, Hook, Owner, Search};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::protocol::Agent;
use crate::session::Hooks;

/// An agent's layers as it would load them, with only the trust that the agent itself gives.
pub(in crate::agents) struct LoadedLayers {
    agent: Agent,
    config: Config,
}

impl LoadedLayers {
    /// Loads the layers for an agent that starts in `dir`. If the agent would not start, this adds
    /// that problem to each installation and gives `None`.
    pub fn load(
        agent: Agent,
        own: &Hooks,
        dir: &Path,
        installed: &mut [Installation],
    ) -> Option<Self> {
        let search = Search {
            agent,
            agent_discovery: agent.adapter().discovery(),
            agents_layers: true,
            ..own.host.search().clone()
        };
        match config::load(&search, dir) {
            Ok(mut config) => {
                // Those about hookbox's own layers are reported with those layers.
                config
                    .diagnostics
                    .retain(|new| own.diagnostics().all(|known| known != new));
                Some(Self { agent, config })
            }
            Err(error) => {
                let message = format!("{agent} would not start: {error}");
                let problem = problem(DiagnosticCode::Invalid, message, "fix that file");
                for installation in installed {
                    installation.problems.push(problem.clone());
                }
                None
            }
        }
    }

    /// Adds a problem to each installation that the agent would not load, or that `not_approved`
    /// finds one with. Then lists the agent's other hooks.
    pub fn check(
        &self,
        installed: &mut [Installation],
        not_approved: impl Fn(&Hook) -> Option<Diagnostic>,
    ) -> NativeHooks {
        let mut warnings = self.config.diagnostics.clone();
        for installation in installed {
            let found = if let Some(refusal) = &self.config.refusal {
                Some(problem(DiagnosticCode::Invalid, refusal, "fix that hook"))
            } else if let Some(hook) = self.find(installation) {
                not_approved(hook).map(|problem| problem.in_file(&installation.file))
            } else {
                // The problem quotes the warnings about its file.
                warnings.retain(|warning| !is_about(warning, &installation.file));
                Some(self.not_loaded(installation))
            };
            installation.problems.extend(found);
        }
        let running = self
            .native_hooks()
            .filter(|hook| hook.held_back().is_none());
        let commands = running.filter_map(|hook| {
            Some(NativeCommand {
                event: hook.event,
                file: hook.origin.file().to_owned(),
                command: CommandLine::Shell(hook.command()?.to_owned()),
                matcher: match hook.owner {
                    Owner::Adapter => None,
                    _ => hook.matcher().map(str::to_owned),
                },
            })
        });
        NativeHooks {
            commands: commands.collect(),
            warnings,
        }
    }

    /// The hooks in the agent's files, apart from hookbox's entries.
    pub fn native_hooks(&self) -> impl Iterator<Item = &Hook> {
        let hooks = self.config.hooks.iter();
        hooks.filter(|hook| !matches!(hook.owner, Owner::Hookbox(_)))
    }

    fn find(&self, installation: &Installation) -> Option<&Hook> {
        self.config.calls_to_hookbox.iter().find(|hook| {
            hook.event == installation.hook.event
                && hook.command() == Some(&installation.hook.line)
                && is_same_file(hook.origin.file(), &installation.file)
        })
    }

    fn not_loaded(&self, installation: &Installation) -> Diagnostic {
        let Installation { file, scope, .. } = installation;
        let mut message = format!(
            "{} would not load hookbox from {}",
            self.agent,
            file.display()
        );
        let mut fix = "do as that says".to_owned();
        for cause in self
            .config
            .diagnostics
            .iter()
            .filter(|cause| is_about(cause, file))
        {
            message += &format!("\n{cause}");
            if *scope == Scope::User && cause.code() == DiagnosticCode::HooksSwitchedOff {
                let install_managed = reinstall_advice(self.agent, Scope::Managed);
                fix += &format!(", or {install_managed}, which a project cannot switch off");
            }
        }
        problem(DiagnosticCode::Installation, message, fix)
    }
}

fn is_about(diagnostic: &Diagnostic, file: &Path) -> bool {
    diagnostic
        .file()
        .is_some_and(|other| is_same_file(other, file))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}
