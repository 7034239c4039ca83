//! `block-force-push`

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Git, Options};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use crate::guard::{Finding, guard, rules};

guard! {
    /// Blocks a `git push` with unconditional force.
    pub struct BlockForcePush {
        /// Whether the rule `force-with-lease` is on.
        block_force_with_lease: bool,
    }
}

/// The options of `git push` that take a value.
pub(crate) const PUSH_OPTIONS: &str = "-o --push-option --repo --receive-pack --exec";

const PUSH_WITHOUT_FORCE: &str =
    "Bring in the remote's commits and push without force, or push to a new branch.";

rules! {
    /// `git push` with `--force` or `-f`.
    Force: Block => PUSH_WITHOUT_FORCE,
    /// A push of a refspec that starts with `+`.
    ForcedRefspec: Block => PUSH_WITHOUT_FORCE,
    /// `git push --mirror`, or a push to a remote that the call sets up as a mirror.
    Mirror: Block => "Push the branches that you mean by name.",
    /// `git push --force-with-lease`, only if `block_force_with_lease` is set.
    ForceWithLease: Block => PUSH_WITHOUT_FORCE,
}

impl Policy for BlockForcePush {
    const DESCRIPTION: Description = Description::new(
        "block-force-push",
        "Blocks git push with unconditional force",
    )
    .matcher(tools::SHELLS);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let mut findings = Vec::new();
        let mut mirrors = Vec::new();
        for git in guard.commands().iter().filter_map(Command::git) {
            match git.subcommand() {
                "clone" => mirrors.extend(cloned_mirror(&git)),
                "push" | "send-pack" => findings.extend(self.findings(&git, &mirrors, event)),
                _ => {}
            }
        }
        guard.verdict(findings.into_iter(), &["git push"])
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

impl BlockForcePush {
    fn findings(&self, git: &Git<'_>, mirrors: &[Mirror], event: &Event) -> Vec<Finding<Rule>> {
        let options = git.options(PUSH_OPTIONS);
        let is_dry_run = options.is_on("-n --dr[y-run]", "--no-dry-run");
        if is_dry_run
            || options.has("-h --help")
            || is_to_temporary_repository(git, &options, event)
        {
            return Vec::new();
        }
        // Without a remote's name, any remote may be the default one.
        let remote = options.operands().first().filter(|name| name.is_known());
        let may_be_remote = |name: &str| remote.is_none_or(|remote| *remote == name);
        let configured = |wanted: &'static str| {
            git.config().filter_map(move |(key, value)| {
                let (section, rest) = key.split_once('.')?;
                let (name, setting) = rest.rsplit_once('.')?;
                let applies = section.eq_ignore_ascii_case("remote")
                    && setting.eq_ignore_ascii_case(wanted)
                    && may_be_remote(name);
                applies.then_some(value)
            })
        };
        let mut refspecs = options
            .operands()
            .iter()
            .map(|it| it.as_str())
            .chain(configured("push"));
        let is_pushed_to = |mirror: &Mirror| {
            may_be_remote(&mirror.remote) && git.cwd().is_within(&mirror.directory)
        };
        let rules = [
            (
                Rule::Force,
                options.is_on("-f --force", "--no-force"),
                "`git push --force` overwrites the remote's history, with any commits that \
                 others have pushed.",
            ),
            (
                Rule::ForcedRefspec,
                refspecs.any(|refspec| refspec.starts_with('+')),
                "A refspec that starts with `+` forces the push, which overwrites the remote's \
                 history.",
            ),
            (
                Rule::Mirror,
                options.is_on("--m[irror]", "--no-mirror")
                    || configured("mirror").any(is_true)
                    || mirrors.iter().any(is_pushed_to),
                "A mirror push overwrites and deletes the remote's branches by force.",
            ),
            (
                Rule::ForceWithLease,
                self.block_force_with_lease
                    && options.is_on("--force-w[ith-lease]", "--no-force-with-lease"),
                "`git push --force-with-lease` rewrites the remote's history.",
            ),
        ];
        let applying = rules.into_iter().filter(|(_, applies, _)| *applies);
        let finding = |(rule, _, what): (Rule, bool, &str)| Finding {
            rule,
            path: git.cwd(),
            what: what.to_owned(),
        };
        applying.map(finding).collect()
    }
}

/// The repository that a `git clone --mirror` makes. Every push to its remote is a mirror push.
struct Mirror {
    directory: Path,
    remote: String,
}

fn cloned_mirror(git: &Git<'_>) -> Option<Mirror> {
    let options = git.options(
        "-b -c -j -o -u --branch --config --depth --filter --jobs --origin --reference --template",
    );
    let directory = match options.operands() {
        _ if !options.has("--mirror") => return None,
        [_, directory] => directory.to_string(),
        [url] => {
            let name = url
                .as_str()
                .trim_end_matches('/')
                .rsplit(['/', ':'])
                .next()?;
            format!("{}.git", name.trim_end_matches(".git"))
        }
        _ => return None,
    };
    let remote = options.value("-o --origin");
    Some(Mirror {
        directory: git.cwd().join(&directory),
        remote: remote.map_or("origin", |it| it.as_str()).to_owned(),
    })
}

/// Whether the push names its remote by a path, and that is temporary.
pub(crate) fn is_to_temporary_repository(
    git: &Git<'_>,
    options: &Options<'_>,
    event: &Event,
) -> bool {
    let remote = options.operands().first().map_or("", |it| it.as_str());
    let path = remote.strip_prefix("file://").unwrap_or(remote);
    path.starts_with(['/', '.']) && event.is_temporary(&git.cwd().join(path))
}

/// As git reads a boolean.
fn is_true(value: &str) -> bool {
    let mut false_values = ["", "false", "no", "off", "0"].iter();
    !false_values.any(|it| it.eq_ignore_ascii_case(value))
}
