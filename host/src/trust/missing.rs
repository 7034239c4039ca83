//! The approved hooks whose entries are not in the configuration.

use std::collections::HashSet;
use std::sync::Arc;

use super::format::{ApprovedVersion, Record};
use super::matching::Match;
use super::restore::{restore, restore_guard};
use super::review::{Review, ReviewedHook, TrustState};
use super::warning;
use crate::config::{Allowed, Config, Hook, HookboxLayer, Source};
use crate::diagnostic::Origin;

impl Review {
    /// Adds the approved hooks of `scope` that keep running, though no configured hook has their
    /// record: every component, and the command and MCP guards of a file that is broken.
    pub(super) fn add_missing(&mut self, scope: usize, config: &mut Config) {
        let Some(layer) = self.scopes[scope].layer.clone() else {
            return;
        };
        let matched: HashSet<usize> = self
            .hooks
            .iter()
            .filter(|hook| hook.scope == Some(scope))
            .filter_map(|hook| Some(hook.matched.as_ref()?.record))
            .collect();
        let is_broken = config
            .broken
            .iter()
            .any(|error| error.file().starts_with(&layer.dir));
        let state = if is_broken {
            TrustState::InBrokenFile
        } else {
            TrustState::Removed
        };

        let (mut missing, mut deleted) = (Vec::new(), Vec::new());
        for (index, record) in self.scopes[scope].file.records.iter().enumerate() {
            let Some(version) = record.latest().filter(|_| !matched.contains(&index)) else {
                continue;
            };
            let hook = if version.is_component() {
                restore_component(&layer, version, config)
            } else if !version.is_guard() || config.allowed != Allowed::Everything {
                None
            } else if is_broken {
                restore_from_broken_file(&layer, record, config)
            } else {
                deleted.push(index);
                None
            };
            missing.extend(hook.map(|hook| ReviewedHook {
                hook,
                state: state.clone(),
                pause: record.active_pause(),
                scope: Some(scope),
                matched: Some(Match {
                    record: index,
                    version: None,
                    read_error: None,
                }),
            }));
        }
        self.scopes[scope].deleted = deleted;
        self.insert_missing(scope, missing);
    }

    /// Puts `missing` after the other hooks of its layer, each with a key of its own.
    fn insert_missing(&mut self, scope: usize, mut missing: Vec<ReviewedHook>) {
        if missing.is_empty() {
            return;
        }
        let mut keys: HashSet<_> = self
            .hooks
            .iter()
            .map(|reviewed| reviewed.hook.key.clone())
            .collect();
        for ReviewedHook { hook, .. } in &mut missing {
            let base = hook.key.clone();
            let mut number = 1;
            while !keys.insert(hook.key.clone()) {
                number += 1;
                hook.key = format!("{base}:{number}");
            }
        }
        // Scopes were opened in the order of hookbox's layers, which come before supplied ones.
        let is_in_later_layer = |other: &ReviewedHook| match (other.layer(), other.scope) {
            (Some(_), Some(other_scope)) => other_scope > scope,
            _ => other.hook.source == Source::Supplied,
        };
        let position = match self
            .hooks
            .iter()
            .rposition(|hook| hook.scope == Some(scope))
        {
            Some(last) => last + 1,
            None => self
                .hooks
                .iter()
                .position(is_in_later_layer)
                .unwrap_or(self.hooks.len()),
        };
        self.hooks.splice(position..position, missing);
    }
}

fn restore_component(
    layer: &Arc<HookboxLayer>,
    version: &ApprovedVersion,
    config: &mut Config,
) -> Option<Hook> {
    let hook = restore(layer, &version.definition);
    if hook.is_none() {
        let warning = warning::unknown_event(layer, &version.definition);
        config.diagnostics.push(warning);
    }
    hook
}

/// The command or MCP guard of `record`, if the file that it was in is one that has an error.
fn restore_from_broken_file(
    layer: &Arc<HookboxLayer>,
    record: &Record,
    config: &mut Config,
) -> Option<Hook> {
    let (file_name, _position) = record.id.split_once(':')?;
    let file = layer.dir.join(file_name);
    if !config.broken.iter().any(|it| file.starts_with(it.file())) {
        return None;
    }
    Some(Hook {
        key: layer.dir.join(&record.id).display().to_string(),
        origin: Origin::new(file),
        ..restore_guard(layer, record.latest()?, config)?
    })
}
