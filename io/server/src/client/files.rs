//! Fetches a world's files by their hashes, unless they are cached.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cuework_config::limits::MAX_SOURCE_BYTES;
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::Options;
use super::cache::{Cache, is_hash};
use super::endpoint::Endpoint;
use crate::http::tls::ciphers;
use crate::wire::{FileHashes, Refusal, content_hash};

/// Requests at once, so that many small files do not each wait for a round trip.
const LANES: usize = 6;
/// For an answer to begin, and for all of it.
const PATIENCE: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(600)];
/// How often a request that was too soon is made again, and how long after.
const RETRIES: (u32, Duration) = (40, Duration::from_millis(250));

/// The files of one served world.
pub(super) struct Files {
    endpoint: Arc<Endpoint>,
    cache: Option<Cache>,
    agent: OnceLock<Agent>,
}

impl Files {
    pub(super) fn new(endpoint: Arc<Endpoint>, options: &Options) -> Self {
        Self {
            endpoint,
            cache: options.cache.clone().unwrap_or_else(Cache::usual_folder).map(Cache),
            agent: OnceLock::new(),
        }
    }

    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            let trusted = self.endpoint.authorities.iter().flatten().map(|der| Certificate::from_der(der).to_owned());
            let tls =
                TlsConfig::builder().root_certs(RootCerts::from(trusted)).unversioned_rustls_crypto_provider(ciphers());
            let [soon, late] = PATIENCE.map(Some);
            // The stream goes through no proxy either.
            let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
            let config = config.timeout_connect(soon).timeout_recv_response(soon).timeout_global(late);
            config.max_idle_connections_per_host(LANES).tls_config(tls.build()).build().into()
        })
    }

    fn download(&self, hash: &str, retries: u32) -> Result<Vec<u8>, String> {
        let request = self.agent().get(self.endpoint.url("http", &format!("files/{hash}")));
        let request =
            self.endpoint.authorization().into_iter().fold(request, |it, value| it.header("Authorization", value));
        let mut response = request.call().map_err(|error| error.to_string())?;
        let body = response.body_mut().with_config().limit(MAX_SOURCE_BYTES as u64).read_to_vec();
        let (body, status) = (body.map_err(|error| error.to_string())?, response.status());
        match status.as_u16() {
            200 if content_hash(&body) == hash => Ok(body),
            200 => Err("what came has another hash".to_owned()),
            429 if retries > 0 => {
                std::thread::sleep(RETRIES.1);
                self.download(hash, retries - 1)
            }
            _ => Err(serde_json::from_slice(&body)
                .map_or_else(|_| format!("the server answered {status}"), |refusal: Refusal| refusal.message)),
        }
    }

    /// Gives the contents of each file by its path. It waits for those that are not cached.
    pub fn fetch(&self, files: &FileHashes) -> Result<BTreeMap<String, Arc<[u8]>>, String> {
        let hashes = Vec::from_iter(BTreeSet::from_iter(files.values().map(String::as_str)));
        if let Some(hash) = hashes.iter().find(|hash| !is_hash(hash)) {
            return Err(format!("`{hash}` is not the hash of a file; give one that the server has listed"));
        }
        let (next, downloaded) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let one = |hash: &str| {
            if let Some(bytes) = self.cache.as_ref().and_then(|cache| cache.get(hash)) {
                return Ok(bytes);
            }
            let bytes = self.download(hash, RETRIES.0)?;
            if downloaded.fetch_add(bytes.len(), Ordering::Relaxed) > MAX_SOURCE_BYTES {
                return Err(format!("the files are over {MAX_SOURCE_BYTES} bytes"));
            }
            if let Some(cache) = &self.cache {
                cache.put(hash, &bytes);
            }
            Ok(bytes)
        };
        let lane = || {
            let own = std::iter::from_fn(|| hashes.get(next.fetch_add(1, Ordering::Relaxed)));
            let fetched = own.map(|&hash| one(hash).map(|bytes| (hash, Arc::from(bytes))).map_err(|why| (hash, why)));
            fetched.collect::<Result<Vec<_>, _>>().inspect_err(|_| next.store(hashes.len(), Ordering::Relaxed))
        };
        let fetched = std::thread::scope(|scope| {
            let lanes: Vec<_> = (0..LANES.min(hashes.len())).map(|_| scope.spawn(lane)).collect();
            let ended =
                lanes.into_iter().map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            ended.collect::<Result<Vec<_>, _>>()
        });
        if let Some(cache) = self.cache.as_ref().filter(|_| downloaded.into_inner() > 0) {
            cache.trim();
        }
        let fetched: BTreeMap<_, Arc<[u8]>> = match fetched {
            Ok(lanes) => lanes.into_iter().flatten().collect(),
            Err((hash, why)) => {
                let path = files.iter().find(|(_, own)| *own == hash).map_or(hash, |(path, _)| path);
                return Err(format!("cannot fetch {path}: {why}"));
            }
        };
        Ok(files.iter().map(|(path, hash)| (path.clone(), fetched[hash.as_str()].clone())).collect())
    }
}
