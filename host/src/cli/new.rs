//! `hookbox new`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::terminal::say;
use crate::manage::new;
use crate::text::shell_word;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The directory to create. The crate and the policy are named after it
    #[arg(value_name = "NAME")]
    dir: PathBuf,
}

pub(super) fn run(Args { dir }: &Args) -> anyhow::Result<ExitCode> {
    let created = new::create(dir)?;
    let name = created.name;
    say!("Created the policy {name}.")?;
    if let Some(manifest) = created.edited_workspace {
        let manifest = manifest.display();
        say!("It is a workspace of its own, so it was added to `exclude` in {manifest}.")?;
    }
    let component = Path::new(".").join(dir).join(format!("{name}.wasm"));
    let (dir, component) = (dir.to_string_lossy(), component.to_string_lossy());
    say!("Edit its src/lib.rs and cases.toml, and then:\n")?;
    say!("  (cd {} && hookbox test)", shell_word(&dir))?;
    say!("  hookbox add {}", shell_word(&component))?;
    Ok(ExitCode::SUCCESS)
}
