//! An administrator's `requirements.toml`, and the switches that keep hooks from loading.

use std::path::{Path, PathBuf};

use super::layer::inline_hooks;
use super::settings::{self, Features, Switch};
use crate::config::{Config, ParsedHooks, Source};
use crate::diagnostic::{ConfigError, Diagnostic, DiagnosticCode, Effect, Origin};
use crate::document::{Document, Format};

const MANAGED_ONLY: &str = "allow_managed_hooks_only";
const MANAGED_DIR: &str = if cfg!(windows) {
    "windows_managed_dir"
} else {
    "managed_dir"
};

#[derive(Default)]
pub(super) struct Requirements {
    /// These win over every layer's.
    features: Features,
    /// Where only managed hooks are allowed, if they are.
    managed_only: Option<Origin>,
    file: PathBuf,
    found: ParsedHooks,
}

/// The settings that keep some hooks from loading.
pub(super) struct Switches {
    hooks_off: Option<OffSwitch>,
    managed_only: Option<OffSwitch>,
    plugins_off: Option<OffSwitch>,
}

pub(super) struct OffSwitch {
    code: DiagnosticCode,
    /// Where it is set, and what it does.
    cause: String,
    fix: &'static str,
}

impl Requirements {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let Some(document) = Document::read(path, Format::Toml)? else {
            return Ok(Self::default());
        };
        let root = document.parse()?;
        let dir: Option<PathBuf> = match root.get("hooks") {
            Some(hooks) => settings::value(&document, hooks, MANAGED_DIR)?,
            None => None,
        };
        let origin = dir.as_deref().filter(|dir| dir.is_absolute());
        let found = inline_hooks(&document, &root, Source::System, origin.unwrap_or(path));
        if let Some((_, error)) = found.errors.first() {
            return Err(error.clone());
        }
        let mut features = Features::default();
        features.read(&document, &root)?;

        let is_on = settings::value(&document, &root, MANAGED_ONLY)? == Some(true);
        let managed_only = root.get(MANAGED_ONLY).filter(|_| is_on);
        Ok(Self {
            features,
            managed_only: managed_only.map(|node| document.origin.at(node.at)),
            file: path.to_owned(),
            found,
        })
    }

    pub fn switches(&self, layers: &Features) -> Switches {
        let off = |switch: Option<&Switch>, what: &str| {
            let Switch { origin, .. } = switch.filter(|switch| !switch.on)?;
            Some(OffSwitch {
                code: DiagnosticCode::HooksSwitchedOff,
                cause: format!("{origin} switches {what} off"),
                fix: "set it to true to run them",
            })
        };
        let plugins = self.features.plugins.as_ref().or(layers.plugins.as_ref());
        Switches {
            hooks_off: off(self.features.hooks().or(layers.hooks()), "Codex's hooks"),
            managed_only: self.managed_only.as_ref().map(|origin| OffSwitch {
                code: DiagnosticCode::NotAllowed,
                cause: format!("{origin} allows only managed hooks"),
                fix: "ask an administrator to add them",
            }),
            plugins_off: off(plugins, "plugins"),
        }
    }

    /// Adds the required hooks, unless `switch` keeps them from loading.
    pub fn load(self, config: &mut Config, switch: Option<&OffSwitch>) {
        let mut found = self.found;
        if let Some(switch) = switch {
            if found.has_group {
                config.diagnostics.push(switch.skips_file(&self.file));
            }
            return;
        }
        if !found.skipped.is_empty() {
            let error = found.skipped.remove(0).to_error();
            config.refusal =
                Some(error.and("It is required, so no session starts until that is fixed"));
        }
        config.add(found);
    }
}

impl Switches {
    /// The switch that keeps the hooks from `source` from loading.
    pub fn blocking(&self, source: Source) -> Option<&OffSwitch> {
        let hooks_off = self.hooks_off.as_ref();
        let managed_only = self.managed_only.as_ref();
        match source {
            Source::System | Source::Managed => hooks_off,
            Source::Plugin => hooks_off.or(managed_only).or(self.plugins_off.as_ref()),
            _ => hooks_off.or(managed_only),
        }
    }
}

impl OffSwitch {
    pub fn skips_file(&self, file: &Path) -> Diagnostic {
        self.skips("its hooks").in_file(file)
    }

    pub fn skips_plugin(&self, id: &str) -> Diagnostic {
        self.skips(&format!("the hooks of the plugin {id}"))
    }

    fn skips(&self, hooks: &str) -> Diagnostic {
        let message = format!("{hooks} will not run, as {}", self.cause);
        Diagnostic::new(self.code, Effect::HooksSkipped, message).with_fix(self.fix)
    }
}
