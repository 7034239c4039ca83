//! Arguments as `getopt_long` reads them.

use super::Word;

/// A command's options and operands.
///
/// Options are named in lists with spaces between them, such as `"-r -R --recursive"`. Brackets
/// mark how far a long one may be shortened: `--rec[ursive]` also stands for `--recur`.
///
/// ```
/// use hookbox_sdk::Event;
///
/// let script = Event::bash("grep -rne -v src --colo=never -- -x").shell().unwrap();
/// let options = script.commands()[0].options("-e --regexp");
/// assert!(options.has("-r --recursive") && options.has("--col[or]"));
/// assert!(!options.has("-v") && !options.has("-x"));
/// assert_eq!(options.value("-e --regexp").unwrap(), "-v");
/// assert_eq!(options.operands(), ["src", "-x"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    given: Vec<(Name<'a>, Option<Word>)>,
    operands: Vec<&'a Word>,
}

#[derive(Clone, Copy, Debug)]
enum Name<'a> {
    Short(u8),
    /// With its dashes.
    Long(&'a str),
    /// A cmdlet's, with its dash. Its case does not matter.
    Parameter(&'a str),
}

impl<'a> Options<'a> {
    /// Reads options wherever they stand before a `--`, clusters such as `-rf` included.
    ///
    /// `valued` lists those that take a value. A `?` after one, as in `-i?`, means that it takes
    /// only a value that is attached to it.
    pub fn parse(args: &'a [Word], valued: &str) -> Self {
        let mut options = Self::default();
        let mut rest = args;
        while let Some(operand) = options.read_options(&mut rest, valued, "") {
            options.operands.push(operand);
            rest = &rest[1..];
        }
        options.operands.extend(rest);
        options
    }

    /// `names` are the indexes of the parameters' names. The words up to the next are its values.
    pub(super) fn of_cmdlet(args: &'a [Word], names: &[usize]) -> Self {
        let (mut options, mut current) = (Self::default(), None);
        let mut names = names.iter().peekable();
        for (index, word) in args.iter().enumerate() {
            if names.next_if_eq(&&index).is_some() {
                let name = *current.insert(Name::Parameter(word.as_str()));
                options.given.push((name, None));
            } else if let Some(name) = current {
                options.given.push((name, Some(word.clone())));
            } else {
                options.operands.push(word);
            }
        }
        options
    }

    /// Reads the options before the first operand, or up to one of `last`. Gives the rest too.
    pub(crate) fn leading(mut args: &'a [Word], valued: &str, last: &str) -> (Self, &'a [Word]) {
        let mut options = Self::default();
        options.read_options(&mut args, valued, last);
        (options, args)
    }

    /// Adds the options at the start of `args`, and returns the rest.
    pub(crate) fn read_more(&mut self, mut args: &'a [Word], valued: &str) -> &'a [Word] {
        self.read_options(&mut args, valued, "");
        args
    }

    /// Whether any of these options is given.
    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| name.is_in(names))
    }

    /// Whether one of `names` is given and none of `negations`, such as `--no-force`, follows it.
    pub fn is_on(&self, names: &str, negations: &str) -> bool {
        let given = self.given.iter().rev();
        let mut after_last_negation = given.take_while(|(name, _)| !name.is_in(negations));
        after_last_negation.any(|(name, _)| name.is_in(names))
    }

    /// The last value that one of these options is given.
    pub fn value(&self, names: &str) -> Option<&Word> {
        self.values(names).last()
    }

    /// Each value that these options are given.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        let named = self.given.iter().filter(|(name, _)| name.is_in(names));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The arguments that are neither options nor their values.
    pub fn operands(&self) -> &[&'a Word] {
        &self.operands
    }

    /// Stops at an operand, and gives it. Gives `None` where no option can follow.
    fn read_options(
        &mut self,
        rest: &mut &'a [Word],
        valued: &str,
        last: &str,
    ) -> Option<&'a Word> {
        loop {
            let word = rest.first()?;
            let text = word.as_str();
            if text.len() < 2 || !text.starts_with('-') {
                return Some(word);
            }
            *rest = &rest[1..];
            if text == "--" {
                return None;
            }
            if !text.starts_with("--") {
                self.read_cluster(word, rest, valued);
            } else if let Some((name, value)) = text.split_once('=') {
                self.given
                    .push((Name::Long(name), Some(word.with_text(value))));
            } else {
                let name = Name::Long(text);
                let takes_value = name.entry(valued).is_some_and(|it| !it.ends_with('?'));
                let value = takes_value.then(|| rest.split_off_first()).flatten();
                self.given.push((name, value.cloned()));
            }
            if self.given.last().is_some_and(|(name, _)| name.is_in(last)) {
                return None;
            }
        }
    }

    fn read_cluster(&mut self, word: &'a Word, rest: &mut &'a [Word], valued: &str) {
        let mut seen = 0_u128;
        for (index, letter) in word.as_str().bytes().enumerate().skip(1) {
            // Each letter counts once, so that a long cluster takes no more memory than a short one.
            if !letter.is_ascii() || seen & (1 << letter) != 0 {
                continue;
            }
            seen |= 1 << letter;
            let name = Name::Short(letter);
            let Some(entry) = name.entry(valued) else {
                self.given.push((name, None));
                continue;
            };
            let value = match &word.as_str()[index + 1..] {
                "" if entry.ends_with('?') => None,
                "" => rest.split_off_first().cloned(),
                attached => Some(word.with_text(attached)),
            };
            self.given.push((name, value));
            return;
        }
    }
}

impl Name<'_> {
    fn is_in(self, list: &str) -> bool {
        self.entry(list).is_some()
    }

    fn entry(self, list: &str) -> Option<&str> {
        list.split_ascii_whitespace().find(|entry| match self {
            Self::Short(letter) => {
                matches!(*entry.as_bytes(), [b'-', it] | [b'-', it, b'?'] if it == letter)
            }
            Self::Parameter(name) => entry.eq_ignore_ascii_case(name),
            Self::Long(name) => match entry.strip_suffix(']').and_then(|it| it.split_once('[')) {
                Some((least, more)) => name
                    .strip_prefix(least)
                    .is_some_and(|it| more.starts_with(it)),
                None => *entry == name,
            },
        })
    }
}
