//! `install --managed --destdir`: writing an administrator's settings into the files of a package.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, ensure};

use super::install::{self, Options, Report};
use crate::agents::settings::{Invocation, Scope, Settings};
use crate::config::without_dots;
use crate::dirs::Dirs;
use crate::protocol::Agent;
use crate::{files, platform};

/// Where packages put programs.
const PROGRAM_DIRS: [&str; 3] = ["usr/bin", "usr/local/bin", "bin"];

/// A directory that stands for the root of the machine on which the package will be installed.
pub(crate) struct Package {
    /// Without links.
    root: PathBuf,
    /// The directories of that machine. It has no user, so nothing goes into a home.
    dirs: Dirs,
    has_own_system_dir: bool,
}

impl Package {
    /// `system_dir` is on the target machine, unless it is inside `destdir`.
    pub fn new(destdir: &Path, system_dir: Option<&Path>) -> anyhow::Result<Self> {
        let root = path::absolute(destdir)
            .and_then(|dir| files::resolve_links(&dir))
            .with_context(|| format!("cannot use {}", destdir.display()))?;
        let usual = platform::system_dir();
        let system = match system_dir.map(path::absolute).transpose()? {
            Some(dir) => on_target(&dir, &root).unwrap_or_else(|| without_dots(&dir)),
            None => usual.clone(),
        };
        Ok(Self {
            root,
            has_own_system_dir: system != usual,
            dirs: Dirs {
                system,
                home: None,
                config: None,
                state: None,
                cache: None,
                follows_variables: false,
            },
        })
    }

    /// Gives what was written, and the program that the entries call.
    pub fn install(&self, agent: Agent, options: Options) -> anyhow::Result<(Report, String)> {
        let settings = self.settings(agent)?;
        let system_dir = self.has_own_system_dir.then_some(&*self.dirs.system);
        let packaged = self.packaged_program();
        let invocation = match &packaged {
            Some(program) => install::invocation(agent, program.clone(), system_dir)?,
            None => install::this_program(agent, system_dir)?,
        };
        let mut report = install::write_entries(&settings, &invocation, options)?;
        let Invocation { program, .. } = invocation;
        if packaged.is_none() {
            let message = format!(
                "the entries call {program}, which is not in the package, and an agent that \
                 cannot find it blocks every call"
            );
            let fix = format!(
                "make sure that each machine has it, or copy it to {} and run this again",
                self.root.join(PROGRAM_DIRS[0]).display()
            );
            let warning = install::advisory(message).with_fix(fix);
            report.warnings.push(warning);
        }
        Ok((report, program))
    }

    /// Fails if a link would lead a write out of the package.
    fn settings(&self, agent: Agent) -> anyhow::Result<Settings<'_>> {
        let settings = Settings {
            agent,
            dirs: &self.dirs,
            project: &self.root,
            destdir: Some(&self.root),
        };
        for file in settings.files(Scope::Managed) {
            let real = files::resolve_links(&file)
                .with_context(|| format!("cannot write {}", file.display()))?;
            ensure!(
                real.starts_with(&self.root),
                "{} leads out of the package, to {}, so nothing was written",
                file.display(),
                real.display()
            );
        }
        Ok(settings)
    }

    /// Where the package installs hookbox: the program that is running, if that is in the package,
    /// or else a copy in one of the usual directories.
    fn packaged_program(&self) -> Option<PathBuf> {
        let name = install::program_name();
        let running = install::program_path(&name).into_iter();
        let copies = PROGRAM_DIRS.map(|dir| self.root.join(dir).join(&name));
        running
            .chain(env::current_exe())
            .chain(copies)
            // A link's target may exist only once the package is installed.
            .filter(|program| program.symlink_metadata().is_ok())
            .find_map(|program| on_target(&program, &self.root))
    }
}

/// What `path` is called once the package is installed. `None` if it is not below `root`.
fn on_target(path: &Path, root: &Path) -> Option<PathBuf> {
    // If the last part is a link, the package has that link too.
    let dir = files::resolve_links(path.parent()?).ok()?;
    let inside = dir.strip_prefix(root).ok()?.join(path.file_name()?);
    Some(root.ancestors().last()?.join(inside))
}
