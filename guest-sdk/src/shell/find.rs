//! What `find` would visit, and do there.

use super::{UNKNOWN, Word};

/// A `find` command.
#[derive(Default)]
pub(crate) struct Find<'a> {
    /// Globs for what it finds, in which `**` stands for any depth.
    pub matches: Vec<Word>,
    /// The commands of `-exec` and its kin.
    pub commands: Vec<&'a [Word]>,
    pub deletes: bool,
}

/// The tests that are joined by "and".
#[derive(Default)]
struct Alternative {
    name: Option<String>,
    /// It has a test of something other than the name.
    narrowed: bool,
    prunes: bool,
    acts: bool,
}

/// Beyond this many, starting points and names are not paired.
const MAX_NAMES: usize = 64;

impl<'a> Find<'a> {
    pub fn parse(args: &'a [Word]) -> Self {
        let is_leading = |word: &&Word| matches!(word.as_str(), "-H" | "-L" | "-P" | "-E" | "-x");
        let args = &args[args.iter().take_while(is_leading).count()..];
        let is_root = |word: &&Word| !word.as_str().starts_with(['-', '(', '!']);
        let (roots, expression) = args.split_at(args.iter().take_while(is_root).count());
        let mut find = Self::default();
        let (names, depth) = find.read(expression);
        let here = [Word::new(".")];
        for root in if roots.is_empty() { &here } else { roots } {
            for name in &names {
                let text = match (depth, name.as_deref()) {
                    (Some("0"), _) => root.to_string(),
                    (Some("1"), name) => format!("{root}/{}", name.unwrap_or("*")),
                    (_, Some(name)) => format!("{root}/**/{name}"),
                    (_, None) => format!("{root}/**"),
                };
                let mut word = root.with_text(&text);
                word.glob = true;
                find.matches.push(word);
            }
        }
        find
    }

    /// Gives the name that each alternative selects (`None` for all), and the `-maxdepth`.
    fn read(&mut self, mut rest: &'a [Word]) -> (Vec<Option<String>>, Option<&'a str>) {
        let (mut done, mut current) = (Vec::new(), Alternative::default());
        let mut depth = None;
        // For each open parenthesis: whether it is negated, and the first alternative inside it.
        let mut groups: Vec<(bool, usize)> = Vec::new();
        let mut negates = false;
        // The alternatives to which the next `-prune` applies.
        let mut pruned_from = 0;
        while let Some(word) = rest.split_off_first() {
            let negated = std::mem::take(&mut negates) ^ groups.last().is_some_and(|it| it.0);
            match word.as_str() {
                "!" | "-not" => negates = true,
                "(" => groups.push((negated, done.len())),
                ")" => pruned_from = groups.pop().map_or(done.len(), |(_, first)| first),
                "-o" | "-or" | "," if !negated => {
                    done.push(std::mem::take(&mut current));
                    pruned_from = done.len();
                }
                "-prune" => {
                    current.prunes = true;
                    let group: &mut [Alternative] = &mut done[pruned_from..];
                    group.iter_mut().for_each(|it| it.prunes = true);
                }
                "-delete" | "-print" | "-print0" | "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    current.acts = true;
                    done[pruned_from..].iter_mut().for_each(|it| it.acts = true);
                    self.action(word.as_str(), &mut rest);
                }
                "-maxdepth" => depth = rest.split_off_first().map(Word::as_str),
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                    let pattern = rest.split_off_first().map_or("", Word::as_str);
                    if !negated {
                        let name = pattern.trim_start_matches("./").trim_start_matches("*/");
                        current.name.get_or_insert_with(|| name.to_owned());
                    }
                }
                "-type" => {
                    let kind = rest.split_off_first().map_or("", Word::as_str);
                    current.narrowed |= !negated && !matches!(kind, "f" | "d");
                }
                "-empty" | "-regex" | "-iregex" | "-size" | "-mtime" | "-mmin" | "-atime"
                | "-amin" | "-ctime" | "-cmin" | "-newer" | "-newermt" | "-perm" | "-user"
                | "-group" | "-xtype" | "-lname" | "-inum" | "-samefile" => {
                    current.narrowed |= !negated;
                }
                _ => {}
            }
            if done.len() > MAX_NAMES {
                (done, current) = (vec![Alternative::default()], Alternative::default());
                (groups, pruned_from) = (Vec::new(), 0);
            }
        }
        done.push(current);
        let names = (done.into_iter().filter(|it| it.acts || !it.prunes)).map(|it| {
            let name = it.name.filter(|name| name != "*");
            name.or_else(|| it.narrowed.then(|| UNKNOWN.to_string()))
        });
        (names.collect(), depth)
    }

    fn action(&mut self, action: &str, rest: &mut &'a [Word]) {
        match action {
            "-delete" => self.deletes = true,
            "-print" | "-print0" => {}
            _ => {
                let ends = |index: &usize| {
                    rest[*index] == ";"
                        || rest[*index] == "+" && *index > 0 && rest[index - 1] == "{}"
                };
                let (command, after) =
                    rest.split_at((0..rest.len()).find(ends).unwrap_or(rest.len()));
                self.commands.push(command);
                *rest = after;
            }
        }
    }
}
