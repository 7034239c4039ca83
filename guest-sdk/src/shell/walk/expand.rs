//! Turns words as written into arguments.

use super::{WalkResult, Walker};
use crate::shell::Word;
use crate::shell::syntax::{self, Expansion, Modifier, Part, RawWord};

/// The arguments that one word is becoming.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    /// `None` between arguments.
    text: Option<String>,
    glob: bool,
    sources: Vec<usize>,
}

impl Fields {
    fn push(&mut self, text: &str, quoted: bool) {
        self.glob |= !quoted
            && text
                .bytes()
                .any(|it| matches!(it, b'*' | b'?' | b'[' | b'('));
        self.text.get_or_insert_default().push_str(text);
    }

    fn push_value(&mut self, text: &str, of: &Word, quoted: bool) {
        self.push(text, quoted);
        self.glob |= of.glob;
        self.sources.extend(&of.sources);
    }

    /// Ends the current argument, and returns its cost in bytes.
    fn end(&mut self) -> usize {
        let Some(text) = self.text.take() else {
            return 0;
        };
        let mut word = Word::new(&text);
        word.glob = std::mem::take(&mut self.glob);
        word.sources = std::mem::take(&mut self.sources);
        let weight = word.weight();
        self.done.push(word);
        weight
    }
}

impl Walker<'_> {
    pub fn expand_all(&mut self, words: &[RawWord]) -> WalkResult<Vec<Word>> {
        let mut expanded = Vec::new();
        for word in words {
            self.expand_into(word, &mut expanded)?;
        }
        Ok(expanded)
    }

    /// Adds the arguments that one word becomes.
    pub fn expand_into(&mut self, word: &[Part], arguments: &mut Vec<Word>) -> WalkResult {
        let mut fields = Fields {
            done: std::mem::take(arguments),
            ..Fields::default()
        };
        if word.iter().any(|part| matches!(part, Part::Brace('{'))) {
            self.expand_braces(word, &mut fields)?;
        } else {
            self.expand(word, true, &mut fields)?;
        }
        *arguments = fields.done;
        Ok(())
    }

    /// Expands without splitting, as in an assignment or a redirection.
    pub fn expand_to_one(&mut self, word: &[Part]) -> WalkResult<Word> {
        let mut fields = Fields::default();
        self.expand(word, false, &mut fields)?;
        Ok(Word::join(&fields.done, " "))
    }

    fn expand_braces(&mut self, word: &[Part], fields: &mut Fields) -> WalkResult {
        let mut pending = vec![word.iter().collect::<Vec<_>>()];
        while let Some(word) = pending.pop() {
            let Some(marks) = first_alternatives(&word) else {
                self.expand(word, true, fields)?;
                continue;
            };
            let (before, after) = (&word[..marks[0]], &word[marks[marks.len() - 1] + 1..]);
            for pair in marks.windows(2).rev() {
                let alternative = [before, &word[pair[0] + 1..pair[1]], after].concat();
                self.spend(64 + alternative.len() * 16)?;
                pending.push(alternative);
            }
        }
        Ok(())
    }

    fn expand<'p>(
        &mut self,
        word: impl IntoIterator<Item = &'p Part>,
        splits: bool,
        fields: &mut Fields,
    ) -> WalkResult {
        for (index, part) in word.into_iter().enumerate() {
            match part {
                Part::Bare(text) if index == 0 && text.contains('~') => self.tilde(text, fields)?,
                Part::Bare(text) => fields.push(text, false),
                Part::Quoted(text) => fields.push(text, true),
                Part::Brace(brace) => fields.push(brace.encode_utf8(&mut [0; 4]), true),
                Part::Array(elements) => {
                    // Only the commands in it matter here.
                    self.script.is_literal = false;
                    self.expand_all(elements)?;
                }
                Part::Expansion { quoted, of } => {
                    let values = self.values(of)?;
                    self.insert(&values, *quoted || !splits, fields)?;
                }
            }
        }
        self.spend(fields.end())
    }

    fn insert(&mut self, values: &[Word], quoted: bool, fields: &mut Fields) -> WalkResult {
        for (index, value) in values.iter().enumerate() {
            self.spend(value.weight())?;
            if index > 0 {
                self.spend(fields.end())?;
            }
            if quoted {
                fields.push_value(value.as_str(), value, true);
                continue;
            }
            for (index, piece) in value.as_str().split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.spend(fields.end())?;
                }
                if !piece.is_empty() {
                    fields.push_value(piece, value, false);
                }
            }
        }
        Ok(())
    }

    /// `~` expands at the start of a word, and after the `=` of one that looks like an assignment.
    fn tilde(&mut self, text: &str, fields: &mut Fields) -> WalkResult {
        let name_end = syntax::name_length(text);
        let is_assignment = name_end > 0 && text[name_end..].starts_with('=');
        let (before, rest) = text.split_at(if is_assignment { name_end + 1 } else { 0 });
        let Some(rest) = rest.strip_prefix('~') else {
            fields.push(text, false);
            return Ok(());
        };
        let (user, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let directory = match (user, &self.script.home) {
            ("", _) => self.get_word("HOME"),
            ("+", _) => self.get_word("PWD"),
            ("-", _) => self.get_word("OLDPWD"),
            _ if syntax::name_length(user) == 0 || user.contains(['*', '?', '[']) => {
                Word::new(&format!("~{user}"))
            }
            (_, Some(home)) if home.name() == user => Word::new(home.as_str()),
            ("root", _) => Word::new("/root"),
            _ => Word::new(&format!("/home/{user}")),
        };
        fields.push(before, true);
        fields.push(directory.as_str(), !directory.as_str().starts_with('~'));
        fields.push(path, false);
        Ok(())
    }

    fn values(&mut self, expansion: &Expansion) -> WalkResult<Vec<Word>> {
        self.script.is_literal &= is_literal(expansion);
        let value = match expansion {
            Expansion::Variable {
                name,
                subscript,
                modifier,
                operand,
            } => {
                let subscript = self.expand_to_one(subscript)?;
                let operand = self.expand_to_one(operand)?;
                return self.modified_variable(name, subscript.as_str(), *modifier, operand);
            }
            Expansion::Output(tokens) => self.substitute(&mut |it| it.tokens(tokens))?,
            Expansion::Backquoted(text) => self.substitute(&mut |it| it.text(text))?,
            Expansion::Document(text) => self.document(text)?,
            Expansion::Computed(text) => {
                self.document(text)?;
                self.unset.mark_computed(text);
                Word::unknown()
            }
            Expansion::PipeFrom(tokens) => {
                let contents = self.substitute(&mut |it| it.tokens(tokens))?;
                self.streams.open_pipe(contents)
            }
            Expansion::PipeTo(tokens) => {
                self.streams.sinks.push(tokens.clone());
                self.streams.open_pipe(Word::unknown())
            }
        };
        Ok(vec![value])
    }

    fn substitute(&mut self, walk: &mut dyn FnMut(&mut Self) -> WalkResult) -> WalkResult<Word> {
        let output = self.capture(|walker| walker.subshell(walk))?;
        Ok(output.with_text(output.as_str().trim_end_matches('\n')))
    }

    fn document(&mut self, text: &str) -> WalkResult<Word> {
        let mut value = Word::unknown();
        let result = self.deeper(|walker| {
            value = walker.expand_to_one(&syntax::document(text, walker.depth)?)?;
            Ok(())
        });
        self.survive_syntax_error(result, text).map(|()| value)
    }
}

/// Whether we know exactly what an expansion gives. The parts of a here-document are judged singly.
fn is_literal(expansion: &Expansion) -> bool {
    match expansion {
        Expansion::Variable {
            name,
            subscript,
            modifier,
            ..
        } => {
            matches!(name.as_str(), "HOME" | "PWD")
                && subscript.is_empty()
                && *modifier == Modifier::None
        }
        Expansion::Document(_) => true,
        _ => false,
    }
}

/// Where the `{`, the commas and the `}` of the first list of alternatives stand.
fn first_alternatives(word: &[&Part]) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    for (index, part) in word.iter().enumerate() {
        match part {
            Part::Brace('{') => open.push(vec![index]),
            Part::Brace(',') => {
                if let Some(marks) = open.last_mut() {
                    marks.push(index);
                }
            }
            Part::Brace(_) => {
                if let Some(mut marks) = open.pop().filter(|marks| marks.len() > 1)
                    && first.as_ref().is_none_or(|first| marks[0] < first[0])
                {
                    marks.push(index);
                    first = Some(marks);
                }
            }
            _ => {}
        }
    }
    first
}
