//! Who is asking: tokens and their roles, and the headers that give a foreign web page away.

mod signed;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::http::HeaderMap;
use axum::http::uri::Authority;
use cuework_config::{Name, Sources};
use cuework_io::{FileError, Folder};
use jsonwebtoken::DecodingKey;
use percent_encoding::percent_decode_str;
use subtle::ConstantTimeEq;

use super::refusal::{Answer, refuse};
use super::{Settings, lock};
pub(crate) use crate::grant::{Grant, Seat};
use crate::wire::{Code, Role};

const PROXY_HEADERS: [&str; 3] = ["Forwarded", "X-Forwarded-For", "X-Real-IP"];

type Tokens = Vec<(String, Arc<Grant>)>;

pub(super) struct Access {
    token_file: Option<PathBuf>,
    tokens: Mutex<Tokens>,
    secret_file: Option<PathBuf>,
    /// What signed tokens may be signed with.
    secrets: Mutex<Vec<DecodingKey>>,
    is_loopback: bool,
    pub origins: Vec<String>,
    /// Whether a proxy needs tokens. A host's dashboard has none to offer.
    refuses_proxies: bool,
}

impl Grant {
    fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let (mut grant, mut role) = (Self::default(), None);
        for word in words {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            let name = || Some(Name::new(&percent_decode_str(value).decode_utf8_lossy()));
            match (key.to_ascii_lowercase().as_str(), value.is_empty(), role) {
                ("admin", true, None) => role = Some(Role::Admin),
                ("player", true, None) => role = Some(Role::Player),
                ("observer", true, None) => role = Some(Role::Observer),
                ("player", false, _) => {
                    grant.player = Some(value.parse().map_err(|_| "`player` must be from 0 to 255")?)
                }
                ("replica", true, _) => grant.replica = true,
                ("object", false, _) => grant.object = name(),
                ("world", false, _) => grant.world = name(),
                // It is not repeated, since it may be a token in the wrong place.
                _ => {
                    return Err(
                        "a word after the token is not its one role, `replica`, `player=`, `object=` or `world=`"
                            .into(),
                    );
                }
            }
        }
        let has_seat = grant.player.is_some() || grant.object.is_some();
        Self { role: role.unwrap_or(if has_seat { Role::Player } else { Role::Admin }), ..grant }.checked()
    }

    fn checked(self) -> Result<Self, String> {
        match (self.role == Role::Player, self.player.is_some() || self.object.is_some()) {
            (true, false) => Err("a player needs `player` or `object`".to_owned()),
            (false, true) => Err("only a player has `player` or `object`".to_owned()),
            _ => Ok(self),
        }
    }
}

fn read_text(path: &Path, what: &'static str) -> Result<String, String> {
    let unreadable = |why: String| FileError::reading(path, what, why).to_string();
    let (bytes, mut sources) =
        (Folder::read_file(path).map_err(|error| unreadable(error.to_string()))?, Sources::default());
    Ok(sources.add("", String::new(), &bytes).map_err(|problem| unreadable(problem.message))?.text.to_string())
}

/// The tokens of the sound lines, and the error of the first that is not.
fn read_tokens(path: &Path) -> Result<(Tokens, Option<String>), String> {
    let text = read_text(path, "token file")?;
    let (mut tokens, mut error) = (Tokens::new(), None);
    for (line, number) in text.lines().zip(1..) {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        let Some(token) = words.next() else { continue };
        // A line that lacks its token would otherwise make an admin of anyone who sends its first word.
        let grant = match token.to_ascii_lowercase().split('=').next().unwrap_or_default() {
            "admin" | "player" | "observer" | "replica" => Err("the token comes before its role".to_owned()),
            "object" | "world" if token.contains('=') => Err("the token comes before its role".to_owned()),
            _ if !token.bytes().all(|byte| byte.is_ascii_graphic()) => Err("a token must be ASCII".to_owned()),
            _ if tokens.iter().any(|(other, _)| other == token) => Err("an earlier line has this token".to_owned()),
            _ => Grant::parse(words),
        };
        let help = "write `TOKEN admin`, `TOKEN observer` or `TOKEN player=0 world=hall`";
        match grant {
            Ok(grant) => tokens.push((token.to_owned(), Arc::new(grant))),
            Err(why) => error = error.or_else(|| Some(format!("{}:{number}: {why}\n = help: {help}", path.display()))),
        }
    }
    Ok((tokens, error))
}

pub(crate) fn is_loopback(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}

impl Access {
    pub fn new(Settings { token_file, jwt_secret, listen, origins, .. }: &Settings) -> Result<Self, String> {
        let is_loopback = listen.ip().to_canonical().is_loopback();
        let tokens =
            match token_file {
                Some(path) => read_tokens(path).and_then(|(tokens, error)| match error {
                    Some(error) => Err(error),
                    None if tokens.is_empty() => {
                        Err(format!("{}: it holds no token\n = help: write one on each line", path.display()))
                    }
                    None => Ok(tokens),
                }),
                None if jwt_secret.is_some() || (is_loopback && origins.is_empty()) => Ok(Tokens::new()),
                None => Err("a server that others can reach needs tokens\n = help: give --token-file or --jwt-secret"
                    .to_owned()),
            };
        let secrets = jwt_secret.as_deref().map_or(Ok(Vec::new()), signed::read_secrets);
        Ok(Self {
            secret_file: jwt_secret.clone(),
            secrets: Mutex::new(secrets.map_err(|why| format!("error: {why}"))?),
            token_file: token_file.clone(),
            tokens: Mutex::new(tokens.map_err(|why| format!("error: {why}"))?),
            is_loopback,
            refuses_proxies: token_file.is_none() && jwt_secret.is_none(),
            origins: origins.iter().map(|origin| origin.trim_end_matches('/').to_ascii_lowercase()).collect(),
        })
    }

    pub fn open() -> Self {
        let (token_file, tokens, secret_file, secrets, origins) = Default::default();
        Self { token_file, tokens, secret_file, secrets, is_loopback: true, origins, refuses_proxies: false }
    }

    /// The files that say who is let in. With none, everyone is an admin.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.token_file.iter().chain(&self.secret_file)
    }

    /// Reads those again. Only what they have now lets in, so that an error elsewhere keeps no removed token alive.
    pub fn reload(&self) -> Result<(), String> {
        let listed = self.token_file.as_deref().map_or(Ok((Tokens::new(), None)), read_tokens);
        let (tokens, error) = listed.unwrap_or_else(|error| (Tokens::new(), Some(error)));
        let secrets = self.secret_file.as_deref().map_or(Ok(Vec::new()), signed::read_secrets);
        *lock(&self.tokens) = tokens;
        *lock(&self.secrets) = secrets.clone().unwrap_or_default();
        error.or(secrets.err()).map_or(Ok(()), Err)
    }

    pub fn grant(&self, token: Option<&str>) -> Answer<Arc<Grant>> {
        if self.files().next().is_none() {
            return Ok(Arc::default());
        }
        let Some(token) = token else {
            return refuse(Code::Unauthorized, "this needs a token; send `Authorization: Bearer TOKEN`");
        };
        if let Some((_, grant)) =
            lock(&self.tokens).iter().find(|(known, _)| token.as_bytes().ct_eq(known.as_bytes()).into())
        {
            return Ok(grant.clone());
        }
        let help = match self.secret_file {
            Some(_) => "sign it with the server's secret",
            None => "use one from the server's token file",
        };
        let signed = signed::verify(token, &lock(&self.secrets));
        let grant = signed.unwrap_or_else(|| Err(format!("the token is not known; {help}")));
        grant.map(Arc::new).or_else(|why| refuse(Code::Unauthorized, why))
    }

    /// A proxy on loopback would make admins of all who can reach it.
    pub fn check_proxy(&self, headers: &HeaderMap) -> Answer<()> {
        match PROXY_HEADERS.iter().find(|name| self.refuses_proxies && headers.contains_key(**name)) {
            Some(name) => refuse(
                Code::Forbidden,
                format!("`{name}` shows a proxy, and a server that others can reach needs tokens; give --token-file"),
            ),
            None => Ok(()),
        }
    }

    /// Any web page can send to loopback, and can have its own name resolve to it.
    pub fn check_headers(&self, host: Option<&str>, origin: Option<&str>) -> Answer<()> {
        let is_of =
            |origin: &str, host: &str| origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(host));
        let is_own_host = |host: &str| is_loopback(host) || self.origins.iter().any(|origin| is_of(origin, host));
        let is_own_origin = |origin: &str| {
            host.is_some_and(|host| is_of(origin, host)) || self.origins.contains(&origin.to_ascii_lowercase())
        };
        let foreign = match (host.is_none_or(is_own_host), origin.is_none_or(is_own_origin)) {
            (false, _) if self.is_loopback => "Host",
            (_, false) if self.is_loopback => "Origin",
            _ => return Ok(()),
        };
        refuse(Code::Forbidden, format!("the `{foreign}` header is not this server's; allow it with --allow-origin"))
    }
}
