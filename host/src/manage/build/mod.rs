//! Building a policy's crate into a component.

mod local_paths;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context as _, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use self::local_paths::LocalPaths;
use super::inspect::InspectedComponent;
use super::sdk_copy::SdkCopy;
use crate::digest::MAX_COMPONENT_BYTES;
use crate::document::EditableFile;
use crate::files;
use crate::sandbox::{self, Code};

const TARGET: &str = "wasm32-wasip2";
const WHERE_TO_RUN: &str = "run this in a policy's crate, which `hookbox new NAME` creates";

/// A policy's crate.
pub(crate) struct Package {
    pub dir: PathBuf,
    name: String,
    /// The `path` of its dependency on the SDK, if that has one.
    sdk_path: Option<String>,
}

/// What cargo has built.
pub(crate) struct Compiled {
    file: PathBuf,
    bytes: Vec<u8>,
    /// A directory of this machine that the crate's own code has put into the component.
    pub local_path: Option<PathBuf>,
}

/// A message in which cargo reports something that it has built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
}

impl Package {
    /// The crate that contains the working directory.
    pub fn find() -> anyhow::Result<Self> {
        let start = env::current_dir().context("cannot find the working directory")?;
        let depth = start
            .ancestors()
            .position(|dir| dir.join("Cargo.toml").is_file())
            .with_context(|| format!("there is no Cargo.toml here: {WHERE_TO_RUN}"))?;
        // A relative directory keeps the paths in messages short.
        Self::read(PathBuf::from_iter(vec![".."; depth]))
    }

    /// The crate whose `Cargo.toml` is in `dir`.
    pub fn read(dir: PathBuf) -> anyhow::Result<Self> {
        let file = dir.join("Cargo.toml");
        let manifest = EditableFile::read(&file)?;
        let name = manifest
            .get("/package/name")
            .and_then(Value::as_str)
            .with_context(|| format!("{} has no package: {WHERE_TO_RUN}", file.display()))?
            .to_owned();
        let sdk_path = manifest.get("/dependencies/hookbox-sdk/path");
        let sdk_path = sdk_path.and_then(Value::as_str).map(str::to_owned);
        Ok(Self {
            dir,
            name,
            sdk_path,
        })
    }

    /// The copy of the SDK that `hookbox new` gave it, if it still uses one.
    pub fn sdk_copy(&self) -> anyhow::Result<Option<SdkCopy>> {
        match &self.sdk_path {
            Some(path) => SdkCopy::open(&self.dir, path),
            None => Ok(None),
        }
    }

    /// Where the component is written by default.
    pub fn component(&self) -> PathBuf {
        self.dir.join(format!("{}.wasm", self.name))
    }

    /// Runs cargo, whose progress and errors go to stderr.
    pub fn compile(&self, cargo_args: &[OsString]) -> anyhow::Result<Compiled> {
        require_target()?;
        let local_paths = self.local_paths(cargo_args)?;
        // The variable overrides every other source of flags, so it has to repeat the author's.
        let mut flags = cargo_config2::Config::load()
            .and_then(|config| config.rustflags(TARGET))
            .context("cannot read cargo's configuration")?
            .unwrap_or_default();
        flags.flags.extend(local_paths.flags());
        let messages = self.run_cargo(
            rust_tool("CARGO", "cargo")
                .args(["build", "--release", "--target", TARGET])
                .arg("--message-format=json-render-diagnostics")
                .args(cargo_args)
                .env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?),
        )?;
        let file = self.built_file(&messages)?;
        let bytes = files::read(&file, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read {}", file.display()))?;
        let local_path = local_paths.find_in(&bytes).map(Path::to_owned);
        Ok(Compiled {
            file,
            bytes,
            local_path,
        })
    }

    fn local_paths(&self, cargo_args: &[OsString]) -> anyhow::Result<LocalPaths> {
        let limits_cargo =
            |arg: &&OsString| matches!(arg.to_str(), Some("--locked" | "--offline" | "--frozen"));
        let metadata = self.run_cargo(
            rust_tool("CARGO", "cargo")
                .args([
                    "metadata",
                    "--format-version=1",
                    "--filter-platform",
                    TARGET,
                ])
                .args(cargo_args.iter().filter(limits_cargo)),
        )?;
        let metadata = serde_json::from_slice(&metadata).context("cannot read cargo's metadata")?;
        Ok(LocalPaths::new(metadata, ask_rustc("sysroot")))
    }

    /// Returns its stdout.
    fn run_cargo(&self, cargo: &mut Command) -> anyhow::Result<Vec<u8>> {
        let output = cargo
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo, which comes with Rust (https://rustup.rs)")?;
        let name = &self.name;
        ensure!(output.status.success(), "cargo could not build {name}");
        Ok(output.stdout)
    }

    fn built_file(&self, messages: &[u8]) -> anyhow::Result<PathBuf> {
        let manifest = fs::canonicalize(self.dir.join("Cargo.toml"))?;
        let artifacts = messages
            .split(|&byte| byte == b'\n')
            // Cargo's other kinds of message lack an artifact's fields.
            .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
            .filter(|it| fs::canonicalize(&it.manifest_path).is_ok_and(|path| path == manifest));
        choose_wasm_file(&self.name, artifacts)
    }
}

/// Prefers the library, because a program next to it is usually one of the author's tools.
fn choose_wasm_file(
    package: &str,
    artifacts: impl IntoIterator<Item = Artifact>,
) -> anyhow::Result<PathBuf> {
    let is_wasm = |file: &PathBuf| file.extension().is_some_and(|it| it == "wasm");
    let (mut libraries, mut programs) = (Vec::new(), Vec::new());
    for artifact in artifacts {
        let file = artifact.filenames.into_iter().find(is_wasm);
        match artifact.executable {
            Some(_) => programs.extend(file),
            None => libraries.extend(file),
        }
    }
    // Cargo reports artifacts in no fixed order.
    libraries.sort();
    match (&libraries[..], &programs[..]) {
        ([file, ..], _) | ([], [file]) => Ok(file.clone()),
        ([], []) => bail!(
            "{package} builds no component: put `crate-type = [\"cdylib\"]` under [lib] in \
             Cargo.toml"
        ),
        ([], _) => {
            bail!("{package} has several programs: pick one with `hookbox build -- --bin NAME`")
        }
    }
}

/// Pre-initializes the file that cargo built, checks that it loads, and only then writes `output`.
pub(crate) async fn save_component(
    compiled: &Compiled,
    output: &Path,
) -> anyhow::Result<InspectedComponent> {
    let bytes = sandbox::snapshot(&compiled.bytes)
        .await
        .with_context(|| format!("cannot turn {} into a policy", compiled.file.display()))?;
    let (name, code) = (output.display().to_string(), Code::from_bytes(&*bytes));
    let component = InspectedComponent::new(name, &code, bytes.len()).await?;
    files::write_users_file(output, &bytes)
        .with_context(|| format!("cannot write {}", output.display()))?;
    Ok(component)
}

/// Cargo would report a missing target only after a minute of compiling, among other errors.
fn require_target() -> anyhow::Result<()> {
    // If something else is wrong with the toolchain, cargo explains it better.
    if ask_rustc("target-libdir").is_some_and(|dir| !dir.exists()) {
        bail!("this Rust toolchain lacks the {TARGET} target: run `rustup target add {TARGET}`");
    }
    Ok(())
}

/// One of the directories that `rustc --print` knows.
fn ask_rustc(directory: &str) -> Option<PathBuf> {
    let query = ["--print", directory, "--target", TARGET];
    let rustc = rust_tool("RUSTC", "rustc").args(query).output().ok()?;
    let answer = String::from_utf8_lossy(&rustc.stdout);
    rustc.status.success().then(|| answer.trim().into())
}

/// The program that the environment variable names, or else `default`.
fn rust_tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn library(file: &str) -> Artifact {
        Artifact {
            manifest_path: "Cargo.toml".into(),
            filenames: vec![file.into()],
            executable: None,
        }
    }

    fn program(file: &str) -> Artifact {
        Artifact {
            executable: Some(file.into()),
            ..library(file)
        }
    }

    #[test]
    fn the_library_is_chosen_or_else_the_only_program() {
        let choose = |artifacts: [Artifact; 2]| choose_wasm_file("guard", artifacts);
        let chosen = choose([program("tool.wasm"), library("guard.wasm")]);
        assert_eq!(chosen.unwrap(), Path::new("guard.wasm"));
        let chosen = choose([library("guard.rlib"), program("guard.wasm")]);
        assert_eq!(chosen.unwrap(), Path::new("guard.wasm"));
        let error = choose([program("a.wasm"), program("b.wasm")]).unwrap_err();
        assert!(error.to_string().contains("--bin NAME"), "{error}");
    }
}
