//! Where a world is served, and what it takes to be let in.

use std::sync::{Arc, Mutex};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::Options;
use crate::access::is_loopback;
use crate::http::tls::{ciphers, pem_text};
use crate::lock;

pub(super) struct Endpoint {
    /// The world's URL without its scheme.
    place: String,
    /// Whom it trusts, if it speaks TLS.
    pub authorities: Option<Vec<CertificateDer<'static>>>,
    pub token: Mutex<Option<String>>,
}

pub(super) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// Whether an address means TLS, and its world's URL without the scheme.
fn parse(address: &str) -> Result<(bool, String), String> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let (host, path) = rest.trim_end_matches('/').split_once('/').unwrap_or((rest, ""));
    let is_secure = match scheme.to_ascii_lowercase().as_str() {
        "" => !is_loopback(host),
        "ws" | "http" => false,
        "wss" | "https" => true,
        _ => return Err(format!("`{scheme}` is not spoken here; use `wss`, or `ws` for a server with no TLS")),
    };
    let world = path.strip_prefix("v1/worlds/").map_or(path, |path| path.strip_suffix("/stream").unwrap_or(path));
    match world.is_empty() {
        true => Err("it names no world; write it as `HOST:PORT/WORLD`".to_owned()),
        false => Ok((is_secure, format!("{host}/v1/worlds/{}", escaped(world).replace("%25", "%")))),
    }
}

impl Endpoint {
    /// `address` is `HOST:PORT/WORLD`, or the world's own URL.
    pub fn new(address: &str, options: &Options) -> Result<Self, String> {
        let (is_secure, place) = parse(address)?;
        let authorities = is_secure.then(|| match &options.authorities {
            Some(pem) => CertificateDer::pem_slice_iter(&pem_text(pem)).flatten().collect(),
            None => rustls_native_certs::load_native_certs().certs,
        });
        if authorities.as_ref().is_some_and(Vec::is_empty) {
            return Err("there is no certificate to trust; give a PEM file of them, as in SSL_CERT_FILE".to_owned());
        }
        Ok(Self { place, authorities, token: options.token.clone().into() })
    }

    /// `scheme` is `ws` or `http`, and gets its `s` for TLS.
    pub fn url(&self, scheme: &str, route: &str) -> String {
        format!("{scheme}{}://{}/{route}", if self.authorities.is_some() { "s" } else { "" }, self.place)
    }

    /// The value of the header `Authorization`.
    pub fn authorization(&self) -> Option<String> {
        lock(&self.token).as_ref().map(|token| format!("Bearer {token}"))
    }

    pub fn tls(&self) -> Option<Arc<ClientConfig>> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.authorities.clone()?);
        let builder = ClientConfig::builder_with_provider(ciphers());
        let builder = builder.with_safe_default_protocol_versions().expect("ring has the usual versions");
        Some(builder.with_root_certificates(roots).with_no_client_auth().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_with_no_scheme_has_tls_unless_it_is_loopback() {
        for (address, is_secure) in [
            ("127.0.0.1:7750/hall", false),
            ("[::1]:7750/hall", false),
            ("LocalHost:7750/hall", false),
            ("192.0.2.7:7750/hall", true),
            ("game.example/hall", true),
            ("ws://game.example/hall", false),
            ("HTTPS://127.0.0.1:7750/v1/worlds/hall/stream", true),
        ] {
            let (found, place) = parse(address).unwrap();
            assert!(found == is_secure && place.ends_with("/v1/worlds/hall"), "{address}");
        }
        assert!(parse("ftp://game.example/hall").is_err() && parse("game.example").is_err());
    }
}
