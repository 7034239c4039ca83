//! Hooks that are components.

use std::path::Path;

use crate::config::{ComponentSource, WasmHandler};
use crate::digest::Digest;
use crate::protocol::component::RunDetails;
use crate::protocol::{EventKind, Verdict, component, process};
use crate::sandbox::{Call, Code, Guest, GuestReply};

/// The component to run for `handler`: its approved copy, if it has one.
pub(crate) fn code(handler: &WasmHandler, cache: Option<&Path>) -> Result<Code, String> {
    if let Some(cause) = &handler.unsupported {
        return Err(format!("{cause}: upgrade hookbox"));
    }
    let code = match (&handler.approved, &handler.source) {
        (_, ComponentSource::Pack(_)) => Code::Packs,
        (Some(approved), _) => Code::File {
            path: approved.path.clone(),
            digest: approved.digest,
        },
        (None, ComponentSource::File(path)) => Code::File {
            digest: Digest::of_component(path, cache)
                .map_err(|error| format!("{} cannot be read: {error}", path.display()))?,
            path: path.clone(),
        },
        (None, ComponentSource::Oci(reference)) => {
            return Err(format!(
                "{reference} has not been downloaded: run `hookbox fetch`"
            ));
        }
    };
    match handler.sha256 {
        Some(pinned) if pinned != code.digest() => Err(format!(
            "its component is {}, but `sha256` allows only {pinned}",
            code.digest()
        )),
        _ => Ok(code),
    }
}

/// Gives the verdict and the fuel that it took.
pub(crate) async fn run(
    guest: &Guest,
    name: &str,
    kind: EventKind,
    call: Call<'_>,
) -> (Verdict, Option<u64>) {
    // Boxed, because each caller's stack frame would otherwise hold copies of this large future.
    let report = Box::pin(guest.judge(call)).await;
    let mut verdict = match report.answer {
        Ok(GuestReply::Typed(reply)) => component::judge(kind, name, *reply),
        Ok(GuestReply::Process(finished)) => process::judge(kind, &finished),
        Err(failure) => Verdict::failed(failure.to_string()),
    };
    verdict.details = RunDetails {
        new_state: verdict.details.new_state.take(),
        ignores_content: verdict.details.ignores_content,
        ..report.details
    };
    let verdict = component::enforce(call.event, call.grants, verdict);
    (verdict, report.fuel)
}
