//! `hookbox build`

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context as _, bail, ensure};
use serde::Deserialize;
use toml_edit::DocumentMut;

use super::inspect::Examined;
use super::runtime;
use super::terminal::say;
use crate::digest::MAX_COMPONENT_BYTES;
use crate::files::MIB;
use crate::sandbox::{self, Code};
use crate::{files, text};

const TARGET: &str = "wasm32-wasip2";

#[derive(Debug, Default, clap::Args)]
pub(super) struct Args {
    /// Where to write the component [default: NAME.wasm, beside Cargo.toml]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// More arguments for `cargo build`, such as --locked
    #[arg(last = true)]
    cargo_args: Vec<OsString>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let built = Package::find()?.build(args)?;
    say!("Built {built}")?;
    Ok(ExitCode::SUCCESS)
}

/// The crate that the working directory is in.
pub(super) struct Package {
    /// Relative to the working directory, so that the paths in messages are short.
    pub dir: PathBuf,
    name: String,
}

/// A line in which cargo reports what it has built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
}

impl Package {
    pub fn find() -> anyhow::Result<Self> {
        const ADVICE: &str = "run this in a policy's crate, which `hookbox new NAME` makes";
        let start = env::current_dir().context("cannot find the working directory")?;
        let depth = (start.ancestors()).position(|dir| dir.join("Cargo.toml").is_file());
        let depth = depth.with_context(|| format!("there is no Cargo.toml here: {ADVICE}"))?;
        let dir = PathBuf::from_iter(vec![".."; depth]);
        let file = dir.join("Cargo.toml");
        let manifest = read_manifest(&file)?;
        let name = (manifest.get("package")).and_then(|package| package.get("name")?.as_str());
        let name = name.with_context(|| format!("{} has no package: {ADVICE}", file.display()))?;
        Ok(Self {
            dir,
            name: name.to_owned(),
        })
    }

    /// Where the component goes by default.
    pub fn component(&self) -> PathBuf {
        self.dir.join(format!("{}.wasm", self.name))
    }

    /// Writes the component only once it is known to load.
    pub fn build(&self, args: &Args) -> anyhow::Result<Examined> {
        require_target()?;
        let compiled = self.compile(&args.cargo_args)?;
        let bytes = files::read(&compiled, MAX_COMPONENT_BYTES)
            .with_context(|| format!("cannot read {}", compiled.display()))?;
        let output = args.output.clone().unwrap_or_else(|| self.component());
        let (bytes, built) = runtime::block_on(async {
            let bytes = (sandbox::snapshot(&bytes).await)
                .with_context(|| format!("cannot make a policy of {}", compiled.display()))?;
            let code = Code::from_bytes(&*bytes);
            let built = Examined::new(output.display().to_string(), &code, bytes.len()).await?;
            Ok((bytes, built))
        })?;
        files::write_users_file(&output, &bytes)
            .with_context(|| format!("cannot write {}", output.display()))?;
        Ok(built)
    }

    fn compile(&self, cargo_args: &[OsString]) -> anyhow::Result<PathBuf> {
        let cargo = tool("CARGO", "cargo")
            .args(["build", "--release", "--target", TARGET])
            .arg("--message-format=json-render-diagnostics")
            .args(cargo_args)
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo, which comes with Rust (https://rustup.rs)")?;
        ensure!(
            cargo.status.success(),
            "cargo could not build {}",
            self.name
        );

        let manifest = fs::canonicalize(self.dir.join("Cargo.toml"))?;
        let mut components: Vec<_> = (cargo.stdout.split(|&byte| byte == b'\n'))
            .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
            .filter(|it| fs::canonicalize(&it.manifest_path).is_ok_and(|path| path == manifest))
            .filter_map(|it| {
                let is_wasm = |file: &PathBuf| file.extension() == Some(OsStr::new("wasm"));
                let is_program = it.executable.is_some();
                Some((is_program, it.filenames.into_iter().find(is_wasm)?))
            })
            .collect();
        // A library comes first: a program beside it is some tool of the author's.
        components.sort();
        match &components[..] {
            [(false, file), ..] | [(true, file)] => Ok(file.clone()),
            [] => bail!(
                "{} builds no component: put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml",
                self.name
            ),
            _ => bail!(
                "{} has several programs: pick one with `hookbox build -- --bin NAME`",
                self.name
            ),
        }
    }
}

pub(super) fn read_manifest(file: &Path) -> anyhow::Result<DocumentMut> {
    let parse = || anyhow::Ok(text::decode(files::read(file, 4 * MIB)?)?.parse()?);
    parse().with_context(|| format!("cannot read {}", file.display()))
}

/// Without this, the news would come after a minute of compiling, among other errors.
fn require_target() -> anyhow::Result<()> {
    let query = ["--print", "target-libdir", "--target", TARGET];
    // Whatever else is wrong with the toolchain, cargo says it better.
    if let Ok(rustc) = tool("RUSTC", "rustc").args(query).output()
        && rustc.status.success()
        && !Path::new(String::from_utf8_lossy(&rustc.stdout).trim()).exists()
    {
        bail!("this Rust toolchain lacks the {TARGET} target: run `rustup target add {TARGET}`");
    }
    Ok(())
}

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}
