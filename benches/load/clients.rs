//! Two clients for each world, a thin one and a replica, on one thread.

use std::collections::VecDeque;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::process::{FANS, OBJECTS};

/// Between a client's commands. It is no whole number of ticks, so that they come at every moment of one.
const PACE: Duration = Duration::from_micros(503_700);

#[derive(Default)]
pub struct Tally {
    /// From each command to its acknowledgement, and to its event.
    pub acks: Vec<Duration>,
    pub events: Vec<Duration>,
    pub bytes: usize,
}

/// Toggles its doors in turn.
async fn client(address: String, [number, all]: [usize; 2], [begin, end]: [Instant; 2], is_deaf: bool) -> Tally {
    let (mode, doors) = (["thin", "replica"][number % 2], (OBJECTS - FANS) / 2);
    let url = format!("ws://{address}/v1/worlds/w{}/stream?mode={mode}&events=action_started", number / 2);
    let config = Some(WebSocketConfig::default().read_buffer_size(8 << 10));
    let (mut socket, _) = tokio_tungstenite::connect_async_with_config(url, config, true).await.expect("it connects");
    if is_deaf {
        tokio::time::sleep_until(end.into()).await;
        return Tally::default();
    }
    let mut pace = tokio::time::interval_at((begin + PACE * number as u32 / all as u32).into(), PACE);
    let (mut waiting, mut unacknowledged, mut tally, mut turn) =
        (VecDeque::new(), VecDeque::new(), Tally::default(), 0);
    while Instant::now() < end || !waiting.is_empty() {
        tokio::select! {
            _ = pace.tick(), if Instant::now() < end => {
                let door = format!("o{}", FANS + number % 2 * doors + turn % doors);
                turn += 1;
                unacknowledged.push_back(Instant::now());
                waiting.push_back((format!(r#""event":"action_started","object":"{door}""#), Instant::now()));
                let command = json!({ "cmd": "execute", "object": door, "action": "Toggle" });
                socket.send(Message::text(command.to_string())).await.expect("it is still connected");
            }
            message = socket.next() => {
                let message = message.and_then(Result::ok).filter(|message| !message.is_close()).expect("it is not dropped");
                let text = message.to_text().unwrap_or_default();
                assert!(!text.starts_with(r#"{"event":"error""#), "{text}");
                tally.bytes += text.len();
                let acknowledged = unacknowledged.pop_front_if(|_| text.starts_with(r#"{"event":"ack""#));
                tally.acks.extend(acknowledged.map(|sent| sent.elapsed()));
                let answered = waiting.pop_front_if(|(event, _)| text.starts_with(r#"{"tick""#) && text.contains(&**event));
                tally.events.extend(answered.map(|(_, sent)| sent.elapsed()));
            }
        }
    }
    tally
}

/// With `has_deaf`, the first never reads.
pub fn start(address: &str, worlds: usize, span: [Instant; 2], has_deaf: bool) -> JoinHandle<Tally> {
    let address = address.to_owned();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts");
        let spawn =
            |number| runtime.spawn(client(address.clone(), [number, 2 * worlds], span, has_deaf && number == 0));
        let mut all = Tally::default();
        for done in runtime.block_on(join_all((0..2 * worlds).map(spawn))) {
            let Tally { acks, events, bytes } = done.expect("every client lasts");
            all.acks.extend(acks);
            all.events.extend(events);
            all.bytes += bytes;
        }
        all
    })
}

pub fn quantile(times: &mut [Duration], share: f64) -> Duration {
    *times.select_nth_unstable(((times.len() - 1) as f64 * share) as usize).1
}
