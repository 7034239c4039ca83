//! `hookbox sign`

use std::path::PathBuf;
use std::process::ExitCode;

use super::options::GlobalArgs;
use super::runtime;
use super::terminal::{self, hanging, say};
use crate::manage::sign::{Coverage, Report, Request, sign};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Your private SSH key, or its public key if an ssh-agent holds it
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Give the layer a new id, as after copying it from another repository
    #[arg(long)]
    new_id: bool,
}

pub(super) fn run(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let host = global.builder().one_shot().build();
    let request = Request {
        key: &args.key,
        new_id: args.new_id,
    };
    let report = runtime::block_on(sign(&host, &global.start_dir(), &request))?;
    print(&report)?;
    if args.new_id {
        say!("A clone that knows the old id needs `hookbox trust --accept-signature`.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(report: &Report) -> anyhow::Result<()> {
    report.warnings.iter().for_each(terminal::warn);
    say!("Signed with the key {}.", report.signer)?;
    for hook in &report.hooks {
        let title = &hook.title;
        let line = match &hook.coverage {
            Coverage::Approves => format!("approves {title}"),
            Coverage::ApprovesUnreviewed => format!("approves {title}, which is new or changed"),
            Coverage::NeedsPerson(cause) => format!(
                "does not approve {title}, because {cause}: each person needs `hookbox trust`"
            ),
            Coverage::LeftOut => format!("no longer has {title}"),
        };
        say!("  {}", hanging(&line, 4))?;
    }
    say!("Commit {} with the layer.", report.file.display())?;
    if !report.is_trusted_here {
        say!(
            "It counts for those who have run `hookbox trust --signer FILE` with the public key, \
             which you have not."
        )?;
    }
    Ok(())
}
