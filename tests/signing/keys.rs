//! The kinds of key that people have, and their files.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::process::{Child, Stdio};

use sha2::{Digest as _, Sha256};
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::{KeyData, SkEd25519};
use ssh_key::{
    Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, Signature, SigningKey, SshSig,
};

use super::{ARMOR, SIGNATURE, Team, guards};
use crate::support::layers::{PROJECT, STORE};
use crate::support::{assert_has, eventually, feed};

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn ecdsa_and_rsa_keys_sign_too() {
    let team = Team::new();
    for (kind, bits, guard) in [
        ("ecdsa", "256", "a"),
        ("ecdsa", "521", "b"),
        ("rsa", "2048", "c"),
    ] {
        team.lead.make_key(guard, &["-t", kind, "-b", bits]);
        team.trust_signer(guard);
        team.publish_as(guard, &guards(&[guard]));
        assert_eq!(team.mate.blockers(), [guard]);
    }
}

#[test]
fn a_public_key_signs_through_an_agent() {
    let team = Team::following("");
    team.lead.write(PROJECT, guards(&["a"]));
    let public = format!(
        "\u{feff}{}",
        team.lead.read("lead.pub").replace('\n', "\r\n")
    );
    team.lead.write("elsewhere.pub", public);
    assert_has(team.sign("elsewhere.pub").error(), "ssh-add");

    let socket = team.lead.path("agent");
    let mut agent = team.lead.program("ssh-agent");
    agent.arg("-Da").arg(&socket).stdout(Stdio::null());
    let _agent = KillOnDrop(agent.spawn().unwrap());
    let mut add = team.lead.program("ssh-add");
    add.arg(team.key("lead")).env("SSH_AUTH_SOCK", &socket);
    eventually("the agent has the key", || {
        feed(&mut add, "").code == Some(0)
    });
    fs::remove_file(team.key("lead")).unwrap();
    for file in ["lead.pub", "elsewhere.pub"] {
        let mut sign = team.lead.command(&["sign", "--key", &team.key(file)]);
        feed(sign.env("SSH_AUTH_SOCK", &socket), "").ok();
    }
    team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn a_passphrase_is_asked_for_and_a_wrong_one_signs_nothing() {
    let team = Team::new();
    team.lead
        .make_key("locked", &["-t", "ed25519", "-a", "1", "-N", "sesame"]);
    team.lead.write(PROJECT, guards(&["a"]));
    let sign_with = |passphrase: &str| {
        let askpass = team
            .lead
            .write(passphrase, format!("#!/bin/sh\necho {passphrase}"));
        fs::set_permissions(&askpass, fs::Permissions::from_mode(0o755)).unwrap();
        let mut sign = team.lead.command(&["sign", "--key", &team.key("locked")]);
        sign.env("SSH_ASKPASS", askpass);
        feed(sign.env("SSH_ASKPASS_REQUIRE", "force"), "")
    };
    assert_has(sign_with("wrong").error(), "nothing was written");
    assert!(!team.lead.path(SIGNATURE).exists());
    sign_with("sesame").ok();
    team.trust_signer("locked");
    team.pull();
    assert_eq!(team.mate.blockers(), ["a"]);
}

/// No device is at hand, so this signs as one does: see `PROTOCOL.u2f` in OpenSSH.
#[test]
fn a_hardware_keys_signature_is_verified() {
    fn sign(key: &impl SigningKey, message: &[u8]) -> Signature {
        key.try_sign(message).unwrap()
    }
    const TOUCHED_AND_COUNTER: [u8; 5] = [1, 0, 0, 0, 7];
    let team = Team::new();
    team.publish(&guards(&["a"]));
    let file = team.lead.read(SIGNATURE);
    let (statement, _) = file.split_once(ARMOR).unwrap();

    let device = Ed25519Keypair::from_seed(&[7; 32]);
    let key = KeyData::SkEd25519(SkEd25519::new(device.public, "ssh:"));
    let data = SshSig::signed_data("hookbox", HashAlg::Sha512, statement.as_bytes()).unwrap();
    let (application, data) = (Sha256::digest("ssh:"), Sha256::digest(data));
    let signed = sign(
        &PrivateKey::from(device),
        &[&application[..], &TOUCHED_AND_COUNTER, &data[..]].concat(),
    );
    let bytes = [signed.as_bytes(), &TOUCHED_AND_COUNTER].concat();
    let signature = Signature::new(Algorithm::SkEd25519, bytes).unwrap();
    let signature = SshSig::new(key.clone(), "hookbox", HashAlg::Sha512, signature).unwrap();
    let armor = signature.to_pem(LineEnding::LF).unwrap();

    let mut check = team.lead.program("ssh-keygen");
    check.args(["-Y", "check-novalidate", "-n", "hookbox", "-s"]);
    feed(check.arg(team.lead.write("armor", &armor)), statement).ok();

    team.mate.write(SIGNATURE, format!("{statement}{armor}"));
    team.lead
        .write("device.pub", PublicKey::from(key).to_openssh().unwrap());
    team.trust_signer("device");
    assert_eq!(team.mate.blockers(), ["a"]);
}

#[test]
fn a_public_key_is_read_however_it_was_saved() {
    let team = Team::new();
    team.lead.make_key("second", &["-t", "ed25519"]);
    let [key, second] = ["lead.pub", "second.pub"].map(|file| team.lead.read(file));
    let utf16 = format!("\u{feff}{key}");
    for saved in [
        format!("\u{feff}{}", key.replace('\n', "\r\n")).into_bytes(),
        format!("# Our lead\n\n  {}\n\n", key.replace(' ', "\t")).into_bytes(),
        key.replace("lead@example.com\n", "Иван's laptop")
            .into_bytes(),
        key.replace(" lead@example.com", "").into_bytes(),
        format!("{second}{key}").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        team.lead.write("saved.pub", saved);
        team.trust_signer("saved");
        team.remove_signer("lead").ok();
    }
}

#[test]
fn what_is_no_public_key_is_refused_by_name_and_never_shown_or_stored() {
    let team = Team::new();
    let (private, public) = (team.lead.read("lead"), team.lead.read("lead.pub"));
    let secret = &private.lines().nth(1).unwrap()[..20];
    for (saved, cause) in [
        (private.as_str(), "private key"),
        ("", "holds no key"),
        (&public[..40], "wrong.pub:1"),
        (&format!("{public}cert-authority {public}"), "wrong.pub:2"),
        ("---- BEGIN SSH2 PUBLIC KEY ----", "ssh-keygen -i"),
        ("ssh-ed25519-cert-v01@openssh.com AAAA", "certificate"),
    ] {
        team.lead.write("wrong.pub", saved);
        let key = team.key("wrong.pub");
        let error = team.mate.run(&["trust", "--signer", &key]).error();
        assert_has(&error, cause);
        assert!(!error.contains(secret), "{error}");
    }
    assert!(team.mate.files(STORE).is_empty());
}

#[test]
fn sign_names_what_is_wrong_with_the_key_or_with_ssh_keygen() {
    let team = Team::new();
    team.lead.write(PROJECT, "");
    assert_has(team.sign("absent").error(), "cannot read the key");
    let mut sign = team.lead.command(&["sign", "--key", &team.key("lead")]);
    assert_has(feed(sign.env("PATH", "/none"), "").error(), "OpenSSH");
    team.lead
        .write("lead", format!("\u{feff}{}", team.lead.read("lead")));
    assert_has(team.sign("lead").error(), "byte order mark");
}
