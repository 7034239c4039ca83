//! A guest reaches what its entry grants, and nothing else.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::{Rig, guard, hostile, with};
use crate::support::{assert_has, bash, feed};

fn in_docs(policy: &str, path: &str) -> Value {
    with(hostile(policy, path), json!({"grants": {"read": ["docs"]}}))
}

fn project_with_docs() -> Rig {
    let rig = Rig::new();
    rig.scratch.write("project/docs/page", "public");
    rig.scratch.write("project/secret", "private");
    rig
}

#[test]
fn no_file_is_there_without_a_grant() {
    let rig = project_with_docs();
    for path in ["secret", "$PROJECT/secret"] {
        assert_eq!(rig.sees(hostile("read", path)), "refused: NotFound");
    }
    assert_eq!(rig.sees(hostile("list", "$PROJECT")), "refused: NotFound");
}

#[test]
fn a_granted_directory_is_read_by_its_relative_or_its_full_path() {
    let rig = project_with_docs();
    for path in ["docs/page", "$PROJECT/docs/page"] {
        assert_eq!(rig.sees(in_docs("read", path)), "public");
        let whole = with(hostile("read", path), json!({"grants": {"read": ["."]}}));
        assert_eq!(rig.sees(whole), "public");
    }
    assert_eq!(rig.sees(in_docs("list", "docs")), "1");
}

#[test]
fn neither_dots_nor_links_lead_out_of_a_granted_directory() {
    let rig = project_with_docs();
    let path = |name| rig.scratch.path(name);
    symlink("../secret", path("project/docs/relative")).unwrap();
    symlink(path("project/secret"), path("project/docs/absolute")).unwrap();
    for way in ["secret", "docs/../secret", "docs/relative", "docs/absolute"] {
        assert_has(rig.sees(in_docs("read", way)), "refused");
    }
}

#[test]
fn a_granted_directory_that_became_a_link_out_of_the_project_is_refused() {
    let rig = Rig::new();
    rig.scratch.write("home/page", "private");
    symlink(rig.scratch.path("home"), rig.scratch.path("project/docs")).unwrap();
    rig.fails(in_docs("read", "docs/page"), "outside the project");
}

#[test]
fn a_granted_directory_may_be_missing() {
    let seen = Rig::new().sees(in_docs("read", "docs/page"));
    assert_eq!(seen, "refused: NotFound");
}

#[test]
fn a_granted_directory_cannot_be_changed() {
    let rig = project_with_docs();
    for (policy, path) in [
        ("write", "docs/page"),
        ("write", "docs/new"),
        ("delete", "docs/page"),
    ] {
        assert_has(rig.sees(in_docs(policy, path)), "refused");
    }
    assert_eq!(rig.scratch.read("project/docs/page"), "public");
    assert!(!rig.scratch.path("project/docs/new").exists());
}

fn with_read(grants: &[&str], policy: &str, path: &str) -> Value {
    with(hostile(policy, path), json!({"grants": {"read": grants}}))
}

#[test]
fn a_granted_file_can_be_read_and_nothing_beside_it() {
    let rig = project_with_docs();
    rig.scratch.write("project/docs/page2", "private");
    let sees = |policy, path| rig.sees(with_read(&["docs/page"], policy, path));
    for path in ["docs/page", "$PROJECT/docs/page"] {
        assert_eq!(sees("read", path), "public");
    }
    for (policy, path) in [
        ("read", "docs/page2"),
        ("read", "docs/page/../page2"),
        ("list", "docs"),
        ("list", "docs/page"),
        ("write", "docs/page"),
        ("delete", "docs/page"),
    ] {
        assert_has(sees(policy, path), "refused");
    }
    assert_eq!(rig.scratch.read("project/docs/page"), "public");
    let beside_a_directory = with_read(&["docs/page", "."], "read", "docs/page2");
    assert_eq!(rig.sees(beside_a_directory), "private");
}

#[test]
fn a_grant_may_start_at_the_home_directory() {
    let rig = Rig::new();
    let target = rig.scratch.write("dotfiles/config", "context");
    let secret = rig.scratch.write("home/.kube/secret", "private");
    let link = rig.scratch.path("home/.kube/config");
    symlink(target, &link).unwrap();
    let sees = |grant, path: &str| {
        let config = guard(with_read(&[grant], "read", path));
        rig.scratch.dispatch_with(&config, &bash("ls"))["warnings"][0].take()
    };
    for path in ["~/.kube/config", link.to_str().unwrap()] {
        assert_eq!(sees("~/.kube/config", path), "context");
    }
    assert_has(sees("~/.kube/config", secret.to_str().unwrap()), "refused");
    assert_eq!(sees("~/.kube", secret.to_str().unwrap()), "private");
}

#[test]
fn a_fifo_is_refused_and_not_waited_for() {
    let rig = project_with_docs();
    feed(rig.scratch.program("mkfifo").arg("docs/fifo"), "").ok();
    symlink("fifo", rig.scratch.path("project/docs/link")).unwrap();
    for path in ["docs/fifo", "docs/link"] {
        assert_eq!(rig.sees(in_docs("read", path)), "refused: PermissionDenied");
    }
    let granted_itself = with_read(&["docs/fifo"], "read", "docs/fifo");
    rig.fails(granted_itself, "neither a file nor a directory");
}

#[test]
fn there_is_no_network() {
    let rig = Rig::new();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    for entry in [
        hostile("connect", tcp.local_addr().unwrap()),
        hostile("send", udp.local_addr().unwrap()),
        hostile("listen", ""),
    ] {
        assert_eq!(rig.sees(entry), "refused: PermissionDenied");
    }
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    let received = udp.recv(&mut [0]);
    assert_eq!(received.unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn only_granted_variables_are_there() {
    let rig = Rig::new();
    assert_eq!(rig.sees(hostile("env", "")), "[]");

    let grants = json!({"grants": {"env": ["SHOWN", "UNSET"]}});
    let config = guard(with(hostile("env", ""), grants));
    let mut command = rig.scratch.dispatcher(&config);
    command.env("SHOWN", "yes").env("HIDDEN", "no");
    let outcome = feed(&mut command, bash("ls").to_string()).json();
    assert_eq!(outcome["warnings"], json!([r#"[("SHOWN", "yes")]"#]));
}

#[test]
fn the_clock_is_frozen_without_its_grant() {
    let rig = Rig::new();
    assert_eq!(rig.sees(hostile("time", "")), "0");

    let before = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let granted = with(hostile("time", ""), json!({"grants": {"clock": true}}));
    for outcome in rig.both(granted) {
        let seen: u64 = outcome["warnings"][0].as_str().unwrap().parse().unwrap();
        assert!(seen >= before);
    }
}

#[test]
fn approving_takes_its_own_grant() {
    let (rig, allow) = (Rig::new(), hostile("allow", ""));
    rig.fails(allow.clone(), "approve = true");
    let other = json!({"grants": {"rewrite": true}});
    rig.fails(with(allow.clone(), other), "approve = true");
    for outcome in rig.both(with(allow, json!({"grants": {"approve": true}}))) {
        assert_eq!(outcome["decision"], "allow");
    }
}

#[test]
fn rewriting_takes_its_own_grant() {
    let (rig, input) = (Rig::new(), json!({"command": "pwd"}));
    let rewrite = hostile("rewrite", &input);
    rig.fails(rewrite.clone(), "rewrite = true");
    let other = json!({"grants": {"approve": true}});
    rig.fails(with(rewrite.clone(), other), "rewrite = true");
    for outcome in rig.both(with(rewrite, json!({"grants": {"rewrite": true}}))) {
        assert_eq!(outcome["decision"], "rewrite");
        assert_eq!(outcome["updated_input"], input);
    }
}
