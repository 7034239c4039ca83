//! `redact-secrets`

use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::{Command, Word};
use hookbox_sdk::{Description, Event, EventKind, Policy, Value, Verdict};

use super::keys::{self, Key};
use super::{Rule as KeyKind, mask, non_empty_prefixes};
use crate::catalog::{pack, rule_enum};
use crate::guard::{self, quoted};
use crate::lists;

/// Programs whose arguments or input may end up in the files that they write.
const EDITORS: &str = "sed gsed sd perl awk gawk jq yq tee set-content add-content out-file";

/// The model is not shown what these tools return.
const FILE_WRITERS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

const ABOUT_MASKS: &str = "hookbox masked keys in this result. The real values are unchanged, and \
    you do not need them. Never write a mask into a file: edit only the lines around it.";

pack! {
    /// Masks keys in a tool's result, and guards writes that hold a key or a mask.
    #[derive(Default)]
    pub struct RedactSecrets {
        /// Rules that are switched off.
        disable: Vec<Rule>,
        /// Kinds of key that are left alone, by the names of the rules of `block-secrets`.
        ignore: Vec<KeyKind>,
        /// The prefixes of your own keys. At least 16 characters must follow one.
        #[serde(deserialize_with = "non_empty_prefixes")]
        prefixes: Vec<String>,
    }
    rules = Rule::INFO;
}

rule_enum! {
    /// A key in a tool's result, which the model gets with the key masked.
    MaskOutput: Block,
    /// Writing a mask into a file, where it would replace the real key.
    WriteMask: Block,
    /// Writing a key into a file.
    WriteKey: Ask,
}

impl Policy for RedactSecrets {
    const DESCRIPTION: Description = Description::new(
        "redact-secrets",
        "Masks keys in a tool's output before the model reads it",
    )
    .events(&[
        EventKind::PreToolUse,
        EventKind::PostToolUse,
        EventKind::PostToolUseFailure,
    ])
    .needs_facts()
    .needs_rewrite();

    fn judge(&self, event: &Event) -> Verdict {
        let verdict = match event.kind() {
            EventKind::PreToolUse => self.before_call(event),
            EventKind::PostToolUse | EventKind::PostToolUseFailure
                if self.is_on(Rule::MaskOutput) =>
            {
                let verdict = self.after_call(event);
                verdict.map(|it| it.rule(guard::name(Rule::MaskOutput)))
            }
            _ => None,
        };
        verdict.unwrap_or_default()
    }

    fn reads_content(&self, event: &Event) -> bool {
        let is_shell = event.tool_call().is_some_and(|call| call.is_shell());
        event.kind() != EventKind::PreToolUse || !is_shell
    }
}

impl RedactSecrets {
    fn is_on(&self, rule: Rule) -> bool {
        !self.disable.contains(&rule)
    }

    fn keys_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Key> + 'a {
        let keys = keys::find(text, &self.prefixes).chain(keys::aws_secrets(text));
        keys.filter(|key| !self.ignore.contains(&key.rule))
    }

    fn before_call(&self, event: &Event) -> Option<Verdict> {
        let writes = writes(event);
        let mut with_mask = writes.iter().filter(|(_, text)| mask::is_in(text));
        if let Some((path, _)) = with_mask.next().filter(|_| self.is_on(Rule::WriteMask)) {
            let reason = format!(
                "This would write hookbox's mask for a key into {}, in place of the real key. Edit \
                 only the lines that hold no mask, or ask the user to change that line.",
                quoted(path)
            );
            return Some(Verdict::block(reason).rule(guard::name(Rule::WriteMask)));
        }
        let mut writes = writes.iter().filter(|_| self.is_on(Rule::WriteKey));
        let (path, key) =
            writes.find_map(|(path, text)| Some((path, self.keys_in(text).next()?)))?;
        let reason = format!(
            "This would write {} into {}. Read the key from an environment variable or a secret \
             store instead.",
            key.rule.kind(),
            quoted(path)
        );
        Some(Verdict::ask(reason).rule(guard::name(Rule::WriteKey)))
    }

    fn after_call(&self, event: &Event) -> Option<Verdict> {
        let has_succeeded = event.kind() == EventKind::PostToolUse;
        if has_succeeded && FILE_WRITERS.contains(&event.tool_call()?.name()) {
            return None;
        }
        let mut has_masked = false;
        let response = event.response_with(|text| {
            let keys: Vec<Key> = self.keys_in(text).collect();
            if !keys.is_empty() {
                *text = mask::apply(text, keys);
                has_masked = true;
            }
        });
        match response {
            Some(_) if !has_masked => None,
            Some(response) if event.agent() != "ax-code" => {
                Some(Verdict::replace_output(with_exit_code(event, response)).context(ABOUT_MASKS))
            }
            _ => self.warn_of_key(event),
        }
    }

    /// For a result that the agent delivers whatever a hook says.
    fn warn_of_key(&self, event: &Event) -> Option<Verdict> {
        let output = event.output_text()?;
        let kind = self.keys_in(&output).next()?.rule.kind();
        let tool = quoted(event.tool_call()?.name());
        let verdict = Verdict::pass()
            .warning(format!(
                "The output of {tool} seems to hold {kind}. This agent gives hookbox no way to mask \
                 it, so the model has read it. Replace the key."
            ))
            .context("This output holds a secret. Do not repeat it, use it or write it to a file.");
        Some(verdict)
    }
}

/// Codex drops its own line about the exit code from a result that is replaced.
fn with_exit_code(event: &Event, response: Value) -> Value {
    let Value::String(text) = &response else {
        return response;
    };
    match event.exit_code() {
        Ok(code) if code != 0 => format!("Exit code: {code}\n{text}").into(),
        _ => response,
    }
}

/// Each file that the call would write, and text of the call that would go into it.
fn writes(event: &Event) -> Vec<(Path, String)> {
    let Some(script) = event.shell() else {
        let files = event.files();
        let written = files.iter().filter(|file| is_written(file));
        return written
            .filter_map(|it| Some((it.path().clone(), it.text()?.to_owned())))
            .collect();
    };
    let mut writes = Vec::new();
    for command in script.commands() {
        // One copy is enough for a command that writes many files.
        let mut handed_text = handed_text(command);
        for file in script.files_of(command).iter().filter(|it| is_written(it)) {
            let text = file
                .text()
                .map(str::to_owned)
                .or_else(|| handed_text.take());
            writes.extend(text.map(|text| (file.path().clone(), text)));
        }
    }
    writes
}

fn is_written(file: &File) -> bool {
    file.access() == Access::Write && !file.path().is_within(&Path::new("/dev"))
}

/// What an editor or a one-liner is given. Another program may only use a key, as `curl` does.
fn handed_text(command: &Command) -> Option<String> {
    let is_editor = lists::has(EDITORS, command.program());
    let words = command.args().iter().chain([command.stdin()]);
    (is_editor || command.code().is_some())
        .then(|| words.map(Word::as_str).collect::<Vec<_>>().join("\n"))
}
