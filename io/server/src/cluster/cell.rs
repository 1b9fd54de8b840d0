//! A cell: the stream and the three buckets that some workers and their gateways share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{self, DiscardPolicy, RawMessageError, RawMessageErrorKind, Stream};
use async_nats::jetstream::{Context, ContextBuilder, kv};
use async_nats::{Client, ServerInfo};
use cuework_config::limits::MAX_MOVE_SECONDS;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::directory::Directory;
use super::objects::Objects;
use super::room::{LEAST_BYTES, Room};
use super::{Nats, PAUSE, Tried, unique};
use crate::metrics::metrics;
use cuework_io::log::PIECE_BYTES;

const USUAL_LEASE: Duration = Duration::from_secs(5);
/// A request is lost with the server that had it, so it is soon given up and made again.
const REQUEST_TIME: Duration = Duration::from_secs(2);
/// How long servers that have just started may take to choose their leaders.
const START_TIME: Duration = Duration::from_secs(20);
/// A segment's opening, which lists the earlier ones, must fit in one message.
const MIN_PAYLOAD: usize = 64_000;
/// JetStream's error for more than one replica on a single server.
const NOT_CLUSTERED: u32 = 10_074;

metrics! {
    CellMetrics:
    nats_connected: Gauge = Gauge::default(), "1 while there is a connection to NATS";
    cell_workers: Gauge = Gauge::default(), "Workers that have a lease";
    cell_worlds: Gauge = Gauge::default(), "Worlds in the cell";
    cell_capacity: Gauge = Gauge::default(), "Worlds that those workers could host";
    homeless_worlds: Gauge = Gauge::default(), "Worlds that no such worker owns";
    retries: Counter = Counter::default(), "Writes to a log, or calls to a worker, that were made again";
}

pub(super) struct Cell {
    pub name: String,
    /// What the others call this process.
    pub me: String,
    pub client: Client,
    pub context: Context,
    pub logs: Stream,
    pub objects: Objects,
    pub directory: Directory,
    pub room: Room,
    /// Whether there is no worker because JetStream has no room for a lease, as when others have filled its store.
    is_full: AtomicBool,
    pub lease: Duration,
    pub metrics: CellMetrics,
}

/// All reading goes to a stream's leader. A follower may be behind, and a consumer dies with its server.
pub(super) fn found(message: Result<StreamMessage, RawMessageError>) -> Tried<Option<StreamMessage>> {
    match message {
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        message => Ok(Some(message?)),
    }
}

async fn bucket(context: &Context, bucket: String, max_age: Duration, num_replicas: usize) -> Tried<kv::Store> {
    if let Ok(made) = context.get_key_value(&bucket).await {
        return Ok(made);
    }
    let config =
        kv::Config { bucket, history: 1, max_age, num_replicas, max_bytes: LEAST_BYTES as i64, ..<_>::default() };
    Ok(context.create_key_value(config).await?)
}

/// Whoever comes first makes them. The first bucket settles the lease and the replicas.
async fn open_streams(context: &Context, nats: &Nats, room: &Room) -> Tried<(Stream, Objects, [kv::Store; 2])> {
    let (cell, is_clustered) = (&nats.cell, context.client().server_info().cluster.is_some());
    let leases = |replicas| bucket(context, format!("{cell}-workers"), nats.lease.unwrap_or(USUAL_LEASE), replicas);
    let workers = match leases(nats.replicas.unwrap_or(if is_clustered { 3 } else { 1 })).await {
        // A lone leaf node names a cluster too.
        Err(error) if nats.replicas.is_none() && error.has_code(NOT_CLUSTERED) => leases(1).await?,
        made => made?,
    };
    let num_replicas = workers.stream.cached_info().config.num_replicas;
    let worlds = bucket(context, format!("{cell}-worlds"), Duration::ZERO, num_replicas).await?;
    let objects = Objects::open(context, format!("{cell}-checkpoints"), num_replicas).await?;
    let (name, subjects, max_bytes) = (format!("{cell}-logs"), vec![format!("{cell}.log.*")], LEAST_BYTES as i64);
    let logs =
        stream::Config { name, subjects, num_replicas, max_bytes, discard: DiscardPolicy::New, ..<_>::default() };
    let logs = context.get_or_create_stream(logs).await?;
    room.share_out().await?;
    Ok((logs, objects, [workers, worlds]))
}

/// The most that one message carries. That leaves room for its headers, and for Base64 when it is read back.
pub(super) fn piece_bytes(client: &Client) -> usize {
    PIECE_BYTES.min(client.server_info().max_payload.max(MIN_PAYLOAD) / 2)
}

fn check_server(client: &Client) -> Result<(), String> {
    let ServerInfo { version, jetstream, cluster, max_payload, .. } = client.server_info();
    let (cause, help) = if !client.is_server_compatible(2, 10, 0) {
        let cause =
            format!("is version {version}, which after a crash can erase other worlds' logs along with one world's");
        (cause, "upgrade it to 2.10 or later, which opens the same store".to_owned())
    } else if !jetstream && cluster.is_none() {
        ("has no JetStream".to_owned(), "start it with `-js`".to_owned())
    } else if max_payload < MIN_PAYLOAD {
        (format!("has a `max_payload` of only {max_payload} bytes"), format!("raise that to {MIN_PAYLOAD} or more"))
    } else {
        return Ok(());
    };
    Err(format!("the NATS server {cause}\n = help: {help}"))
}

impl Cell {
    /// Connects, and keeps the directory up to date from then on. It fails with a message for the user.
    pub async fn join(nats: &Nats, role: &str, registry: &mut Registry) -> Result<Arc<Self>, String> {
        let (name, me, began) = (nats.cell.clone(), unique(), Instant::now());
        let client = nats.connect(&format!("cuework {role} {me}")).await?;
        check_server(&client)?;
        let context = ContextBuilder::new().timeout(REQUEST_TIME).build(client.clone());
        let room = Room::new(&context, &name);
        let (logs, objects, [workers, worlds]) = loop {
            match open_streams(&context, nats, &room).await {
                Ok(streams) => break streams,
                Err(_) if began.elapsed() < START_TIME => tokio::time::sleep(5 * PAUSE).await,
                Err(error) => {
                    let help = "check that the account has JetStream with room, and a server for each of --replicas";
                    return Err(format!("cannot open the cell `{name}`: {error}\n = help: {help}"));
                }
            }
        };
        let stream::Config { max_age: lease, num_replicas, .. } = workers.stream.cached_info().config;
        if lease.is_zero()
            || nats.lease.is_some_and(|own| own != lease)
            || nats.replicas.is_some_and(|own| own != num_replicas)
        {
            let (made, help) = (lease.as_secs_f64(), "leave those flags out, or give another --cell");
            return Err(format!("the cell `{name}` has --lease {made} and --replicas {num_replicas}\n = help: {help}"));
        }
        let (directory, metrics) = (Directory::new(workers, worlds), CellMetrics::register(registry));
        let cell = Arc::new(Self {
            name,
            me,
            client,
            context,
            logs,
            objects,
            directory,
            room,
            is_full: false.into(),
            lease,
            metrics,
        });
        // The next refresh makes up for one that fails.
        let _ = cell.directory.refresh().await;
        tokio::spawn(cell.clone().follow());
        Ok(cell)
    }

    async fn follow(self: Arc<Self>) {
        loop {
            self.metrics.nats_connected.set(self.is_connected().into());
            self.directory.read(|view| {
                self.metrics.cell_workers.set(view.offers.len() as i64);
                self.metrics.cell_capacity.set(view.offers.values().map(|offer| i64::from(offer.capacity)).sum());
                self.metrics.cell_worlds.set(view.worlds().count() as i64);
                self.metrics
                    .homeless_worlds
                    .set(view.worlds().filter(|record| view.host_of(record).is_none()).count() as i64);
            });
            tokio::time::sleep(self.lease / 10).await;
            if self.is_connected() {
                // The next refresh makes up for one that fails.
                let _ = self.directory.refresh().await;
                let is_full = self.directory.read(|view| view.offers.is_empty() && view.worlds().next().is_some())
                    && self
                        .directory
                        .try_room(&self.context, &self.me)
                        .await
                        .is_err_and(|error| error.is_lack_of_room());
                self.is_full.store(is_full, Ordering::Relaxed);
            }
        }
    }

    pub fn is_full(&self) -> bool {
        self.is_full.load(Ordering::Relaxed)
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// How long a move may take.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(MAX_MOVE_SECONDS).max(3 * self.lease)
    }
}
