//! The fuzz targets for private parsers, which the crate in `fuzz/` calls.
//!
//! Each function accepts any input, and panics only if it has found a bug.

use std::path::Path;

use serde_json::{Map, json};

use crate::agents;
use crate::config::{self, Definition, Layer, RuleEntry, Subject};
use crate::handlers::mcp::template;
use crate::host::Host;
use crate::protocol::process::{self, Exit, Finished};
use crate::protocol::{Agent, Event, EventErrorKind, EventKind, parse_lossy};
use crate::signature::{Signature, Signer};
use crate::trust::StoredDefinition;

const TOOL_CALL: &str = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "turn_id": null,
    "tool_input": {"command": "ls é ${cwd}", "list": [1, {"a": 2.5}]}, "cwd": "/repo"}"#;

/// Reads `input` as a JSON or TOML configuration file, and runs its matchers.
pub fn configuration(input: &[u8]) {
    let layer = Layer::text("/none/hooks", String::from_utf8_lossy(input));
    let builder = Host::builder().discover(false).project("/none");
    let host = builder.layer(layer).build();
    match config::load(host.search(), Path::new("/none")) {
        Ok(config) => {
            let event = Event::parse(TOOL_CALL).expect("the sample event is valid");
            for hook in &config.hooks {
                let _ = (hook.name(), hook.matcher.matches(&event));
            }
        }
        Err(error) => assert_eq!(error.file(), Path::new("/none/hooks"), "{error}"),
    }
}

/// Reads `input` as the keys of a rule, and as each kind of pattern. A rule that loads must come
/// back unchanged from the trust store.
pub fn rule(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut files = vec![format!("[[rule]]\n{text}")];
    for subject in Subject::ALL {
        let rule = json!({"name": "a", subject.key(): text, "action": "log"});
        files.push(json!({"rule": [rule]}).to_string());
    }
    for file in files {
        let builder = Host::builder().discover(false).project("/none");
        let host = builder.layer(Layer::text("/none/rules", file)).build();
        let Ok(config) = config::load(host.search(), Path::new("/none")) else {
            continue;
        };
        for rule in config.hooks.iter().filter_map(|hook| hook.rule()) {
            let stored = StoredDefinition::from(&Definition::from(rule.clone()));
            let approved = RuleEntry {
                overridable: false,
                ..rule.clone()
            };
            assert_eq!(stored.rule(), Some(approved));
        }
    }
}

/// Reads `input` as what a hook printed, for every event and by every agent's rules.
pub fn hook_output(input: &[u8]) {
    for exit_code in [0, 1, 2] {
        let mut finished = Finished::without_output(Exit::Code(exit_code));
        finished.stdout.bytes = input.into();
        finished.stderr.bytes = input.into();
        for kind in EventKind::ALL {
            process::judge(kind, &finished);
            agents::fuzz_reply_readers(kind, &finished);
        }
    }
}

/// Reads `input` as an event of each agent, and translates its arguments back as a rewrite would.
pub fn event(input: &[u8]) {
    // A directory that does not exist, so that no path leads to a search of the disk.
    let input = String::from_utf8_lossy(input).replace("\"cwd\"", "\"dir\"");
    for agent in Agent::ALL {
        let Ok(event) = Event::parse_from(agent, input.as_str(), "/none") else {
            continue;
        };
        match Event::parse(event.payload()) {
            Ok(reread) => assert_eq!(reread.kind(), event.kind()),
            // A translation may nest a value one level deeper.
            Err(error) => assert_eq!(error.kind(), EventErrorKind::TooDeep),
        }
        if let Some(Ok(arguments)) = event.json("tool_input").map(parse_lossy) {
            event.to_native_input(arguments);
        }
    }
}

/// Fills an MCP hook's template. The first line of `input` is the template, and the rest the event.
pub fn template(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (template, event) = text.split_once('\n').unwrap_or((&text, TOOL_CALL));
    let Ok(event) = Event::parse(event) else {
        return;
    };
    let arguments = Map::from_iter([("text".into(), template.into())]);
    let filled = template::fill(&arguments, &event);
    if !template.contains("${") {
        assert_eq!(filled, Ok(arguments));
    }
}

/// Reads `input` as a layer's signature and as a signer's public key, and verifies the signature.
pub fn signature(input: &[u8]) {
    if let Ok(signature) = Signature::parse(input.into()) {
        let _ = (signature.verify(), signature.statement.time.to_string());
        if let Ok(text) = str::from_utf8(input) {
            let converted = Signature::parse(text.replace('\n', "\r\n").into());
            let fits = input.len() < 500_000;
            assert!(!fits || converted.is_ok_and(|it| it.digest == signature.digest));
        }
    }
    if let Ok(signer) = String::from_utf8_lossy(input).parse::<Signer>() {
        let stored = String::from(signer.clone()).parse::<Signer>();
        assert!(stored.is_ok_and(|it| it.fingerprint() == signer.fingerprint()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The targets check their own results.
    #[test]
    fn the_targets_find_no_fault_in_ordinary_and_broken_input() {
        let inputs: [&[u8]; 4] = [b"", b"\xff{", b"${a.b", b"[[hooks.Stop]]\nmatcher = '('"];
        for input in inputs {
            configuration(input);
            event(input);
            hook_output(input);
            rule(input);
            signature(input);
            template(input);
        }
        rule(b"name = 'a'\ntool = '[]a]{a,b}'\nwhen.input.a.b = ''\naction = 'log'");
    }
}
