//! `hookbox init`

use std::process::ExitCode;

use anyhow::ensure;

use super::confirm::Answers;
use super::options::GlobalArgs;
use super::terminal::{self, hanging, say};
use super::transfer::TransferArgs;
use super::{doctor, exit_code, install, runtime};
use crate::agents::settings::ChangeKind;
use crate::host::Host;
use crate::manage::hooks::add::add;
use crate::manage::init::{self, AgentPlan, FoundAgent, PackPlan, Plan, RecommendedPacks};
use crate::protocol::Agent;
use crate::session::Hooks;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
}

/// What has come of the plan so far.
#[derive(Debug, Default)]
struct Progress {
    installed_in: Vec<Agent>,
    steps_left: Vec<String>,
    has_failed: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let host = global.builder().one_shot().build();
    let own = doctor::own_hooks(Agent::default(), global)?;
    let plan = Plan::new(&host, &own, global.system_dir.as_deref());
    plan.agents.iter().try_for_each(print_agent_plan)?;
    print_pack_plan(&plan.packs)?;
    say!()?;
    if !plan.changes_anything() {
        say!("There is nothing to change.")?;
    } else if !args.yes {
        ensure!(
            terminal::is_interactive(),
            "nothing was changed, because there is no terminal to ask on: pass --yes"
        );
        let is_agreed = terminal::confirm("Make these changes?")?;
        ensure!(is_agreed, "nothing was changed");
    }

    let mut progress = Progress::default();
    progress.add_packs(&plan.packs, &host, global)?;
    for found in &plan.agents {
        progress.install(found, &own, global)?;
    }
    if plan.agents.is_empty() {
        let names = Agent::ALL.map(Agent::name).join(", ");
        progress.steps_left.push(format!(
            "No agent was found, so nothing is guarded yet. Install one and run `hookbox init` \
             again, or run `hookbox install AGENT` with one of: {names}."
        ));
    }
    progress.check_up(global)?;
    if plan.agents.iter().any(|it| it.plan.changes_anything()) && !progress.installed_in.is_empty()
    {
        let step = "Start a new session of each agent. One that is running may not call hookbox.";
        progress.steps_left.push(step.into());
    }
    progress.print_steps_left()?;
    Ok(exit_code(!progress.has_failed))
}

fn print_agent_plan(found: &FoundAgent) -> anyhow::Result<()> {
    say!("Found {} ({})", found.agent, found.found_at.display())?;
    let report = match &found.plan {
        AgentPlan::Install(report) => report,
        AgentPlan::InProjectOnly { .. } => {
            return say!("  It reads hooks only from each project, which `init` leaves alone.");
        }
        AgentPlan::Broken(error) => {
            return say!("  It is left out: {}", hanging(&format!("{error:#}"), 4));
        }
    };
    if report.covered_by_managed {
        say!("  An administrator has installed hookbox in it for everyone.")?;
    }
    for file in &report.files {
        let (path, events) = (file.path.display(), file.entries.len());
        match file.change {
            ChangeKind::Added => say!("  Will add hookbox to {path}, for {events} events."),
            ChangeKind::Updated => say!("  Will update hookbox's entries in {path}."),
            ChangeKind::Removed => say!("  Will remove hookbox's spare entries from {path}."),
            ChangeKind::Unchanged => say!("  {path} needs no change."),
        }?;
    }
    Ok(())
}

fn print_pack_plan(plan: &PackPlan) -> anyhow::Result<()> {
    say!("The recommended packs, for all your projects")?;
    let RecommendedPacks {
        layer_dir,
        to_add,
        removed,
    } = match plan {
        PackPlan::Add(packs) => packs,
        PackPlan::NotAllowed => {
            return say!("  They are left out: an administrator allows only managed hooks.");
        }
        PackPlan::Broken(error) => {
            return say!("  They are left out: {}", hanging(&format!("{error:#}"), 4));
        }
    };
    if to_add.is_empty() {
        say!("  {} needs no change.", layer_dir.display())?;
    } else {
        say!("  Will add these to {}:", layer_dir.display())?;
        to_add.iter().try_for_each(|pack| say!("    {pack}"))?;
    }
    for pack in removed {
        say!("  You removed {pack}, so it stays out. To have it back: hookbox add --user {pack}")?;
    }
    Ok(())
}

impl Progress {
    fn add_packs(
        &mut self,
        plan: &PackPlan,
        host: &Host,
        global: &GlobalArgs,
    ) -> anyhow::Result<()> {
        const FAILED: &str = "the recommended packs were not added";
        let request = match plan {
            PackPlan::Add(packs) => packs.request(),
            PackPlan::NotAllowed => None,
            PackPlan::Broken(error) => {
                self.fail(FAILED, error);
                None
            }
        };
        let Some(request) = request else {
            return Ok(());
        };
        // Built-in packs ask for no grant, and need no download.
        let (answers, transfer) = (Answers::AlwaysYes, TransferArgs::default());
        match runtime::block_on(add(
            host,
            &global.start_dir(),
            &request,
            &answers,
            &transfer,
        )) {
            Ok(report) => {
                say!("Added the packs, and trusted them.")?;
                report.warnings.iter().for_each(terminal::warn);
            }
            Err(error) => self.fail(FAILED, &error),
        }
        Ok(())
    }

    fn install(
        &mut self,
        found: &FoundAgent,
        own: &Hooks,
        global: &GlobalArgs,
    ) -> anyhow::Result<()> {
        let agent = found.agent;
        let failed = format!("hookbox was not installed in {agent}");
        match &found.plan {
            AgentPlan::Broken(error) => self.fail(&failed, error),
            AgentPlan::InProjectOnly {
                is_installed: false,
            } => self.steps_left.push(format!(
                "{agent}: run `hookbox install {agent}` in each project that you use it in."
            )),
            plan if !plan.changes_anything() => self.installed_in.push(agent),
            _ => match init::install_for_user(agent, own, global.system_dir.as_deref(), false) {
                Ok(report) => {
                    install::print_report(&report, false)?;
                    self.installed_in.push(agent);
                }
                Err(error) => self.fail(&failed, &error),
            },
        }
        Ok(())
    }

    fn check_up(&mut self, global: &GlobalArgs) -> anyhow::Result<()> {
        say!("Checking the set-up, as `hookbox doctor` does...")?;
        let own = doctor::own_hooks(Agent::default(), global)?;
        let checkup =
            runtime::block_on(async { Ok(init::check_up(&own, &self.installed_in).await) })?;
        self.has_failed |= !checkup.is_connected;
        for (part, finding) in checkup.steps_left {
            let fix = finding.fix.map(|fix| format!("\nfix: {fix}"));
            let step = format!("{part}: {}{}", finding.message, fix.unwrap_or_default());
            self.steps_left.push(step);
        }
        Ok(())
    }

    /// Reports what failed, and lets the rest go on.
    fn fail(&mut self, what: &str, error: &anyhow::Error) {
        terminal::error(format_args!("{what}: {error:#}"));
        self.has_failed = true;
        self.steps_left.push(format!(
            "Correct the error above, for which {what}. Then run `hookbox init` again."
        ));
    }

    fn print_steps_left(&self) -> anyhow::Result<()> {
        say!()?;
        if self.steps_left.is_empty() {
            return say!(
                "Nothing is left to do. To see a guard at work: hookbox check 'git push -f'"
            );
        }
        say!("Left to do:")?;
        for (number, step) in (1..).zip(&self.steps_left) {
            say!("{number:3}. {}", hanging(step, 5))?;
        }
        Ok(())
    }
}
