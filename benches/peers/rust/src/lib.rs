//! A trivial policy, whose time is all the host's.

use hookbox_sdk::{Description, Event, Policy, Verdict};

#[derive(serde::Deserialize)]
struct Trivial;

impl Policy for Trivial {
    const DESCRIPTION: Description = Description::new("trivial", "Looks for one word");

    fn judge(&self, event: &Event) -> Verdict {
        match event.tool_call() {
            Some(call) if call.input().contains("--force") => Verdict::block("No force."),
            _ => Verdict::pass(),
        }
    }
}

hookbox_sdk::export!(Trivial);
