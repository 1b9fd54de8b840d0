//! The binary encoding, read as the manual describes it by other libraries, and the cache of files.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use cuework::net::{Client, Message, Mode, Options, Replica, Subscription};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message as Packet;

use super::proxy::Proxy;
use super::{HALL, PATIENCE, Served, Stream};
use crate::random::Dice;
use crate::support::{Shell, contents, repo};

/// The messages of a binary stream up to a pong.
fn read(stream: &mut Stream, inflater: &mut flate2::write::DeflateDecoder<Vec<u8>>) -> Vec<Value> {
    let mut messages = Vec::<Value>::new();
    stream.send(json!({ "ping": true }));
    while messages.last().is_none_or(|last| last["event"] != "pong") {
        let Packet::Binary(packet) = stream.0.read().unwrap() else { continue };
        inflater.write_all(&[&packet[..], &[0, 0, 255, 255]].concat()).and_then(|()| inflater.flush()).unwrap();
        let plain = std::mem::take(inflater.get_mut());
        let mut rest = &plain[..];
        while !rest.is_empty() {
            messages.push(Value::deserialize(&mut rmp_serde::Deserializer::new(&mut rest)).unwrap());
        }
    }
    messages
}

#[test]
fn it_says_what_json_says_to_a_millimetre_however_far_things_move() {
    let (shell, mut dice) = (Shell::new(), Dice(1));
    let server = Served::start(
        shell.write("hall.toml", format!("{HALL}big.scale = [3, 0.2, -1]")),
        &["--paused", "--in-memory"],
    );
    let [mut text, mut binary] =
        ["json", "binary"].map(|name| server.stream("hall", &format!("mode=thin&encoding={name}")));
    let mut client = Client::connect_with(
        &format!("{}/hall", server.address),
        &Options::new().binary(),
        Subscription::new(Mode::Thin),
    )
    .unwrap();
    let (mut inflater, mut last) = (flate2::write::DeflateDecoder::new(Vec::new()), BTreeMap::new());
    let steps = [1_024.0, 1_024.0, 1_024.0, 8_192.0, 8_192.0, 8_192.0, 8_192.0, 1_024.0, 1_024.0, 1_024.0];
    let numbers = |pose: &Value| {
        let usual = json!([1, 1, 1]);
        let parts = [&pose["position"], &pose["rotation"], pose.get("scale").unwrap_or(&usual)];
        Vec::from_iter(
            parts.into_iter().flat_map(|part| part.as_array().unwrap()).map(|number| number.as_f64().unwrap()),
        )
    };
    for round in 0..80 {
        text.send(json!({ "ping": true }));
        let (expected, found) = (text.until("pong"), read(&mut binary, &mut inflater));
        assert_eq!(expected.len(), found.len());
        for (expected, found) in expected.iter().zip(&found) {
            if expected["event"] != "poses" {
                assert_eq!(expected, found);
                continue;
            }
            let mut all = std::iter::repeat_with(|| client.receive(PATIENCE).unwrap().unwrap());
            let own = json!(all.find(|message| matches!(message, Message::Poses { .. })));
            expected["removed"].as_array().into_iter().flatten().for_each(|id| _ = last.remove(&id.as_u64()));
            let mut packed = found["poses"].as_array().unwrap().iter();
            for (pose, own) in expected["poses"].as_array().unwrap().iter().zip(own["poses"].as_array().unwrap()) {
                let (id, mask) = (packed.next().unwrap(), packed.next().unwrap().as_u64().unwrap());
                let counts = last.entry(id.as_u64()).or_insert([0, 0, 0, 0, 0, 0, 8_192, 1_024, 1_024, 1_024]);
                for (index, (number, decoded)) in numbers(pose).into_iter().zip(numbers(own)).enumerate() {
                    counts[index] += if mask >> index & 1 == 1 { packed.next().unwrap().as_i64().unwrap() } else { 0 };
                    assert!((counts[index] as f64 / steps[index] - number).abs() <= 0.5 / steps[index], "{pose}");
                    assert!((decoded - number).abs() <= 1.0 / steps[index] + 2e-7 * number.abs(), "{own} for {pose}");
                }
                let names = Vec::from_iter(packed.by_ref().take(2 * (mask as usize >> 12)));
                assert_eq!(
                    (id, names),
                    (&pose["id"], Vec::from_iter(pose.get("object").into_iter().chain(pose.get("node"))))
                );
                assert_eq!(
                    [mask >> 10 & 1 == 1, mask >> 11 & 1 == 1],
                    ["hidden", "snapped"].map(|key| pose[key] == true)
                );
                assert!(["id", "object", "node", "hidden", "snapped"].iter().all(|key| own[key] == pose[key]));
            }
            assert_eq!(packed.next(), None);
        }
        let position = dice.place().map(|part| part * [1e-3, 0.1, 7.3, 1e4][round % 4]);
        server.post("hall/commands", json!([
            { "cmd": "teleport", "object": "big", "position": position, "rotation": dice.angles() },
            if round % 2 == 0 { json!({ "cmd": "spawn", "object": "n", "prefab": "fan" }) } else { json!({ "cmd": "despawn", "object": "n" }) },
        ]));
        server.step("hall", 1);
    }
}

#[test]
fn a_binary_message_is_obeyed_and_a_bad_one_ends_only_its_stream() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--in-memory"]);
    let pack = |plain: &[u8]| {
        let mut deflater = flate2::write::DeflateEncoder::new(Vec::new(), <_>::default());
        deflater.write_all(plain).and_then(|()| deflater.flush()).unwrap();
        deflater.get_ref()[..deflater.get_ref().len() - 4].to_vec()
    };
    let query = rmp_serde::to_vec(&json!({ "cmd": "query", "object": "door" })).unwrap();
    let mut stream = server.stream("hall", "encoding=binary&events=");
    stream.0.send(Packet::binary(pack(&query))).unwrap();
    assert_eq!(read(&mut stream, &mut flate2::write::DeflateDecoder::new(Vec::new()))[1]["value"]["vars"]["note"], "");
    let bomb = rmp_serde::to_vec(&"a".repeat(50 << 20)).unwrap();
    for packet in [
        vec![255; 9],
        pack(&query[..9]),
        pack(&query.repeat(2)),
        pack(&[0x91; 60_000]),
        pack(&[0xdd, 255, 255, 255, 255]),
        pack(&bomb),
    ] {
        let mut stream = server.stream("hall", "encoding=binary");
        stream.0.send(Packet::binary(packet)).unwrap();
        assert_eq!(stream.find("closed")["code"], 1007);
    }
    server.ticks_on("hall");
}

#[test]
fn files_are_fetched_once_and_again_only_if_they_change_or_are_damaged() {
    let shell = Shell::new();
    let mut noise = std::fs::read(repo("tests/scenarios/assets/tone.wav")).unwrap();
    noise.extend((0..400_000).map(|index| (cuework_config::chance(1, index) * 256.0) as u8));
    shell.write("noise.wav", &noise).write("hall.toml", format!("{HALL}bell.audio.sound = 'noise.wav'"));
    let server = Served::start(&shell, &["--paused", "--in-memory"]);
    let proxy = Proxy::to(&server.address, 0, 0);
    let join = |folder: Option<&str>| {
        let (before, options) = (proxy.bytes()[1], Options::new().cache(folder.map(|folder| shell.path(folder))));
        let mut replica = Replica::connect_with(&format!("{}/hall", proxy.address), &options, 1).unwrap();
        assert_eq!(format!("{:016x}", replica.simulation_mut().hash()), server.get("hall")["hash"]);
        replica.step(Duration::ZERO).unwrap();
        (proxy.bytes()[1] - before) / 100_000
    };
    shell.write("cache/mine.txt", "kept");
    assert_eq!([join(Some("cache")), join(Some("cache")), join(None), join(Some("noise.wav"))], [4, 0, 4, 4]);
    shell.write("hall.toml", format!("{HALL}gong.audio.sound = 'noise.wav'"));
    server.post("hall/commands", json!({ "cmd": "reload_scene" }));
    assert_eq!(join(Some("cache")), 0);
    for (name, bytes) in contents(&shell.path("cache")).into_iter().filter(|(_, bytes)| bytes.len() > 9) {
        shell.write(&format!("cache/{}", name.display()), &bytes[1..]);
    }
    assert_eq!([join(Some("cache")), join(Some("cache"))], [4, 0]);
    assert_eq!((shell.read("cache/mine.txt"), shell.read("noise.wav")), (b"kept".to_vec(), noise));

    let client = Client::connect(&format!("{}/hall", server.address), None, Subscription::new(Mode::Thin)).unwrap();
    for (hash, words) in [("../../tokens".to_owned(), "not the hash"), ("0".repeat(64), "cannot fetch a.glb")] {
        assert!(client.fetch(&[("a.glb".to_owned(), hash)].into()).unwrap_err().to_string().contains(words));
    }
}
