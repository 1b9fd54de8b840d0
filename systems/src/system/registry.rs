//! Every kind of system that this program has: the built-in ones, and those that the host has registered.

use std::any::TypeId;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::erased::{ByName, Exact};
use super::{AnySaved, AnyState, KeyCompiler, SceneRef, System};
use crate::protocol::{HostProtocol, ObjectView, command_names, event_names};

/// The started systems of a world are the bits of one word.
const MAX_SYSTEMS: usize = u64::BITS as usize;

/// The names of the other parts of the hash, of `query`'s other subject, and of paint's part in older saves.
const RESERVED: [&str; 5] = ["actors", "texts", "scheduler", "scene", "paints"];

type DecodeState = fn(&[u8]) -> postcard::Result<(Arc<dyn AnyState>, &[u8])>;
type DecodeSaved = fn(&mut &[u8]) -> Result<Arc<dyn AnySaved>, rmp_serde::decode::Error>;

/// What is known of a system without an instance of it.
pub(crate) struct Kind {
    pub name: &'static str,
    pub version: u32,
    pub type_id: TypeId,
    pub can_veto: bool,
    pub is_needed: fn(SceneRef<'_>) -> bool,
    /// The system's state at the start of a scene.
    pub initial: fn() -> Arc<dyn AnySaved>,
    /// Each takes a state off the front of some bytes.
    pub decode_state: DecodeState,
    pub decode_saved: DecodeSaved,
    pub(super) keys: Box<dyn KeyCompiler>,
    /// Present unless it is built in.
    pub host: Option<HostProtocol>,
}

impl Kind {
    fn of<S: System>(host: Option<HostProtocol>) -> Self {
        Self {
            name: S::NAME,
            version: S::VERSION,
            type_id: TypeId::of::<S>(),
            can_veto: S::CAN_VETO,
            is_needed: S::is_needed,
            initial: || Arc::new(ByName::<S>(S::Saved::default())),
            decode_state: |bytes| {
                let (state, rest) = postcard::take_from_bytes(bytes)?;
                Ok((Arc::new(Exact::<S>(state)), rest))
            },
            decode_saved: |bytes| Ok(Arc::new(ByName::<S>(rmp_serde::from_read(bytes)?))),
            keys: S::key_compiler(),
            host,
        }
    }
}

macro_rules! kinds {
    ($($folder:ident::$System:ident,)*) => {
        /// An array, so that a host's leak checker finds nothing on the heap at exit.
        static BUILT_IN: LazyLock<[Kind; [$(stringify!($System)),*].len()]> =
            LazyLock::new(|| [$(Kind::of::<crate::$folder::$System>(None)),*]);
    };
}
with_systems!(kinds);

/// Sorted by name, so that the order of registering changes nothing. A list is leaked when it is replaced, which is rare.
static REGISTERED: RwLock<&[&Kind]> = RwLock::new(&[]);

fn registered() -> &'static [&'static Kind] {
    *REGISTERED.read().unwrap_or_else(PoisonError::into_inner)
}

/// Every kind, in the order of their turns.
pub(crate) fn all_kinds() -> impl Iterator<Item = &'static Kind> {
    registered().iter().copied().chain(BUILT_IN.iter())
}

pub(crate) fn kind_named(name: &str) -> Option<&'static Kind> {
    all_kinds().find(|kind| kind.name == name)
}

pub(crate) fn host_protocols() -> impl Iterator<Item = &'static HostProtocol> {
    registered().iter().filter_map(|kind| kind.host.as_ref())
}

/// The version of the system of this name, if the program has one.
pub fn registered_version(name: &str) -> Option<u32> {
    kind_named(name).map(|kind| kind.version)
}

/// The name of a system that this program has, as text that lasts.
pub fn registered_name(name: &str) -> Option<&'static str> {
    kind_named(name).map(|kind| kind.name)
}

/// Whether scene files or the answer to a query use `name` as a key already.
fn is_key(name: &str) -> bool {
    let (scene, view) = (super::scene_schema().to_value(), schemars::schema_for!(ObjectView).to_value());
    [&scene, &scene["$defs"]["ObjectFile"], &view].iter().any(|schema| schema["properties"].get(name).is_some())
}

/// Why a system cannot join those that there are, if it cannot.
fn conflict(name: &'static str, protocol: &HostProtocol) -> Option<String> {
    let is_plain = |word: &str| {
        word.starts_with(|letter: char| letter.is_ascii_lowercase())
            && word.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'))
    };
    let mut words = [name].into_iter().chain(protocol.command_names()).chain(protocol.event_names());
    if let Some(word) = words.find(|word| !is_plain(word)) {
        return Some(format!("`{word}` is not in snake case; rename it, or give serde `rename_all = \"snake_case\"`"));
    }
    let taken = (kind_named(name).is_some() || RESERVED.contains(&name) || is_key(name)).then_some(name);
    let taken = taken
        .or_else(|| protocol.command_names().find(|own| command_names().any(|other| other == *own)))
        .or_else(|| protocol.event_names().find(|own| event_names().contains(own)));
    let is_full = all_kinds().count() == MAX_SYSTEMS;
    taken
        .map(|word| format!("the name `{word}` is taken; choose another"))
        .or_else(|| is_full.then(|| format!("there are {MAX_SYSTEMS} systems already; merge some")))
}

/// Adds a system to this program, for every scene that is opened from now on. A second call for it does nothing.
pub fn register<S: System<Command: DeserializeOwned + JsonSchema>>() -> Result<(), String> {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    if registered().iter().any(|kind| kind.type_id == TypeId::of::<S>()) {
        return Ok(());
    }
    let refuse = |why| format!("the system `{}` cannot be registered: {why}", S::NAME);
    let protocol = HostProtocol::of::<S>().map_err(refuse)?;
    if let Some(why) = conflict(S::NAME, &protocol) {
        return Err(refuse(why));
    }
    let mut kinds = registered().to_vec();
    kinds.push(Box::leak(Box::new(Kind::of::<S>(Some(protocol)))));
    kinds.sort_by_key(|kind| kind.name);
    *REGISTERED.write().unwrap_or_else(PoisonError::into_inner) = kinds.leak();
    Ok(())
}
