//! A home, a project and an `/etc` that belong to one test.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::HOOKBOX;

/// Holds `home/`, `etc/`, `tmp/` and `project/`, where commands start.
pub struct Scratch {
    root: PathBuf,
    _dir: TempDir,
}

/// A finished command.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        for name in ["home", "project", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { root, _dir: dir }
    }

    /// The tests share one compile cache, so that each component is compiled once.
    pub fn shared_cache() -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any program, in the project and with this scratch's environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path("project"))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path("home"))
            .env("TMPDIR", self.path("tmp"))
            .env("XDG_CACHE_HOME", Self::shared_cache());
        command
    }

    /// Runs git in the project.
    #[track_caller]
    pub fn git(&self, args: &[&str]) {
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        feed(git.args(args), "").ok();
    }

    /// `hookbox` with `args`, to adjust before it runs.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(HOOKBOX);
        command.args(args).arg("--system-dir").arg(self.path("etc"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        feed(&mut self.command(args), "")
    }

    /// The outcome of `event` under the discovered configuration.
    #[track_caller]
    pub fn dispatch(&self, event: &Value) -> Value {
        feed(
            &mut self.command(&["dispatch", "--json"]),
            event.to_string(),
        )
        .json()
    }

    /// `hookbox dispatch --json` with `config` as its `--config`.
    pub fn dispatcher(&self, config: &Value) -> Command {
        let mut command = self.command(&["dispatch", "--json"]);
        command
            .arg("--config")
            .arg(self.write("hooks.json", config.to_string()));
        command
    }

    /// The outcome of `event` under `config` alone.
    #[track_caller]
    pub fn dispatch_with(&self, config: &Value, event: &Value) -> Value {
        feed(&mut self.dispatcher(config), event.to_string()).json()
    }
}

/// Runs `command` to its end with `stdin` as its input.
pub fn feed(command: &mut Command, stdin: impl AsRef<[u8]>) -> Finished {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // The command may refuse its input before reading all of it.
        scope.spawn(move || drop(pipe.write_all(stdin)));
        child.wait_with_output().unwrap()
    });
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Finished {
    /// Asserts success, and gives stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts exit 1, and gives stderr.
    #[track_caller]
    pub fn error(self) -> String {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}
