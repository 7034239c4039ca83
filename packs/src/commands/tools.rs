//! How each known tool reads its arguments.

use crate::lists;

/// One program, or several that read their arguments alike.
pub(super) struct Tool {
    /// In lower case. Patterns use the first.
    names: &'static [&'static str],
    pub syntax: Syntax,
    /// The options that take a value. With a `?`, only one that is attached, as in `-pSECRET`.
    /// An option that is missing here matters only if its value could be taken for an operand.
    pub valued: &'static str,
    /// More such options, for one subcommand each.
    pub subcommands: &'static [(&'static str, &'static str)],
    /// Patterns, without the tool's name, for its own forms of help and dry runs.
    pub dry_runs: &'static [&'static str],
    /// A variable that asks for a dry run when it is `true`.
    pub dry_run_variable: Option<&'static str>,
    /// The options that name the directory in which it works.
    pub directory_options: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Getopt,
    SingleDash,
    OperandsFirst,
    Cmdlet,
}

const COMPOSE: &str = "-f -p -t --file --project-name --project-directory --profile --env-file \
    --progress --ansi --parallel --timeout --rmi";

const CONTAINER: &str = "-e -h -m -p -u -v -w --add-host --cap-add --cap-drop --cpus --device \
    --entrypoint --env --env-file --gpus --hostname --label --memory --mount --name --net --network \
    --pid --platform --publish --pull --restart --security-opt --user --volume --workdir";

#[rustfmt::skip]
static TOOLS: &[Tool] = &[
    tool(&["git"], "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
        .subcommands(&[
            ("commit", "-m -F -t -u? -S? -C -c --message --file --author --date --trailer --fixup --squash"),
            ("merge", "-m -F -s -X -S? --message --file --strategy --strategy-option"),
            ("push", "-o --push-option --repo --receive-pack --exec"),
            ("rebase", "-x -s -X --exec --onto"),
            ("stash", "-m --message"),
            ("tag", "-m -F -u --message --file --local-user --sort --format"),
            ("checkout", "-b -B --orphan"),
            ("switch", "-c -C --create --force-create --orphan"),
            ("restore", "-s --source"),
            ("clean", "-e --exclude"),
            ("clone", "-b -c -j -o -u --branch --config --depth --filter --jobs --origin --reference"),
            ("fetch", "-j -o --depth --deepen --filter --jobs"),
            ("pull", "-s -X --depth --strategy --strategy-option"),
            ("config", "-f --file --type --default"),
            ("log", "-n -S -G -L --max-count --skip --author --grep --since --until"),
            ("diff", "-S -G -U?"),
            ("grep", "-e -f -m -A -B -C"),
        ])
        .dry_runs(&["push|reflog -n"]),
    tool(&["gh"], "-R -X -H -f -F -q -h --repo --method --header --field --raw-field --jq --input --hostname"),

    // Migrations
    tool(&["prisma"], "--schema --config --url --file"),
    tool(&["drizzle-kit"], "--config --url --schema --dialect").dry_runs(&["--explain"]),
    tool(&["supabase"], "-o --output --workdir --profile --db-url --network-id --dns-resolver")
        .directory("--workdir"),
    tool(&["typeorm", "typeorm-ts-node-commonjs", "typeorm-ts-node-esm"], "-d -c -f --dataSource"),
    tool(&["sequelize", "sequelize-cli"], "--env --config --url --options-path --migrations-path --name"),
    tool(&["knex"], "--env --knexfile --knexpath --cwd --client --connection --migrations-directory")
        .directory("--cwd"),
    tool(&["alembic"], "-c -n -x --config --name --tag").dry_runs(&["--sql"]),
    tool(&["flask"], "-A -e -d -x --app --env-file --directory").dry_runs(&["--sql"]),
    tool(&["manage.py", "django-admin", "django-admin.py", "django"], "-v --settings --database --pythonpath --verbosity")
        .dry_runs(&["migrate --plan|--check|--fake"]),
    tool(&["rails", "rake"], "-e -f -C -I -r --env --environment --rakefile")
        .dry_runs(&["-n|-T|-D|-W|-P|--tasks|--describe|--where|--prereqs"]),
    tool(&["artisan"], "--env --database --path --seeder").dry_runs(&["--pretend"]),
    tool(&["mix"], "-r --repo"),
    tool(&["diesel"], "--database-url --config-file --migration-dir"),
    tool(&["sqlx", "cargo-sqlx", "sqlx-cli"], "-D --database-url --source --connect-timeout"),
    tool(&["dotnet-ef", "ef"], "-p -s -c --project --startup-project --context --connection --framework --configuration --runtime"),
    tool(&["flyway"], "").single_dash(),
    tool(&["liquibase"], "--url --defaults-file --changelog-file --username --password"),
    tool(&["mvn", "mvnw", "mvnd"], "-D -P -f -s -pl --file --projects").single_dash(),
    tool(&["gradle", "gradlew"], "-D -P -p -x --project-dir --exclude-task --task --tests")
        .dry_runs(&["-m"]).directory("-p --project-dir"),

    // Database clients
    tool(&["psql"], "-c -d -f -h -p -U -v -o -P -F -R -L -T --command --dbname --file --host --port --username \
        --set --variable --output --pset --field-separator"),
    tool(&["dropdb"], "-h -p -U --host --port --username --maintenance-db").dry_runs(&["-V|--version"]),
    tool(&["mysql", "mariadb"], "-e -D -h -P -u -S -p? --execute --database --host --port --user --socket \
        --protocol --init-command --default-character-set"),
    tool(&["mysqladmin", "mariadb-admin"], "-h -P -u -S -p? --host --port --user --socket --protocol"),
    tool(&["sqlite3", "sqlite"], "-cmd -init -separator -newline -nullvalue -vfs")
        .single_dash().dry_runs(&["-readonly"]),
    tool(&["sqlcmd"], "-Q -q -d -S -U -P -i -o -h -s -v -w -l -t --query --database-name"),
    tool(&["invoke-sqlcmd"], "-Query -Database -ConnectionString").cmdlet(),
    tool(&["mongosh", "mongo"], "-u -p -f -h --eval --host --port --username --password --file \
        --authenticationDatabase --authenticationMechanism --apiVersion --tlsCAFile --tlsCertificateKeyFile"),
    tool(&["redis-cli", "valkey-cli", "keydb-cli"], "-h -p -a -n -u -s -r -i -d -t --user --pass --cacert --cert --key --sni --pattern"),
    tool(&["wrangler"], "-c -e --config --env --command --file --persist-to --cwd"),

    // Infrastructure
    tool(&["terraform", "tofu", "opentofu"], "-var -var-file -target -out").single_dash().directory("-chdir"),
    tool(&["terragrunt"], "-var -var-file -target -out -working-dir -terragrunt-working-dir")
        .single_dash().directory("-working-dir -terragrunt-working-dir"),
    tool(&["pulumi"], "-C -s -v -m -c -t --cwd --stack --color --verbose --message --config --target")
        .dry_runs(&["--preview-only"]).directory("-C --cwd"),
    tool(&["cdk", "aws-cdk", "cdktf", "cdktf-cli"], "-a -c -o -r --app --context --profile --output --role-arn --region"),
    tool(&["aws"], "--profile --region --output --query --endpoint-url --color --ca-bundle --cli-read-timeout \
        --cli-connect-timeout --cli-binary-format --exclude --include")
        .dry_runs(&["* * help", "--generate-cli-skeleton"]),
    tool(&["gcloud"], "--project --account --configuration --billing-project --impersonate-service-account \
        --verbosity --format --filter --region --zone --location --command")
        .operands_first()
        // Here `delete` is the name of something, and not the operation.
        .dry_runs(&["... describe|list|read|create|update|call|ssh ... delete"]),
    tool(&["gsutil"], "-h -o -u -i").dry_runs(&["rsync -n"]),
    tool(&["az"], "-o --output --query --subscription").operands_first().dry_runs(&["--what-if", "find"]),
    tool(&["kubectl", "oc"], "-n -l -f -k -o -s -v --namespace --context --kubeconfig --cluster --user --server \
        --token --as --as-group --selector --field-selector --filename --output --grace-period --timeout \
        --request-timeout -c --container --as-uid --cache-dir --certificate-authority --client-certificate \
        --client-key --tls-server-name --username --password --profile --profile-output --v --vmodule"),
    tool(&["helm"], "-n --namespace --kube-context --kubeconfig --kube-apiserver --kube-token --kube-as-user \
        --kube-as-group --kube-ca-file --registry-config --repository-cache --repository-config --burst-limit --qps \
        -f --values --set --set-string --version --timeout"),
    tool(&["docker", "podman", "nerdctl"], "-H -c -l --host --context --config --log-level --connection --url \
        --tlscacert --tlscert --tlskey")
        .subcommands(&[("compose", COMPOSE), ("run", CONTAINER), ("create", CONTAINER), ("exec", CONTAINER)])
        .directory("--project-directory"),
    tool(&["docker-compose", "podman-compose"], COMPOSE).directory("--project-directory"),

    // Package registries
    tool(&["npm"], "-w -C --workspace --prefix --registry --userconfig --loglevel --tag --access --otp --cache")
        .directory("-C --prefix")
        .dry_run_variable("npm_config_dry_run"),
    tool(&["pnpm"], "-F -C --filter --dir --registry --reporter --loglevel --tag --access").directory("-C --dir"),
    tool(&["yarn"], "--cwd --registry --from --include --exclude").directory("--cwd"),
    tool(&["bun"], "--cwd --filter").directory("--cwd"),
    tool(&["cargo"], "-C -Z -p -F -j --config --color --manifest-path --package --features")
        .dry_runs(&["... publish -n"]).directory("-C"),
    tool(&["twine"], ""),
    tool(&["uv"], "--directory --project --config-file --cache-dir --color").directory("--directory"),
    tool(&["poetry"], "-C -P --directory --project").directory("-C --directory"),
    tool(&["gem"], ""),

    // Keys and passwords
    tool(&["openssl"], "-in -out").single_dash(),
    tool(&["pass", "gopass"], ""),
    tool(&["security"], "-a -c -C -D -G -j -l -s -d -p -P -r -t"),
    tool(&["op"], "-o --out-file --account --session --config --format"),
];

pub(super) fn find(program: &str) -> Option<&'static Tool> {
    let is_program = |name: &&str| name.eq_ignore_ascii_case(program);
    TOOLS.iter().find(|tool| tool.names.iter().any(is_program))
}

/// Whether a program that is no known tool spells long options with one dash, as in `-delete`.
pub(super) fn has_words_for_options(program: &str) -> bool {
    const PROGRAMS: &str = "find gfind go gofmt java javac keytool xcodebuild swiftc ffmpeg magick \
        packer vault consul nomad pwsh powershell";
    lists::has(PROGRAMS, program)
}

/// The options that name the directory of a program that is no known tool.
pub(super) fn other_directory_options(program: &str) -> &'static str {
    match program {
        "make" | "gmake" | "tar" => "-C --directory",
        "go" | "ninja" => "-C",
        "just" => "-d --working-directory",
        "task" => "-d --dir",
        "composer" => "-d --working-dir",
        _ => "",
    }
}

const fn tool(names: &'static [&'static str], valued: &'static str) -> Tool {
    Tool {
        names,
        syntax: Syntax::Getopt,
        valued,
        subcommands: &[],
        dry_runs: &[],
        dry_run_variable: None,
        directory_options: "",
    }
}

impl Tool {
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// The options that take a value before any subcommand, or after this one.
    pub fn valued_options(
        &self,
        subcommand: Option<&str>,
    ) -> impl Iterator<Item = &'static str> + use<> {
        let own = self
            .subcommands
            .iter()
            .find(|(name, _)| Some(*name) == subcommand);
        // git's global options end at the subcommand, where `-c` may mean something else.
        let has_global = subcommand.is_none() || self.name() != "git";
        let lists = has_global
            .then_some(self.valued)
            .into_iter()
            .chain(own.map(|(_, valued)| *valued));
        lists.flat_map(str::split_ascii_whitespace)
    }

    /// Its long options have one dash, as in `-auto-approve`.
    const fn single_dash(mut self) -> Self {
        self.syntax = Syntax::SingleDash;
        self
    }

    /// Its operands come first, so a word after an option is that option's value.
    const fn operands_first(mut self) -> Self {
        self.syntax = Syntax::OperandsFirst;
        self
    }

    /// It is a PowerShell cmdlet.
    const fn cmdlet(mut self) -> Self {
        self.syntax = Syntax::Cmdlet;
        self
    }

    const fn subcommands(mut self, subcommands: &'static [(&str, &str)]) -> Self {
        self.subcommands = subcommands;
        self
    }

    const fn dry_runs(mut self, patterns: &'static [&str]) -> Self {
        self.dry_runs = patterns;
        self
    }

    const fn dry_run_variable(mut self, name: &'static str) -> Self {
        self.dry_run_variable = Some(name);
        self
    }

    const fn directory(mut self, options: &'static str) -> Self {
        self.directory_options = options;
        self
    }
}
