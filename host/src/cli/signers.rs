//! The flags of `hookbox trust` that are about signatures.

use std::path::PathBuf;
use std::process::ExitCode;

use super::exit_code;
use super::options::GlobalArgs;
use super::terminal::{self, say};
use crate::manage::hooks::LoadedHooks;
use crate::manage::hooks::signers::{self, SignerChange};
use crate::trust::{Accepted, ChangedPolicy, PolicyChange};

#[derive(Debug, clap::Args)]
#[group(id = "signers", multiple = false, conflicts_with_all = ["keys", "all"])]
pub(super) struct SignerArgs {
    /// Trust the SSH public key in FILE: what it signs is approved in every clone
    #[arg(long, value_name = "FILE")]
    signer: Option<PathBuf>,
    /// Stop trusting the key in FILE, or with that fingerprint, and withdraw what only it approved
    #[arg(long, value_name = "FILE")]
    remove_signer: Option<PathBuf>,
    /// Accept a trusted signer's signature here, although it is an older one or has another id
    #[arg(long)]
    accept_signature: bool,
}

impl SignerArgs {
    pub fn is_given(&self) -> bool {
        self.signer.is_some() || self.remove_signer.is_some() || self.accept_signature
    }
}

pub(super) fn run(args: &SignerArgs, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let host = global.builder().one_shot().build();
    let before = LoadedHooks::load_hookbox_layers(&host, &global.start_dir())?;
    let mut succeeded = true;
    let changes = match (&args.signer, &args.remove_signer) {
        (Some(file), _) => signers::add(&before, file)?,
        (_, Some(file)) => signers::remove(&before, file)?,
        (None, None) => {
            print_accepted(&signers::accept_refused(&before)?)?;
            Vec::new()
        }
    };
    for change in &changes {
        succeeded &= print_change(change)?;
    }

    let after = before.load_again()?;
    print_accepted(&after.accepted)?;
    if let Some(error) = &after.review.store_error {
        terminal::warn(error);
    }
    if args.remove_signer.is_none() {
        let warnings = after.review.signature_warnings();
        warnings.iter().for_each(terminal::warn);
    }
    match after
        .review
        .hooks
        .iter()
        .filter(|it| it.is_pending())
        .count()
    {
        0 => {}
        left => say!("Still to review here, with `hookbox trust`: {left}.")?,
    }
    Ok(exit_code(succeeded))
}

/// Returns whether the change is the one that was asked for.
fn print_change(change: &SignerChange) -> anyhow::Result<bool> {
    match change {
        SignerChange::Trusted(signer) => say!(
            "Trusted the signer {signer}. The sandboxed policies that it signs are approved in \
             every clone."
        )?,
        SignerChange::AlreadyTrusted(signer) => say!("The signer {signer} is trusted already.")?,
        SignerChange::Removed(signer) => say!("Removed {signer} from your signers.")?,
        SignerChange::StillManaged(signer) => {
            terminal::error(format_args!(
                "{signer} stays trusted, because it is in the managed layer's `trusted_signers`: \
                 ask your administrator"
            ));
            return Ok(false);
        }
        SignerChange::WasNotTrusted(fingerprint) => {
            terminal::error(format_args!(
                "{fingerprint} is not a trusted signer: `hookbox doctor` lists them"
            ));
            return Ok(false);
        }
    }
    Ok(true)
}

pub(super) fn print_accepted(signatures: &[Accepted]) -> anyhow::Result<()> {
    for Accepted { signer, changes } in signatures {
        say!("Accepted a signature of {signer}.")?;
        for ChangedPolicy { key, change, .. } in changes {
            let verb = match change {
                PolicyChange::Added => "approves",
                PolicyChange::Changed => "changes",
                PolicyChange::Removed => "removes",
            };
            say!("  {verb} {key}")?;
        }
    }
    Ok(())
}
