//! `block-force-push`

use hookbox_sdk::shell::Git;
use hookbox_sdk::{Description, Event, Policy, Verdict};

use crate::guard::{Finding, guard, rules};

guard! {
    /// Blocks a `git push` with unconditional force.
    pub struct BlockForcePush {
        /// Whether the rule `force-with-lease` is on.
        block_force_with_lease: bool,
    }
}

const PUSH_WITHOUT_FORCE: &str =
    "Bring in the remote's commits and push without force, or push to a new branch.";

rules! {
    /// `git push` with `--force` or `-f`.
    Force: Block => PUSH_WITHOUT_FORCE,
    /// A push of a refspec that starts with `+`.
    ForcedRefspec: Block => PUSH_WITHOUT_FORCE,
    /// `git push --mirror`.
    Mirror: Block => "Push the branches that you mean by name.",
    /// `git push --force-with-lease`, only if `block_force_with_lease` is set.
    ForceWithLease: Block => PUSH_WITHOUT_FORCE,
}

impl Policy for BlockForcePush {
    const DESCRIPTION: Description = Description::new(
        "block-force-push",
        "Blocks git push with unconditional force",
    )
    .matcher("Bash");

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let gits = guard.commands().iter().filter_map(|command| command.git());
        let pushes = gits.filter(|git| matches!(git.subcommand(), "push" | "send-pack"));
        guard.verdict(pushes.flat_map(|git| self.findings(&git)), &["git push"])
    }
}

impl BlockForcePush {
    fn findings(&self, git: &Git<'_>) -> Vec<Finding<Rule>> {
        let options = git.options("-o --push-option --repo --receive-pack --exec");
        let configured = |key: &str, is_set: fn(&str) -> bool| {
            let mut remotes = git.config().filter(|(name, _)| name.starts_with("remote."));
            remotes.any(|(name, value)| name.ends_with(key) && is_set(value))
        };
        let is_forced = |refspec: &str| refspec.starts_with('+');
        let rules = [
            (
                Rule::Force,
                options.is_on("-f --force", "--no-force"),
                "`git push --force` overwrites the remote's history.",
            ),
            (
                Rule::ForcedRefspec,
                options
                    .operands()
                    .iter()
                    .any(|operand| is_forced(operand.as_str()))
                    || configured(".push", is_forced),
                "A refspec that starts with `+` forces the push, which overwrites the remote's \
                 history.",
            ),
            (
                Rule::Mirror,
                options.is_on("--m[irror]", "--no-mirror")
                    || configured(".mirror", |value| value == "true"),
                "`git push --mirror` overwrites and deletes the remote's branches by force.",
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
