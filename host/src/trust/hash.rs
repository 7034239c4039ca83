//! Codex's hashes, of a hook's definition and of a plugin's files.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::stored::StoredDefinition;
use crate::config::{HandlerEntry, Hook, Owner};
use crate::digest::Digest;

/// Codex leaves this `additionalContextLimit` out of a hash, as it is the default.
const DEFAULT_CONTEXT_LIMIT: usize = 2500;

/// The hash that is listed and approved: that of the definition, and for a plugin's hook that of
/// its files after a `/`. A component's bytes are not in it. AX Code's own hooks have none.
pub(crate) fn of(hook: &Hook) -> Option<String> {
    let declaration = declaration(hook)?;
    Some(match &hook.owner {
        Owner::Plugin(plugin) => format!("{declaration}/{}", plugin.content_hash.get()?),
        _ => declaration.to_string(),
    })
}

/// The hash of a hook's definition, which does not depend on where it is written.
pub(crate) fn declaration(hook: &Hook) -> Option<Digest> {
    let definition = hook.definition.as_ref()?;
    let mut fields = StoredDefinition::from(definition).handler;
    match &definition.handler {
        HandlerEntry::Command(entry) if entry.command_windows.is_some() => {
            fields.remove("commandWindows");
            fields.insert("command".into(), entry.for_this_platform().into());
        }
        HandlerEntry::McpTool(entry) => {
            if let Some(input) = &entry.spelt_input {
                fields.insert("input".into(), input.clone());
            }
        }
        HandlerEntry::Command(_) | HandlerEntry::Wasm(_) => {}
    }
    if hook.wasm().is_none() {
        fields.insert("timeout".into(), hook.timeout.as_secs().into());
    }
    match hook.context_limit {
        None | Some(DEFAULT_CONTEXT_LIMIT) => fields.remove("additionalContextLimit"),
        Some(limit) => fields.insert("additionalContextLimit".into(), limit.into()),
    };
    let mut whole = json!({"event_name": definition.event.rules().snake_name});
    whole["hooks"] = Value::Array(vec![fields.into()]);
    if let Some(matcher) = &definition.matcher {
        whole["matcher"] = matcher.as_str().into();
    }
    whole.sort_all_objects();
    Some(Digest::of(whole.to_string()))
}

/// The hash of everything in a plugin's folder. A symbolic link is an error, as what it leads to
/// could change unseen.
pub(super) fn plugin_content(root: &Path) -> io::Result<Digest> {
    let mut hasher = Sha256::new_with_prefix("codex-plugin-bundle-v1");
    let mut buffer = vec![0; 64 * 1024];
    let mut pending = vec![(root.to_owned(), Vec::new())];
    while let Some((path, relative)) = pending.pop() {
        let explain = |error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
        let metadata = fs::symlink_metadata(&path).map_err(explain)?;
        sized(&mut hasher, &relative);
        if metadata.is_dir() {
            hasher.update("directory");
            let separator: &[u8] = if relative.is_empty() { b"" } else { b"/" };
            for name in hashed_names(&path).map_err(explain)?.into_iter().rev() {
                let inner = [&relative, separator, name.as_encoded_bytes()].concat();
                pending.push((path.join(name), inner));
            }
        } else if metadata.is_file() {
            hasher.update("file");
            hasher.update(metadata.len().to_le_bytes());
            let mut file = File::open(&path).map_err(explain)?;
            while let count @ 1.. = file.read(&mut buffer).map_err(explain)? {
                hasher.update(&buffer[..count]);
            }
        } else {
            let cause = "it is a symbolic link or a special file";
            return Err(explain(io::Error::other(cause)));
        }
    }
    Ok(Digest::from(hasher))
}

/// A folder's entries in byte order, without what Python leaves behind.
fn hashed_names(dir: &Path) -> io::Result<Vec<std::ffi::OsString>> {
    let names = fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| {
        let name = name.to_string_lossy();
        !(matches!(&*name, "__pycache__" | ".venv")
            || name.ends_with(".pyc")
            || name.ends_with(".egg-info"))
    });
    names.sort();
    Ok(names)
}

pub(super) fn sized(hasher: &mut Sha256, bytes: &[u8]) {
    hasher.update((bytes.len() as u64).to_le_bytes());
    hasher.update(bytes);
}
