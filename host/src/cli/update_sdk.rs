//! `hookbox update-sdk`

use std::process::ExitCode;

use anyhow::Context as _;

use super::terminal::{self, say};
use crate::manage::build::Package;

pub(super) fn run() -> anyhow::Result<ExitCode> {
    let copy = Package::find()?.sdk_copy()?.context(
        "this crate has no copy of the SDK that `hookbox new` made: update its dependency on \
         hookbox-sdk with cargo",
    )?;
    let update = copy.update()?;
    let dir = copy.dir.display();
    if update.changed_files == 0 {
        say!("The SDK in {dir} is up to date.")?;
    } else {
        say!("Updated the SDK in {dir}. Run `hookbox test` to build with it.")?;
    }
    for file in &update.kept {
        say!("Kept your edits to {}.", file.display())?;
    }
    for (file, backup) in &update.set_aside {
        terminal::warn(format_args!(
            "you had edited {}, which the new SDK changes too. Your version is in {}: make those \
             edits again if you need them",
            file.display(),
            backup.display()
        ));
    }
    Ok(ExitCode::SUCCESS)
}
