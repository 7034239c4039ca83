//! A rewrite: where the agent reaches for npm, it runs pnpm.

use hookbox_sdk::{Description, Event, Policy, Verdict};

/// The subcommands that mean the same to both.
const SHARED: [&str; 3] = ["install", "run", "test"];

#[derive(serde::Deserialize)]
struct UsePnpm;

impl Policy for UsePnpm {
    const DESCRIPTION: Description = Description::new("use-pnpm", "Turns npm into pnpm")
        .matcher("Bash")
        .needs_rewrite();

    fn judge(&self, event: &Event) -> Verdict {
        let Some(call) = event.tool_call() else {
            return Verdict::pass();
        };
        let command = call.text("command").unwrap_or_default();
        // A wrong rewrite does more harm than a missed one, so only the first word is touched.
        match command.strip_prefix("npm ") {
            Some(rest) if SHARED.contains(&rest.split_whitespace().next().unwrap_or_default()) => {
                Verdict::rewrite(call.input_with("command", format!("pnpm {rest}")))
                    .context("This project uses pnpm, so that ran in place of npm.")
            }
            _ => Verdict::pass(),
        }
    }
}

hookbox_sdk::export!(UsePnpm);

#[cfg(test)]
mod tests {
    use hookbox_sdk::{Decision, json};

    use super::*;

    #[test]
    fn keeps_the_other_arguments() {
        let event = Event::tool("Bash", json!({"command": "npm test", "timeout": 60}));
        let expected = json!({"command": "pnpm test", "timeout": 60});
        assert_eq!(UsePnpm.judge(&event).decision, Decision::Rewrite(expected));
    }

    #[test]
    fn leaves_other_subcommands_alone() {
        UsePnpm.judge(&Event::bash("npm ci")).assert_pass();
    }
}
