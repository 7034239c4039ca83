//! Codex's hash of a plugin's files, which is approved together with each of its hooks.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::Path;

use sha2::{Digest as _, Sha256};

use crate::config::{Config, Owner};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;

/// Hashes each plugin that has hooks, and drops the hooks of one that cannot be hashed.
pub(super) fn hash_all(config: &mut Config) {
    let mut seen = BTreeSet::new();
    for hook in &config.hooks {
        if let Owner::Plugin(plugin) = &hook.owner
            && seen.insert(&plugin.id)
        {
            match content_hash(&plugin.root) {
                Ok(digest) => _ = plugin.content_hash.set(digest),
                Err(error) => config.diagnostics.push(cannot_hash(&plugin.id, &error)),
            }
        }
    }
    config.hooks.retain(|hook| match &hook.owner {
        Owner::Plugin(plugin) => plugin.content_hash.get().is_some(),
        _ => true,
    });
}

fn cannot_hash(id: &str, error: &io::Error) -> Diagnostic {
    let message = format!(
        "the hooks of the plugin {id} will not run, as its files cannot be checked ({error})"
    );
    Diagnostic::new(
        DiagnosticCode::PluginUnusable,
        Effect::HooksSkipped,
        message,
    )
    .with_fix("fix that, or install it again with `codex plugin add`")
}

/// The hash of everything in a plugin's folder. A symbolic link is an error, as what it leads to
/// could change unseen.
fn content_hash(root: &Path) -> io::Result<Digest> {
    let mut hasher = Sha256::new_with_prefix("codex-plugin-bundle-v1");
    let mut buffer = vec![0; 64 * 1024];
    let mut pending = vec![(root.to_owned(), Vec::new())];
    while let Some((path, relative)) = pending.pop() {
        let explain = |error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
        let metadata = fs::symlink_metadata(&path).map_err(explain)?;
        update_sized(&mut hasher, &relative);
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

/// Adds `bytes` after their length, so that two parts cannot run together.
pub(super) fn update_sized(hasher: &mut Sha256, bytes: &[u8]) {
    hasher.update((bytes.len() as u64).to_le_bytes());
    hasher.update(bytes);
}
