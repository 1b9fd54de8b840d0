//! Signed tokens: JSON Web Tokens that a matchmaker makes with a secret which it shares with the server.

use std::path::Path;

use cuework_config::Name;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;

use super::{Grant, read_text};
use crate::wire::Role;

/// RFC 7518 asks for as many bytes as the hash has.
const LEAST_SECRET_BYTES: usize = 32;

/// Seconds since 1970. A later time is one in milliseconds, with which a token would never expire.
const LATEST_EXPIRY: f64 = 1e11;

#[derive(Deserialize)]
struct Claims {
    exp: Option<f64>,
    role: Option<String>,
    player: Option<u8>,
    object: Option<Name>,
    world: Option<Name>,
    #[serde(default)]
    replica: bool,
    /// The library passes over one that is no number.
    #[serde(rename = "nbf")]
    _not_before: Option<f64>,
}

/// The secrets of a file, one on each line, so that an old one can go on beside a new one.
pub(super) fn read_secrets(path: &Path) -> Result<Vec<DecodingKey>, String> {
    let text = read_text(path, "JWT secret")?;
    let lines: Vec<_> = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()).collect();
    let fault = |(line, number): &(&str, usize)| match () {
        // A public key is no secret, so anyone could sign with it.
        () if line.starts_with(['{', '"']) || line.starts_with("-----") => {
            Some((*number, "this is a key, not a secret".to_owned()))
        }
        () if line.len() < LEAST_SECRET_BYTES => {
            Some((*number, format!("a secret has at least {LEAST_SECRET_BYTES} bytes")))
        }
        () => None,
    };
    match lines.iter().find_map(fault).or(lines.is_empty().then(|| (1, "it holds no secret".to_owned()))) {
        Some((number, why)) => {
            Err(format!("{}:{number}: {why}\n = help: make one with `openssl rand -hex 32`", path.display()))
        }
        None => Ok(lines.iter().map(|(line, _)| DecodingKey::from_secret(line.as_bytes())).collect()),
    }
}

/// What a token allows, or why it does not. `None` if none of the secrets has signed it.
pub(super) fn verify(token: &str, secrets: &[DecodingKey]) -> Option<Result<Grant, String>> {
    let mut rules = Validation::new(Algorithm::HS256);
    // The library would take a token for the whole second of its `exp`.
    (rules.leeway, rules.reject_tokens_expiring_in_less_than, rules.validate_nbf) = (0, 1, true);
    rules.set_audience(&["cuework"]);
    jsonwebtoken::decode_header(token).ok()?;
    let mut outcomes = secrets.iter().map(|secret| jsonwebtoken::decode::<Claims>(token, secret, &rules));
    let outcome =
        outcomes.find(|outcome| !outcome.as_ref().is_err_and(|error| *error.kind() == ErrorKind::InvalidSignature))?;
    let claims = outcome.map(|token| token.claims).map_err(|error| match error.kind() {
        ErrorKind::ExpiredSignature => "the token has expired; get a new one".to_owned(),
        ErrorKind::ImmatureSignature => "the token's `nbf` is still to come; check the clocks".to_owned(),
        ErrorKind::MissingRequiredClaim(_) => "the token has no `exp`; give it one, in seconds since 1970".to_owned(),
        ErrorKind::InvalidAudience => "the token is for another audience; make its `aud` `cuework`".to_owned(),
        ErrorKind::InvalidAlgorithm => "the token is not signed with HS256; sign it so".to_owned(),
        _ => format!("the token is malformed: {error}; check its claims"),
    });
    Some(claims.and_then(|Claims { exp, role, player, object, world, replica, .. }| {
        if exp > Some(LATEST_EXPIRY) {
            return Err("the token's `exp` is thousands of years off; give it in seconds, not milliseconds".to_owned());
        }
        // One that another service has signed with the same secret must not make an admin.
        let role = role.map_or(Some(Role::Player), |word| Role::named(&word));
        let role = role.ok_or("the token's `role` is unknown; make it `player`, `observer` or `admin`")?;
        Grant { role, player, object, world, replica }
            .checked()
            .map_err(|why| format!("{why}; mend the token's claims"))
    }))
}
