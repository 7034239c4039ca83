//! Reading a rule's `when` and `unless`.

use super::values::{fields, one_or_more, texts};
use super::{entry, patterns};
use crate::config::model::rule::NamedPatterns;
use crate::config::{Conditions, ParsedHooks, Subject};
use crate::document::decode::strict;
use crate::document::{Field, Node, Shape, SpannedError};
use crate::protocol::Agent;
use crate::text::{excerpt, suggest, unknown_name};

pub(crate) const KEYS: [&str; 9] = [
    "branch", "dir", "env", "option", "exists", "content", "input", "agent", "after",
];

/// The subjects for which the condition `key` can hold.
fn subjects_of(key: &str) -> &'static [Subject] {
    use Subject::{Command, Read, Tool, Write};
    match key {
        "dir" | "env" | "option" => &[Command],
        "exists" => &[Read, Write],
        "content" => &[Write],
        "input" => &[Command, Read, Write, Tool],
        _ => &Subject::ALL,
    }
}

/// `awaited` gets each name in an `after`, with its position.
pub(super) fn read(
    list: &Field<'_>,
    subject: Subject,
    parsed: &mut ParsedHooks,
    awaited: &mut Vec<(String, usize)>,
) -> Result<Vec<Conditions>, SpannedError> {
    let mut tables = Vec::new();
    for table in one_or_more(&list.name, &list.node)? {
        let mut conditions = Conditions::default();
        for field in fields(&list.name, table, r#"{ branch = "main" }"#)? {
            read_condition(field, &mut conditions, parsed)?;
            check_applies(field, subject)?;
            if field.name == "after" {
                awaited.extend(conditions.after.iter().map(|it| (it.clone(), field.at)));
            }
        }
        tables.push(conditions);
    }
    Ok(tables)
}

fn read_condition(
    field: &Field<'_>,
    conditions: &mut Conditions,
    parsed: &mut ParsedHooks,
) -> Result<(), SpannedError> {
    let (key, node) = (&*field.name, &field.node);
    match key {
        "branch" => conditions.branch = texts(key, node, patterns::branch)?,
        "dir" => conditions.dir = texts(key, node, patterns::path)?,
        "env" => {
            conditions.env = named_globs(field, r#"{ AWS_PROFILE = "prod*" }"#, variable_name)?;
        }
        "option" => {
            conditions.option = named_globs(field, r#"{ "--context" = "prod*" }"#, option_name)?;
        }
        "exists" => conditions.exists = Some(strict(key, node)?),
        "content" => conditions.content = texts(key, node, |it| patterns::regex(it, parsed))?,
        "input" => read_input("", node, &mut conditions.input, parsed)?,
        "agent" => conditions.agent = texts(key, node, agent_name)?,
        "after" => conditions.after = texts(key, node, patterns::word)?,
        // In TOML, whatever follows `[rule.when]` is part of it.
        _ if entry::KEYS.contains(&key) => {
            let message = format!("`{key}` is no condition: move it up, beside the rule's `name`");
            return Err(SpannedError::new(field.at, message));
        }
        _ => {
            let message = unknown_name("condition", key, &KEYS);
            return Err(SpannedError::new(field.at, message));
        }
    }
    Ok(())
}

fn check_applies(condition: &Field<'_>, subject: Subject) -> Result<(), SpannedError> {
    let subjects = subjects_of(&condition.name);
    if subjects.contains(&subject) {
        return Ok(());
    }
    let subjects: Vec<_> = subjects.iter().map(|it| it.key()).collect();
    let message = format!(
        "the condition `{}` cannot apply to a `{}` rule: remove it, or make the subject `{}`",
        condition.name,
        subject.key(),
        subjects.join("` or `")
    );
    Err(SpannedError::new(condition.at, message))
}

fn named_globs(
    condition: &Field<'_>,
    example: &str,
    check_name: fn(&str) -> Result<(), &'static str>,
) -> Result<NamedPatterns, SpannedError> {
    let mut globs = NamedPatterns::new();
    for field in fields(&condition.name, &condition.node, example)? {
        let name = excerpt(&field.name, 64);
        check_name(&field.name).map_err(|problem| {
            let message = format!("the name {name:?} in `{}` {problem}", condition.name);
            SpannedError::new(field.at, message)
        })?;
        let values = texts(&name, &field.node, patterns::value)?;
        globs.insert(field.name.to_string(), values);
    }
    Ok(globs)
}

/// In TOML `a.b = "x"` is a table inside a table, which names the same field as `"a.b" = "x"`.
fn read_input(
    prefix: &str,
    table: &Node<'_>,
    input: &mut NamedPatterns,
    parsed: &mut ParsedHooks,
) -> Result<(), SpannedError> {
    const MAX_NAME_BYTES: usize = 256;
    for field in fields("input", table, r#"{ query = "^SELECT" }"#)? {
        let name = format!("{prefix}{}", field.name);
        let checked = if name.len() > MAX_NAME_BYTES {
            Err(format!("is over the limit of {MAX_NAME_BYTES} bytes"))
        } else if name.starts_with("tool_input.") {
            Err("starts inside the tool's input: remove `tool_input.`".into())
        } else {
            field.name.split('.').try_for_each(patterns::word)
        };
        checked.map_err(|problem| {
            SpannedError::new(field.at, format!("a field's name in `input` {problem}"))
        })?;
        if matches!(field.node.value, Shape::Table(_)) {
            read_input(&format!("{name}."), &field.node, input, parsed)?;
            continue;
        }
        let expressions = texts(&name, &field.node, |it| patterns::regex(it, parsed))?;
        if input.insert(name, expressions).is_some() {
            return Err(field.repeated());
        }
    }
    Ok(())
}

fn variable_name(name: &str) -> Result<(), &'static str> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err("is not a variable's: write the whole name, and no `$`, as in AWS_PROFILE");
    }
    Ok(())
}

fn option_name(name: &str) -> Result<(), &'static str> {
    let bare = name.trim_start_matches('-');
    let is_plain = |c: char| c.is_ascii_graphic() && !matches!(c, '=' | '*' | '|' | ',');
    if bare == name || bare.is_empty() || !bare.chars().all(is_plain) {
        return Err(
            "is not an option's: write one, with its hyphens, as in \"--context\" or \"-n\"",
        );
    }
    Ok(())
}

fn agent_name(name: &str) -> Result<(), String> {
    let names = Agent::ALL.map(Agent::name);
    if names.contains(&name) {
        return Ok(());
    }
    Err(format!("is not known: {}", suggest(name, &names)))
}
