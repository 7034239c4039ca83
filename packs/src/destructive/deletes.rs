//! Recursive deletes that take more than the agent can have meant.

use hookbox_sdk::files::{Access, File, Path};
use hookbox_sdk::shell::{Command, Script};

use super::Rule;
use super::places::{Loss, Places, lost_by_remote_sync};
use crate::guard::{Finding, quoted};

/// Finding out whether a variable is to blame takes another reading of the script.
const MAX_TRIED_VARIABLES: usize = 8;

/// A recursive delete of something that matters.
pub(super) struct Delete {
    loss: Loss,
    path: Path,
    /// The path as the reason shows it.
    shown: String,
}

impl Delete {
    pub fn finding(self) -> Finding<Rule> {
        Finding {
            rule: self.loss.rule(),
            what: format!("This would {}.", self.effect()),
            path: self.path,
        }
    }

    fn effect(&self) -> String {
        let (path, loss) = (quoted(&self.shown), self.loss.description());
        format!("recursively delete {path}: {loss}")
    }
}

/// The harmful deletes of `script`, whose files are `files`.
pub(super) fn harmful<'a>(
    script: &'a Script,
    files: &'a [File],
    places: &'a Places<'_>,
) -> impl Iterator<Item = Delete> + 'a {
    let deleted = files.iter().filter(|file| is_recursive_delete(file));
    let local = deleted.filter_map(|file| {
        Some(Delete {
            loss: places.lost_by_deleting(file)?,
            path: file.path().clone(),
            shown: file.path().to_string(),
        })
    });
    local.chain(script.commands().iter().filter_map(remote_sync))
}

/// The deletes that would be disastrous if the variables that the script does not set were empty.
pub(super) fn with_empty_variables(
    script: &Script,
    files: &[File],
    places: &Places<'_>,
) -> Vec<Finding<Rule>> {
    let variables = script.unset_variables();
    let depends_on_variable = |file: &File| is_recursive_delete(file) && !file.path().is_known();
    if variables.is_empty() || !files.iter().any(depends_on_variable) {
        return Vec::new();
    }
    // The other rules decide about what is deleted whatever the variables hold.
    let certain: Vec<Path> = harmful(script, files, places).map(|it| it.path).collect();
    let disasters_if_empty = |empty: &[String]| -> Vec<Delete> {
        let script = script.with_empty_variables(empty);
        let files = script.files();
        let deletes = harmful(&script, &files, places);
        let is_disaster = |it: &Delete| it.loss != Loss::OtherFiles && !certain.contains(&it.path);
        deletes.filter(is_disaster).collect()
    };
    let disasters = disasters_if_empty(variables);
    let Some(first) = disasters.first() else {
        return Vec::new();
    };
    // A variable is to blame if the first disaster does not happen while it has a value.
    let is_to_blame = |name: &&String| {
        let others: Vec<String> = variables.iter().filter(|it| it != name).cloned().collect();
        !disasters_if_empty(&others)
            .iter()
            .any(|it| it.path == first.path)
    };
    let blamed = variables
        .iter()
        .take(MAX_TRIED_VARIABLES)
        .filter(is_to_blame);
    let names: Vec<String> = blamed.map(|name| quoted(format!("${name}"))).collect();
    let cause = if names.is_empty() {
        "a variable that it uses".to_owned()
    } else {
        names.join(" or ")
    };
    let findings = disasters.into_iter().map(|delete| Finding {
        rule: Rule::EmptyVariable,
        what: format!(
            "This call does not set {cause}. With an empty value, it would {}.",
            delete.effect()
        ),
        path: delete.path,
    });
    findings.collect()
}

fn is_recursive_delete(file: &File) -> bool {
    file.access() == Access::Delete && file.is_recursive()
}

/// `rsync --delete` to another machine. The file view does not know where such a path leads.
fn remote_sync(command: &Command) -> Option<Delete> {
    if command.program() != "rsync" {
        return None;
    }
    let options = command.options("-e -f --rsh --exclude --include --filter --exclude-from");
    let deletes = command
        .args()
        .iter()
        .any(|arg| arg == "--del" || arg.as_str().starts_with("--delete"));
    let [sources @ .., target] = options.operands() else {
        return None;
    };
    // A source without a final slash gets a directory of its own in the target.
    let fills_target = sources.iter().any(|it| it.as_str().ends_with(['/', '.']));
    let (host, destination) = target.as_str().split_once(':')?;
    // One letter is a drive, and a second colon names a daemon's module.
    let is_remote = host.len() > 1
        && !host.contains('/')
        && !destination.starts_with(':')
        && !destination.starts_with("//");
    if !deletes || !fills_target || !is_remote || options.has("-n --dry-run --list-only") {
        return None;
    }
    Some(Delete {
        loss: lost_by_remote_sync(destination)?,
        path: Path::new(destination),
        shown: target.to_string(),
    })
}
