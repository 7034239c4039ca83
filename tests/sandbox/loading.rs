//! A file that is no hook is refused with the reason.

use std::fs::{self, File};

use super::{Rig, SUCCEED, entry, guard};
use crate::support::{bash, guests};

#[track_caller]
fn refused(text: &str, message: &str) {
    let rig = Rig::new();
    rig.fails(rig.file("guest", wat::parse_str(text).unwrap()), message);
}

/// A component whose `interface` has these functions, which take and return nothing.
fn exporting(interface: &str, functions: &[&str]) -> String {
    let export = |name| format!(r#"(export "{name}" (func $f))"#);
    let exports: String = functions.iter().map(export).collect();
    format!(
        r#"(component
            (core module $m (func (export "f")))
            (core instance $i (instantiate $m))
            (func $f (canon lift (core func $i "f")))
            (instance $interface {exports})
            (export "{interface}" (instance $interface)))"#
    )
}

#[test]
fn bytes_that_are_no_component() {
    let rig = Rig::new();
    let whole = fs::read(guests::path("hostile")).unwrap();
    for (bytes, message) in [
        (&b""[..], "is not a WebAssembly component"),
        (b"#!/bin/sh\n", "is not a WebAssembly component"),
        (b"version https://git-lfs.github.com/spec", "git lfs pull"),
        (&whole[..whole.len() / 2], "the component is not valid"),
    ] {
        rig.fails(rig.file("guest", bytes), message);
    }
    refused("(module)", "is a core WebAssembly module, not a component");
    refused("(module)", "From Go, or another compiler");
    refused("(module)", "`wasm-tools component new FILE --adapt");
}

#[test]
fn a_missing_or_oversized_file() {
    let rig = Rig::new();
    let path = rig.scratch.path("guest.wasm");
    rig.fails(entry(&path), "guest.wasm cannot be read");
    File::create(&path).unwrap().set_len(129 << 20).unwrap();
    rig.fails(entry(&path), "over the limit of 128 MiB");
}

#[test]
fn a_component_of_another_world() {
    refused("(component)", "it exports nothing");
    let other = exporting("acme:tools/greet@1.0.0", &["greet"]);
    refused(&other, "it exports acme:tools/greet@1.0.0");
}

#[test]
fn a_component_of_another_contract() {
    let all = ["describe", "warm-up", "check", "judge"];
    let later = exporting("hookbox:hook/policies@0.3.0", &all);
    refused(&later, "built for hookbox:hook/policies@0.3.0");
    let ours = "hookbox:hook/policies@0.1.0";
    refused(&exporting(ours, &all[..3]), "no function `judge`");
    refused(
        &exporting(ours, &all),
        "another definition of its interface",
    );
}

#[test]
fn a_component_that_imports_what_the_sandbox_lacks() {
    let import = r#"(component (import "wasi:http/types@0.2.0" (instance (export "f" (func))))"#;
    let text = exporting("wasi:cli/run@0.2.0", &["run"]).replace("(component", import);
    refused(&text, "wasi:http/types@0.2.0");
    refused(&text, "`-d http -d fetch-event`");
}

#[test]
fn a_resident_host_sees_a_repaired_file() {
    let rig = Rig::new();
    let config = guard(rig.file("guest", "not yet"));
    assert_eq!(rig.resident(&config, &bash("ls"))["decision"], "block");
    rig.command("guest", SUCCEED);
    assert_eq!(rig.resident(&config, &bash("ls"))["decision"], "none");
}
