//! Reading one rule's table.

use super::values::{optional_texts, texts};
use super::{command_pattern, conditions, patterns};
use crate::config::{Action, ParsedHooks, RuleEntry, Subject, top_level};
use crate::document::decode::{mismatch, strict};
use crate::document::{Field, Node, Shape, SpannedError, UnknownKey};

pub(crate) const KEYS: [&str; 15] = [
    "name",
    "command",
    "read",
    "write",
    "tool",
    "prompt",
    "when",
    "unless",
    "action",
    "reason",
    "flags",
    "match",
    "no_match",
    "mode",
    "overridable",
];

const MAX_NAME_BYTES: usize = 128;

/// The rule's name, and where that is written.
pub(super) fn name<'n>(rule: &'n Node<'n>) -> Result<(&'n str, usize), SpannedError> {
    if !matches!(rule.value, Shape::Table(_)) {
        return Err(mismatch(super::KEY, rule, "a list of rules, each a table"));
    }
    let Some(node) = rule.get("name") else {
        // A misspelled key explains a missing one.
        check_keys(rule)?;
        let message = "this rule has no `name`: add one, such as `name = \"no-prod\"`";
        return Err(SpannedError::new(rule.at, message));
    };
    let name = node
        .text()
        .ok_or_else(|| mismatch("name", node, "text in quotes"))?;
    let checked = if name.len() > MAX_NAME_BYTES {
        Err(format!("is over the limit of {MAX_NAME_BYTES} bytes"))
    } else {
        patterns::word(name)
    };
    match checked {
        Ok(()) => Ok((name, node.at)),
        Err(problem) => Err(SpannedError::new(
            node.at,
            format!("a rule's `name` {problem}"),
        )),
    }
}

/// `awaited` gets each name in an `after`, with its position.
pub(super) fn read(
    name: &str,
    node: &Node<'_>,
    parsed: &mut ParsedHooks,
    awaited: &mut Vec<(String, usize)>,
) -> Result<RuleEntry, SpannedError> {
    check_keys(node)?;
    let subject = subject(node)?;
    let mut rule = RuleEntry {
        name: name.to_owned(),
        action: action(node, subject)?,
        ..RuleEntry::default()
    };
    let allows = rule.action == Action::Allow;
    let example = |text: &str| match subject {
        Subject::Prompt => Ok(()),
        _ => patterns::not_blank(text),
    };
    for field in node.fields() {
        let (key, value) = (&*field.name, &field.node);
        match key {
            "command" => rule.command = texts(key, value, |it| command_pattern::check(it, allows))?,
            "read" => rule.read = texts(key, value, patterns::path)?,
            "write" => rule.write = texts(key, value, patterns::path)?,
            "tool" => rule.tool = texts(key, value, patterns::tool)?,
            "prompt" => {
                rule.prompt = texts(key, value, |text| {
                    patterns::not_blank(text).and_then(|()| patterns::regex(text, parsed))
                })?;
            }
            "when" => rule.when = conditions::read(field, subject, parsed, awaited)?,
            "unless" => rule.unless = conditions::read(field, subject, parsed, awaited)?,
            "reason" => rule.reason = Some(strict(key, value)?),
            "flags" if allows && subject == Subject::Command => {
                rule.flags = optional_texts(key, value, patterns::flag)?;
            }
            "flags" => {
                let message = "`flags` is only for a `command` with `action = \"allow\"`: write a \
                               flag that must be present in the pattern, as in \"git push --force\"";
                return Err(SpannedError::new(field.at, message));
            }
            "match" => rule.should_match = optional_texts(key, value, example)?,
            "no_match" => rule.should_not_match = optional_texts(key, value, example)?,
            "mode" => rule.mode = strict(key, value)?,
            "overridable" => rule.overridable = strict(key, value)?,
            // `name` and `action`, which have been read.
            _ => {}
        }
    }
    check_reason(&rule, node)?;
    if !rule.when.is_empty() && rule.when.iter().all(|table| rule.unless.contains(table)) {
        let message = "`unless` rules out all that `when` asks for, so nothing can match: change \
                       or remove one of them";
        return Err(SpannedError::new(position_of("unless", node), message));
    }
    Ok(rule)
}

fn check_keys(rule: &Node<'_>) -> Result<(), SpannedError> {
    let mut fields = rule.fields().iter();
    match fields.find(|field| !KEYS.contains(&&*field.name)) {
        Some(field) => Err(unknown_key(field)),
        None => rule.repeated_key().map_or(Ok(()), Err),
    }
}

fn unknown_key(field: &Field<'_>) -> SpannedError {
    let key = &*field.name;
    let fix = match key {
        "message" | "description" | "justification" => "did you mean `reason`?".into(),
        "path" | "paths" | "file" | "files" => "a path goes under `read` or `write`".into(),
        "not_match" => "did you mean `no_match`?".into(),
        _ if top_level::is_setting(key) => top_level::MOVE_TO_TOP.into(),
        _ if conditions::KEYS.contains(&key) => {
            format!("it is a condition, so write `when = {{ {key} = ... }}`")
        }
        _ => {
            let valid = &KEYS;
            return UnknownKey { field, valid }.error();
        }
    };
    SpannedError::new(field.at, format!("unknown key `{key}`: {fix}"))
}

fn subject(rule: &Node<'_>) -> Result<Subject, SpannedError> {
    let mut subjects = rule.fields().iter().filter_map(|field| {
        let mut all = Subject::ALL.into_iter();
        Some((all.find(|it| it.key() == field.name)?, field.at))
    });
    match (subjects.next(), subjects.next()) {
        (Some((subject, _)), None) => Ok(subject),
        (Some((first, _)), Some((second, at))) => {
            let (first, second) = (first.key(), second.key());
            let message = format!(
                "`{first}` and `{second}` are both subjects, and a rule has one: write a rule for each"
            );
            Err(SpannedError::new(at, message))
        }
        (None, _) => {
            let message = "there is no subject: add `command`, `read`, `write`, `tool` or `prompt`";
            Err(SpannedError::new(rule.at, message))
        }
    }
}

fn action(rule: &Node<'_>, subject: Subject) -> Result<Action, SpannedError> {
    let Some(node) = rule.get("action") else {
        return Ok(Action::default());
    };
    let action = strict("action", node)?;
    if action == Action::Allow && !matches!(subject, Subject::Command | Subject::Tool) {
        let message = format!(
            "the action \"allow\" is only for a `command` or a `tool`, not for `{}`: choose another \
             action or subject",
            subject.key()
        );
        return Err(SpannedError::new(node.at, message));
    }
    Ok(action)
}

fn check_reason(rule: &RuleEntry, node: &Node<'_>) -> Result<(), SpannedError> {
    let problem = match &rule.reason {
        _ if matches!(rule.action, Action::Log | Action::Allow) => return Ok(()),
        Some(reason) if !reason.trim().is_empty() => return Ok(()),
        Some(_) => "empty",
        None => "missing",
    };
    let message = format!(
        "`reason` is {problem}, and the action \"{}\" needs one: say why, and what to do instead",
        rule.action.name()
    );
    Err(SpannedError::new(position_of("reason", node), message))
}

/// Where the value of `key` is written, or else the rule itself.
fn position_of(key: &str, rule: &Node<'_>) -> usize {
    rule.get(key).unwrap_or(rule).at
}
