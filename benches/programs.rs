//! The two builds of hookbox that are timed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};

use crate::workshop::{Workshop, as_outside_cargo, checkout, printed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Build {
    /// What `scripts/archive` packs.
    Archive,
    /// What `cargo install` makes.
    Source,
}

/// Programs that are built already.
#[derive(clap::Args)]
pub struct Given {
    /// The program from a release archive [default: build one with scripts/archive]
    #[arg(long, value_name = "FILE")]
    archive_program: Option<PathBuf>,
    /// The program built from source [default: the one that `cargo bench` has built]
    #[arg(long, value_name = "FILE")]
    source_program: Option<PathBuf>,
}

impl Build {
    pub const ALL: [Self; 2] = [Self::Archive, Self::Source];

    /// Puts a copy of the program in the workshop. How the kernel has cached a file changes the
    /// cost of its page faults, so both are written in the same way.
    pub fn install(self, shop: &Workshop, given: &Given) -> Result<PathBuf> {
        // Cargo runs a benchmark in its package's directory.
        let program = match (self, &given.archive_program, &given.source_program) {
            (Self::Archive, Some(file), _) | (Self::Source, _, Some(file)) => {
                checkout("").join(file)
            }
            (Self::Archive, None, _) => build_archive(&shop.path("unpacked"))?,
            (Self::Source, _, None) => env!("CARGO_BIN_EXE_hookbox").into(),
        };
        let dir = shop.path(&format!("{self:?}"));
        fs::create_dir(&dir)?;
        let copy = dir.join("hookbox");
        fs::copy(&program, &copy).with_context(|| format!("cannot copy {}", program.display()))?;
        Ok(copy)
    }
}

fn build_archive(unpacked: &Path) -> Result<PathBuf> {
    let mut script = as_outside_cargo(Command::new(checkout("scripts/archive")));
    let archive = printed(script.stderr(Stdio::inherit()))
        .context("cannot build the release archive: fix that, or pass --archive-program")?;
    fs::create_dir(unpacked)?;
    let mut tar = Command::new("tar");
    tar.args(["-xzf", &archive, "--strip-components=1"]);
    printed(tar.current_dir(unpacked))?;
    Ok(unpacked.join("hookbox"))
}
