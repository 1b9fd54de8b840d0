//! The binary encoding: the messages of JSON as MessagePack, with poses as small differences, in one DEFLATE stream.
//!
//! Each direction of a connection has an [`Encoder`] at one end and a [`Decoder`] at the other.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use zlib_rs::{Deflate, DeflateFlush, Inflate, InflateFlush};

use super::NodePose;

/// A flush ends with these bytes, which are not sent.
const TAIL: [u8; 4] = [0, 0, 0xff, 0xff];
const WINDOW_BITS: u8 = 15;
const LEVEL: i32 = 6;
/// As deep as JSON may nest.
const DEPTH: usize = 128;
/// The steps in a unit of each of a pose's numbers: position, rotation and scale.
const STEPS: [f64; 10] = [1_024.0, 1_024.0, 1_024.0, 8_192.0, 8_192.0, 8_192.0, 8_192.0, 1_024.0, 1_024.0, 1_024.0];
/// The bits of a pose's mask that follow those of its numbers.
const HIDDEN: u64 = 1 << 10;
const SNAPPED: u64 = 1 << 11;
const NAMED: u64 = 1 << 12;

/// A pose in whole steps.
type Counts = [i64; 10];
/// What a node's first pose differs from.
const ORIGIN: Counts = [0, 0, 0, 0, 0, 0, 8_192, 1_024, 1_024, 1_024];

/// The last pose of each node, which both ends keep alike.
#[derive(Default)]
struct LastPoses(FxHashMap<u32, Counts>);

impl LastPoses {
    /// Forgets the nodes that a message removes, and gives its poses if it has any.
    fn follow<'a>(&mut self, message: &'a mut Value) -> Option<&'a mut Value> {
        match message["event"].as_str()? {
            "welcome" => self.0.clear(),
            "poses" => {
                for id in message["removed"].as_array().into_iter().flatten().filter_map(Value::as_u64) {
                    self.0.remove(&(id as u32));
                }
                return message.get_mut("poses");
            }
            _ => {}
        }
        None
    }

    fn pack(&mut self, poses: &[Value]) -> Vec<Value> {
        let mut packed = Vec::new();
        for pose in poses {
            let parts = [("position", 3, 0.0), ("rotation", 4, 0.0), ("scale", 3, 1.0)].into_iter();
            let numbers = parts.flat_map(|(key, count, usual)| {
                (0..count).map(move |index| pose[key][index].as_f64().unwrap_or(usual))
            });
            let id = pose["id"].as_u64().unwrap_or(0);
            let flags = [("hidden", HIDDEN), ("snapped", SNAPPED), ("object", NAMED)];
            let mut mask: u64 = flags.into_iter().filter_map(|(key, bit)| pose.get(key).map(|_| bit)).sum();
            let (last, head) = (self.0.entry(id as u32).or_insert(ORIGIN), packed.len());
            packed.extend([id.into(), Value::Null]);
            for (index, number) in numbers.enumerate() {
                let count = (number * STEPS[index]).round() as i64;
                if count != last[index] {
                    mask |= 1 << index;
                    packed.push(count.wrapping_sub(std::mem::replace(&mut last[index], count)).into());
                }
            }
            packed[head + 1] = mask.into();
            if mask & NAMED != 0 {
                packed.extend([pose["object"].clone(), pose["node"].clone()]);
            }
        }
        packed
    }

    fn unpack(&mut self, packed: &[Value]) -> Option<Vec<NodePose>> {
        let (mut items, mut poses) = (packed.iter(), Vec::new());
        while let Some(id) = items.next() {
            let (id, mask) = (u32::try_from(id.as_u64()?).ok()?, items.next()?.as_u64()?);
            let last = self.0.entry(id).or_insert(ORIGIN);
            for index in (0..STEPS.len()).filter(|index| mask >> index & 1 == 1) {
                last[index] = last[index].wrapping_add(items.next()?.as_i64()?);
            }
            let number = |index: usize| (last[index] as f64 / STEPS[index]) as f32;
            let mut name =
                || if mask & NAMED == 0 { Some(None) } else { items.next()?.as_str().map(|it| Some(it.into())) };
            poses.push(NodePose {
                id,
                object: name()?,
                node: name()?,
                position: [0, 1, 2].map(number),
                rotation: glam::Vec4::from([3, 4, 5, 6].map(number)).normalize_or(glam::Vec4::W).into(),
                scale: Some([7, 8, 9].map(number)).filter(|&scale| scale != [1.0; 3]),
                hidden: mask & HIDDEN != 0,
                snapped: mask & SNAPPED != 0,
            });
        }
        Some(poses)
    }
}

/// Writes one direction of a connection.
pub struct Encoder {
    deflate: Deflate,
    poses: LastPoses,
}

/// Reads one direction of a connection.
pub struct Decoder {
    inflate: Inflate,
    poses: LastPoses,
    /// The most bytes that one packet may expand to.
    most: usize,
}

impl Default for Encoder {
    fn default() -> Self {
        Self { deflate: Deflate::new(LEVEL, false, WINDOW_BITS), poses: LastPoses::default() }
    }
}

impl Encoder {
    /// One packet that holds all these messages.
    pub fn encode(&mut self, messages: impl IntoIterator<Item = Value>) -> Vec<u8> {
        let mut plain = Vec::new();
        for mut message in messages {
            if let Some(Value::Array(poses)) = self.poses.follow(&mut message) {
                *poses = self.poses.pack(poses);
            }
            rmp_serde::encode::write(&mut plain, &message).expect("JSON is plain data");
        }
        // The bound is of a whole stream, whose header and checksum are longer than a flush.
        let (mut packet, before) = (vec![0; zlib_rs::compress_bound(plain.len()) + 16], self.deflate.total_out());
        self.deflate.compress(&plain, &mut packet, DeflateFlush::SyncFlush).expect("there is room for all of it");
        packet.truncate(((self.deflate.total_out() - before) as usize).saturating_sub(TAIL.len()));
        packet
    }
}

impl Decoder {
    /// One that refuses a packet which expands to over `most` bytes.
    pub fn new(most: usize) -> Self {
        Self { inflate: Inflate::new(false, WINDOW_BITS), poses: LastPoses::default(), most }
    }

    fn expand(&mut self, packet: &[u8]) -> Result<Vec<u8>, String> {
        let (packet, mut plain) = ([packet, &TAIL].concat(), Vec::new());
        let (read_before, written_before) = (self.inflate.total_in(), self.inflate.total_out());
        loop {
            let (read, written) = ((self.inflate.total_in() - read_before) as usize, plain.len());
            plain.resize((2 * written + 4 * packet.len()).min(self.most + 1), 0);
            let outcome = self.inflate.decompress(&packet[read..], &mut plain[written..], InflateFlush::SyncFlush);
            outcome.map_err(|error| format!("it is not DEFLATE: {}", error.as_str()))?;
            let length = (self.inflate.total_out() - written_before) as usize;
            if length > self.most {
                return Err(format!("it expands to over {} bytes", self.most));
            } else if length < plain.len() {
                plain.truncate(length);
                return Ok(plain);
            }
        }
    }

    /// The messages of the next packet. After an error, no later packet can be read.
    pub fn decode(&mut self, packet: &[u8]) -> Result<Vec<Value>, String> {
        let (plain, mut messages) = (self.expand(packet)?, Vec::new());
        let mut rest = &plain[..];
        while !rest.is_empty() {
            let mut reader = rmp_serde::Deserializer::new(&mut rest);
            reader.set_max_depth(DEPTH);
            let mut message =
                Value::deserialize(&mut reader).map_err(|error| format!("it is not MessagePack: {error}"))?;
            if let Some(poses) = self.poses.follow(&mut message) {
                let unpacked = poses.as_array().and_then(|packed| self.poses.unpack(packed));
                *poses = json!(unpacked.ok_or("its poses are cut short")?);
            }
            messages.push(message);
        }
        Ok(messages)
    }
}
