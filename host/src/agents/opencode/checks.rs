//! Whether OpenCode would load hookbox's plugin. It says nothing when it skips one.

use serde_json::Value;

use super::install::{PLUGIN, PLUGIN_ID};
use super::{OpenCode, config_files};
use crate::agents::inspection::{
    Checks, Installation, NativeHooks, Probe, SettingsFile, problem, reinstall_advice,
    switched_off, switched_off_by_variable,
};
use crate::agents::is_switched_on;
use crate::agents::settings::{Install as _, InstalledHook, Scope, Settings};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::document::EditableFile;
use crate::protocol::Agent;
use crate::session::Hooks;

const NO_PLUGINS: &str = "OPENCODE_PURE";

impl Checks for OpenCode {
    fn weakness(&self, _hook: &InstalledHook) -> Option<String> {
        None
    }

    fn check(
        &self,
        own: &Hooks,
        files: &[SettingsFile],
        installed: &mut [Installation],
    ) -> NativeHooks {
        let settings = Settings::new(Agent::OpenCode, own);
        for SettingsFile { scope, file } in files {
            let mut problems = Vec::from_iter(changed_code(*scope, file));
            if is_switched_on(NO_PLUGINS) {
                problems.push(switched_off_by_variable(NO_PLUGINS));
            }
            problems.extend(match scope {
                Scope::Managed => not_listed(&settings, files),
                Scope::User | Scope::Project => excluded(&settings, own, file),
            });
            for entry in installed.iter_mut().filter(|entry| entry.file == file.path) {
                entry.problems.extend(problems.iter().cloned());
            }
        }
        NativeHooks::default()
    }

    fn project_dir_variable(&self) -> Option<&'static str> {
        None
    }

    fn runs_identical_handlers_once(&self) -> bool {
        false
    }

    fn may_probe_project(&self, _installation: &Installation) -> bool {
        false
    }

    fn probe(&self, hook: &InstalledHook, own: &Hooks) -> Probe {
        Probe::of_handler(hook, own.host.shell(), own)
    }

    fn fix_for_failed_probe(&self, scope: Scope) -> String {
        reinstall_advice(Agent::OpenCode, scope)
    }
}

/// OpenCode skips a plugin that does not parse, and only hookbox's own code is known to.
fn changed_code(scope: Scope, plugin: &EditableFile) -> Option<Diagnostic> {
    (!plugin.has_script(PLUGIN)).then(|| {
        let message = "this plugin has been edited, or another version of hookbox wrote it";
        let fix = reinstall_advice(Agent::OpenCode, scope);
        problem(DiagnosticCode::Installation, message, fix).in_file(&plugin.path)
    })
}

fn not_listed(settings: &Settings<'_>, files: &[SettingsFile]) -> Option<Diagnostic> {
    let listing = OpenCode.listing(settings, Scope::Managed)?;
    (!files.iter().any(|it| listing.is_in(&it.file))).then(|| {
        let name = listing.file_name;
        let message = format!("the managed {name} does not list the plugin, so version 1 skips it");
        let fix = reinstall_advice(Agent::OpenCode, Scope::Managed);
        problem(DiagnosticCode::Installation, message, fix)
    })
}

/// In version 2, `-ID` or `-PREFIX*` in a list of plugins switches off any but an administrator's.
/// The last item that names a plugin counts.
fn excluded(settings: &Settings<'_>, own: &Hooks, plugin: &EditableFile) -> Option<Diagnostic> {
    let id = plugin.get(PLUGIN_ID)?.as_str()?;
    let names_plugin = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => id.starts_with(prefix),
        None => pattern == id,
    };
    let mut found = None;
    for path in config_files(settings.dirs, &own.dir) {
        let Ok(file) = settings.read_file(&path) else {
            continue;
        };
        let items = file.list("/plugin").iter().chain(file.list("/plugins"));
        for item in items.filter_map(Value::as_str) {
            if item.strip_prefix('-').is_some_and(names_plugin) {
                let what = format!("in version 2, the plugin list's {item:?}");
                found = Some(switched_off(what, "remove that item").in_file(&path));
            } else if names_plugin(item) {
                found = None;
            }
        }
    }
    found
}
