//! The commands that `protect-infrastructure` stops, and where each tool names its context.

use super::Rule::{self, *};
use crate::commands::Source::{self, Flag, Variable};
use crate::commands::{Row, row};

const DESTROYS: &str = "destroy the resources that it manages, with the data in them";
const APPLIES: &str = "change or replace real resources before anyone has read the plan";
const DELETES_REPOSITORY: &str = "delete the repository, with its issues and pull requests";
const EMPTIES_BUCKET: &str = "delete every object at that place in the bucket";
const DELETES_OBJECTS: &str = "delete objects from the bucket";
const DELETES_RESOURCE: &str = "delete a cloud resource, with the data in it";
const DELETES_NAMESPACE: &str = "delete a namespace and everything in it, volumes included";
const DELETES_VOLUME: &str = "delete a volume, with the data in it";
const PRUNES_VOLUMES: &str = "delete the unused volumes of every project on this machine";
const DOWN_WITH_VOLUMES: &str = "also delete the project's volumes, with any database in them";
const PUBLISHES: &str = "publish a version that cannot be taken back";

#[rustfmt::skip]
pub(super) const COMMANDS: &[Row<Rule>] = &[
    row(Destroy, "terraform destroy", DESTROYS),
    row(Destroy, "terraform apply -destroy", DESTROYS),
    row(Destroy, "terragrunt ... destroy|destroy-all", DESTROYS),
    row(Destroy, "terragrunt ... apply|apply-all -destroy", DESTROYS),
    row(Destroy, "pulumi destroy|down|dn", DESTROYS),
    row(Destroy, "cdk destroy", DESTROYS),
    row(AutoApprove, "terraform apply -auto-approve", APPLIES),
    row(AutoApprove, "terragrunt ... apply|apply-all -auto-approve", APPLIES),
    row(AutoApprove, "pulumi up|update -y|--yes", APPLIES),

    row(DeleteRepository, "gh repo delete", DELETES_REPOSITORY),
    row(DeleteRepository, "gh api repos/*|/repos/*|https://*/repos/* -X=DELETE|--method=DELETE", DELETES_REPOSITORY)
        .unless("gh api *repos/*/*/?*"),

    row(EmptyBucket, "aws s3 rm --recursive", EMPTIES_BUCKET),
    row(EmptyBucket, "aws s3 rb --force", EMPTIES_BUCKET),
    row(EmptyBucket, "gsutil rm -r|-R", EMPTIES_BUCKET),
    row(EmptyBucket, "gcloud ... storage rm -r|-R|--recursive", EMPTIES_BUCKET),
    row(EmptyBucket, "az storage blob delete-batch", EMPTIES_BUCKET),
    row(EmptyBucket, "az storage remove --recursive", EMPTIES_BUCKET),
    row(CloudDelete, "aws s3 rm|rb", DELETES_OBJECTS),
    row(CloudDelete, "aws s3 sync --delete", DELETES_OBJECTS),
    row(CloudDelete, "aws * delete|delete-*|batch-delete-*|admin-delete-*|terminate-*|purge-*|schedule-key-deletion", DELETES_RESOURCE),
    row(CloudDelete, "gsutil rm|rb", DELETES_OBJECTS),
    row(CloudDelete, "gsutil rsync -d", DELETES_OBJECTS),
    row(CloudDelete, "gcloud ... storage rm", DELETES_OBJECTS),
    row(CloudDelete, "gcloud ... storage rsync --delete-unmatched-destination-objects", DELETES_OBJECTS),
    row(CloudDelete, "gcloud ... delete|batch-delete|bulk-delete|delete-instances", DELETES_RESOURCE),
    row(CloudDelete, "gcloud ... versions|queues destroy|purge", DELETES_RESOURCE),
    row(CloudDelete, "az storage remove", DELETES_OBJECTS),
    row(CloudDelete, "az ... delete|delete-*|terminate|purge", DELETES_RESOURCE).unless("az ... delete-policy *"),
    row(CloudDelete, "az rest -m=DELETE|--method=DELETE", DELETES_RESOURCE),

    row(KubernetesDelete, "kubectl delete ns|namespace|namespaces", DELETES_NAMESPACE),
    row(KubernetesDelete, "kubectl delete ... ns/*|namespace/*|namespaces/*", DELETES_NAMESPACE),
    row(KubernetesDelete, "kubectl delete pv|pvc|persistentvolume*", DELETES_VOLUME),
    row(KubernetesDelete, "kubectl delete ... pv/*|pvc/*|persistentvolume*/*", DELETES_VOLUME),
    row(KubernetesDelete, "kubectl delete --all", "delete every resource of that kind"),
    row(HelmUninstall, "helm uninstall|un|delete|del", "remove the release, and may delete its volumes"),

    row(PruneVolumes, "docker volume prune", PRUNES_VOLUMES),
    row(PruneVolumes, "docker system prune --volumes", PRUNES_VOLUMES),
    row(PruneVolumes, "docker system reset", "delete all of Podman's volumes, containers and images"),
    row(RemoveVolumes, "docker volume rm|remove", DELETES_VOLUME),
    row(RemoveVolumes, "docker compose down -v|--volume[s]", DOWN_WITH_VOLUMES),
    row(RemoveVolumes, "docker-compose down -v|--volume[s]", DOWN_WITH_VOLUMES),

    row(Publish, "npm publish", PUBLISHES),
    row(Publish, "pnpm publish", PUBLISHES),
    row(Publish, "pnpm recursive publish", PUBLISHES),
    row(Publish, "yarn publish", PUBLISHES),
    row(Publish, "yarn workspace * publish", PUBLISHES),
    row(Publish, "yarn ... npm publish", PUBLISHES),
    row(Publish, "bun publish", PUBLISHES),
    row(Publish, "cargo publish", PUBLISHES),
    row(Publish, "cargo +* publish", PUBLISHES),
    row(Publish, "twine upload", PUBLISHES),
    row(Publish, "uv publish", PUBLISHES),
    row(Publish, "poetry publish", PUBLISHES),
    row(Publish, "gem push", PUBLISHES),
];

/// Where a tool names the cluster, account or stack that it works on. The first that is given wins.
#[rustfmt::skip]
pub(super) fn context_sources(tool: &str) -> &'static [Source] {
    match tool {
        "terraform" | "terragrunt" => &[Variable("TF_WORKSPACE")],
        "pulumi" => &[Flag("-s --stack")],
        "aws" | "cdk" => &[Flag("--profile"), Variable("AWS_PROFILE")],
        "gcloud" | "gsutil" => &[Flag("--project"), Variable("CLOUDSDK_CORE_PROJECT")],
        "az" => &[Flag("--subscription")],
        "kubectl" => &[Flag("--context")],
        "helm" => &[Flag("--kube-context"), Variable("HELM_KUBECONTEXT")],
        "docker" | "docker-compose" => &[Flag("-c --context"), Variable("DOCKER_CONTEXT")],
        _ => &[],
    }
}

/// Text that cannot be read is refused if it has all the words of one of these.
#[rustfmt::skip]
pub(super) const SUBJECTS: &[&str] = &[
    "terraform destroy", "tofu destroy", "terragrunt destroy", "pulumi destroy", "cdk destroy",
    "gh repo delete", "aws s3 rm", "aws s3 rb", "gsutil rm", "gcloud storage rm", "delete-batch",
    "kubectl delete", "docker prune", "podman prune",
];

#[cfg(test)]
mod tests {
    #[test]
    fn each_pattern_names_a_known_tool() {
        crate::commands::assert_tools_are_known(super::COMMANDS);
    }
}
