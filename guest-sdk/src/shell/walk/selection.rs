//! Tests that pick some of a directory's entries, so that `*` does not stand for all of them.

use super::{WalkResult, Walker};
use crate::shell::{Command, UNKNOWN, Word};

/// What a test lets through.
pub(super) struct Selection {
    /// The word that was tested, such as `logs/*`.
    all: Word,
    /// The same with a pattern in place of the `*`, or with [`UNKNOWN`] if none fits.
    selected: Word,
}

impl Selection {
    /// The entries of `all` that match one of `patterns`.
    pub fn by_name(all: &Word, patterns: &[Word]) -> Option<Self> {
        let directory = listed_directory(all.as_str()).filter(|_| all.is_glob())?;
        let names: Vec<&str> = patterns.iter().map(last_name).collect();
        let selected = match names.as_slice() {
            _ if names.iter().any(|name| name.trim_matches('*').is_empty()) => return None,
            [name] => format!("{directory}{name}"),
            _ => format!("{directory}{UNKNOWN}"),
        };
        Some(Self {
            all: all.clone(),
            selected: all.with_text(&selected),
        })
    }

    /// What is left where one of `commands` is a test, and all have succeeded.
    pub fn if_passed(commands: &[Command]) -> Option<Self> {
        commands.iter().find_map(|command| {
            let (mut tested, mut patterns) = (None, Vec::new());
            for alternative in test_words(command)?.split(|it| it == "||" || it == "-o") {
                let (subject, pattern) = alternative.windows(3).find_map(comparison)?;
                tested = Some(subject);
                patterns.push(pattern);
            }
            Self::by_name(tested?, &patterns)
        })
    }

    /// What is left where a test such as `[[ $f != *.log ]]` has failed.
    pub fn if_failed(commands: &[Command]) -> Option<Self> {
        let [command] = commands else { return None };
        match test_words(command)? {
            [subject, operator, pattern] | [subject, operator, pattern, _] if operator == "!=" => {
                Self::by_name(subject, std::slice::from_ref(pattern))
            }
            _ => None,
        }
    }
}

impl Walker<'_> {
    /// Gives the selected entries to each variable that holds all of them, and returns its name.
    pub(super) fn select(&mut self, selection: &Selection) -> WalkResult<Vec<String>> {
        self.spend(self.scope.count_variables())?;
        let names = self.scope.variables_holding(&selection.all);
        for name in &names {
            self.spend(selection.selected.weight())?;
            self.set(name, [selection.selected.clone()])?;
        }
        Ok(names)
    }

    /// Walks what runs only for the selected entries.
    pub(super) fn with_selection(
        &mut self,
        selection: Option<Selection>,
        walk: impl FnOnce(&mut Self) -> WalkResult,
    ) -> WalkResult {
        let Some(selection) = selection else {
            return walk(self);
        };
        let names = self.select(&selection)?;
        walk(self)?;
        for name in names {
            if self.get_word(&name) == selection.selected.as_str() {
                self.set(&name, [selection.all.clone()])?;
            }
        }
        Ok(())
    }

    /// What `head` or `tail` keeps of `input`. Of a listing in order of age or size, that is a
    /// selection.
    pub(super) fn first_or_last(&self, input: &Word) -> Word {
        let is_sorted_listing = |index: &usize| {
            let source = self.script.commands.get(*index);
            source.is_some_and(|it| it.program() == "ls" && it.options("").has("-t -S --sort"))
        };
        if !matches!(input.sources.as_slice(), [source] if is_sorted_listing(source)) {
            return input.clone();
        }
        let lines = input.as_str().lines().map(|line| match line {
            "." | "./" => format!("{line}/{UNKNOWN}\n"),
            _ => match listed_directory(line) {
                Some(directory) => format!("{directory}{UNKNOWN}\n"),
                None => format!("{line}\n"),
            },
        });
        input.with_text(&lines.collect::<String>())
    }
}

/// What comes before the `*`, if `glob` stands for all entries of a directory.
fn listed_directory(glob: &str) -> Option<&str> {
    match glob.trim_end_matches('/').strip_suffix('*')? {
        "" => Some("./"),
        directory => directory.ends_with('/').then_some(directory),
    }
}

fn last_name(pattern: &Word) -> &str {
    let pattern = pattern.as_str().trim_end_matches('/');
    pattern.rsplit('/').next().unwrap_or_default()
}

/// The words of a test that has no `!`.
fn test_words(command: &Command) -> Option<&[Word]> {
    let is_test = matches!(command.program(), "test" | "[" | "[[");
    Some(command.args()).filter(|words| is_test && !words.iter().any(|it| it == "!"))
}

/// The subject of a comparison of name or age, and the names that pass it.
fn comparison(words: &[Word]) -> Option<(&Word, Word)> {
    let [subject, operator, object] = words else {
        return None;
    };
    match operator.as_str() {
        "=" | "==" => Some((subject, object.clone())),
        "=~" | "-nt" | "-ot" => Some((subject, Word::unknown())),
        _ => None,
    }
}
