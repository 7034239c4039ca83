//! The variables that a server, or a command that supplies headers, inherits.

use std::process::Command;
use std::{env, path};

use crate::platform;

/// Each names a file of certificates, which a company's proxy needs. Codex passes the same ones.
const CERTIFICATE_VARIABLES: &[&str] = &[
    "BUNDLE_SSL_CA_CERT",
    "CARGO_HTTP_CAINFO",
    "CODEX_CA_CERTIFICATE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
    "npm_config_cafile",
];

/// As in Codex, `command` gets only a short list of variables, and the `named` ones.
pub(super) fn reduce(command: &mut Command, named: &[String]) {
    let named = named.iter().map(String::as_str);
    let passed = platform::BASIC_VARIABLES.iter().copied().chain(named);
    // The command may start in another directory.
    let certificates = CERTIFICATE_VARIABLES
        .iter()
        .filter_map(|name| Some((name, path::absolute(env::var_os(name)?).ok()?)));
    command
        .env_clear()
        .envs(passed.filter_map(|name| Some((name, env::var_os(name)?))))
        .envs(certificates);
}
