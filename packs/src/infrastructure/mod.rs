//! `protect-infrastructure`

mod table;

use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use crate::commands::{self, Invocation};
use crate::glob;
use crate::guard::{Finding, guard, rules};

guard! {
    /// Stops commands that destroy cloud resources, clusters or volumes, or publish a package.
    pub struct ProtectInfrastructure {
        /// Globs for the contexts, profiles, projects, stacks and workspaces that need no guard.
        disposable_contexts: Vec<String>,
    }
}

rules! {
    /// `destroy` by Terraform, OpenTofu, Terragrunt, Pulumi or the CDK, and `apply -destroy`.
    Destroy: Block => "Show the user a plan or a preview, and let them run the command.",
    /// `gh repo delete`, and its `gh api` form.
    DeleteRepository: Block => "Tell the user which repository should go, and why.",
    /// A recursive delete in a bucket of AWS, Google Cloud or Azure.
    EmptyBucket: Block => "List the objects, and show the user which ones should go.",
    /// `kubectl delete` of namespaces, volumes or claims, or with `--all`.
    KubernetesDelete: Block => "Delete or restart only the workloads that you mean, by name.",
    /// Docker's or Podman's `volume prune` and `system prune --volumes`.
    PruneVolumes: Block => "To free space, prune images or the build cache.",
    /// `apply -auto-approve` and `pulumi up --yes`.
    AutoApprove: Ask => "Run a plan or a preview first, and show it to the user.",
    /// `helm uninstall`.
    HelmUninstall: Ask => "`helm upgrade` and `helm rollback` keep the release.",
    /// Any other `aws`, `gcloud`, `gsutil` or `az` operation that deletes or terminates.
    CloudDelete: Ask => "Check first that it is the right one, and that nothing still needs it.",
    /// `compose down -v` and `volume rm`.
    RemoveVolumes: Ask => "Stopping or recreating the containers alone keeps the data.",
    /// Publishing with npm, pnpm, Yarn, Bun, Cargo, Twine, uv, Poetry or gem.
    Publish: Ask => "A dry run or a local build checks the package without releasing it.",
}

impl Policy for ProtectInfrastructure {
    const DESCRIPTION: Description = Description::new(
        "protect-infrastructure",
        "Stops destroying cloud resources and volumes, and asks before publishing",
    )
    .matcher(tools::SHELLS);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let invocations = guard.commands().iter().filter_map(Invocation::of);
        let findings = invocations.flat_map(|invocation| self.findings(&invocation));
        guard.verdict(findings, table::SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

impl ProtectInfrastructure {
    fn findings(&self, invocation: &Invocation<'_>) -> Vec<Finding<Rule>> {
        commands::matching(table::COMMANDS, invocation)
            .filter(|_| !self.is_in_disposable_context(invocation))
            .map(|row| row.finding(invocation))
            .collect()
    }

    fn is_in_disposable_context(&self, invocation: &Invocation<'_>) -> bool {
        let Some(context) = invocation.first_of(table::context_sources(invocation.tool())) else {
            return false;
        };
        glob::any_matches_in_any_case(&self.disposable_contexts, context)
    }
}
