//! Starting a command of AX Code's own file, with the shell and the environment that AX Code uses.

use std::env;
use std::path::Path;
use std::time::Duration;

use tokio::sync::Semaphore;
use url::Url;

use super::discovery::Command;
use crate::agents::is_switched_on;
use crate::files::MIB;
use crate::handlers::command::Shell;
use crate::handlers::process::{self, Bounds};
use crate::platform;
use crate::protocol::Event;
use crate::protocol::process::Finished;

/// What AX Code keeps of a hook's stdout, and of its stderr.
const MAX_OUTPUT_BYTES: usize = MIB;
const MAX_ARGS_VARIABLE_BYTES: usize = 32_768;

const ALWAYS_KEPT: [&str; 5] = [
    "PYTHON_KEYRING_BACKEND",
    "XAUTHORITY",
    "DOTNET_CLI_TELEMETRY_SESSION_TOKEN",
    "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
];
const REMOVED: [&str; 20] = [
    "SSH_AUTH_SOCK",
    "GIT_ASKPASS",
    "SUDO_ASKPASS",
    "KUBECONFIG",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "DYLD_INSERT_LIBRARIES",
    "DYLD_LIBRARY_PATH",
    "NODE_OPTIONS",
    "NODE_PATH",
    "NODE_EXTRA_CA_CERTS",
    "ELECTRON_RUN_AS_NODE",
    "PYTHONPATH",
    "PYTHONSTARTUP",
    "RUBYOPT",
    "BASH_ENV",
    "PERL5OPT",
    "JAVA_TOOL_OPTIONS",
    "JAVA_OPTIONS",
    "CLASSPATH",
];
const SECRET_WORDS: [&str; 8] = [
    "KEY",
    "SECRET",
    "TOKEN",
    "PASSWORD",
    "PASSWD",
    "CREDENTIAL",
    "AUTH",
    "WEBHOOK",
];
const SERVICES: [&str; 8] = [
    "DATABASE", "REDIS", "AMQP", "MONGODB", "POSTGRES", "MYSQL", "ELASTIC", "BROKER",
];
const SECRET_PARAMETERS: [&str; 12] = [
    "signature=",
    "credential=",
    "token=",
    "secret=",
    "password=",
    "passwd=",
    "apikey=",
    "api_key=",
    "api-key=",
    "accesskey=",
    "access_key=",
    "access-key=",
];

pub(super) async fn run(entry: &Command, event: &Event, dir: &Path, timeout: Duration) -> Finished {
    // AX Code counts its hook processes across all sessions.
    static PROCESSES: Semaphore = Semaphore::const_new(4);
    let _slot = PROCESSES.acquire().await;

    let mut command = Shell::from_platform(platform::system_shell()).command(&entry.line, dir);
    if !is_switched_on("AX_CODE_HOOKS_FULL_ENV") {
        for (name, value) in env::vars_os() {
            if is_sensitive(&name.to_string_lossy(), &value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
    }
    let (tool, args) = match event.native() {
        Some(native) => (native.tool.as_str(), native.stdin.as_str()),
        None => ("", "{}"),
    };
    let session = event.text("session_id").unwrap_or_default();
    let fits = args.len() <= MAX_ARGS_VARIABLE_BYTES;
    command.envs([
        ("HOOK_EVENT", &*event.name()),
        ("HOOK_TOOL", tool),
        ("HOOK_SESSION_ID", &session),
        ("HOOK_ARGS_JSON", if fits { args } else { "" }),
        ("HOOK_ARGS_STDIN", "1"),
        ("HOOK_PACK", &entry.pack),
    ]);
    let bounds = Bounds {
        timeout,
        output_bytes: MAX_OUTPUT_BYTES,
        end_floods: false,
    };
    process::run(command, args.as_bytes(), bounds).await.process
}

fn is_sensitive(name: &str, value: &str) -> bool {
    !ALWAYS_KEPT.contains(&name) && (is_sensitive_name(name) || is_url_with_secret(value))
}

fn is_sensitive_name(name: &str) -> bool {
    let upper = name.to_uppercase();
    let names_address = |service: &&str| {
        let mut rests = upper.split(service).skip(1);
        rests.any(|rest| {
            ["URL", "URI", "_URL", "_URI"]
                .iter()
                .any(|end| rest.starts_with(end))
        })
    };
    REMOVED.contains(&name)
        || SECRET_WORDS.iter().any(|word| upper.contains(word))
        || upper.split('_').any(|word| word == "PAT")
        || SERVICES.iter().any(names_address)
}

fn is_url_with_secret(value: &str) -> bool {
    value.contains("://")
        && Url::parse(value).is_ok_and(|url| {
            let query = url.query().unwrap_or_default().to_lowercase();
            !url.username().is_empty()
                || url.password().is_some()
                || SECRET_PARAMETERS.iter().any(|name| query.contains(name))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_of_variable_is_removed() {
        for name in [
            "monkey",
            "my_RedisUri",
            "GH_PAT",
            "pat",
            "BASH_ENV",
            "GIT_ASKPASS",
        ] {
            assert!(is_sensitive(name, "x"), "{name}");
        }
        for value in [
            "https://me@h/",
            "amqp://:pw@h",
            "https://h/?X-Amz-Signature=1",
            "s3://b?Api-Key=1",
        ] {
            assert!(is_sensitive("PLACE", value), "{value}");
        }
        for name in ["PATH", "PATTERN", "XAUTHORITY", "bash_env", "REDIS__URL"] {
            assert!(!is_sensitive(name, "https://h/token=1"), "{name}");
        }
    }
}
