//! What in Gemini's settings keeps hookbox's entries from running.

use std::path::PathBuf;

use super::env_file::{EnvFile, expand_variables};
use super::install::{HOOKS_SWITCH, MANAGED_DIR, PROJECT_FILE};
use super::wire::PROJECT_DIR_VARIABLE;
use super::{GeminiCli, folder_trust};
use crate::agents::inspection::{
    Checks, Installation, NativeHooks, Probe, SettingsFile, reinstall_advice,
    remove_key_or_install_managed, switched_off, switched_off_by_variable,
};
use crate::agents::settings::{InstalledHook, Scope, Settings};
use crate::agents::wire::{Wire as _, dir_in_variable};
use crate::diagnostic::Diagnostic;
use crate::document::EditableFile;
use crate::protocol::Agent;
use crate::session::Hooks;

const OTHER_MANAGED_FILE: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";

impl Checks for GeminiCli {
    fn weakness(&self, hook: &InstalledHook) -> Option<String> {
        if hook.handler["type"] != "command" {
            return Some("lacks `\"type\": \"command\"`, so Gemini CLI skips it".into());
        }
        let seconds = hook.handler["timeout"]
            .as_f64()
            .map(|millis| millis / 1000.0);
        hook.weakness_in_group(&[])
            .or_else(|| hook.early_timeout(seconds, self.default_timeout(None)))
    }

    fn check(
        &self,
        own: &Hooks,
        _files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks {
        let settings = Settings::new(Agent::GeminiCli, own);
        let files = files_in_force(&settings, own);
        let env_file = EnvFile::find(settings.dirs, &own.dir);
        let trust = folder_trust::check(&settings, &files, env_file.as_ref(), &own.dir);
        let other_managed_file = dir_in_variable(OTHER_MANAGED_FILE);
        for entry in installed {
            let mut problems = Vec::from_iter(all_hooks_off(&files));
            problems.extend(
                files
                    .iter()
                    .filter_map(|file| disabled_by_name(file, &entry.hook, env_file.as_ref())),
            );
            problems.extend(trust.clone().err());
            let is_replaced = other_managed_file
                .as_ref()
                .is_some_and(|it| *it != entry.file);
            if entry.scope == Scope::Managed && is_replaced {
                problems.push(switched_off_by_variable(OTHER_MANAGED_FILE));
            }
            entry.problems.extend(problems);
        }
        NativeHooks {
            warnings: trust.ok().flatten().into_iter().collect(),
            ..NativeHooks::default()
        }
    }

    fn project_dir_variable(&self) -> Option<&'static str> {
        Some(PROJECT_DIR_VARIABLE)
    }

    fn runs_identical_handlers_once(&self) -> bool {
        true
    }

    fn may_probe_project(&self, _installation: &Installation) -> bool {
        false
    }

    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe {
        Probe::of_shell_line(hook, own)
    }

    fn fix_for_failed_probe(&self, scope: Scope) -> String {
        reinstall_advice(Agent::GeminiCli, scope)
    }
}

/// The settings that apply, each of which overrides those after it. Gemini reads a project's only
/// from the directory in which it starts, which may be this one or the project's own.
fn files_in_force(settings: &Settings<'_>, own: &Hooks) -> Vec<EditableFile> {
    let mut paths: Vec<PathBuf> = match dir_in_variable(OTHER_MANAGED_FILE) {
        Some(file) => vec![file],
        None => settings.files(Scope::Managed),
    };
    paths.push(own.dir.join(PROJECT_FILE));
    paths.extend(settings.files(Scope::Project));
    paths.extend(settings.files(Scope::User));
    paths.push(MANAGED_DIR.path(settings.dirs).join("system-defaults.json"));
    paths.dedup();
    let files = paths
        .iter()
        .filter_map(|path| settings.read_file(path).ok());
    files.collect()
}

fn all_hooks_off(files: &[EditableFile]) -> Option<Diagnostic> {
    let deciding = files.iter().find(|file| file.get(HOOKS_SWITCH).is_some())?;
    let fix = if deciding.path.ends_with(PROJECT_FILE) {
        remove_key_or_install_managed(Agent::GeminiCli)
    } else {
        "remove that key".into()
    };
    (!deciding.is_true(HOOKS_SWITCH))
        .then(|| switched_off("`hooksConfig.enabled`", fix).in_file(&deciding.path))
}

/// The lists of all files count together, also against an administrator's hook.
fn disabled_by_name(
    file: &EditableFile,
    hook: &InstalledHook,
    env_file: Option<&EnvFile>,
) -> Option<Diagnostic> {
    let name = hook.handler.get("name").unwrap_or(&hook.handler["command"]);
    let name = expand_variables(name.as_str()?, env_file);
    let items = file.list("/hooksConfig/disabled").iter();
    let mut disabled = items.filter_map(|item| Some(expand_variables(item.as_str()?, env_file)));
    disabled.any(|item| item == name).then(|| {
        switched_off("`hooksConfig.disabled`", "take hookbox out of that list").in_file(&file.path)
    })
}
