//! A rule in words, for the person who decides whether to trust it.

use serde_json::{Map, Value};

use crate::config::{Action, Conditions, Mode, RuleEntry};

/// Each key that is set, with its value as text. Whatever is approved is therefore also shown.
pub(super) fn fields(rule: &RuleEntry) -> Map<String, Value> {
    let RuleEntry {
        name,
        command,
        read,
        write,
        tool,
        prompt,
        when,
        unless,
        action,
        reason,
        flags,
        should_match,
        should_not_match,
        mode,
        // It matters only in the managed layer, whose rules need no approval.
        overridable: _,
    } = rule;
    let is_observed = *mode == Mode::Observe;
    let fields = [
        ("rule", name.clone()),
        ("command", quoted(command, " or ")),
        ("read", quoted(read, " or ")),
        ("write", quoted(write, " or ")),
        ("tool", quoted(tool, " or ")),
        ("prompt", quoted(prompt, " or ")),
        ("when", alternatives(when)),
        ("unless", alternatives(unless)),
        ("action", action.name().into()),
        ("flags", quoted(flags, ", ")),
        ("reason", reason.clone().unwrap_or_default()),
        ("mode", if is_observed { "observe" } else { "" }.into()),
        ("match", quoted(should_match, ", ")),
        ("no_match", quoted(should_not_match, ", ")),
    ];
    let set = fields.into_iter().filter(|(_, text)| !text.is_empty());
    set.map(|(key, text)| (key.into(), text.into())).collect()
}

/// Completes the words "it may".
pub(super) fn effect(action: Action) -> &'static str {
    match action {
        Action::Block => "block what it matches, from inside the sandbox",
        Action::Ask => "have you decide on what it matches, from inside the sandbox",
        Action::Warn => "show you its reason, from inside the sandbox",
        Action::Context => "give the model its reason, from inside the sandbox",
        Action::Log | Action::Allow => "record what it matches, from inside the sandbox",
    }
}

fn alternatives(tables: &[Conditions]) -> String {
    let tables: Vec<_> = tables.iter().map(all_of).collect();
    tables.join("; or ")
}

fn all_of(conditions: &Conditions) -> String {
    let Conditions {
        branch,
        dir,
        env,
        option,
        exists,
        content,
        input,
        agent,
        after,
    } = conditions;
    let mut clauses = Vec::new();
    let mut add = |start: &str, patterns: &[String]| {
        if !patterns.is_empty() {
            clauses.push(format!("{start} {}", quoted(patterns, " or ")));
        }
    };
    add("the branch is", branch);
    add("the directory is in", dir);
    for (name, patterns) in env {
        add(&format!("the variable {name} is"), patterns);
    }
    for (name, patterns) in option {
        add(&format!("the option {name} is"), patterns);
    }
    add("the content matches", content);
    for (name, patterns) in input {
        add(&format!("the input's {name} matches"), patterns);
    }
    add("the agent is", agent);
    add("this session has matched", after);
    match exists {
        Some(true) => clauses.push("the path exists".into()),
        Some(false) => clauses.push("the path does not exist".into()),
        None => {}
    }
    clauses.join(", and ")
}

/// Text that has a backquote of its own is written as JSON, so that it cannot pass for two texts.
fn quoted(texts: &[String], separator: &str) -> String {
    let quote = |text: &String| {
        if text.contains('`') {
            Value::from(text.as_str()).to_string()
        } else {
            format!("`{text}`")
        }
    };
    texts.iter().map(quote).collect::<Vec<_>>().join(separator)
}
