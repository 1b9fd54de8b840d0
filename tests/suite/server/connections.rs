//! The limits of connections, below the routes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use cuework_config::limits::{MAX_HEADER_BYTES, MAX_REQUEST_SECONDS};

use super::{PATIENCE, Served};
use crate::support::Shell;

fn connect(server: &Served) -> TcpStream {
    let socket = TcpStream::connect(&server.address).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket
}

/// The status of the answer to a `GET`, which is read to its end.
fn get(socket: &mut TcpStream, path: &str, headers: &str) -> u16 {
    socket.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n").as_bytes()).unwrap();
    let mut reader = BufReader::new(socket);
    let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    reader.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
    head[0][9..12].parse().unwrap()
}

#[test]
fn headers_are_refused_from_their_limit_on_however_they_are_split() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    for bytes in [20_000, MAX_HEADER_BYTES - 200, MAX_HEADER_BYTES + 1, 36_000, 40_000, 50_000] {
        for count in [1, 7, 60] {
            let headers = format!("X-Pad: {}\r\n", "x".repeat(bytes.div_ceil(count) - 9)).repeat(count);
            let status = get(&mut connect(&server), "/healthz", &headers);
            assert_eq!(status, if bytes > MAX_HEADER_BYTES { 431 } else { 200 }, "{bytes} bytes in {count}");
        }
    }
}

#[test]
fn an_idle_connection_outlasts_one_that_is_slow_with_its_headers() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    let ([mut idle, mut slow, mut silent], mut stream) =
        ([(); 3].map(|()| connect(&server)), server.stream("hall", ""));
    assert_eq!([get(&mut idle, "/healthz", ""), get(&mut slow, "/healthz", "")], [200, 200]);
    stream.send(super::toggle());
    slow.write_all(b"GET /hea").unwrap();
    assert_eq!([slow.read(&mut [0]).unwrap(), silent.read(&mut [0]).unwrap()], [0, 0]);
    std::thread::sleep(Duration::from_secs(MAX_REQUEST_SECONDS) / 5);
    assert_eq!(get(&mut idle, "/healthz", ""), 200);
    stream.send(super::toggle());
    assert_eq!([stream.find("ack")["number"].take(), stream.find("ack")["number"].take()], [1, 2]);
}

#[test]
fn a_broken_frame_closes_a_stream_with_its_own_code() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    for (frame, code) in [(&[0x81, 0x82, 0, 0, 0, 0, 0xff, 0xfe][..], 1007), (&[0x81, 0x01, b'x'], 1002)] {
        let mut stream = server.stream("hall", "");
        stream.0.get_mut().write_all(frame).unwrap();
        assert_eq!(stream.find("closed")["code"], code);
    }
}

#[test]
#[ignore = "needs `ulimit -n` of 5,000"]
fn a_full_server_still_answers_healthz() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    let mut seats = Vec::new();
    for _ in 0..cuework_config::limits::MAX_CONNECTIONS {
        seats.push(connect(&server));
        assert_eq!(get(seats.last_mut().unwrap(), "/healthz", ""), 200);
    }
    assert_eq!(
        ["/healthz", "/v1/worlds", "/healthz"].map(|path| get(&mut connect(&server), path, "")),
        [200, 503, 200]
    );
}
