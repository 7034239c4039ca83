//! `hookbox install` and `hookbox uninstall`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::options::GlobalArgs;
use super::terminal::{self, say};
use super::{doctor, import, runtime};
use crate::agents::settings::{ChangeKind, Scope, Settings};
use crate::manage::import::stopped_by_uninstall;
use crate::manage::install::{self, FileReport, Options, Report};
use crate::manage::package::Package;
use crate::manage::precompile;
use crate::protocol::Agent;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The agent whose settings to edit
    #[arg(value_enum, default_value_t)]
    agent: Agent,
    /// For every user of this machine, in the administrator's settings
    #[arg(long)]
    managed: bool,
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct InstallArgs {
    #[command(flatten)]
    common: Args,
    /// For a package: write only below DIR, as if it were the root of the machine
    #[arg(long, value_name = "DIR", requires = "managed")]
    destdir: Option<PathBuf>,
}

impl Args {
    fn options(&self) -> Options {
        Options {
            managed: self.managed,
            dry_run: self.dry_run,
        }
    }
}

pub(super) fn install(args: &InstallArgs, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    match &args.destdir {
        Some(dir) => install_into_package(&args.common, dir, global),
        None => install_here(&args.common, global),
    }
}

fn install_into_package(args: &Args, dir: &Path, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let package = Package::new(dir, global.system_dir.as_deref())?;
    let (report, program) = package.install(args.agent, args.options())?;
    print_report(&report, args.dry_run)?;
    say!(
        "Once the package is installed, {} calls {program}.",
        args.agent
    )?;
    Ok(ExitCode::SUCCESS)
}

fn install_here(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let agent = args.agent;
    let hooks = doctor::own_hooks(agent, global)?;
    let invocation = install::this_program(agent, global.system_dir.as_deref())?;
    let report = install::install(&Settings::new(agent, &hooks), &invocation, args.options())?;
    if report.covered_by_managed {
        say!(
            "An administrator has installed hookbox in {agent} for everyone, so it needs no \
             entries of yours."
        )?;
    }
    print_report(&report, args.dry_run)?;
    if args.dry_run {
        if let Some(advice) = agent.adapter().approval_advice(report.scope) {
            say!("{advice}")?;
        }
        return Ok(ExitCode::SUCCESS);
    }

    let components = precompile::uncompiled(&hooks);
    if !components.is_empty() && !hooks.host.search().dirs.is_another_users_home() {
        say!("Compiling the policies, once...")?;
        let warnings =
            runtime::block_on(async { Ok(precompile::compile(&hooks, &components).await) })?;
        warnings.iter().for_each(terminal::warn);
    }
    doctor::print_steps_left(&hooks, agent)?;
    if hooks.iter().next().is_none() {
        let layer = if args.managed { " --managed" } else { "" };
        say!("No policy is set up here yet. To add one: hookbox add recommended{layer}")?;
    }
    say!("Start a new session of the agent. `hookbox doctor` checks the whole set-up.")?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn uninstall(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let agent = args.agent;
    let hooks = doctor::own_hooks(agent, global)?;
    let stopped = stopped_by_uninstall(agent, &hooks, args.options().scope(agent));
    let report = install::uninstall(&Settings::new(agent, &hooks), args.options())?;
    print_report(&report, args.dry_run)?;
    import::print_stopped(agent, &stopped)?;
    if report.files.is_empty() {
        say!(
            "hookbox is not in the {} settings of {agent}.",
            report.scope
        )?;
    }
    if args.managed {
        say!("To keep it for yourself alone: hookbox install {agent}")?;
    }
    if report.covered_by_managed {
        say!("It is still installed for everyone: sudo hookbox uninstall {agent} --managed")?;
    }
    for (other, scope) in install::installed_elsewhere(&Settings::new(agent, &hooks)) {
        let command = match scope {
            Scope::Managed => format!("sudo hookbox uninstall {other} --managed"),
            Scope::User | Scope::Project => format!("hookbox uninstall {other}"),
        };
        say!(
            "hookbox is still installed in {other}, whose calls would be blocked if you deleted \
             the program. To remove it there too: {command}"
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn print_report(report: &Report, dry_run: bool) -> anyhow::Result<()> {
    for file in &report.files {
        if dry_run {
            print_planned(file)?;
        } else {
            print_done(file)?;
        }
        for note in &file.notes {
            say!("note: {note}")?;
        }
    }
    report.warnings.iter().for_each(terminal::warn);
    Ok(())
}

fn print_done(file: &FileReport) -> anyhow::Result<()> {
    let path = file.path.display();
    match file.change {
        ChangeKind::Added if file.entries.is_empty() => say!("Added hookbox to {path}."),
        ChangeKind::Added => say!(
            "Added hookbox to {path}, for {} events.",
            file.entries.len()
        ),
        ChangeKind::Updated => say!("Updated hookbox's entries in {path}."),
        ChangeKind::Removed => say!("Removed hookbox from {path}."),
        ChangeKind::Unchanged => say!("{path} needs no change."),
    }
}

fn print_planned(file: &FileReport) -> anyhow::Result<()> {
    let path = file.path.display();
    match file.change {
        ChangeKind::Added if file.entries.is_empty() => say!("Would add hookbox to {path}.")?,
        ChangeKind::Added => say!("Would add hookbox to {path}:")?,
        ChangeKind::Updated => say!("Would update hookbox's entries in {path}:")?,
        ChangeKind::Removed => return say!("Would remove hookbox from {path}."),
        ChangeKind::Unchanged => return say!("{path} needs no change."),
    }
    for entry in &file.entries {
        say!("  {:18}  {}", entry.event, entry.line)?;
    }
    Ok(())
}
