//! The server's certificate, which is read again when it is renewed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cuework_io::{FileError, Folder};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::{Settings, lock};

pub(crate) struct Tls {
    /// The chain of certificates, and the key.
    pub files: [PathBuf; 2],
    config: Mutex<Arc<ServerConfig>>,
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but the other provider takes minutes to build")]
pub(crate) fn ciphers() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// The contents of a PEM file. A byte-order mark would hide its first line.
pub(crate) fn pem_text(bytes: &[u8]) -> Vec<u8> {
    encoding_rs::UTF_8.decode(bytes).0.into_owned().into_bytes()
}

fn read([chain, key]: &[PathBuf; 2]) -> Result<Arc<ServerConfig>, String> {
    let contents = |path: &Path, what| {
        Folder::read_file(path)
            .map(|bytes| pem_text(&bytes))
            .map_err(|why| FileError::reading(path, what, why).to_string())
    };
    let flaw = |path: &Path, why: String, help: &str| format!("{}: {why}\n = help: {help}", path.display());
    let certificates = CertificateDer::pem_slice_iter(&contents(chain, "certificate")?).collect::<Result<Vec<_>, _>>();
    let certificates = certificates.ok().filter(|all| !all.is_empty()).ok_or_else(|| {
        flaw(chain, "it holds no certificate".to_owned(), "give a PEM file with the server's first, and then its chain")
    })?;
    let secret = PrivateKeyDer::from_pem_slice(&contents(key, "key")?).map_err(|_| {
        flaw(key, "it holds no private key".to_owned(), "give a PEM file with a key that has no passphrase")
    })?;
    let builder = ServerConfig::builder_with_provider(ciphers());
    let config = builder
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(certificates, secret));
    config.map(Arc::new).map_err(|why| {
        flaw(
            key,
            format!("it does not go with {}: {why}", chain.display()),
            "give the key that the certificate was made for",
        )
    })
}

impl Tls {
    /// `None` for a server that speaks plain HTTP, which it may only on loopback or behind a proxy.
    pub fn new(Settings { tls, listen, is_behind_proxy, .. }: &Settings) -> Result<Option<Self>, String> {
        match tls {
            Some(files) => read(files).map(|config| Some(Self { files: files.clone(), config: config.into() })),
            None if *is_behind_proxy || listen.ip().to_canonical().is_loopback() => Ok(None),
            None => {
                Err("a server that others can reach needs TLS, or its tokens could be read on the way\n = help: give \
                         --tls-cert and --tls-key, or --behind-proxy if a proxy or a private network sees to that"
                    .to_owned())
            }
        }
    }

    /// Reads its files again. If they have an error, it keeps what it had.
    pub fn reload(&self) -> Result<(), String> {
        read(&self.files).map(|config| *lock(&self.config) = config)
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        lock(&self.config).clone().into()
    }
}
