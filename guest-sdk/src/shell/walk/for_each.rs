//! Programs that run a command for each of their inputs: `xargs`, `parallel` and `find`.

use super::{WalkResult, Walker};
use crate::shell::find::Find;
use crate::shell::{Options, Word};

const XARGS: &str = "-a -d -E -I -J -L -n -P -s -i? -l? -e? --arg-file --delimiter --max-args \
    --max-procs --max-chars";
const PARALLEL: &str = "-a -d -I -L -n -N -P -j -C --arg-file --delimiter --max-args --jobs \
    --colsep --halt --joblog --results --retries --timeout --delay --tagstring";

impl Walker<'_> {
    pub fn xargs(&mut self, args: &[Word]) -> WalkResult {
        let (options, words) = Options::leading(args, XARGS, "");
        let placeholder = placeholder(&options, words, &["{}"]);
        let splits_at_spaces = placeholder.is_none() && !options.has("-0 --null -d --delimiter");
        let items = self.input_items(&options, splits_at_spaces)?;
        let echo = [Word::new("echo")];
        let words = if words.is_empty() { &echo } else { words };
        self.with_stdin(Word::default(), |walker| {
            walker.run_with_items(words, placeholder, &items)
        })
    }

    pub fn parallel(&mut self, args: &[Word]) -> WalkResult {
        let (options, words) = Options::leading(args, PARALLEL, "");
        let mut lists = words.splitn(2, |word| word == ":::");
        let template = lists.next().unwrap_or_default();
        let items = match lists.next() {
            Some(listed) => listed.iter().filter(|it| *it != ":::").cloned().collect(),
            None => self.input_items(&options, false)?,
        };
        let placeholder = placeholder(&options, template, &["{}", "{1}", "{.}"]);
        self.with_stdin(Word::default(), |walker| match template.first() {
            // Without a template, each input is a command line.
            None => items
                .iter()
                .try_for_each(|line| walker.subshell(|it| it.text(line.as_str()))),
            Some(first) if first.as_str().contains(' ') => {
                walker.run_text_with_items(Word::join(template, " ").as_str(), placeholder, &items)
            }
            Some(_) => walker.run_with_items(template, placeholder, &items),
        })
    }

    /// Returns whether it runs any command.
    pub fn find(&mut self, args: &[Word]) -> WalkResult<bool> {
        let find = Find::parse(args);
        self.spend_on(&find.matches)?;
        for words in &find.commands {
            self.run_with_items(words, Some("{}"), &find.matches)?;
        }
        Ok(!find.commands.is_empty())
    }

    /// The items on standard input or in the file that `-a` names. There is at least one.
    fn input_items(
        &mut self,
        options: &Options<'_>,
        splits_at_spaces: bool,
    ) -> WalkResult<Vec<Word>> {
        let input = match options.value("-a --arg-file") {
            Some(file) => self
                .streams
                .contents(file)
                .cloned()
                .unwrap_or_else(Word::unknown),
            None => self.streams.stdin.clone(),
        };
        let is_separator = |it| matches!(it, '\n' | '\0') || splits_at_spaces && it == ' ';
        let mut items = Vec::new();
        for text in input
            .as_str()
            .split(is_separator)
            .filter(|it| !it.is_empty())
        {
            let item = input.with_text(text.trim_matches(['"', '\'']));
            self.spend(item.weight())?;
            items.push(item);
        }
        if items.is_empty() {
            items.push(Word::unknown());
        }
        Ok(items)
    }

    /// Runs `words` once for each item or, without a placeholder, once with all of them.
    fn run_with_items(
        &mut self,
        words: &[Word],
        placeholder: Option<&str>,
        items: &[Word],
    ) -> WalkResult {
        self.script.is_literal = false;
        let Some(placeholder) = placeholder else {
            return self.subshell(|walker| walker.inner(&[words, items].concat()));
        };
        let uses: usize = words
            .iter()
            .map(|it| it.as_str().matches(placeholder).count())
            .sum();
        for item in items {
            self.spend(uses.saturating_mul(item.weight()))?;
            let words: Vec<_> = words
                .iter()
                .map(|it| it.replace(placeholder, item))
                .collect();
            self.subshell(|walker| walker.inner(&words))?;
        }
        Ok(())
    }

    /// Runs shell text once for each item, which it gets as one quoted word.
    fn run_text_with_items(
        &mut self,
        text: &str,
        placeholder: Option<&str>,
        items: &[Word],
    ) -> WalkResult {
        self.script.is_literal = false;
        let text = match placeholder.filter(|it| !it.is_empty()) {
            Some(placeholder) => text
                .replace(&format!("'{placeholder}'"), placeholder)
                .replace(&format!("\"{placeholder}\""), placeholder)
                .replace(placeholder, "\"$1\""),
            None => format!("{text} \"$1\""),
        };
        items.iter().try_for_each(|item| {
            self.subshell(|walker| {
                walker.set("@", [item.clone()])?;
                walker.text(&text)
            })
        })
    }
}

/// What stands for an item in `words`: what an option names, or else one of `usual`.
fn placeholder<'a>(options: &'a Options<'_>, words: &[Word], usual: &[&'a str]) -> Option<&'a str> {
    let is_used = |braces: &&str| words.iter().any(|word| word.as_str().contains(braces));
    let chosen = options.value("-I -J -i --replace").map(Word::as_str);
    chosen.or_else(|| usual.iter().copied().find(is_used))
}
