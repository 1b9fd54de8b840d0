//! A cell: the stream and the three buckets that some workers and their gateways share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::Client;
use async_nats::connection::State;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{self, DiscardPolicy, RawMessageError, RawMessageErrorKind, Stream};
use async_nats::jetstream::{Context, ContextBuilder, kv};
use cuework_config::limits::MAX_MOVE_SECONDS;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::directory::Directory;
use super::objects::Objects;
use super::{Nats, PAUSE, Tried, unique};
use crate::server::metrics::metrics;

const USUAL_LEASE: Duration = Duration::from_secs(5);
/// A request is lost with the server that had it, so it is soon given up and made again.
const REQUEST_TIME: Duration = Duration::from_secs(2);
/// How long servers that have just started may take to choose their leaders.
const START_TIME: Duration = Duration::from_secs(20);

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

/// async-nats's own way to make one asks for more of the account than NATS 2.9 tells.
async fn bucket(context: &Context, bucket: String, max_age: Duration, num_replicas: usize) -> Tried<kv::Store> {
    let config = stream::Config {
        name: format!("KV_{bucket}"),
        subjects: vec![format!("$KV.{bucket}.>")],
        max_messages_per_subject: 1,
        max_age,
        num_replicas,
        discard: DiscardPolicy::New,
        allow_rollup: true,
        deny_delete: true,
        ..<_>::default()
    };
    context.get_or_create_stream(config).await?;
    Ok(context.get_key_value(bucket).await?)
}

/// Whoever comes first makes them. The first bucket settles the lease and the replicas.
async fn furnish(context: &Context, nats: &Nats) -> Tried<(Stream, Objects, [kv::Store; 2])> {
    let (cell, is_clustered) = (&nats.cell, context.client().server_info().cluster.is_some());
    let replicas = nats.replicas.unwrap_or(if is_clustered { 3 } else { 1 });
    let workers = bucket(context, format!("{cell}-workers"), nats.lease.unwrap_or(USUAL_LEASE), replicas).await?;
    let num_replicas = workers.stream.cached_info().config.num_replicas;
    let worlds = bucket(context, format!("{cell}-worlds"), Duration::ZERO, num_replicas).await?;
    let objects = Objects::open(context, format!("{cell}-checkpoints"), num_replicas).await?;
    let (name, subjects) = (format!("{cell}-logs"), vec![format!("{cell}.log.*")]);
    let logs = stream::Config { name, subjects, num_replicas, discard: DiscardPolicy::New, ..<_>::default() };
    Ok((context.get_or_create_stream(logs).await?, objects, [workers, worlds]))
}

impl Cell {
    /// Connects, and keeps the directory up to date from then on. It fails with a message for the user.
    pub async fn join(nats: &Nats, role: &str, registry: &mut Registry) -> Result<Arc<Self>, String> {
        let (name, me, began) = (nats.cell.clone(), unique(), Instant::now());
        let client = nats.connect(&format!("cuework {role} {me}")).await?;
        if !client.server_info().jetstream && client.server_info().cluster.is_none() {
            return Err("the NATS server has no JetStream\n = help: start it with `-js`".to_owned());
        }
        let context = ContextBuilder::new().timeout(REQUEST_TIME).build(client.clone());
        let (logs, objects, [workers, worlds]) = loop {
            match furnish(&context, nats).await {
                Ok(furniture) => break furniture,
                Err(_) if began.elapsed() < START_TIME => tokio::time::sleep(5 * PAUSE).await,
                Err(trouble) => {
                    let help = "check that the account has JetStream with room, and a server for each of --replicas";
                    return Err(format!("cannot open the cell `{name}`: {trouble}\n = help: {help}"));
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
        let cell = Arc::new(Self { name, me, client, context, logs, objects, directory, lease, metrics });
        drop(cell.directory.refresh().await);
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
                    .set(view.worlds().filter(|deed| view.host_of(deed).is_none()).count() as i64);
            });
            tokio::time::sleep(self.lease / 10).await;
            if self.is_connected() {
                drop(self.directory.refresh().await);
            }
        }
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// How long a move may take.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(MAX_MOVE_SECONDS).max(3 * self.lease)
    }
}
