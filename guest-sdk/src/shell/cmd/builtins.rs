//! cmd's built-ins, as the cmdlets that do the same.

use crate::shell::powershell::syntax::{Action, Expression, Statement};

/// The built-ins' names, the cmdlet, the parameter for a last operand, and what `/s` stands for.
/// The other operands are the `-Path`.
const BUILTINS: [(&str, &str, Option<&str>, Option<&str>); 11] = [
    ("rd rmdir", "Remove-Item", None, Some("Recurse")),
    ("del erase", "Remove-Item", None, None),
    ("type", "Get-Content", None, None),
    ("dir", "Get-ChildItem", None, Some("Recurse")),
    ("copy", "Copy-Item", Some("Destination"), None),
    ("move", "Move-Item", Some("Destination"), None),
    ("ren rename", "Rename-Item", Some("NewName"), None),
    ("md mkdir", "mkdir", None, None),
    ("cd chdir", "Set-Location", None, None),
    ("pushd", "Push-Location", None, None),
    ("popd", "Pop-Location", None, None),
];

/// What a command of these words does.
pub(super) fn action(mut words: Vec<Expression>) -> Action {
    let calls = words
        .iter()
        .take_while(|it| literal(it).eq_ignore_ascii_case("call"));
    words.drain(..calls.count());
    let first = words.first().map_or("", literal).to_ascii_lowercase();
    // A built-in needs no space after it, as in `rd/s`, `cd..` and `echo.`.
    let (name, attached) = first.split_at(first.find(['/', '\\', '.']).unwrap_or(first.len()));
    let is_named = |names: &str| names.split(' ').any(|it| it == name);
    let is_builtin = is_named("echo set start") || BUILTINS.iter().any(|it| is_named(it.0));
    if !is_builtin
        || attached.contains(|it: char| it.is_alphanumeric()) && attached.starts_with('.')
    {
        return Action::Program(words);
    }
    words.remove(0);
    if !attached.is_empty() {
        words.insert(0, text(attached));
    }
    match name {
        "echo" => Action::cmdlet("Write-Output", vec![("InputObject", Some(joined(words)))]),
        "set" => set(&words),
        "start" => start(words),
        _ => with_paths(name, words),
    }
}

fn with_paths(name: &str, words: Vec<Expression>) -> Action {
    let (options, mut paths): (Vec<_>, Vec<_>) = words.into_iter().partition(is_option);
    let is_named = |names: &str| names.split(' ').any(|it| it == name);
    let builtin = BUILTINS.iter().find(|builtin| is_named(builtin.0));
    let Some((_, cmdlet, last, for_subdirectories)) = builtin.filter(|_| !has(&options, "?"))
    else {
        return Action::cmdlet("Get-Help", vec![("Name", Some(text(name)))]);
    };
    if is_named("cd chdir") {
        // Alone it prints the directory, and its operand needs no quotes.
        if paths.is_empty() {
            return Action::cmdlet("Get-Location", Vec::new());
        }
        paths = vec![joined(paths)];
    }
    let mut parameters = Vec::new();
    if let Some(last) = last.filter(|_| paths.len() > 1) {
        parameters.push((last, paths.pop()));
    }
    let mut paths = Some(Expression::Array(paths));
    if has(&options, "s") {
        parameters.extend(for_subdirectories.map(|switch| (switch, None)));
        // `del /s` deletes the files that match at any depth, and no directories.
        if is_named("del erase") {
            let listing = Action::cmdlet("Get-ChildItem", vec![("Path", paths), ("Recurse", None)]);
            paths = Some(Expression::Group(vec![Statement::of(listing)]));
        }
    }
    if !is_named("popd") {
        parameters.insert(0, ("Path", paths));
    }
    Action::cmdlet(cmdlet, parameters)
}

/// `set` lists the environment, and `set PREFIX` part of it.
fn set(words: &[Expression]) -> Action {
    let path = match words.first() {
        Some(option) if is_option(option) => return Action::cmdlet("Read-Host", Vec::new()),
        Some(prefix) => format!("Env:{}*", literal(prefix)),
        None => "Env:".to_owned(),
    };
    Action::cmdlet("Get-ChildItem", vec![("Path", Some(text(&path)))])
}

/// `start ["title"] [/d directory] [/wait] program`. A title is empty, or has spaces and is no path.
fn start(words: Vec<Expression>) -> Action {
    let is_title = |word: &Expression| match word {
        Expression::Text(text) => text.is_empty() || text.contains(' ') && !text.contains('\\'),
        _ => false,
    };
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next_if(|word| is_option(word) || is_title(word)) {
        if literal(&word).eq_ignore_ascii_case("/d") {
            words.next();
        }
    }
    Action::Program(words.collect())
}

/// What a `for` with these options takes from its set.
pub(super) fn loop_items(options: Vec<Expression>, set: Vec<Expression>) -> Action {
    let set = Some(Expression::Array(set));
    let (switches, mut operands): (Vec<_>, Vec<_>) = options.into_iter().partition(is_option);
    if has(&switches, "f") {
        Action::cmdlet("Get-Content", vec![("Path", set)])
    } else if has(&switches, "r") {
        let root = operands.pop().or(Some(text(".")));
        let parameters = vec![("Path", root), ("Include", set), ("Recurse", None)];
        Action::cmdlet("Get-ChildItem", parameters)
    } else {
        Action::cmdlet("Write-Output", vec![("InputObject", set)])
    }
}

/// The text of a word that has no variables, or else nothing.
pub(super) fn literal(word: &Expression) -> &str {
    match word {
        Expression::Text(text) => text,
        _ => "",
    }
}

/// `/s`, `/s/q` or `/a:h`, but not `/home/dev`.
fn is_option(word: &Expression) -> bool {
    let is_short = |name: &str| name.len() <= 2 || name.contains([':', '-']) && name.len() <= 8;
    let is_for_start = |name: &str| {
        ["wait", "min", "max"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    };
    literal(word).strip_prefix('/').is_some_and(|names| {
        !names.is_empty() && names.split('/').all(|it| is_short(it) || is_for_start(it))
    })
}

fn has(options: &[Expression], letter: &str) -> bool {
    let mut names = options.iter().flat_map(|option| literal(option).split('/'));
    names.any(|name| name.eq_ignore_ascii_case(letter))
}

fn joined(words: Vec<Expression>) -> Expression {
    let mut parts: Vec<_> = words
        .into_iter()
        .flat_map(|word| [word, text(" ")])
        .collect();
    parts.pop();
    Expression::Interpolated(parts)
}

fn text(text: &str) -> Expression {
    Expression::Text(text.to_owned())
}
