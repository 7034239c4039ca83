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

/// One side of an `-o`: tests and actions that are joined by "and".
#[derive(Default)]
struct Alternative {
    /// The pattern of its first `-name`.
    name: Option<String>,
    /// The pattern of its first `-path`, without a leading `./` or `*/`.
    path: Option<String>,
    /// It has another test, as of age or size. The names that pass it are unknown.
    narrowed: bool,
    /// It has `-type d`.
    only_directories: bool,
    /// It has `-empty`, or a `-delete`, which fails on a directory that is not empty.
    only_empty: bool,
    /// It has `-prune`.
    prunes: bool,
    /// It has `-print`, `-delete` or `-exec`.
    acts: bool,
}

impl Alternative {
    fn add_pattern(&mut self, test: &str, pattern: &str) {
        let slot = if matches!(test, "-name" | "-iname") {
            &mut self.name
        } else {
            &mut self.path
        };
        let pattern = pattern.trim_start_matches("./").trim_start_matches("*/");
        if slot.is_none() && pattern != "*" {
            *slot = Some(pattern.to_owned());
        }
    }

    /// A pattern for the end of the paths that it selects, or `None` for all.
    fn selected_name(&self) -> Option<String> {
        let directory = self
            .path
            .as_deref()
            .and_then(|path| path.strip_suffix("/*"));
        if let (Some(directory), Some(name)) = (directory, &self.name) {
            return Some(format!("{directory}/**/{name}"));
        }
        let pattern = self.name.as_ref().or(self.path.as_ref()).cloned();
        pattern.or_else(|| self.narrowed.then(|| UNKNOWN.to_string()))
    }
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
        let (alternatives, depth) = find.read(expression);
        let here = [Word::new(".")];
        for root in if roots.is_empty() { &here } else { roots } {
            // `find ""` is an error.
            if root == "" {
                continue;
            }
            for alternative in &alternatives {
                // A pattern would also stand for the directories that are not empty.
                if alternative.only_directories && alternative.only_empty {
                    find.matches.push(Word::unknown());
                    continue;
                }
                let text = match (depth, alternative.selected_name()) {
                    (Some("0"), _) => root.to_string(),
                    (Some("1"), name) => format!("{root}/{}", name.as_deref().unwrap_or("*")),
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

    /// Gives the alternatives that select something, and the `-maxdepth`.
    fn read(&mut self, mut rest: &'a [Word]) -> (Vec<Alternative>, Option<&'a str>) {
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
                    let program = rest.first().map_or("", Word::as_str);
                    let is_test = matches!(program, "grep" | "egrep" | "rg" | "test" | "[" | "cmp");
                    current.only_empty |= word == "-delete" && self.commands.is_empty();
                    self.action(word.as_str(), &mut rest);
                    // What follows a test, after its `;`, applies only to the files that pass.
                    current.narrowed |= is_test && rest.len() > 1;
                }
                "-maxdepth" => depth = rest.split_off_first().map(Word::as_str),
                test @ ("-name" | "-iname" | "-path" | "-ipath" | "-wholename") => {
                    let pattern = rest.split_off_first().map_or("", Word::as_str);
                    if !negated {
                        current.add_pattern(test, pattern);
                    }
                }
                "-type" => {
                    let kind = rest.split_off_first().map_or("", Word::as_str);
                    current.narrowed |= !negated && !matches!(kind, "f" | "d");
                    current.only_directories |= !negated && kind == "d";
                }
                "-empty" => {
                    current.narrowed |= !negated;
                    current.only_empty |= !negated;
                }
                "-regex" | "-iregex" | "-perm" | "-user" | "-group" | "-xtype" | "-lname"
                | "-inum" | "-samefile" | "-executable" | "-nouser" | "-links" => {
                    current.narrowed |= !negated;
                }
                // Negated, these still select by size or age.
                "-size" | "-mtime" | "-mmin" | "-atime" | "-amin" | "-ctime" | "-cmin"
                | "-Btime" | "-anewer" | "-cnewer" => current.narrowed = true,
                test if test.starts_with("-newer") => current.narrowed = true,
                _ => {}
            }
            if done.len() > MAX_NAMES {
                (done, current) = (vec![Alternative::default()], Alternative::default());
                (groups, pruned_from) = (Vec::new(), 0);
            }
        }
        done.push(current);
        done.retain(|it| it.acts || !it.prunes);
        (done, depth)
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
