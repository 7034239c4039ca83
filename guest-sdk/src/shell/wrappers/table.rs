//! The wrappers that we know, one to a line. [`Wrapper`] explains the columns.
//!
//! The first line that fits a command is used, so a line with a subcommand comes before a line for
//! the same program without one.

use super::wrapper::Form::{AfterDashes, AfterOption, EachIsText, Joined, NoOperands, TextOrWords};
use super::wrapper::{Wrapper, wrapper};

const NPM: &str = "-p -w -c -C --package --workspace --call --prefix --registry --cache";
const PNPM: &str = "-C -F --dir --filter --package --reporter --workspace-concurrency";
const YARN: &str = "-p --cwd --package --from --include --exclude --jobs";
const BUN: &str = "-p -F --cwd --filter --package --env-file";
const PYTHON: &str = "-p -w -C -P --python --with --with-requirements --with-editable --project \
    --directory --env-file --extra --group --only-group --no-group --package --from --index --spec";
const CONDA: &str = "-n -p -e -r --name --prefix --cwd --environment --manifest-path";
const SYSTEMD: &str = "-u -p -E -H -M --unit --property --setenv --description --slice --uid \
    --gid --nice --working-directory --on-active --on-calendar --host --machine --service-type";
const SSH: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w";
const DOCKER: &str = "-e -u -w -H -c -l --env --env-file --user --workdir --host --context \
    --config --log-level --detach-keys --connection";
const COMPOSE: &str = "-e -u -w -H -c -l -f -p -v --env --env-file --user --workdir --host \
    --context --file --project-name --project-directory --profile --progress --ansi --index \
    --name --label --publish --volume --entrypoint --pull --cap-add --cap-drop";
const KUBECTL: &str = "-n -c -s -f --namespace --container --context --kubeconfig --cluster \
    --user --server --token --as --request-timeout --pod-running-timeout";

/// What these package managers do themselves. Any other word is a script or an installed program.
const PACKAGE_COMMANDS: &str = "add approve-builds audit bin build cache ci config create dedupe \
    deploy doctor env fetch global help i import info init install licenses link list ln login \
    logout ls outdated pack patch plugin pm prune publish rb rebuild remove rm root run set setup \
    start store t test un uninstall unlink unpublish up update upgrade version view why workspaces";
/// What the tools for local PHP environments do themselves.
const STACK_COMMANDS: &str = "build config delete describe destroy down help info init list logs \
    ps pull rebuild restart rm start stop test up";

#[rustfmt::skip]
pub(super) static WRAPPERS: &[Wrapper] = &[
    // The shell's own.
    wrapper(&["command"]).not_with("-v -V").in_same_shell(),
    wrapper(&["builtin", "noglob", "nocorrect", "-"]).in_same_shell(),
    wrapper(&["time", "gtime"]).valued("-f -o --format --output").in_same_shell(),
    wrapper(&["exec"]).valued("-a"),
    wrapper(&["repeat"]).operands(1),

    // Another user.
    wrapper(&["pkexec", "run0", "gsudo"]).valued("-u -g --user --group"),
    wrapper(&["runuser"]).valued("-u -g -G -s").form(AfterDashes).not_with("-c --command"),
    wrapper(&["script"]).valued("-c --command").operands(1).text_option("-c --command").or_shell(),
    wrapper(&["su", "runuser", "script", "sg"]).valued("-c --command -s --shell -g -G -u").text_option("-c --command").form(NoOperands).or_shell(),
    wrapper(&["gosu", "su-exec", "setuidgid"]).operands(1),
    wrapper(&["fakeroot", "setpriv"]).valued("--reuid --regid --groups"),

    // Limits, timing and tracing.
    wrapper(&["nohup", "setsid", "chronic", "unbuffer", "winpty", "eatmydata", "catchsegv", "ifne"]),
    wrapper(&["busybox", "toybox", "coreutils"]),
    wrapper(&["timeout", "gtimeout"]).valued("-k -s --kill-after --signal").operands(1),
    wrapper(&["nice", "gnice"]).valued("-n --adjustment"),
    wrapper(&["ionice"]).valued("-c -n --class --classdata"),
    wrapper(&["taskset", "chrt", "chroot", "faketime", "setarch", "envdir"]).operands(1),
    wrapper(&["numactl", "prlimit", "cpulimit"]).valued("-N -m -C -l"),
    wrapper(&["stdbuf", "gstdbuf"]).valued("-i -o -e --input --output --error"),
    wrapper(&["caffeinate"]).valued("-t -w"),
    wrapper(&["flock"]).valued("-w -E -c --timeout --command").operands(1).text_option("-c --command"),
    wrapper(&["strace", "ltrace", "dtruss"]).valued("-e -o -p -s -u -E -P"),
    wrapper(&["valgrind", "heaptrack", "ccache", "sccache"]),
    wrapper(&["perf"]).subcommand("stat|record|trace").valued("-e -o -F -p -r"),
    wrapper(&["tini", "dumb-init", "rlwrap"]),
    wrapper(&["retry"]).valued("-t -d --times --delay"),

    // Sessions, sandboxes and networks.
    wrapper(&["xvfb-run"]).valued("-n -s -f -e --server-args"),
    wrapper(&["dbus-run-session", "systemd-inhibit", "systemd-cat", "firejail", "unshare"]).valued("-t --what --why --who"),
    wrapper(&["systemd-run"]).valued(SYSTEMD).directory("--working-directory").variables("-E --setenv"),
    wrapper(&["sandbox-exec"]).valued("-f -n -p -D"),
    wrapper(&["torsocks", "proxychains", "proxychains4"]).valued("-f"),
    wrapper(&["sshpass"]).valued("-p -f -d -P"),
    wrapper(&["arch"]).valued("-e -d").form(AfterOption("-arm64 -arm64e -x86_64")),
    wrapper(&["wsl"]).valued("-d -u --distribution --user --cd --shell-type").directory("--cd").form(TextOrWords).or_shell()
        .not_with("-l -s -t --list --install --export --import --unregister --terminate --set-default --set-version --mount"),
    wrapper(&["screen"]).valued("-S -c -e -h -p -s -t -T").not_with("-r -x -X -Q"),

    // Repeating and running side by side.
    wrapper(&["watch"]).valued("-n --interval").form(Joined),
    wrapper(&["entr"]).form(TextOrWords),
    wrapper(&["watchexec"]).form(AfterDashes),
    wrapper(&["nodemon"]).valued("-x --exec").text_option("-x --exec").form(NoOperands),
    wrapper(&["concurrently"]).valued("-n -c -p -m -s --names --prefix --prefix-colors --success").form(EachIsText),
    wrapper(&["hyperfine"]).valued("-w -r -m -M -p -s -c -n --warmup --runs --prepare --setup --cleanup --export-json --export-markdown").form(EachIsText),

    // Shortening the output for an agent.
    wrapper(&["rtk"]).subcommand("proxy|err|test|summary|run").form(TextOrWords),
    wrapper(&["rtk"]).except("init gain discover config read smart json env deps log"),
    wrapper(&["tokf", "snip"]).subcommand("run"),
    wrapper(&["snip", "grc"]).except("init gain config"),

    // Variables and secrets.
    wrapper(&["cross-env"]),
    wrapper(&["cross-env-shell"]).form(Joined),
    wrapper(&["env-cmd"]).valued("-f -e -r --file --environments"),
    wrapper(&["dotenv", "dotenvx"]).subcommand("run").valued("-e -f --env --env-file --file"),
    wrapper(&["dotenv", "dotenv-cli"]).valued("-e -f -v -c -p").variables("-v").except("get set list unset"),
    wrapper(&["direnv"]).subcommand("exec").operands(1),
    wrapper(&["envchain"]).operands(1).not_with("-s -l --set --list"),
    wrapper(&["aws-vault"]).subcommand("exec").valued("-d -t --duration --mfa-token --region --backend --prompt").operands(1),
    wrapper(&["doppler", "infisical"]).valued("--command").text_option("--command").form(AfterDashes),
    wrapper(&["op", "aws-vault", "chamber", "saml2aws", "aws-sso", "teller", "bws", "berglas", "varlock"]).form(AfterDashes),
    wrapper(&["sops"]).subcommand("exec-env").operands(1).form(Joined),
    wrapper(&["railway", "foreman", "honcho"]).subcommand("run").valued("-s -e --service --environment --env"),

    // Toolchains and environments.
    // Its `-sdk NAME` reads as the options `-s`, `-d` and `-k NAME`.
    wrapper(&["xcrun"]).valued("--sdk --toolchain -k").not_with("-f --find"),
    wrapper(&["conda", "mamba", "micromamba", "pixi"]).subcommand("run|exec").valued(CONDA).directory("--cwd"),
    wrapper(&["nix"]).subcommand("develop|shell").valued("--extra-experimental-features --experimental-features").form(AfterOption("-c --command")),
    wrapper(&["nix-shell"]).valued("--run --command").text_option("--run --command").form(NoOperands).or_shell(),
    wrapper(&["devbox", "devenv"]).subcommand("run|shell").valued("-c --config").form(TextOrWords),
    wrapper(&["mise", "rtx"]).valued("-c -C --command --cd").text_option("-c --command").directory("-C --cd").form(AfterDashes),
    wrapper(&["flox", "guix", "opam"]).form(AfterDashes),
    wrapper(&["asdf", "rbenv", "pyenv", "nodenv", "goenv", "jenv", "fnm", "stack", "cabal"]).subcommand("exec").valued("--using"),
    wrapper(&["nvm", "rustup"]).subcommand("exec|run").operands(1),
    wrapper(&["rvm"]).form(AfterOption("do")),
    wrapper(&["volta"]).subcommand("run").valued("--node --npm --pnpm --yarn"),
    wrapper(&["corepack"]).except("enable disable install pack prepare up use").package(),

    // Runners of a project's programs.
    wrapper(&["npx", "pnpx", "pnx"]).valued(NPM).text_option("-c --call").package(),
    wrapper(&["npm"]).subcommand("exec|x").valued(NPM).text_option("-c --call").in_workspace("-w --workspace --workspaces").package(),
    wrapper(&["pnpm"]).subcommand("exec|dlx").valued(PNPM).directory("-C --dir").in_workspace("-r -F --recursive --filter").form(TextOrWords).package(),
    wrapper(&["pnpm"]).valued(PNPM).directory("-C --dir").in_workspace("-r -F --recursive --filter").except(PACKAGE_COMMANDS),
    wrapper(&["yarn"]).subcommand("workspace * exec|run").valued(YARN).in_workspace("*"),
    wrapper(&["yarn"]).subcommand("workspace *").valued(YARN).in_workspace("*").except(PACKAGE_COMMANDS),
    wrapper(&["yarn"]).subcommand("workspaces foreach exec|run").valued(YARN).in_workspace("*"),
    wrapper(&["yarn"]).subcommand("workspaces foreach").valued(YARN).in_workspace("*"),
    wrapper(&["yarn"]).subcommand("exec|dlx").valued(YARN).directory("--cwd").form(TextOrWords).package(),
    wrapper(&["yarn"]).subcommand("run").valued(YARN).directory("--cwd").except(PACKAGE_COMMANDS),
    wrapper(&["yarn"]).valued(YARN).directory("--cwd").except(PACKAGE_COMMANDS),
    wrapper(&["bunx"]).valued(BUN).package(),
    wrapper(&["bun"]).subcommand("x").valued(BUN).package(),
    wrapper(&["bun"]).subcommand("exec").form(Joined),
    wrapper(&["bun"]).subcommand("run").valued(BUN).directory("--cwd").in_workspace("-F --filter").except(PACKAGE_COMMANDS),
    wrapper(&["bun"]).valued(BUN).directory("--cwd").in_workspace("-F --filter").except(PACKAGE_COMMANDS).not_with("-e -p --eval --print"),
    wrapper(&["lerna", "nx"]).subcommand("exec").valued("--scope --ignore").in_workspace("*").form(TextOrWords),
    wrapper(&["uvx"]).valued(PYTHON).package(),
    wrapper(&["uv"]).subcommand("tool run").valued(PYTHON).package(),
    wrapper(&["pipx"]).subcommand("run").valued(PYTHON).package(),
    wrapper(&["uv", "poetry", "pipenv", "pdm", "hatch", "rye"]).subcommand("run").valued(PYTHON).directory("--directory"),
    wrapper(&["bundle", "bundler", "composer", "carton"]).subcommand("exec").valued("--gemfile"),
    wrapper(&["spring"]).except("binstub help server status stop"),
    wrapper(&["ddev"]).subcommand("exec|.").valued("-s -d --service --dir").form(TextOrWords),
    wrapper(&["sail", "ddev", "lando", "herd"]).except(STACK_COMMANDS),

    // Other machines and containers.
    wrapper(&["ssh"]).valued(SSH).operands(1).form(Joined).or_shell().not_with("-G -N -O -Q -W").on_host(),
    wrapper(&["mosh"]).valued("-p --ssh --port").operands(1).on_host(),
    wrapper(&["tailscale", "tsh"]).subcommand("ssh").valued(SSH).operands(1).form(Joined).on_host(),
    wrapper(&["gcloud"]).subcommand("compute ssh").valued("--command --project --zone").text_option("--command").form(NoOperands).on_host(),
    wrapper(&["vagrant"]).subcommand("ssh").valued("-c --command").text_option("-c --command").form(AfterDashes).on_host(),
    wrapper(&["multipass", "lxc", "incus"]).subcommand("exec").form(AfterDashes).on_host(),
    wrapper(&["docker", "podman", "nerdctl"]).subcommand("exec").valued(DOCKER).docker_style(),
    wrapper(&["docker", "podman", "nerdctl"]).subcommand("container exec").valued(DOCKER).docker_style(),
    wrapper(&["docker", "podman", "nerdctl"]).subcommand("compose exec|run").valued(COMPOSE).program_option("--entrypoint").docker_style(),
    wrapper(&["docker-compose", "podman-compose"]).subcommand("exec|run").valued(COMPOSE).program_option("--entrypoint").docker_style(),
    wrapper(&["kubectl", "oc"]).subcommand("exec").valued(KUBECTL).form(AfterDashes).in_container(),
    wrapper(&["kubectl", "oc"]).subcommand("exec|rsh").valued(KUBECTL).operands(1).in_container(),
    wrapper(&["devcontainer"]).subcommand("exec").valued("--workspace-folder --config").in_container(),
    wrapper(&["heroku"]).subcommand("run").valued("-a -r -s --app --remote --size").form(Joined).in_container(),
    wrapper(&["fly", "flyctl"]).subcommand("ssh console").valued("-C -a --command --app").text_option("-C --command").form(NoOperands).in_container(),
];
