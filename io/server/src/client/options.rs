//! How a client connects.

use std::path::PathBuf;

/// How a client connects.
#[derive(Clone, Default)]
pub struct Options {
    pub(super) token: Option<String>,
    pub(super) is_binary: bool,
    pub(super) authorities: Option<Vec<u8>>,
    /// `None` until the host chooses, and then the folder if there is to be one.
    pub(super) cache: Option<Option<PathBuf>>,
}

impl Options {
    /// No token, JSON, the system's certificate authorities, and the user's cache folder.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the token: one of the server's token file, or a signed one.
    #[must_use]
    pub fn token(self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self }
    }

    /// Chooses the binary encoding, which rounds poses to a millimetre. A replica always has it.
    #[must_use]
    pub fn binary(self) -> Self {
        Self { is_binary: true, ..self }
    }

    /// Trusts the certificates of a PEM file's contents, in place of the system's authorities.
    #[must_use]
    pub fn trust(self, pem: &[u8]) -> Self {
        Self { authorities: Some(pem.to_vec()), ..self }
    }

    /// Keeps the files that it fetches in this folder, or with `None` nowhere.
    #[must_use]
    pub fn cache(self, folder: Option<PathBuf>) -> Self {
        Self { cache: Some(folder), ..self }
    }
}

impl std::fmt::Debug for Options {
    /// It leaves the token out, since this ends up in logs.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Options")
            .field("is_binary", &self.is_binary)
            .field("cache", &self.cache)
            .finish_non_exhaustive()
    }
}
