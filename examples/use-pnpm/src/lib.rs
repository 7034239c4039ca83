//! A rewrite: where the agent reaches for npm, it runs pnpm.

use std::collections::BTreeSet;

use hookbox_sdk::shell::Command;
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
        let mut text = call.text("command").unwrap_or_default().into_owned();
        // Most calls have nothing to do with npm, and need not be parsed.
        if !text.contains("npm") {
            return Verdict::pass();
        }
        let Some(script) = event.shell() else {
            return Verdict::pass();
        };
        // A set, because a loop lists its commands once for each round.
        let starts: BTreeSet<usize> = script
            .commands()
            .iter()
            .filter(|command| works_in_pnpm(command))
            .filter_map(|command| Some(command.span()?.start))
            // A wrong rewrite does more harm than a missed one, so `$NPM` and `./npm` stay.
            .filter(|start| text[*start..].starts_with("npm "))
            .collect();
        if starts.is_empty() {
            return Verdict::pass();
        }
        // From the end, so that an insertion does not move the places still to be changed.
        for start in starts.into_iter().rev() {
            text.insert(start, 'p');
        }
        Verdict::rewrite(call.input_with("command", text))
            .context("This project uses pnpm, so that ran in place of npm.")
    }
}

fn works_in_pnpm(command: &Command) -> bool {
    let subcommand = command.args().first().map_or("", |word| word.as_str());
    // A container or another machine may not have pnpm.
    command.program() == "npm" && SHARED.contains(&subcommand) && !command.is_remote()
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
