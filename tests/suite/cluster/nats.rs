//! NATS servers, and a look inside them.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use async_nats::jetstream::{self, Context};
use serde_json::Value;

use crate::server::eventually;
use crate::support::Shell;

pub struct Nats {
    servers: Vec<Option<Child>>,
    ports: Vec<u16>,
    shell: Shell,
}

impl Nats {
    /// `more` is added to the configuration of each.
    pub fn start(count: usize, more: &str) -> Self {
        Self::with(Shell::new(), count, "", more)
    }

    /// Their stores are in `shell`, as `store0` and so on. `storing` is added to the configuration of JetStream.
    pub fn with(shell: Shell, count: usize, storing: &str, more: &str) -> Self {
        let free: Vec<_> = (0..2 * count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        let ports: Vec<_> = free.into_iter().map(|listener| listener.local_addr().unwrap().port()).collect();
        let (own, inner) = ports.split_at(count);
        let routes: Vec<_> = inner.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect();
        for (index, (port, route)) in own.iter().zip(inner).enumerate() {
            let cluster = format!("cluster {{ name: test, listen: 127.0.0.1:{route}, routes: {routes:?} }}");
            let cluster = if count > 1 { &cluster } else { "" };
            let jetstream = format!("jetstream {{ store_dir: store{index}\n{storing} }}");
            shell.write(
                &format!("{index}.conf"),
                format!("server_name: n{index}\nlisten: 127.0.0.1:{port}\n{jetstream}\n{cluster}\n{more}\n"),
            );
        }
        let mut nats = Self { servers: (0..count).map(|_| None).collect(), ports: own.to_vec(), shell };
        (0..count).for_each(|index| nats.revive(index));
        nats
    }

    pub fn revive(&mut self, index: usize) {
        let mut command = Command::new(std::env::var_os("NATS_SERVER").unwrap_or("nats-server".into()));
        command.args(["-js", "-c", &format!("{index}.conf")]).current_dir(self.shell.path("")).stderr(Stdio::null());
        self.servers[index] = Some(command.spawn().expect("nats-server is on the PATH, or NATS_SERVER names it"));
        eventually(|| TcpStream::connect(("127.0.0.1", self.ports[index])).is_ok());
    }

    pub fn kill(&mut self, index: usize) {
        if let Some(mut server) = self.servers[index].take() {
            server.kill().and_then(|()| server.wait()).unwrap();
        }
    }

    /// Stops the only server in order, runs a line in its folder, and starts it again.
    pub fn restart_after(&mut self, line: &str) {
        let run = |line: &str| {
            assert!(Command::new("sh").args(["-c", line]).current_dir(self.shell.path("")).status().unwrap().success())
        };
        let mut server = self.servers[0].take().unwrap();
        run(&format!("kill -INT {}", server.id()));
        server.wait().unwrap();
        run(line);
        self.revive(0);
    }

    pub fn url(&self) -> String {
        self.ports.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect::<Vec<_>>().join(",")
    }

    pub fn inside<T>(&self, work: impl AsyncFnOnce(Context) -> T) -> T {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            work(jetstream::new(
                async_nats::connect(Vec::from_iter(self.url().split(',').map(str::to_owned))).await.unwrap(),
            ))
            .await
        })
    }

    /// The subject, sequence and stamp of every message in the worlds' logs.
    pub fn stamps(&self) -> Vec<(String, u64, Value)> {
        self.inside(async |context| {
            let (logs, mut stamps, mut next) = (context.get_stream("cuework-logs").await.unwrap(), Vec::new(), 1);
            let last = logs.cached_info().state.last_sequence;
            while next <= last
                && let Ok(message) = logs.get_first_raw_message_by_subject(">", next).await
            {
                let stamp = message.headers.get("Cuework-Stamp").unwrap().as_str().parse().unwrap();
                stamps.push((message.subject.to_string(), message.sequence, stamp));
                next = message.sequence + 1;
            }
            stamps
        })
    }

    /// How many messages a stream has.
    pub fn count(&self, stream: &str) -> u64 {
        self.inside(async |context| context.get_stream(stream).await.unwrap().cached_info().state.messages)
    }

    /// Leaves a stream so many more bytes, or any number.
    pub fn limit(&self, stream: &str, room: Option<u64>) {
        self.inside(async |context| {
            let info = context.get_stream(stream).await.unwrap().cached_info().clone();
            let max_bytes = room.map_or(-1, |room| (info.state.bytes + room) as i64);
            context.update_stream(jetstream::stream::Config { max_bytes, ..info.config }).await.unwrap();
        });
    }

    /// The server that leads a stream.
    pub fn leader(&self, stream: &str) -> usize {
        let info = self.inside(async |context| context.get_stream(stream).await.unwrap().cached_info().clone());
        assert_eq!(info.config.num_replicas, self.ports.len());
        info.cluster.unwrap().leader.unwrap()[1..].parse().unwrap()
    }

    /// Has a stream choose leaders until that is this server.
    pub fn make_leader(&self, stream: &str, index: usize) {
        eventually(|| {
            self.inside(async |context| {
                let Ok(info) = context.get_stream(stream).await.map(|stream| stream.cached_info().clone()) else {
                    return false;
                };
                let is_it = info.cluster.and_then(|cluster| cluster.leader) == Some(format!("n{index}"));
                if !is_it {
                    let step_down = format!("$JS.API.STREAM.LEADER.STEPDOWN.{stream}");
                    // There may be no leader to ask just now.
                    let _ = context.client().request(step_down, "".into()).await;
                    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
                }
                is_it
            })
        });
    }

    /// Changes the entry of the world `hall`, and gives it.
    pub fn edit_record(&self, edit: impl FnOnce(&mut Value)) -> Value {
        self.inside(async |context| {
            let worlds = context.get_key_value("cuework-worlds").await.unwrap();
            let mut record = serde_json::from_slice(&worlds.get("aGFsbA").await.unwrap().unwrap()).unwrap();
            edit(&mut record);
            worlds.put("aGFsbA", record.to_string().into()).await.map(|_| record).unwrap()
        })
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        (0..self.servers.len()).for_each(|index| self.kill(index));
    }
}
