//! Talking to a registry, with progress on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal;
use crate::digest::Digest;
use crate::registry::{self, Options, Reference, RegistryError, Transport};

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(super) struct TransferArgs {
    /// Allow a registry without TLS on another machine. Your login then travels unencrypted
    #[arg(long)]
    plain_http: bool,
}

impl Transport for TransferArgs {
    async fn pull(
        &self,
        reference: &Reference,
        pin: Option<Digest>,
    ) -> Result<Vec<u8>, RegistryError> {
        let pull = async |options: Options<'_>| registry::pull(reference, pin, options).await;
        self.with_progress("downloading", reference, pull).await
    }

    async fn push(&self, reference: &Reference, component: Vec<u8>) -> Result<(), RegistryError> {
        let push = async |options: Options<'_>| registry::push(reference, component, options).await;
        self.with_progress("uploading", reference, push).await
    }
}

impl TransferArgs {
    async fn with_progress<T>(
        self,
        verb: &str,
        reference: &Reference,
        work: impl AsyncFnOnce(Options<'_>) -> T,
    ) -> T {
        terminal::print_to_stderr(&format!("{verb}: {reference}"));
        let style = ProgressStyle::with_template("{bar:30} {bytes} of {total_bytes}, {eta} left");
        // It draws nothing where stderr is not a terminal.
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        let progress = |done: u64, total: Option<u64>| {
            bar.set_length(total.unwrap_or(done));
            bar.set_position(done);
        };
        work(Options {
            plain_http: self.plain_http,
            progress: &progress,
        })
        .await
    }
}
