//! `require-tests`

mod edits;
mod runners;
mod summary;

use hookbox_sdk::shell::{Command, Script};
use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict, tools};

use self::edits::Edits;
use self::runners::Runners;
use crate::catalog::{pack, rule_enum};
use crate::guard::{self, quoted};

pack! {
    /// Sends the agent back if it has edited the project since the tests last passed.
    #[derive(Default)]
    pub struct RequireTests {
        /// More commands that run tests. The agent is told to run the first.
        commands: Vec<String>,
        /// Paths at and below which an edit needs no tests.
        except: Vec<String>,
    }
    rules = Rule::INFO;
}

rule_enum! {
    /// Ending a turn with edits that no test has run on.
    Untested: Block,
    /// Ending a turn with edits on which the tests have failed.
    Failing: Block,
}

/// What the pack remembers of the current turn.
#[derive(Default, serde::Deserialize, serde::Serialize)]
#[serde(default)]
struct Turn {
    /// There have been edits since the tests last passed for certain.
    has_edits: bool,
    /// What the next `Stop` is sent back for.
    objection: Option<Rule>,
}

/// How a run of the tests ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TestResult {
    Passed,
    Failed,
    Unknown,
}

impl Policy for RequireTests {
    const DESCRIPTION: Description = Description::new(
        "require-tests",
        "Sends the agent back if it has edited code since the tests last passed",
    )
    .events(&[
        EventKind::PostToolUse,
        EventKind::PostToolUseFailure,
        EventKind::UserPromptSubmit,
        EventKind::Stop,
    ])
    .matcher(tools::CHANGES)
    .needs_facts()
    .needs_state();

    fn judge(&self, event: &Event) -> Verdict {
        // AX Code cannot continue a turn.
        if event.agent() == "ax-code" {
            return Verdict::pass();
        }
        event.update_state(|turn: &mut Turn| {
            match event.kind() {
                EventKind::Stop if !event.stop_hook_active() => {
                    return self.verdict(turn.objection.take());
                }
                // In Codex a subagent's task is a prompt too, but it starts no turn of the user's.
                EventKind::UserPromptSubmit if event.subagent_type().is_none() => {
                    *turn = Turn::default();
                }
                EventKind::PostToolUse | EventKind::PostToolUseFailure => self.record(event, turn),
                _ => {}
            }
            Verdict::pass()
        })
    }

    fn reads_content(&self, event: &Event) -> bool {
        guard::has_unlogged_paths(event)
    }
}

impl RequireTests {
    fn verdict(&self, objection: Option<Rule>) -> Verdict {
        let Some(rule) = objection else {
            return Verdict::pass();
        };
        let tests = match self.commands.first() {
            Some(command) => format!("the tests with {}", quoted(command)),
            None => "the tests".to_owned(),
        };
        let reason = match rule {
            Rule::Untested => format!(
                "You have edited the project since its tests last passed. Run {tests} and fix what \
                 you broke. If they cannot run here, tell the user so."
            ),
            Rule::Failing => format!(
                "The tests failed after your last edit. Fix the cause, and run {tests} again. If \
                 the failure is not yours to fix, tell the user that they fail."
            ),
        };
        Verdict::block(reason).rule(guard::name(rule))
    }

    fn record(&self, event: &Event, turn: &mut Turn) {
        let edits = Edits::new(event, &self.except);
        let has_failed = event.kind() == EventKind::PostToolUseFailure;
        let Some(script) = event.shell() else {
            if !has_failed && edits.by_tool() {
                turn.record_edit();
            }
            return;
        };
        let runners = Runners::new(&self.commands);
        let mut runs = Vec::new();
        for command in script.commands() {
            if runners.runs_tests(command) {
                runs.push(command);
            } else if edits.by_command(&script, command) {
                turn.record_edit();
                runs.clear();
            }
        }
        if !runs.is_empty() {
            turn.record_run(result_of(event, &script, &runs));
        }
    }
}

impl Turn {
    fn record_edit(&mut self) {
        self.has_edits = true;
        self.objection = Some(Rule::Untested);
    }

    fn record_run(&mut self, result: TestResult) {
        self.has_edits &= result != TestResult::Passed;
        let is_failing = self.has_edits && result == TestResult::Failed;
        self.objection = is_failing.then_some(Rule::Failing);
    }
}

/// How `runs`, the call's test commands, ended.
fn result_of(event: &Event, script: &Script, runs: &[&Command]) -> TestResult {
    let text = event.tool_call().and_then(|call| call.text("command"));
    let text = text.unwrap_or_default();
    let is_last = |run: &Command| {
        script
            .commands()
            .last()
            .is_some_and(|it| std::ptr::eq(it, run))
    };
    let fails_the_call = |run: &&Command| match run.span().and_then(|it| text.get(it.end..)) {
        Some(rest) => keeps_exit_code(rest, text.contains("pipefail")),
        None => is_last(run),
    };
    let by_exit_code = match result_of_call(event) {
        TestResult::Passed if runs.iter().all(fails_the_call) => return TestResult::Passed,
        TestResult::Failed if runs.iter().any(|it| is_last(it)) => return TestResult::Failed,
        // A later command may be the one that failed.
        TestResult::Failed if runs.iter().any(fails_the_call) => TestResult::Failed,
        _ => TestResult::Unknown,
    };
    match logged_summary(event) {
        TestResult::Unknown => by_exit_code,
        result => result,
    }
}

fn result_of_call(event: &Event) -> TestResult {
    if event.kind() == EventKind::PostToolUseFailure {
        return TestResult::Failed;
    }
    match event.exit_code() {
        Ok(0) => TestResult::Passed,
        Ok(_) => TestResult::Failed,
        Err(_) => TestResult::Unknown,
    }
}

/// Whether a call fails if a command fails, given the text that follows that command.
fn keeps_exit_code(rest: &str, has_pipefail: bool) -> bool {
    let mut rest = rest.trim_end().trim_end_matches(';').to_owned();
    for harmless in ["\\\n", "&&\n", "&&", ">&", "&>"] {
        rest = rest.replace(harmless, " ");
    }
    let is_piped = rest.contains('|') && !has_pipefail;
    !is_piped && !rest.contains("||") && !rest.contains([';', '&', '\n'])
}

/// What the runner's summary line says. The log has no output, so it gets this one word.
fn logged_summary(event: &Event) -> TestResult {
    let word = match summary::read(&event.output_text().unwrap_or_default()) {
        TestResult::Passed => "passed",
        TestResult::Failed => "failed",
        TestResult::Unknown => "none",
    };
    match event.logged("test-summary", word).as_str() {
        "passed" => TestResult::Passed,
        "failed" => TestResult::Failed,
        _ => TestResult::Unknown,
    }
}
