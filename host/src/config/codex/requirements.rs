//! An administrator's `requirements.toml`, and the switches that hold hooks back.

use std::fmt::Display;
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
    found: ParsedHooks,
}

/// For each switch that is thrown, where that is and how to undo it.
pub(super) struct Switches {
    hooks_off: Option<String>,
    managed_only: Option<String>,
    plugins_off: Option<String>,
}

impl Requirements {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let Some(document) = Document::read(path, Format::Toml)? else {
            return Ok(Self::default());
        };
        let root = document.parse()?;
        let dir: Option<PathBuf> = (root.get("hooks"))
            .map_or(Ok(None), |it| settings::value(&document, it, MANAGED_DIR))?;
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
            found,
        })
    }

    pub fn switches(&self, layers: &Features) -> Switches {
        let off = |switch: Option<&Switch>, what: &str| {
            let Switch { origin, .. } = switch.filter(|switch| !switch.on)?;
            Some(format!(
                "{origin} switches {what} off: set it to true to run them"
            ))
        };
        let plugins = self.features.plugins.as_ref().or(layers.plugins.as_ref());
        Switches {
            hooks_off: off(self.features.hooks().or(layers.hooks()), "Codex's hooks"),
            managed_only: self.managed_only.as_ref().map(|origin| {
                format!("{origin} allows only managed hooks: ask an administrator to add them")
            }),
            plugins_off: off(plugins, "plugins"),
        }
    }

    /// Adds the required hooks, unless there is a reason to hold them back.
    pub fn load(self, config: &mut Config, hold_back: Option<&str>) {
        let mut found = self.found;
        if let Some(why) = hold_back {
            let warning = found.has_group.then(|| held_back("requirements.toml", why));
            return config.diagnostics.extend(warning);
        }
        config.refusal = (!found.skipped.is_empty()).then(|| {
            let skipped = found.skipped.remove(0).to_error();
            skipped.and("It is required, so no session starts until that is mended")
        });
        config.add(found);
    }
}

impl Switches {
    /// Why the hooks from `source` do not load.
    pub fn hold_back(&self, source: Source) -> Option<&str> {
        let is_managed = matches!(source, Source::System | Source::Managed);
        (self.hooks_off.as_deref())
            .or(self.managed_only.as_deref().filter(|_| !is_managed))
            .or(self
                .plugins_off
                .as_deref()
                .filter(|_| source == Source::Plugin))
    }
}

pub(super) fn held_back(what: impl Display, why: &str) -> Diagnostic {
    Diagnostic::new(
        DiagnosticCode::HooksSwitchedOff,
        Effect::HooksSkipped,
        format!("the hooks of {what} will not run, as {why}"),
    )
}
