//! The patterns of `read`, `write` and `dir`.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::UNKNOWN;

use super::files::{Extent, Place};
use super::project::Project;
use crate::glob;
use crate::places::is_file;

const ANY_DEPTH: &str = "**";

/// No worktree is looked for deeper than this, so that a long path takes no quadratic time.
const MAX_WORKTREE_DEPTH: usize = 64;

/// A pattern without braces.
pub(super) struct PathPattern {
    anchor: Anchor,
    /// How many `..` it starts with.
    steps_up: usize,
    /// A glob for each component.
    names: Vec<String>,
    /// It ends with `/` or `/**`.
    is_directory: bool,
}

/// Where a pattern starts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Anchor {
    /// It is one name, at any depth.
    Anywhere,
    Project,
    Home,
    Root,
}

impl PathPattern {
    /// One pattern for each choice that the braces in `text` offer.
    pub fn all(text: &str, project: &Project<'_>) -> Vec<Self> {
        let alternatives = glob::alternatives(&project.fold_case(text));
        alternatives.iter().map(|it| Self::new(it)).collect()
    }

    fn new(text: &str) -> Self {
        let on_drive;
        let (anchor, rest) = match text.as_bytes() {
            [b'~'] | [b'~', b'/', ..] => (Anchor::Home, &text[1..]),
            [b'/', ..] => (Anchor::Root, text),
            [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
                on_drive = Path::new(text);
                (Anchor::Root, on_drive.as_str())
            }
            _ if text.contains('/') || matches!(text, "." | "..") => (Anchor::Project, text),
            _ => (Anchor::Anywhere, text),
        };
        let mut pattern = Self {
            anchor,
            steps_up: 0,
            names: Vec::new(),
            is_directory: text.ends_with('/'),
        };
        for name in rest.split('/') {
            match name {
                "" | "." => {}
                ".." => pattern.steps_up += usize::from(pattern.names.pop().is_none()),
                _ => pattern.names.push(name.to_owned()),
            }
        }
        while anchor != Anchor::Anywhere && pattern.names.pop_if(|it| it == ANY_DEPTH).is_some() {
            pattern.is_directory = true;
        }
        pattern
    }

    /// The word by which unreadable text would mention it.
    pub fn mention(&self) -> String {
        let literal = self.names.iter().rfind(|it| !glob::has_wildcard(it));
        let name = literal.or(self.names.last());
        name.map(|it| glob::longest_literal(it)).unwrap_or_default()
    }

    pub fn matches(&self, place: &Place, project: &Project<'_>) -> bool {
        let matches_below = |base: &[String]| self.matches_below(base, place, &project.root_names);
        match self.anchor {
            Anchor::Anywhere => self.is_named(place, project),
            _ if place.path.as_str().starts_with(UNKNOWN) => false,
            Anchor::Root => matches_below(&[]),
            Anchor::Home => project.home_names.as_deref().is_some_and(matches_below),
            Anchor::Project if place.is_remote => false,
            Anchor::Project => {
                matches_below(&project.root_names) || self.matches_in_worktree(place, project)
            }
        }
    }

    /// Asks hookbox only if the pattern would match, were some directory above the path a worktree.
    fn matches_in_worktree(&self, place: &Place, project: &Project<'_>) -> bool {
        // The project and what is above it are no other worktree.
        let shared = place
            .names
            .iter()
            .zip(&project.root_names)
            .take_while(|(a, b)| a == b);
        let matches_from = |root: &[String]| self.matches_below(root, place, root);
        let mut depths = shared.count() + 1..=place.names.len().min(MAX_WORKTREE_DEPTH);
        depths.any(|depth| matches_from(&place.names[..depth]))
            && project
                .root_in_worktree(&place.known_start())
                .is_some_and(|root| matches_from(&project.names(&root)))
    }

    /// Whether the place has the pattern's one name. Where the project is kept does not count.
    fn is_named(&self, place: &Place, project: &Project<'_>) -> bool {
        let Some(pattern) = self.names.first() else {
            return false;
        };
        let has_name_below = |root: &[String]| {
            let names = place.names.strip_prefix(root).unwrap_or(&place.names);
            names.iter().any(|name| spells(pattern, name, place))
        };
        let is_elsewhere = !place.is_remote && !place.names.starts_with(&project.root_names);
        let is_own_name = || {
            place
                .names
                .last()
                .is_some_and(|it| spells(pattern, it, place))
        };
        if !has_name_below(&project.root_names) {
            return false;
        }
        if !is_elsewhere || is_own_name() {
            return true;
        }
        let worktree = project.root_in_worktree(&place.known_start());
        worktree.is_none_or(|root| has_name_below(&project.names(&root)))
    }

    /// Whether the place matches the pattern, when that starts in `base`. `root` is the project.
    fn matches_below(&self, base: &[String], place: &Place, root: &[String]) -> bool {
        let base = &base[..base.len().saturating_sub(self.steps_up)];
        if place.extent == Extent::Search && is_whole(root, place) {
            // Otherwise no search of the project would pass. Its filter may still name the pattern.
            let filter = &place.names[root.len()..];
            let is_filtered = |last: &String| filter.iter().any(|it| spells(last, it, place));
            if !self.names.last().is_none_or(is_filtered) {
                return false;
            }
        }
        if let Some(names) = place.names.strip_prefix(base) {
            return self.walk(&[], names, place);
        }
        let may_lead_there = place.is_glob || place.extent != Extent::Itself;
        may_lead_there && self.walk(base, &place.names, place)
    }

    /// Follows `names` through the directories of `base`, and then through the pattern.
    fn walk(&self, base: &[String], names: &[String], place: &Place) -> bool {
        let end = base.len() + self.names.len();
        let glob_at = |index: usize| self.names.get(index.checked_sub(base.len())?);
        let is_any_depth = |index: usize| glob_at(index).is_some_and(|it| it == ANY_DEPTH);
        let fits = |index: usize, name: &str| match glob_at(index) {
            Some(pattern) => may_match(pattern, name, place),
            None => may_be(&base[index], name, place),
        };
        // Most paths end here, before anything is allocated.
        match names.first() {
            _ if end == 0 => return true,
            Some(first) if !is_any_depth(0) && first != ANY_DEPTH && !fits(0, first) => {
                return false;
            }
            _ => {}
        }
        // For each number of the pattern's components, whether the names so far may match so many.
        let mut reached = vec![false; end + 1];
        reached[0] = true;
        // Whether the last name met a component other than `**`, below which anything might lie.
        let mut is_above = true;
        for (position, name) in names.iter().enumerate() {
            let skips = place.is_glob && name == ANY_DEPTH;
            for index in 0..end {
                reached[index + 1] |= reached[index] && (skips || is_any_depth(index));
            }
            if !skips {
                (is_above, reached[end]) = (false, false);
                for index in (0..end).rev().filter(|it| !is_any_depth(*it)) {
                    let advances = std::mem::take(&mut reached[index]) && fits(index, name);
                    reached[index + 1] |= advances;
                    // A wildcard does not make a directory of what looks like a file.
                    is_above |= advances
                        && (glob_at(index).is_none_or(|it| it == name) || !is_file_name(name));
                }
            }
            is_above |= skips;
            if reached[end] && self.takes_in(name, position + 1 == names.len(), place) {
                return true;
            }
            if !reached.contains(&true) {
                return false;
            }
        }
        is_above && place.extent != Extent::Itself && reached[..end].contains(&true)
    }

    /// Whether the place counts, now that its component `name` has met the pattern's last.
    fn takes_in(&self, name: &str, is_last: bool, place: &Place) -> bool {
        if !is_wildcard(name, place) {
            true
        } else if is_last {
            // `cat *` reads nothing in `secrets/`.
            !self.is_directory || place.extent != Extent::Itself
        } else {
            // `**/*.pyc` is nothing below `config/prod.yml`.
            self.is_directory || !self.names.last().is_some_and(|it| is_file_name(it))
        }
    }
}

/// Whether the place is all of the directory `root`, or what a filter picks from all of it.
fn is_whole(root: &[String], place: &Place) -> bool {
    let rest = place.names.strip_prefix(root);
    rest.is_some_and(|rest| rest.first().is_none_or(|it| it == ANY_DEPTH))
}

fn is_wildcard(name: &str, place: &Place) -> bool {
    place.is_glob && (glob::has_wildcard(name) || name.contains('('))
}

fn is_file_name(name: &str) -> bool {
    is_file(&Path::new(name))
}

/// The shell's wildcards skip a leading dot. Those of `find` and of a search's filter do not.
fn is_hidden_from(pattern: &str, name: &str, place: &Place) -> bool {
    pattern.starts_with('.')
        && !name.starts_with('.')
        && !place.names.iter().any(|it| it == ANY_DEPTH)
}

/// Whether a component of the place may be the directory `literal`.
fn may_be(literal: &str, name: &str, place: &Place) -> bool {
    literal == name
        || is_wildcard(name, place)
            && !is_hidden_from(literal, name, place)
            && glob::matches_without_braces(name, literal)
}

/// Whether a component of the place may match one of the pattern.
fn may_match(pattern: &str, name: &str, place: &Place) -> bool {
    glob::matches_without_braces(pattern, name)
        || is_wildcard(name, place)
            && !is_hidden_from(pattern, name, place)
            && glob::overlaps(pattern, name)
}

/// Whether a component of the place matches one of the pattern, or spells a part of it.
fn spells(pattern: &str, name: &str, place: &Place) -> bool {
    if name.strip_prefix(UNKNOWN) == Some("") {
        return false;
    }
    glob::matches_without_braces(pattern, name)
        || is_wildcard(name, place)
            && !is_hidden_from(pattern, name, place)
            && glob::spells_part(pattern, name)
}
