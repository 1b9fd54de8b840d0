//! Credentials and TLS.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use nkeys::KeyPair;
use serde_json::{Value, json};

use super::nats::Nats;
use super::{Worker, alone, gateway, give};
use crate::server::add;
use crate::support::Shell;

/// A worker and a gateway get a command through with `flags`, and a gateway with `fewer` is refused with `words`.
#[track_caller]
fn needs(shell: &Shell, configuration: &str, [flags, fewer]: [&[&str]; 2], words: &str) {
    let (_turn, nats) = (alone(), Nats::start(1, configuration));
    let url = nats.url();
    let (_worker, gateway) = (Worker::start(&url, flags), gateway(shell, &url, flags));
    give(&gateway, "hall", add("a"));
    shell.cuework(&[&["serve", "--listen", "127.0.0.1:0", "--nats", &url], fewer].concat()).expect(2, &[words]);
}

fn needs_credentials(configuration: &str, credentials: &str) {
    let shell = Shell::new();
    let path = shell.write("secret", credentials).path("secret");
    needs(&shell, configuration, [&["--nats-credentials", path.to_str().unwrap()], &[]], "give --nats-credentials");
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_a_token_or_a_seed_lets_in() {
    let (user, password) = (KeyPair::new_user(), r#"authorization { user: ann, password: "p:w @" }"#);
    needs_credentials(password, "\u{feff}ann:p:w @\r\n");
    needs_credentials("authorization { token: word }", "word");
    needs_credentials(
        &format!("authorization {{ users: [{{ nkey: {} }}] }}", user.public_key()),
        &user.seed().unwrap(),
    );

    let (_turn, nats) = (alone(), Nats::start(1, password));
    let url = nats.url().replace("//", "//ann:p%3Aw%20%40@");
    assert_eq!(gateway(&Shell::new(), &url, &[]).get("/v1/worlds"), json!([]));
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, mut claims: Value) -> String {
    claims["version"] = 2.into();
    let body = json!({ "iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": claims });
    let parts = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), body]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let signed = parts.join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[test]
#[ignore = "needs nats-server"]
fn a_creds_file_lets_in() {
    let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
    let [system, account] = [(); 2].map(|()| KeyPair::new_account());
    let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "disk_storage": -1, "streams": -1 });
    let configuration = format!(
        "operator: {}\nsystem_account: {system_key}\nresolver: MEMORY\nresolver_preload {{ {system_key}: {}, {}: {} }}",
        jwt(&operator, &operator, json!({ "type": "operator" })),
        jwt(&operator, &system, json!({ "type": "account" })),
        account.public_key(),
        jwt(&operator, &account, json!({ "type": "account", "limits": limits })),
        system_key = system.public_key(),
    );
    let block = |name: &str, text: String| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
    let token = jwt(&account, &user, json!({ "type": "user", "subs": -1, "data": -1, "payload": -1 }));
    needs_credentials(
        &configuration,
        &(block("NATS USER JWT", token) + &block("USER NKEY SEED", user.seed().unwrap())),
    );
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_checks_both_ends() {
    let shell = Shell::new();
    let issue = |name, more| crate::server::internet::certify(&shell, name, more);
    let ([authority, _], [stranger, _]) = (issue("authority", ""), issue("stranger", ""));
    let leaf =
        "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    let [certificate, key] = issue("both", leaf);
    let tls = format!("tls {{ cert_file: {certificate:?}, key_file: {key:?}, ca_file: {authority:?}, verify: true }}");
    let flags = ["--nats-ca", &authority, "--nats-cert", &certificate, "--nats-key", &key];
    needs(&shell, &tls, [&flags, &flags[..2]], "--nats-cert");

    // Neither a server of another authority nor one with no TLS is spoken to.
    for (configuration, trusted) in [(&*tls, &stranger), ("", &authority)] {
        let nats = Nats::start(1, configuration);
        let flags = ["--nats", &nats.url(), "--nats-ca", trusted, "--nats-cert", &certificate, "--nats-key", &key];
        shell
            .cuework(&[&["serve", "--listen", "127.0.0.1:0"], &flags[..]].concat())
            .expect(2, &["cannot connect to NATS", "TLS"]);
    }
}
