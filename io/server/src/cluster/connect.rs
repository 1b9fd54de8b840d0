//! The way to NATS: its addresses, credentials and TLS.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr};
use cuework_config::Sources;
use cuework_io::{FileError, Folder};
use percent_encoding::percent_decode_str;

/// A server that has missed two of these is left for another.
const PING: Duration = Duration::from_secs(2);
const RECONNECT: Duration = Duration::from_millis(200);

/// Where a cell is, and how it is made if it is not there. `docs/cluster.md` explains each.
#[allow(missing_docs)]
pub struct Nats {
    pub urls: Vec<String>,
    pub credentials: Option<PathBuf>,
    pub authority: Option<PathBuf>,
    /// A certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub cell: String,
    pub lease: Option<Duration>,
    pub replicas: Option<usize>,
}

fn read(path: &Path, what: &str) -> Result<String, String> {
    let unreadable = |why: String| FileError::reading(path, what, why).to_string();
    let bytes = Folder::read_file(path).map_err(|error| unreadable(error.to_string()))?;
    let mut sources = Sources::default();
    Ok(sources.add("", String::new(), &bytes).map_err(|problem| unreadable(problem.message))?.text.trim().to_owned())
}

fn with_secret(options: ConnectOptions, user: &str, password: Option<&str>) -> ConnectOptions {
    match password {
        Some(password) => options.user_and_password(user.to_owned(), password.to_owned()),
        None => options.token(user.to_owned()),
    }
}

fn with_credentials(options: ConnectOptions, path: &Path) -> Result<ConnectOptions, String> {
    let text = read(path, "credentials")?;
    let is_seed = text.len() == 58 && text.starts_with("SU") && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let options = match text.split_once(':') {
        _ if text.contains("BEGIN NATS USER JWT") => options.credentials(&(text + "\n")).ok(),
        _ if text.lines().count() != 1 => None,
        _ if is_seed => Some(options.nkey(text)),
        Some((user, password)) => Some(with_secret(options, user, Some(password))),
        None => Some(with_secret(options, &text, None)),
    };
    let help = "give a .creds file, or one line with an NKey seed, USER:PASSWORD or a token";
    options.ok_or_else(|| format!("{}: it holds no credentials\n = help: {help}", path.display()))
}

/// async-nats would not say which file is at fault.
fn pem(path: &Path, what: &str, label: &str) -> Result<PathBuf, String> {
    match read(path, what)?.contains(&format!("{label}-----")) {
        true => Ok(path.to_owned()),
        false => Err(format!("{}: it holds no {what}\n = help: give a PEM file", path.display())),
    }
}

async fn report(event: Event) {
    match event {
        Event::Connected => tracing::info!("connected to NATS"),
        Event::Disconnected => tracing::warn!("the connection to NATS is lost"),
        // There is one for each attempt to connect again.
        Event::ClientError(error) => tracing::debug!(%error, "cannot connect to NATS"),
        Event::Closed | Event::Draining => {}
        event => tracing::warn!(%event, "NATS reports trouble"),
    }
}

impl Nats {
    fn options(&self, servers: &[ServerAddr]) -> Result<ConnectOptions, String> {
        let (mut options, plain) = (ConnectOptions::new(), |text| percent_decode_str(text).decode_utf8_lossy());
        if let Some(path) = &self.credentials {
            options = with_credentials(options, path)?;
        // async-nats passes over those in a URL.
        } else if let Some((user, server)) = servers.iter().find_map(|server| Some((server.username()?, server))) {
            options = with_secret(options, &plain(user), server.password().map(plain).as_deref());
        }
        if let Some(path) = &self.authority {
            options = options.add_root_certificates(pem(path, "certificate", "CERTIFICATE")?);
        }
        if let Some((certificate, key)) = &self.identity {
            let (certificate, key) = (pem(certificate, "certificate", "CERTIFICATE")?, pem(key, "key", "PRIVATE KEY")?);
            options = options.add_client_certificate(certificate, key);
        }
        // For the servers that it is told of later, too.
        let is_secure = self.authority.is_some() || self.identity.is_some();
        Ok(options.require_tls(is_secure || servers.iter().any(ServerAddr::tls_required)))
    }

    /// Connects to NATS. An error never has a URL, which may hold a password.
    pub(super) async fn connect(&self, name: &str) -> Result<Client, String> {
        let parse = |url: &String| {
            url.trim().parse::<ServerAddr>().ok().filter(|_| !url.trim().is_empty()).filter(|server| {
                matches!(server.scheme(), "nats" | "tls")
                    && server.clone().into_inner().host_str().is_some_and(|host| !host.is_empty())
            })
        };
        let servers = self.urls.iter().map(parse).collect::<Option<Vec<_>>>();
        let servers =
            servers.ok_or("--nats is not a URL of NATS\n = help: write nats://HOST:4222 or tls://HOST:4222")?;
        let options = self.options(&servers)?.name(name).ping_interval(PING).connection_timeout(2 * PING);
        let options = options.reconnect_delay_callback(|tries| RECONNECT * u32::from(tries > 1)).event_callback(report);
        options.connect(&servers[..]).await.map_err(|error| {
            let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<io::Error>());
            let help = match error.kind() {
                ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                    "give --nats-credentials that the server knows"
                }
                ConnectErrorKind::Io if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::ConnectionRefused) => {
                    "start `nats-server -js` there, with `sync_interval: always`"
                }
                _ => "check the address, and for TLS --nats-ca, --nats-cert and --nats-key",
            };
            let places: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
            format!("cannot connect to NATS at {}: {error}\n = help: {help}", places.join(", "))
        })
    }
}
