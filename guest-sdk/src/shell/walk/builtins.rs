//! Assignments, and the builtins that change the shell's state.

use super::{Walked, Walker};
use crate::shell::syntax::{Part, RawWord, assigned_name};
use crate::shell::{Command, Options, Word};

impl Walker<'_> {
    /// Makes the assignments of `export` and its kin, and gives its words.
    pub fn declaration(&mut self, words: &[RawWord]) -> Walked<Option<Vec<Word>>> {
        let Some([Part::Bare(program)]) = words.first().map(Vec::as_slice) else {
            return Ok(None);
        };
        if !matches!(
            program.as_str(),
            "export" | "local" | "declare" | "typeset" | "readonly"
        ) {
            return Ok(None);
        }
        let mut expanded = Vec::new();
        for word in words {
            match assigned_name(word) {
                Some(_) => expanded.push(self.assign(word)?),
                None => expanded.extend(self.expand_all(std::slice::from_ref(word))?),
            }
        }
        Ok(Some(expanded))
    }

    /// Gives the assignment as one word.
    pub fn assign(&mut self, word: &[Part]) -> Walked<Word> {
        let name = assigned_name(word).unwrap_or_default();
        let (elements, word) = match word {
            [start @ .., Part::Array(elements)] => (Some(self.expand_all(elements)?), start),
            _ => (None, word),
        };
        let whole = self.expand_to_one(word)?;
        let (target, text) = whole.as_str().split_once('=').unwrap_or_default();
        let before = match target.ends_with(['+', ']']) {
            true => self.get(name)?.map(|it| it.to_vec()).unwrap_or_default(),
            false => Vec::new(),
        };
        self.spend(before.iter().map(Word::weight).sum())?;
        let is_array = elements.is_some() || target.ends_with(']');
        let value = [
            before,
            elements.unwrap_or_else(|| vec![whole.with_text(text)]),
        ]
        .concat();
        self.set(
            name,
            if is_array {
                value
            } else {
                vec![Word::join(&value, "")]
            },
        );
        Ok(whole)
    }

    pub fn builtin(&mut self, command: &Command) -> Walked {
        let args = command.args();
        match command.program() {
            program @ ("cd" | "pushd") => {
                let to = match Options::leading(args, "", "").1.first() {
                    None => self.get_word("HOME")?,
                    Some(to) if to == "-" => self.get_word("OLDPWD")?,
                    Some(to) => to.clone(),
                };
                if program == "pushd" {
                    let stack = self.get("DIRSTACK")?.unwrap_or_default();
                    self.spend(stack.iter().map(Word::weight).sum())?;
                    self.set(
                        "DIRSTACK",
                        [&[Word::new(command.cwd.as_str())], &*stack].concat(),
                    );
                }
                self.change_directory(&to)?;
            }
            "popd" => {
                if let Some((top, rest)) = self.get("DIRSTACK")?.unwrap_or_default().split_first() {
                    self.spend(rest.iter().map(Word::weight).sum())?;
                    self.set("DIRSTACK", rest);
                    self.change_directory(top)?;
                }
            }
            "set" => match Options::leading(args, "-o", "").1 {
                [first, ..] if first.as_str().starts_with('+') => {}
                [] => {}
                positional => self.set("@", positional),
            },
            "shift" => {
                let count = args.first().map_or(Ok(1), |count| count.as_str().parse());
                let positional = self.get("@")?.unwrap_or_default();
                self.spend(positional.iter().map(Word::weight).sum())?;
                let rest = count.ok().and_then(|count: usize| positional.get(count..));
                self.set("@", rest.unwrap_or(&[Word::unknown()]));
            }
            "unset" => args
                .iter()
                .for_each(|it| self.set(it.as_str(), [Word::default()])),
            "read" | "mapfile" | "readarray" => self.read(args)?,
            _ => {}
        }
        Ok(())
    }

    /// Takes one line of standard input.
    fn read(&mut self, args: &[Word]) -> Walked {
        let stdin = self.streams.stdin.clone();
        let unread = stdin
            .as_str()
            .get(self.streams.consumed..)
            .unwrap_or_default();
        let line = unread
            .split_inclusive(['\n', '\0'])
            .next()
            .unwrap_or_default();
        self.streams.consumed += line.len();
        let options = Options::parse(args, "-d -n -N -p -u -i");
        let mut fields = line
            .trim_end_matches(['\n', '\0'])
            .splitn(options.operands().len(), ' ');
        for name in options.operands() {
            let field = fields.next().filter(|field| !field.is_empty());
            let value = stdin.with_text(field.unwrap_or(Word::unknown().as_str()));
            self.spend(value.weight())?;
            self.set(name.as_str(), [value]);
        }
        Ok(())
    }
}
