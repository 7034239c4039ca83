//! `require-tests-on-stop`

use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};

use crate::catalog::{pack, rule_enum};
use crate::guard;

pack! {
    /// Sends the agent back, once a turn, to run the tests.
    #[derive(Default)]
    pub struct RequireTestsOnStop {
        /// The command that the agent is told to run.
        command: Option<String>,
    }
    rules = Rule::INFO;
}

rule_enum! {
    /// The agent's first attempt to end a turn.
    RunTests: Block,
}

impl Policy for RequireTestsOnStop {
    const DESCRIPTION: Description = Description::new(
        "require-tests-on-stop",
        "Sends the agent back once a turn to run the tests",
    )
    .events(&[EventKind::Stop]);

    fn judge(&self, event: &Event) -> Verdict {
        let ends_turn = matches!(event.kind(), EventKind::Stop | EventKind::SubagentStop);
        // AX Code cannot continue a turn, and never says that a hook has tried to.
        if !ends_turn || event.stop_hook_active() || event.agent() == "ax-code" {
            return Verdict::pass();
        }
        let tests = match &self.command {
            Some(command) => format!("the tests with `{command}`"),
            None => "the project's tests".to_owned(),
        };
        Verdict::block(format!(
            "Before you finish: if you have changed code since they last ran, run {tests}, fix \
             what you broke, and report the result. If you have not, or they cannot run here, say \
             so in one line."
        ))
        .rule(guard::name(Rule::RunTests))
    }

    fn reads_content(&self, _: &Event) -> bool {
        false
    }
}
