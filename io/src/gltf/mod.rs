//! glTF 2.0, as JSON or GLB, to a [`Model`].
//!
//! The gltf crate parses the file. Its readers trust what they are given, so indices and bounds are checked here.

mod accessors;
mod clips;
mod compression;
#[cfg(feature = "draco")]
mod draco;
mod extensions;
mod meshes;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod surfaces;
mod uvs;

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use cuework_config::asset::Model;
use cuework_config::limits::{MAX_MODEL_NUMBERS, MAX_UNPACKED_NUMBERS};
use cuework_config::model::Table;
use cuework_config::{Name, ReadBeside};
use gltf::json::root::Get;
use gltf::json::validation::Checked;
use gltf::json::{Index, Root};
use serde::Deserialize;
use serde_json::Value;

type Outcome<T> = Result<T, String>;

/// A parsed file with its buffers.
struct File {
    root: Root,
    /// The same, for the extensions that the crate does not know.
    json: Value,
    buffers: Vec<Arc<[u8]>>,
    /// How many more numbers its accessors may give. Few bytes can ask for any amount, by sparse or repeated accessors.
    allowance: std::cell::Cell<usize>,
    /// Whether a vertex has lost a joint that mattered to it.
    has_dropped_weights: std::cell::Cell<bool>,
}

impl File {
    /// The item that an index names, which messages call a `what`.
    fn get<T>(&self, index: Index<T>, what: &str) -> Outcome<&T>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| format!("there is no {what} {}", index.value()))
    }
}

pub(crate) fn decode(bytes: &[u8], read: &mut ReadBeside<'_>) -> Outcome<Model> {
    let (text, mut binary) = split(bytes)?;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(text);
    if has_errors {
        return Err("its JSON is cut short, or is not UTF-8".to_owned());
    }
    let (root, json) = parse(text.as_bytes())?;
    let is_packed = extensions::MESHOPT.iter().any(|name| extensions::is_required(&json, name));
    let buffers = each(root.buffers.iter().zip(items_of(&json["buffers"])), "buffer", |(buffer, raw)| {
        let is_fallback = extensions::meshopt(raw).is_some_and(|extension| extension["fallback"] == true);
        let bytes: Arc<[u8]> = match &buffer.uri {
            // It stands for what the compressed views decode to.
            uri if is_packed && (is_fallback || (uri.is_none() && binary.is_none())) => return Ok(Arc::default()),
            Some(uri) => fetch(uri, read)?,
            None => binary.take().ok_or("it has no `uri`, and the file no binary chunk")?.into(),
        };
        let (has, needs) = (bytes.len() as u64, buffer.byte_length.0);
        if has < needs { Err(format!("it is cut short, at {has} of {needs} bytes")) } else { Ok(bytes) }
    })?;
    let size = text.len() + buffers.iter().map(|buffer| buffer.len()).sum::<usize>();
    let mut file = File { root, json, buffers, allowance: 0.into(), has_dropped_weights: false.into() };
    let decompressed = file.decompress(size)?;
    file.allowance.set(MAX_UNPACKED_NUMBERS.of(size).saturating_add(decompressed).min(4 * MAX_MODEL_NUMBERS));

    let mut model = Model { has_joints: true, surfaces: file.surfaces(read)?, ..Model::default() };
    (model.meshes, model.strokes) = each(&file.root.meshes, "mesh", |mesh| file.mesh(mesh))?.into_iter().unzip();
    model.skins = each(&file.root.skins, "skin", |skin| file.skin(skin))?;
    file.nodes(&mut model)?;
    model.omissions = file.omissions(&model);
    let clips = each(&file.root.animations, "animation", |animation| file.clip(animation, &model).map(Into::into))?;
    model.clips = named(file.root.animations.iter().map(|animation| animation.name.as_deref()), clips);
    Ok(model)
}

type Chunks<'a> = (&'a [u8], Option<&'a [u8]>);

/// The JSON and binary chunks of a GLB. The format has any other kind ignored, which the crate refuses.
fn chunks(mut rest: &[u8]) -> Option<Chunks<'_>> {
    let mut next = |kind: &[u8]| {
        let Some((length, own)) = rest.split_off(..8).and_then(<[u8]>::split_first_chunk) else { return Some(None) };
        rest.split_off(..u32::from_le_bytes(*length) as usize).map(|chunk| (own == kind).then_some(chunk))
    };
    Some((next(b"JSON")??, next(b"BIN\0")?))
}

/// The format lets a whole number be written as `3.0`, and the crate does not.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(entries) => {
            entries.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, value)| make_whole(value))
        }
        _ => {
            let whole =
                value.as_f64().filter(|number| number.fract() == 0.0 && number.is_sign_positive() && *number < 9e15);
            if let Some(number) = whole {
                *value = (number as u64).into();
            }
        }
    }
}

/// The JSON, and a GLB's binary chunk.
fn split(bytes: &[u8]) -> Outcome<Chunks<'_>> {
    const HEADER_BYTES: usize = 12;
    let Some(rest) = bytes.strip_prefix(b"glTF") else { return Ok((bytes, None)) };
    let length = rest.get(4..).and_then(<[u8]>::first_chunk).map(|&length| u32::from_le_bytes(length) as usize);
    match length.filter(|&length| length >= HEADER_BYTES) {
        Some(length) if length <= bytes.len() => {
            chunks(&bytes[HEADER_BYTES..length]).ok_or_else(|| "its chunks are cut short or damaged".to_owned())
        }
        Some(length) => Err(format!("it is cut short, at {} of {length} bytes", bytes.len())),
        None => Err("its header is cut short or damaged".to_owned()),
    }
}

fn parse(json: &[u8]) -> Outcome<(Root, Value)> {
    if json.starts_with(b"version https://git-lfs") {
        return Err("it is a Git LFS pointer; run `git lfs pull`".to_owned());
    }
    let mut value: Value =
        serde_json::from_slice(json).map_err(|error| format!("its JSON is cut short or malformed: {error}"))?;
    let version = value["asset"]["version"].as_str().ok_or("it has no `asset.version`, so it is not glTF")?;
    if let Some(least) = value["asset"]["minVersion"].as_str().filter(|least| *least != "2.0") {
        return Err(format!("it needs glTF {least}, and only 2.0 is read"));
    }
    if !version.starts_with("2.") {
        return Err(format!("it is glTF {version}, and only 2.0 is read"));
    }
    extensions::check_required(&value)?;
    // The format allows these two things, and the crate does not.
    fn items<'a>(
        value: &'a mut Value,
        key: &str,
    ) -> impl Iterator<Item = &'a mut serde_json::Map<String, Value>> + use<'a> {
        value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
    }
    items(&mut value, "scenes").for_each(|scene| _ = scene.entry("nodes").or_insert(Value::Array(Vec::new())));
    for channels in
        items(&mut value, "animations").filter_map(|animation| animation.get_mut("channels")?.as_array_mut())
    {
        channels.retain(|channel| !channel["target"]["node"].is_null());
    }
    make_whole(&mut value);
    Ok((Root::deserialize(&value).map_err(|error| format!("it is not valid glTF: {error}"))?, value))
}

/// The bytes that a URI holds or names.
fn fetch(uri: &str, read: &mut ReadBeside<'_>) -> Outcome<Arc<[u8]>> {
    use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
    let unescaped = |text| Cow::from(percent_encoding::percent_decode_str(text));
    let Some(data) = uri.strip_prefix("data:") else {
        // Some exporters write a file's name as it is, percent signs and all.
        return read(&String::from_utf8_lossy(&unescaped(uri))).or_else(|error| read(uri).map_err(|_| error));
    };
    let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    match data.split_once(',').ok_or("its data URI has no data")? {
        (kind, text) if kind.ends_with(";base64") => {
            let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(unescaped(text));
            decoded.map(Arc::from).map_err(|error| format!("its data URI is not base64: {error}"))
        }
        (_, text) => Ok(unescaped(text).into()),
    }
}

/// Converts each item, and says which was at fault.
fn each<T, U>(
    items: impl IntoIterator<Item = T>,
    what: &str,
    mut convert: impl FnMut(T) -> Outcome<U>,
) -> Outcome<Vec<U>> {
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| convert(item).map_err(|flaw| format!("in {what} {index}, {flaw}")))
        .collect()
}

/// The items of an array; none for anything else.
fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The index that an extension has under `key`.
fn index_at<T>(table: &Value, key: &str) -> Outcome<Index<T>> {
    let index = table[key].as_u64().and_then(|index| u32::try_from(index).ok());
    index.map(Index::new).ok_or_else(|| format!("`{key}` is not an index"))
}

fn valid<T: Copy>(checked: &Checked<T>, key: &str) -> Outcome<T> {
    if let Checked::Valid(value) = checked {
        Ok(*value)
    } else {
        Err(format!("`{key}` has a value that glTF does not define"))
    }
}

/// Refuses numbers that are not finite or are beyond every limit.
fn sane<N: AsRef<[f32]>>(numbers: N, key: &str) -> Outcome<N> {
    let is_in_range =
        numbers.as_ref().iter().all(|&number| f64::from(number.abs()) <= cuework_config::limits::MAX_NUMBER);
    if is_in_range { Ok(numbers) } else { Err(format!("{key} holds a number that is not finite, or lies beyond 1e9")) }
}

/// Each item by its name, or by its index if it has none or repeats an earlier one.
fn named<'a, T>(names: impl Iterator<Item = Option<&'a str>>, items: Vec<T>) -> Table<T> {
    let mut taken = rustc_hash::FxHashSet::default();
    let own = names.map(|name| {
        name.filter(|name| !name.trim().is_empty()).map(Name::new).filter(|name| taken.insert(name.clone()))
    });
    let own: Vec<_> = own.collect();
    let by_index = |index: usize| {
        (0..).map(|tail| Name::from(format!("{index}{}", "_".repeat(tail)))).find(|name| !taken.contains(name))
    };
    own.into_iter().enumerate().filter_map(|(index, name)| name.or_else(|| by_index(index))).zip(items).collect()
}
