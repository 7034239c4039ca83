//! Collects the files of one command or one tool call.

use std::sync::Arc;

use super::{Access, File, Path};
use crate::shell::Word;

/// The longest path that an operating system takes.
pub(super) const MAX_PATH_LENGTH: usize = 4096;
/// A pattern with more alternatives in braces than this is read as `*`.
const MAX_ALTERNATIVES: usize = 64;

/// The files found so far, and the directory from which relative names lead.
pub(super) struct List<'a> {
    pub cwd: Path,
    pub home: Option<&'a Path>,
    pub files: &'a mut Vec<File>,
}

impl<'a> List<'a> {
    pub fn new(cwd: Path, home: Option<&'a Path>, files: &'a mut Vec<File>) -> Self {
        Self { cwd, home, files }
    }

    pub fn add(&mut self, access: Access, word: &Word) {
        self.add_tree(access, word, false);
    }

    pub fn add_all<'w>(&mut self, access: Access, words: impl IntoIterator<Item = &'w Word>) {
        for word in words {
            self.add(access, word);
        }
    }

    /// Adds a path, and with `recursive` everything below it.
    pub fn add_tree(&mut self, access: Access, word: &Word, recursive: bool) {
        if matches!(word.as_str(), "" | "-") {
            return;
        }
        let path = self.cwd.join(word.as_str());
        let is_any_depth = word.is_glob() && path.components().any(|name| name == "**");
        let mut file = File::new(path, access, recursive || is_any_depth);
        file.glob = word.is_glob();
        self.push(file, word.as_str());
    }

    /// Adds a path that no shell has expanded.
    pub fn add_text(&mut self, access: Access, text: &str, recursive: bool) {
        let path = join_with_home(&self.cwd, text, self.home);
        self.push(File::new(path, access, recursive), text);
    }

    fn push(&mut self, mut file: File, written: &str) {
        file.known_directory = written.ends_with(['/', '\\']) || self.cwd.is_within(&file.path);
        self.files.push(file);
    }

    /// Adds a filter that a program applies to the names below `directory`. One that starts with
    /// `!` leaves files out, and adds nothing.
    pub fn add_pattern(&mut self, access: Access, directory: &str, pattern: &str) {
        if pattern.starts_with('!') || directory.len() > MAX_PATH_LENGTH {
            return;
        }
        for pattern in expand_braces(pattern) {
            let mut word = Word::new(&format!("{directory}/**/{pattern}"));
            word.glob = true;
            self.add(access, &word);
        }
    }

    /// Notes that the files from index `first` on are searched without a line being printed.
    pub fn hide_contents_from(&mut self, first: usize) {
        for file in &mut self.files[first..] {
            file.shows_contents = false;
        }
    }

    /// Notes the text that is written to the files from index `first` on.
    pub fn set_text_from(&mut self, first: usize, text: &str) {
        let text: Arc<str> = text.into();
        for file in &mut self.files[first..] {
            if file.access == Access::Write {
                file.text = Some(Arc::clone(&text));
            }
        }
    }
}

/// Where `text` leads from `cwd`, if a leading `~` is the home.
pub(super) fn join_with_home(cwd: &Path, text: &str, home: Option<&Path>) -> Path {
    match (text.strip_prefix('~'), home) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
            home.join(&format!(".{rest}"))
        }
        _ => cwd.join(text),
    }
}

/// `*.{js,ts}` becomes `*.js` and `*.ts`.
fn expand_braces(pattern: &str) -> Vec<String> {
    let mut expanded = Vec::new();
    let mut pending = vec![pattern.to_owned()];
    while let Some(pattern) = pending.pop() {
        let innermost = pattern
            .split_once('}')
            .and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        let Some(((before, choices), after)) = innermost else {
            expanded.push(pattern);
            continue;
        };
        let count = expanded.len() + pending.len() + choices.split(',').count();
        if count > MAX_ALTERNATIVES || pattern.len() > MAX_PATH_LENGTH {
            return vec!["*".to_owned()];
        }
        let choices = choices.rsplit(',');
        pending.extend(choices.map(|choice| [before, choice, after].concat()));
    }
    expanded
}
