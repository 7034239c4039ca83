//! Keeping this machine's paths out of a component.
//!
//! The compiler writes the path of a source file into every panic message. That would tell whoever
//! gets the component the author's user name, and give each machine's build another digest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// The parts of `cargo metadata` that say where sources are.
#[derive(Deserialize)]
pub(super) struct Metadata {
    packages: Vec<Dependency>,
    workspace_root: PathBuf,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    manifest_path: PathBuf,
    /// `None` for a dependency by `path`.
    source: Option<String>,
}

/// Each directory that a build reads from, and the name that the component has for it.
pub(super) struct LocalPaths(BTreeMap<PathBuf, String>);

impl LocalPaths {
    pub fn new(metadata: Metadata, sysroot: Option<PathBuf>) -> Self {
        let mut names = BTreeMap::new();
        for package in &metadata.packages {
            let Some(dir) = package.manifest_path.parent() else {
                continue;
            };
            // One entry serves a whole registry, so that a new dependency rebuilds no other.
            if let (Some(_), Some(registry)) = (&package.source, dir.parent()) {
                names.insert(registry.to_owned(), "/cargo".into());
            } else if !dir.starts_with(&metadata.workspace_root) {
                names.insert(dir.to_owned(), format!("/{}", package.name));
            }
        }
        names.extend(sysroot.map(|dir| (dir, "/rust".into())));
        names.insert(metadata.workspace_root, "/policy".into());
        names.insert(metadata.target_directory, "/target".into());
        Self(names)
    }

    /// For rustc. It takes the last flag that matches, and a directory sorts after its parent.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let names = self.0.iter();
        names.map(|(dir, name)| format!("--remap-path-prefix={}={name}", dir.display()))
    }

    /// One that is in `component` all the same, as `env!("CARGO_MANIFEST_DIR")` would put it there.
    pub fn find_in(&self, component: &[u8]) -> Option<&Path> {
        let text = String::from_utf8_lossy(component);
        // A name as short as `/src` would turn up by chance.
        let mut dirs = self.0.keys().filter(|dir| dir.components().count() > 2);
        let found = dirs.find(|dir| text.contains(&*dir.to_string_lossy()));
        found.map(PathBuf::as_path)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_source_directory_gets_a_name_and_the_innermost_wins() {
        let package = |name, dir: &str, source: Option<&str>| json!({"name": name, "manifest_path": format!("{dir}/Cargo.toml"), "source": source});
        let metadata = json!({
            "workspace_root": "/home/ann/guard",
            "target_directory": "/home/ann/guard/target",
            "packages": [
                package("guard", "/home/ann/guard", None),
                package("hookbox-sdk", "/home/ann/guard/sdk", None),
                package("shared", "/home/ann/lib", None),
                package("a", "/home/ann/.cargo/mirror/a-1.0.0", Some("registry")),
                package("b", "/home/ann/.cargo/mirror/b-1.0.0", Some("registry")),
            ],
        });
        let paths = LocalPaths::new(serde_json::from_value(metadata).unwrap(), None);
        assert_eq!(
            paths.flags().collect::<Vec<_>>(),
            [
                "--remap-path-prefix=/home/ann/.cargo/mirror=/cargo",
                "--remap-path-prefix=/home/ann/guard=/policy",
                "--remap-path-prefix=/home/ann/guard/target=/target",
                "--remap-path-prefix=/home/ann/lib=/shared",
            ]
        );
        assert_eq!(
            paths.find_in(b"\xff/home/ann/lib/src"),
            Some(Path::new("/home/ann/lib"))
        );
        assert_eq!(paths.find_in(b"/cargo/a-1.0.0/src/lib.rs"), None);
    }
}
