//! The git configuration that a call gives, for its later git commands.

use super::{WalkResult, Walker};
use crate::path::Path;
use crate::shell::{Command, Git, Word};

/// What one `git config` has set.
pub(super) struct Setting {
    key: Word,
    value: Word,
    /// Where it was set. `None` if it holds for every repository.
    directory: Option<Path>,
    remote: bool,
}

impl Walker<'_> {
    /// Gives a git command the settings that apply to it, and remembers those that it makes.
    pub fn configure_git(&mut self, command: &mut Command) -> WalkResult {
        let Some(git) = command.git() else {
            return Ok(());
        };
        let mut config = Vec::new();
        if !self.git_settings.is_empty() {
            let cwd = git.cwd();
            self.spend(self.git_settings.len() * (64 + cwd.as_str().len()))?;
            let applying = self
                .git_settings
                .iter()
                .filter(|it| it.applies(&cwd, command.remote));
            config.extend(applying.map(|it| (it.key.clone(), it.value.clone())));
        }
        config.extend(from_environment(command));
        self.spend(
            config
                .iter()
                .map(|(key, value)| key.weight() + value.weight())
                .sum(),
        )?;
        match git.subcommand() {
            "config" => self.git_config(&git, command.remote),
            "remote" => self
                .git_settings
                .extend(mirror_remote(&git, command.remote)),
            _ => {}
        }
        command.git_config = config;
        Ok(())
    }

    fn git_config(&mut self, git: &Git<'_>, remote: bool) {
        let options = git.options("-f --file --type --default --comment --value");
        if options.has("--get --get-all --get-regexp --get-urlmatch -l --list") {
            return;
        }
        let (key, value) = match options.operands() {
            [action, key, value] if *action == "set" => (*key, Some(*value)),
            [action, key] if *action == "unset" => (*key, None),
            [key, ..] if options.has("--unset --unset-all") => (*key, None),
            [key, value, ..] if key.as_str().contains('.') => (*key, Some(*value)),
            _ => return,
        };
        let directory = (!options.has("--global --system")).then(|| git.cwd());
        if !options.has("--add --append") {
            self.git_settings.retain(|old| {
                let is_same_key = old.key.as_str().eq_ignore_ascii_case(key.as_str());
                !(is_same_key && old.directory == directory && old.remote == remote)
            });
        }
        self.git_settings.extend(value.map(|value| Setting {
            key: key.clone(),
            value: value.clone(),
            directory,
            remote,
        }));
    }
}

impl Setting {
    /// Two directories may be in one repository if either is below the other.
    fn applies(&self, cwd: &Path, remote: bool) -> bool {
        let is_near = |directory: &Path| cwd.is_within(directory) || directory.is_within(cwd);
        self.remote == remote && self.directory.as_ref().is_none_or(is_near)
    }
}

/// `git remote add --mirror NAME URL` sets `remote.NAME.mirror`.
fn mirror_remote(git: &Git<'_>, remote: bool) -> Option<Setting> {
    let options = git.options("-t -m");
    let [action, name, ..] = options.operands() else {
        return None;
    };
    let for_pushes =
        options.has("--mirror") && options.value("--mirror").is_none_or(|it| it == "push");
    (*action == "add" && for_pushes).then(|| Setting {
        key: Word::new(&format!("remote.{name}.mirror")),
        value: Word::new("true"),
        directory: Some(git.cwd()),
        remote,
    })
}

/// `GIT_CONFIG_KEY_0` and `GIT_CONFIG_VALUE_0`, and so on up to `GIT_CONFIG_COUNT`.
fn from_environment(command: &Command) -> impl Iterator<Item = (Word, Word)> {
    let count = command
        .var("GIT_CONFIG_COUNT")
        .and_then(|it| it.as_str().parse().ok());
    (0..count.unwrap_or(0_usize)).map_while(|index| {
        let key = command.var(&format!("GIT_CONFIG_KEY_{index}"))?;
        let value = command.var(&format!("GIT_CONFIG_VALUE_{index}"))?;
        Some((key.clone(), value.clone()))
    })
}
