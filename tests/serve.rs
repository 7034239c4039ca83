//! `hookbox serve`

use serde_json::{Value, json};

use crate::support::server::{Server, request};
use crate::support::{
    HOOKBOX, Scratch, assert_has, bash, checkout, event, eventually, feed, hooks, is_running,
};

fn serve(scratch: &Scratch, config: &Value) -> Server {
    scratch.write("etc/hookbox/hooks.json", config.to_string());
    Server::start(&mut scratch.command(&["serve"]))
}

fn dispatch(id: u32, session: &str, event: &Value) -> Value {
    request(
        id,
        "v1/session.dispatch",
        json!({"session": session, "event": event}),
    )
}

fn force_push_guard() -> Value {
    hooks(
        "PreToolUse",
        json!([{"type": "wasm", "pack": "block-force-push", "statusMessage": "Judging"}]),
    )
}

#[test]
fn a_dispatch_is_announced_answered_and_logged() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, &force_push_guard());
    assert_eq!(
        server.call("v1/hooks.list", json!({}))["hooks"][0]["type"],
        "wasm"
    );
    let session = server.call("v1/session.open", Value::Null)["session"].take();
    server.send(dispatch(7, session.as_str().unwrap(), &bash("git push -f")));

    let (started, completed, response) = (server.receive(), server.receive(), server.receive());
    assert_eq!(started["method"], "v1/hook.started");
    assert_eq!(started["params"]["status_message"], "Judging");
    assert_eq!(
        (&started["params"]["request"], &started["params"]["session"]),
        (&json!(7), &session)
    );
    assert_eq!(completed["method"], "v1/hook.completed");
    assert_eq!(completed["params"]["run"], response["result"]["runs"][0]);
    assert_eq!(
        (&response["id"], &response["result"]["decision"]),
        (&json!(7), &json!("block"))
    );
    server.finish();
    assert_has(scratch.run(&["log"]).ok(), "git push -f");
}

#[test]
fn one_session_is_answered_while_another_waits_and_a_cancel_ends_its_hook() {
    let scratch = Scratch::new();
    let slow = json!([{"type": "command", "command": "echo $$ > p; mv p pid; sleep 600"}]);
    let mut server = serve(&scratch, &hooks("Stop", slow));
    server.open("a");
    server.open("b");
    server.send(dispatch(1, "a", &event("Stop", json!({}))));
    eventually("the hook has started", || {
        scratch.path("project/pid").exists()
    });
    assert_eq!(server.dispatch("b", &bash("ls"))["decision"], "none");
    server.send(dispatch(1, "b", &bash("ls")));
    assert_has(&server.response()["error"]["message"], "in use");

    server.send(json!({"jsonrpc": "2.0", "method": "v1/cancel", "params": {"id": 1}}));
    let response = server.response();
    assert_eq!(
        (&response["id"], &response["error"]["code"]),
        (&json!(1), &json!(-32800))
    );
    eventually("the hook has ended", || {
        !is_running(&scratch.read("project/pid"))
    });
    assert_eq!(
        server.call("v1/cancel", json!({"id": 1})),
        json!({"cancelled": false})
    );
    server.finish();
}

#[test]
fn a_new_session_sees_changed_configuration_and_trust() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, &json!({"hooks": {}}));
    server.open("before");
    scratch.write(
        "project/.hookbox/hooks.json",
        force_push_guard().to_string(),
    );
    server.open("untrusted");
    scratch.run(&["trust", "--all"]).ok();
    server.open("trusted");

    let push = bash("git push -f");
    assert_eq!(server.dispatch("before", &push)["skipped"], json!([]));
    assert_has(
        &server.dispatch("untrusted", &push)["warnings"],
        "hookbox trust",
    );
    assert_eq!(server.dispatch("trusted", &push)["decision"], "block");
    server.finish();
}

/// The error of a request that must fail.
#[track_caller]
fn refused(server: &mut Server, method: &str, params: Value) -> Value {
    server.send(request(1, method, params));
    let mut response = server.response();
    assert_eq!(response.get("result"), None);
    response["error"].take()
}

/// The decision on a force-push, in a session that is opened now.
fn decision_on_force_push(server: &mut Server) -> Value {
    let session = server.call("v1/session.open", json!({}))["session"].take();
    server.dispatch(session.as_str().unwrap(), &bash("git push -f"))["decision"].take()
}

#[test]
fn a_client_can_list_trust_disable_and_enable_a_hook() {
    let scratch = Scratch::new();
    let mut config = force_push_guard();
    config["hooks"]["PreToolUse"][0]["matcher"] = "^Bash$".into();
    config["hooks"]["PreToolUse"][0]["hooks"][0]["grants"] = json!({"env": ["CI"]});
    let file = scratch.write("project/.hookbox/hooks.json", config.to_string());
    let mut server = serve(&scratch, &json!({"hooks": {}}));

    let listing = server.call("v1/hooks.list", json!({}));
    let (hook, diagnostic) = (&listing["hooks"][0], &listing["diagnostics"][0]);
    assert_eq!(
        json!([
            hook["matcher"],
            hook["file"],
            hook["grants"]["env"],
            hook["trust"]
        ]),
        json!(["^Bash$", file, ["CI"], "untrusted"])
    );
    assert_eq!(
        json!([diagnostic["code"], diagnostic["effect"], diagnostic["hook"]]),
        json!(["untrusted", "hooks_skipped", hook["key"]])
    );
    assert_has(&diagnostic["fix"], "hookbox trust");
    assert_eq!(decision_on_force_push(&mut server), "none");

    let pending = server.call("v1/hooks.pending", json!({}))["hooks"][0].take();
    assert_eq!(pending["status"], "new");
    assert_has(&pending["details"], "CI");
    let key = &hook["key"];
    let shown = json!({"key": key, "fingerprint": pending["fingerprint"]});
    server.call("v1/hooks.trust", shown);
    assert_eq!(
        server.call("v1/hooks.pending", json!({}))["hooks"],
        json!([])
    );
    assert_eq!(decision_on_force_push(&mut server), "block");

    let disabled = server.call("v1/hooks.disable", json!({"key": key, "seconds": 3600}));
    assert_eq!(disabled["keys"], json!([key]));
    assert_eq!(decision_on_force_push(&mut server), "none");
    assert_has(scratch.run(&["list"]).stderr, "1h");

    assert_eq!(
        server.call("v1/hooks.enable", json!({"key": key})),
        disabled
    );
    assert_eq!(decision_on_force_push(&mut server), "block");
    server.finish();
}

#[test]
fn a_hook_that_changed_after_it_was_shown_is_not_trusted() {
    let scratch = Scratch::new();
    let write_hook = |command: &str| {
        let config = hooks("Stop", json!([{"type": "command", "command": command}]));
        scratch.write("elsewhere/.hookbox/hooks.json", config.to_string());
    };
    write_hook("./lint.sh");
    let (mut server, dir) = (
        serve(&scratch, &json!({"hooks": {}})),
        scratch.path("elsewhere"),
    );
    let shown = server.call("v1/hooks.pending", json!({"dir": dir}))["hooks"][0].take();

    write_hook("./other.sh");
    let params = json!({"dir": dir, "key": shown["key"], "fingerprint": shown["fingerprint"]});
    let error = refused(&mut server, "v1/hooks.trust", params);
    assert_eq!(
        json!([error["code"], error["data"]["kind"]]),
        json!([3, "changed"])
    );
    let hook = server.call("v1/hooks.list", json!({"dir": dir}))["hooks"][0].take();
    assert_eq!(
        json!([hook["command"], hook["trust"]]),
        json!(["./other.sh", "untrusted"])
    );
    server.finish();
}

#[test]
fn a_change_that_is_refused_says_why() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, &force_push_guard());
    let managed = "block-force-push";
    for (method, params, code, kind) in [
        ("disable", json!({"key": managed}), 3, Some("not_allowed")),
        (
            "enable",
            json!({"key": "unheard-of"}),
            3,
            Some("no_such_hook"),
        ),
        (
            "disable",
            json!({"key": managed, "seconds": 0}),
            -32602,
            None,
        ),
        ("trust", json!({"key": managed}), -32602, None),
    ] {
        let error = refused(&mut server, &format!("v1/hooks.{method}"), params);
        assert_eq!(
            json!([error["code"], error["data"]["kind"]]),
            json!([code, kind])
        );
    }
    assert_eq!(decision_on_force_push(&mut server), "block");
    server.finish();
}

#[test]
fn a_malformed_request_gets_an_error_and_the_server_goes_on() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, &json!({"hooks": {}}));
    server.open("s");
    let deep = format!(
        r#"{{"hook_event_name":"Stop","x":{}{}}}"#,
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    let deep = dispatch(1, "s", &json!("deep"))
        .to_string()
        .replace("\"deep\"", &deep);
    for (line, id, code) in [
        ("{not json".into(), Value::Null, -32700),
        ("[]".into(), Value::Null, -32600),
        ("{}".into(), Value::Null, -32600),
        ("x".repeat(66 << 20), Value::Null, -32600),
        (
            request(json!({}), "version", json!({})).to_string(),
            Value::Null,
            -32600,
        ),
        (
            json!({"id": 1, "method": "version"}).to_string(),
            json!(1),
            -32600,
        ),
        (
            request(1, "dispatch", json!({})).to_string(),
            json!(1),
            -32601,
        ),
        (
            request("a", "v1/session.open", json!({"dri": "."})).to_string(),
            json!("a"),
            -32602,
        ),
        (
            request(1, "v1/session.open", json!({"session": "s"})).to_string(),
            json!(1),
            -32602,
        ),
        (dispatch(1, "s", &json!({})).to_string(), json!(1), -32602),
        (deep, json!(1), -32602),
        (dispatch(1, "other", &bash("ls")).to_string(), json!(1), 1),
    ] {
        server.send(format!("\r\n{line}\r"));
        let response = server.receive();
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&id, &json!(code)),
            "{response}"
        );
    }
    server.send(json!({"jsonrpc": "2.0", "method": "a notification gets no answer"}));
    assert_has(
        &server.call("version", json!({}))["methods"],
        "v1/session.dispatch",
    );
    server.finish();
}

#[test]
fn requests_piped_in_at_once_are_all_answered() {
    let scratch = Scratch::new();
    let later = json!({"type": "command", "command": "sleep 0.1; echo later", "async": true});
    let now = json!({"type": "command", "command": "sleep 0.1; echo now"});
    scratch.write(
        "etc/hookbox/hooks.json",
        hooks("SessionStart", json!([later, now])).to_string(),
    );
    let requests = [
        request(1, "v1/session.open", json!({"session": "s"})),
        dispatch(2, "s", &event("SessionStart", json!({}))),
        request(
            3,
            "v1/session.background",
            json!({"session": "s", "wait": true}),
        ),
    ];
    let lines = requests.map(|request| request.to_string()).join("\n");
    let printed = feed(&mut scratch.command(&["serve"]), lines).ok();
    let messages: Vec<Value> = printed
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let context =
        |id| &messages.iter().find(|message| message["id"] == id).unwrap()["result"]["context"];
    assert_eq!(
        (context(2), context(3)),
        (&json!(["now"]), &json!(["later"]))
    );
}

#[test]
fn ending_a_session_ends_its_background_hooks() {
    let scratch = Scratch::new();
    let slow =
        json!([{"type": "command", "command": "echo $$ > p; mv p pid; sleep 600", "async": true}]);
    let mut server = serve(&scratch, &hooks("PreToolUse", slow));
    server.open("s");
    server.dispatch("s", &bash("ls"));
    eventually("the hook has started", || {
        scratch.path("project/pid").exists()
    });
    server.call("v1/session.end", json!({"session": "s"}));
    eventually("the hook has ended", || {
        !is_running(&scratch.read("project/pid"))
    });
    server.send(dispatch(1, "s", &bash("ls")));
    assert_eq!(server.response()["error"]["code"], 1);
    server.finish();
}

#[test]
fn ax_codes_file_is_read_anew_for_every_event() {
    let scratch = Scratch::new();
    let mut serve = scratch.command(&["serve", "--agent", "ax-code"]);
    let mut server = Server::start(serve.env("AX_CODE_TRUST_PROJECT_CONFIG", "1"));
    server.open("s");
    let push = json!({"event": "PreToolUse", "tool": "bash", "args": {"command": "git push -f"}});
    assert_eq!(server.dispatch("s", &push)["decision"], "none");
    scratch.write(
        "project/.ax-code/hooks.json",
        r#"{"packs": ["block-force-push"]}"#,
    );
    assert_eq!(server.dispatch("s", &push)["decision"], "block");
    server.finish();
}

#[test]
fn the_python_client_works() {
    let scratch = Scratch::new();
    let mut python = scratch.program("python3");
    python
        .arg(checkout("examples/python-client/hookbox_client.py"))
        .arg(HOOKBOX);
    let printed = feed(
        python
            .arg("--config")
            .arg(checkout("examples/quickstart/hooks.toml")),
        "",
    )
    .ok();
    assert_has(&printed, "git status: none");
    assert_has(&printed, "git push --force: block");
    assert_has(&printed, "running block-force-push");
}

#[test]
fn events_behind_a_slow_async_hook_do_not_pile_up() {
    let scratch = Scratch::new();
    let slow = json!([{"type": "command", "command": "sleep 600", "async": true}]);
    let mut server = serve(&scratch, &hooks("Stop", slow));
    server.open("s");
    let stop = event("Stop", json!({}));
    let warnings: Vec<_> = (0..3_000)
        .map(|_| server.dispatch("s", &stop)["warnings"].take())
        .collect();
    let queued = warnings.iter().filter(|it| **it == json!([])).count();
    assert!((1_000..1_100).contains(&queued), "{queued}");
    assert_has(&warnings[2_999], "`sleep 600` was skipped for this event");
    server.finish();
}

/// A server with `count` open requests, numbered from 1, that wait for one slow hook.
fn with_open_requests(scratch: &Scratch, count: u32) -> Server {
    let slow = json!([{"type": "command", "command": "sleep 600", "async": true}]);
    let mut server = serve(scratch, &hooks("Stop", slow));
    server.open("s");
    server.dispatch("s", &event("Stop", json!({})));
    for id in 1..=count {
        let params = json!({"session": "s", "wait": true});
        server.send(request(id, "v1/session.background", params));
    }
    server
}

/// Cancels a request, and gives the id and the error code of the next answer.
fn cancel(server: &mut Server, id: u32) -> (Value, Value) {
    server.send(json!({"jsonrpc": "2.0", "method": "v1/cancel", "params": {"id": id}}));
    let mut response = server.response();
    (response["id"].take(), response["error"]["code"].take())
}

#[test]
fn a_cancel_is_taken_at_the_limit_of_open_requests() {
    let scratch = Scratch::new();
    let mut server = with_open_requests(&scratch, 300);
    // Those past 256 have not begun.
    for id in (1..=300).rev() {
        assert_eq!(cancel(&mut server, id), (json!(id), json!(-32800)));
    }
    server.finish();
}

#[test]
fn a_full_server_refuses_a_request_to_reach_the_cancel_behind_it() {
    let scratch = Scratch::new();
    let mut server = with_open_requests(&scratch, 256);
    server.send(dispatch(257, "s", &bash(&"x".repeat(16 << 20))));
    server.send(dispatch(258, "s", &bash("ls")));
    assert_eq!(cancel(&mut server, 257), (json!(258), json!(4)));
    assert_eq!(server.response()["id"], 257);
    for id in 1..=256 {
        assert_eq!(cancel(&mut server, id), (json!(id), json!(-32800)));
    }
    server.finish();
}
