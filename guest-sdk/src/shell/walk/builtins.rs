//! Assignments, and the builtins that change the shell's state.

use super::{WalkResult, Walker};
use crate::shell::syntax::{Part, RawWord, Span, assigned_name};
use crate::shell::{Command, Options, Word};

impl Walker<'_> {
    /// Expands the words of a simple command. For `export` and the like, that also assigns.
    pub fn expand_command(&mut self, words: &[RawWord], spans: &[Span]) -> WalkResult<Vec<Word>> {
        let program = match words.first().map(Vec::as_slice) {
            Some([Part::Bare(program)]) => program.as_str(),
            _ => "",
        };
        if matches!(program, "test" | "[" | "[[") {
            self.unset.mark_all_tested(words);
        }
        let declares = matches!(
            program,
            "export" | "local" | "declare" | "typeset" | "readonly"
        );
        let mut expanded = Vec::with_capacity(words.len());
        for (index, word) in words.iter().enumerate() {
            let first_new = expanded.len();
            if declares && assigned_name(word).is_some() {
                expanded.push(self.assign(word)?);
            } else {
                self.expand_into(word, &mut expanded)?;
            }
            for new in &mut expanded[first_new..] {
                new.span = spans.get(index).copied();
            }
        }
        Ok(expanded)
    }

    /// Makes an assignment, and returns it as one word.
    pub fn assign(&mut self, word: &[Part]) -> WalkResult<Word> {
        self.script.is_literal = false;
        let name = assigned_name(word).unwrap_or_default();
        let (elements, word) = match word {
            [start @ .., Part::Array(elements)] => (Some(self.expand_all(elements)?), start),
            _ => (None, word),
        };
        let whole = self.expand_to_one(word)?;
        let (target, text) = whole.as_str().split_once('=').unwrap_or_default();
        let mut value = Vec::new();
        if target.ends_with(['+', ']']) {
            value = self.get(name).unwrap_or_default().to_vec();
            self.spend_on(&value)?;
        }
        let is_array = elements.is_some() || target.ends_with(']');
        value.extend(elements.unwrap_or_else(|| vec![whole.with_text(text)]));
        if !is_array {
            value = vec![Word::join(&value, "")];
        }
        self.set(name, value)?;
        if self.scope.exports_all {
            self.export(name)?;
        }
        Ok(whole)
    }

    pub fn builtin(&mut self, command: &Command) -> WalkResult {
        let args = command.args();
        match command.program() {
            "cd" => self.cd(args),
            "pushd" => self.pushd(args),
            "popd" => self.popd(),
            "set" => self.set_builtin(args),
            "shift" => self.shift(args),
            "export" => self.export_builtin(args),
            "declare" | "typeset" | "local" if command.options("").has("-x") => {
                self.export_builtin(args)
            }
            "unset" => args.iter().try_for_each(|name| {
                self.set(name.as_str(), [Word::default()])?;
                self.unexport(name.as_str())
            }),
            "read" | "mapfile" | "readarray" => self.read(args),
            "let" | "getopts" => {
                args.iter()
                    .for_each(|arg| self.unset.mark_computed(arg.as_str()));
                Ok(())
            }
            "conda" | "mamba" | "micromamba" if args.first().is_some_and(|it| it == "activate") => {
                self.unset.mark_activated();
                Ok(())
            }
            "printf" => match args {
                [option, name, ..] if option == "-v" => {
                    let value = self.printf(args)?;
                    self.set(name.as_str(), [value])
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn cd(&mut self, args: &[Word]) -> WalkResult {
        let to = match Options::leading(args, "", "").1.first() {
            None => self.get_word("HOME"),
            Some(to) if to == "-" => self.get_word("OLDPWD"),
            Some(to) => to.clone(),
        };
        self.change_directory(&to)
    }

    fn pushd(&mut self, args: &[Word]) -> WalkResult {
        let stack = self.get("DIRSTACK").unwrap_or_default();
        self.spend_on(&stack)?;
        let here = [Word::new(self.scope.cwd.as_str())];
        self.set("DIRSTACK", [&here, &*stack].concat())?;
        self.cd(args)
    }

    fn popd(&mut self) -> WalkResult {
        let stack = self.get("DIRSTACK").unwrap_or_default();
        let Some((top, rest)) = stack.split_first() else {
            return Ok(());
        };
        self.spend_on(rest)?;
        self.set("DIRSTACK", rest)?;
        self.change_directory(top)
    }

    fn set_builtin(&mut self, args: &[Word]) -> WalkResult {
        match self.shell_options(args) {
            [] => Ok(()),
            positional => self.set("@", positional),
        }
    }

    /// Applies the options of `set` or of a shell, and returns the words that follow them.
    pub fn shell_options<'w>(&mut self, mut args: &'w [Word]) -> &'w [Word] {
        while let Some(option) = args.first().map(Word::as_str)
            && option.starts_with(['-', '+'])
        {
            args = &args[1..];
            if option == "--" {
                break;
            } else if option.starts_with("--") {
                continue;
            }
            let mut long_name = "";
            if option.contains('o') {
                long_name = args.split_off_first().map_or("", Word::as_str);
            }
            if option.contains('u') || long_name == "nounset" {
                self.scope.refuses_unset = option.starts_with('-');
            }
            if option.contains('a') || long_name == "allexport" {
                self.scope.exports_all = option.starts_with('-');
            }
        }
        args
    }

    fn shift(&mut self, args: &[Word]) -> WalkResult {
        let count = args.first().map_or(Ok(1), |count| count.as_str().parse());
        let positional = self.get("@").unwrap_or_default();
        self.spend_on(&positional)?;
        let rest = count.ok().and_then(|count: usize| positional.get(count..));
        self.set("@", rest.unwrap_or(&[Word::unknown()]))
    }

    fn export_builtin(&mut self, args: &[Word]) -> WalkResult {
        let options = Options::parse(args, "");
        for operand in options.operands() {
            let (name, value) = match operand.as_str().split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (operand.as_str(), None),
            };
            // `expand_command` has made `name+=value` and arrays, but not `"name=value"`.
            if let Some(value) = value.filter(|it| !it.is_empty() && !name.ends_with(['+', ']'])) {
                self.set(name, [operand.with_text(value)])?;
            }
            let name = name.trim_end_matches('+');
            if options.has("-n") {
                self.unexport(name)?;
            } else {
                self.export(name)?;
            }
        }
        Ok(())
    }

    /// Takes one line of standard input.
    fn read(&mut self, args: &[Word]) -> WalkResult {
        let stdin = self.streams.stdin.clone();
        let unread = stdin.as_str().get(self.streams.consumed..);
        let mut lines = unread.unwrap_or_default().split_inclusive(['\n', '\0']);
        let line = lines.next().unwrap_or_default();
        self.streams.consumed += line.len();
        let options = Options::parse(args, "-d -n -N -p -u -i");
        let names = options.operands();
        let mut fields = line.trim_end_matches(['\n', '\0']).splitn(names.len(), ' ');
        for name in names {
            let field = fields.next().filter(|field| !field.is_empty());
            let value = stdin.with_text(field.unwrap_or(Word::unknown().as_str()));
            self.spend(value.weight())?;
            self.set(name.as_str(), [value])?;
        }
        Ok(())
    }
}
