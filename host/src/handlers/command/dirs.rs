//! Where a command hook of hookbox's layers runs, and which project it is told of.

use std::env;
use std::path::{Path, PathBuf};

use crate::config::git::Checkout;
use crate::config::{CommandHandler, HookboxLayer, Source};
use crate::protocol::{Dialect, Event};

const PROJECT_VARIABLE: &str = "HOOKBOX_PROJECT";
/// Many hooks find their scripts through this variable, so it is set under every agent.
const SCRIPTS_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// The directories around one hook.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dirs<'a> {
    /// Where the agent started.
    pub start: &'a Path,
    pub project: &'a Path,
    /// `None` outside hookbox's layers, where Codex's rules apply exactly.
    pub layer: Option<&'a HookboxLayer>,
}

impl Dirs<'_> {
    pub(super) fn variables(&self) -> Vec<(&'static str, PathBuf)> {
        if self.layer.is_none() {
            return Vec::new();
        }
        // Claude Code's own value is where it started. A hook moved from its settings keeps that.
        let is_inherited = env::var_os(SCRIPTS_VARIABLE).is_some_and(|dir| dir == self.start);
        let scripts = match self.beside_project_layer() {
            Some(dir) => dir,
            None if is_inherited => self.start,
            None => self.project,
        };
        vec![
            (PROJECT_VARIABLE, self.project.into()),
            (SCRIPTS_VARIABLE, scripts.into()),
        ]
    }

    pub(super) fn working_dir(&self, handler: &CommandHandler, event: &Event) -> PathBuf {
        let followed = match handler.dialect {
            Dialect::ClaudeCode => self.current_dir_in_project(event),
            Dialect::Codex => None,
        };
        let dir = followed.unwrap_or_else(|| self.start.into());
        match self.beside_project_layer() {
            Some(top) if top != dir && names_file_only_in(top, &dir, &words_of(handler)) => {
                top.into()
            }
            _ => dir,
        }
    }

    /// The directory that holds the `.hookbox/` of a project's hook.
    fn beside_project_layer(&self) -> Option<&Path> {
        let layer = self.layer.filter(|layer| layer.source == Source::Project)?;
        layer.dir.parent()
    }

    /// The event's `cwd`, if that is in the project or one of its worktrees. The model chooses it,
    /// and anywhere else it could put a script of its own in place of the hook's.
    fn current_dir_in_project(&self, event: &Event) -> Option<PathBuf> {
        // A repository inside the layer's project may be a stranger's clone.
        self.layer.filter(|layer| layer.outer_project.is_none())?;
        let cwd = dunce::canonicalize(self.start.join(&*event.text("cwd")?)).ok()?;
        let project = dunce::canonicalize(self.project).ok()?;
        let is_inside = cwd.starts_with(&project)
            || repository(&cwd).is_some_and(|it| Some(it) == repository(&project));
        (is_inside && cwd.is_dir()).then_some(cwd)
    }
}

/// The git directory that the checkout around `dir` shares with its worktrees.
fn repository(dir: &Path) -> Option<PathBuf> {
    Some(Checkout::around(dir)?.common_dir)
}

fn words_of(handler: &CommandHandler) -> Vec<String> {
    match &handler.args {
        Some(args) => [std::slice::from_ref(&handler.command), args].concat(),
        None => shlex::Shlex::new(&handler.command).collect(),
    }
}

/// Whether a command names a relative file, or changes to a relative directory, that exists in
/// `top` and is missing from `dir`.
fn names_file_only_in(top: &Path, dir: &Path, words: &[String]) -> bool {
    // A word may still have an operator attached, or be a script, as in `sh -c './a.sh; ./b.sh'`.
    let is_separator = |c: char| c.is_whitespace() || ";&|<>()=`".contains(c);
    let parts = words.iter().flat_map(|word| word.split(is_separator));
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    let names = words
        .iter()
        .map(String::as_str)
        .chain(parts.iter().copied());
    let files = names.filter(|name| top.join(name).is_file());
    let changed_to = parts
        .windows(2)
        .filter(|pair| pair[0] == "cd")
        .map(|pair| pair[1]);
    let dirs = changed_to.filter(|name| top.join(name).is_dir());
    files
        .chain(dirs)
        .any(|name| Path::new(name).is_relative() && !dir.join(name).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_counts_only_after_cd() {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir(top.path().join("scripts")).unwrap();
        let moves = |command: &str| {
            let words: Vec<_> = shlex::Shlex::new(command).collect();
            names_file_only_in(top.path(), &top.path().join("src"), &words)
        };
        assert!(moves("cd scripts && ./guard.sh") && moves("(cd ./scripts; make)"));
        assert!(!moves("echo scripts") && !moves("cd missing"));
    }
}
