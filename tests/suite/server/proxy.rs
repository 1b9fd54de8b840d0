//! A bad line on loopback: it delays, stalls and cuts, and counts the bytes. The benchmark `online` has it too.

#![allow(clippy::disallowed_types, reason = "it delays by the clock")]

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

pub struct Proxy {
    pub address: String,
    line: Arc<Line>,
}

struct Line {
    /// The least that each way takes, and the most that is added to that by chance.
    delay: [Duration; 2],
    /// Nothing passes before then.
    stalled: Mutex<Instant>,
    /// Bytes to the server, and from it.
    bytes: [AtomicU64; 2],
    sockets: Mutex<Vec<TcpStream>>,
    has_ended: AtomicBool,
}

fn sleep_until(moment: Instant) {
    std::thread::sleep(moment.saturating_duration_since(Instant::now()));
}

/// Passes on one way of one connection, in order and in pieces no larger than a packet.
fn carry(line: Arc<Line>, way: usize, mut from: TcpStream, mut to: TcpStream) {
    let (sender, pieces) = mpsc::channel::<(Instant, Vec<u8>)>();
    let (reading, mut piece) = (line.clone(), [0; 1_400]);
    std::thread::spawn(move || {
        while let Ok(count @ 1..) = from.read(&mut piece) {
            let before = reading.bytes[way].fetch_add(count as u64, Ordering::Relaxed);
            let delay = reading.delay[0] + reading.delay[1].mul_f32(cuework_config::chance(before, way as u64));
            drop(sender.send((Instant::now() + delay, piece[..count].to_vec())));
        }
    });
    std::thread::spawn(move || {
        for (due, piece) in pieces {
            sleep_until(due);
            let stalled = *line.stalled.lock().unwrap();
            sleep_until(stalled);
            drop(to.write_all(&piece));
        }
        drop(to.shutdown(Shutdown::Both));
    });
}

impl Proxy {
    /// Each way takes half the round trip, give or take half the jitter. Both are in milliseconds.
    pub fn to(server: &str, round_trip: u64, jitter: u64) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
        let line = Arc::new(Line {
            delay: [round_trip.saturating_sub(jitter) / 2, jitter].map(Duration::from_millis),
            stalled: Instant::now().into(),
            bytes: <_>::default(),
            sockets: <_>::default(),
            has_ended: false.into(),
        });
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), line: line.clone() };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !line.has_ended.load(Ordering::Relaxed)) {
                let Ok(server) = TcpStream::connect(&server) else { continue };
                let copy = |socket: &TcpStream| socket.try_clone().unwrap();
                for (way, [from, to]) in [[&client, &server], [&server, &client]].into_iter().enumerate() {
                    drop(to.set_nodelay(true));
                    line.sockets.lock().unwrap().push(copy(from));
                    carry(line.clone(), way, copy(from), copy(to));
                }
            }
        });
        proxy
    }

    /// Ends its connections, and loses what is on its way.
    pub fn cut(&self) {
        self.line.sockets.lock().unwrap().drain(..).for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
    }

    pub fn stall(&self, length: Duration) {
        *self.line.stalled.lock().unwrap() = Instant::now() + length;
    }

    /// The bytes so far to the server, and from it.
    pub fn bytes(&self) -> [u64; 2] {
        self.line.bytes.each_ref().map(|count| count.load(Ordering::Relaxed))
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.line.has_ended.store(true, Ordering::Relaxed);
        drop(TcpStream::connect(&self.address));
        self.cut();
    }
}
