//! Streamable HTTP, on loopback.

use std::io::{BufRead as _, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::{by_tool, call, dispatch, dispatcher, failure, hook, received, server_script};
use super::{session, start, with};
use crate::support::{Scratch, assert_has, feed};

struct Server {
    process: Child,
    port: String,
}

impl Server {
    fn start(scratch: &Scratch, port: &str) -> Self {
        let mut command = scratch.program("python3");
        command.arg(server_script()).args(["http", port]);
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let port = lines.next().unwrap().unwrap();
        Self { process, port }
    }

    fn at(&self, path: &str) -> Value {
        json!({"url": format!("http://127.0.0.1:{}{path}", self.port)})
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn a_call_carries_the_configured_headers_and_the_session_is_closed() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "0");
    let keys = json!({
        "bearer_token_env_var": "BOX_TOKEN",
        "http_headers": {"X-Team": "blue"},
        "env_http_headers": {"X-User": "BOX_USER", "X-Unset": "BOX_UNSET"},
    });
    let hooks = by_tool(&[hook("pid", json!({}))]);
    let mut command = dispatcher(&scratch, with(server.at("/moved"), keys), hooks);
    let outcome = feed(&mut command, start("pid").to_string()).json();
    assert_has(failure(&outcome), "BOX_TOKEN, which is not set");

    command.envs([("BOX_TOKEN", "sesame"), ("BOX_USER", "ada")]);
    let outcome = feed(&mut command, start("pid").to_string()).json();
    assert_eq!(outcome["runs"][0]["status"], "completed", "{outcome}");
    let call = received(&scratch, "tools/call").pop().unwrap();
    let headers = ["authorization", "x-team", "x-user", "x-unset"].map(|it| &call["headers"][it]);
    assert_eq!(
        json!(headers),
        json!(["Bearer sesame", "blue", "ada", null])
    );
    assert_ne!(received(&scratch, "DELETE").len(), 0);
}

#[test]
fn a_refusal_is_explained_and_another_origin_gets_nothing() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "0");
    for (path, error) in [("/locked", "wants authorization"), ("/away", "307")] {
        let outcome = dispatch(
            &scratch,
            server.at(path),
            hook("pid", json!({})),
            &start("pid"),
        );
        assert_has(failure(&outcome), error);
    }
    assert!(
        !scratch
            .read("project/received.jsonl")
            .contains(r#""path": "/mcp""#)
    );
}

#[tokio::test]
async fn a_server_that_stalls_dies_and_comes_back() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "0");
    let hooks = [
        hook("pid", json!({})),
        hook("stall", json!({"timeout": 1})),
        hook("die", json!({"timeout": 30})),
    ];
    let session = session(&scratch, server.at("/mcp?key=sesame"), &hooks);
    let first = call(&session, "pid").await;
    assert_has(call(&session, "stall").await, "timed out");
    assert_eq!(call(&session, "pid").await, first);
    // The cancellation is sent in the background, and has to arrive while the server lives.
    let cancellation = async {
        while received(&scratch, "notifications/cancelled").is_empty() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let patience = Duration::from_secs(60);
    tokio::time::timeout(patience, cancellation).await.unwrap();

    assert_has(call(&session, "die").await, "the MCP server `box`");
    let port = server.port.clone();
    drop(server);
    let error = call(&session, "pid").await;
    assert!(
        error.contains("refused") && !error.contains("sesame"),
        "{error}"
    );

    let _server = Server::start(&scratch, &port);
    let second = call(&session, "pid").await;
    assert!(second != first && second.parse::<u32>().is_ok(), "{second}");
    session.end().await;
    assert_eq!(received(&scratch, "notifications/cancelled").len(), 1);
}

#[tokio::test]
async fn a_helper_supplies_headers_and_is_asked_again_when_they_expire() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "0");
    let keys =
        json!({"http_headers": {"X-Key": "configured"}, "http_headers_helper": "cat headers"});
    let session = session(
        &scratch,
        with(server.at("/mcp"), keys),
        &[hook("pid", json!({}))],
    );
    let sent_key = || received(&scratch, "tools/call").pop().unwrap()["headers"]["x-key"].take();
    assert_has(
        call(&session, "pid").await,
        "`http_headers_helper` that exited with code 1",
    );

    scratch.write("project/headers", "sesame");
    let error = call(&session, "pid").await;
    assert!(
        error.contains("a JSON object") && !error.contains("sesame"),
        "{error}"
    );

    scratch.write("project/headers", r#"{"x-key": "first"}"#);
    let pid = call(&session, "pid").await;
    assert_eq!(sent_key(), "first");

    scratch.write("project/headers", r#"{"x-key": "second"}"#);
    scratch.write("project/expired-first", "");
    assert_has(call(&session, "pid").await, "gave no result");
    assert_eq!(call(&session, "pid").await, pid);
    assert_eq!(sent_key(), "second");
    session.end().await;
}

#[test]
fn a_projects_helper_runs_only_as_it_was_approved() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "0");
    let configure = |helper: &str| {
        let entry = with(server.at("/mcp"), json!({"http_headers_helper": helper}));
        let config =
            json!({"mcp_servers": {"box": entry}, "hooks": by_tool(&[hook("pid", json!({}))])});
        scratch.write("project/.hookbox/hooks.json", config.to_string());
    };
    configure("echo {}");
    scratch.run(&["trust", "--all"]).ok();
    assert_eq!(
        scratch.dispatch(&start("pid"))["runs"][0]["status"],
        "completed"
    );

    configure("touch ran; echo {}");
    assert_eq!(scratch.dispatch(&start("pid"))["runs"], json!([]));
    assert!(!scratch.path("project/ran").exists());
    assert_has(scratch.on_terminal(&["trust"], "n\n").stdout, "touch ran");
}
