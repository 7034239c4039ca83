//! The components under `tests/guests/` and `examples/`, built from source.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{checkout, feed};

const TARGET: &str = "wasm32-wasip2";

/// The component that a library or program of this name builds to, such as `hostile`. The first
/// call builds all of them.
#[track_caller]
pub fn path(name: &str) -> PathBuf {
    static BUILT: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(build_all);
    match BUILT.get(&name.replace('-', "_")) {
        Some(path) => path.clone(),
        None => panic!("no guest is called {name}, only {:?}", BUILT.keys()),
    }
}

fn build_all() -> HashMap<String, PathBuf> {
    install_target();
    let mut build = cargo("build --profile guest --message-format json-render-diagnostics");
    build.args(["--target", TARGET]);
    for package in packages() {
        build.args(["--package", &package]);
    }
    let messages = feed(&mut build, "").ok();
    let component = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = (message["filenames"].as_array()?.iter()).filter_map(Value::as_str);
        let file = files.find(|file| file.ends_with(".wasm"))?;
        let name = message["target"]["name"].as_str()?;
        Some((name.replace('-', "_"), file.into()))
    };
    messages.lines().filter_map(component).collect()
}

/// A package that embeds the host is no guest.
fn packages() -> Vec<String> {
    let metadata = feed(&mut cargo("metadata --no-deps --format-version 1"), "").json();
    let is_guest = |package: &&Value| {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap());
        let dependencies = package["dependencies"].as_array().unwrap();
        (["tests/guests", "examples"].iter()).any(|dir| manifest.starts_with(checkout(dir)))
            && dependencies.iter().all(|it| it["name"] != "hookbox")
    };
    let guests = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_guest);
    guests
        .map(|it| it["name"].as_str().unwrap().into())
        .collect()
}

pub fn install_target() {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print", "target-libdir", "--target", TARGET]);
    if !Path::new(feed(&mut rustc, "").ok().trim()).exists() {
        feed(Command::new("rustup").args(["target", "add", TARGET]), "").ok();
    }
}

fn cargo(args: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args.split(' ')).current_dir(checkout(""));
    // Flags meant for the host, such as those for coverage, do not suit WebAssembly.
    cargo
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS");
    cargo
}
