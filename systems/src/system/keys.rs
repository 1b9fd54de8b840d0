//! How a system's keys are declared, decoded and compiled.

use std::any::TypeId;
use std::marker::PhantomData;

use cuework_config::KeyHooks;
use cuework_config::compile::{Builder, Compiler, KeyPlace};
use cuework_config::doc::{At, Decoder, fields_of};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, json_schema, schema_for};
use serde::de::DeserializeOwned;

use super::{KeyCheck, System};

/// Some keys of one kind of table.
pub struct KeySet {
    pub(super) place: KeyPlace,
    pub(super) names: Vec<&'static str>,
    /// The schema of a table that has just these keys.
    pub(super) schema: Box<dyn Fn() -> Schema>,
}

impl KeySet {
    /// The fields of the struct `T`.
    pub(crate) fn of<T: DeserializeOwned + JsonSchema>(place: KeyPlace) -> Self {
        Self { place, names: fields_of::<T>().to_vec(), schema: Box::new(|| schema_for!(T)) }
    }

    /// One key whose value is a `T`, unless that is `()`.
    fn table<T: JsonSchema + 'static>(place: KeyPlace, name: &'static str) -> Option<Self> {
        let schema = move || {
            let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
            json_schema!({ "properties": { (name): settings.into_generator().subschema_for::<T>() } })
        };
        (TypeId::of::<T>() != TypeId::of::<()>()).then(|| Self { place, names: vec![name], schema: Box::new(schema) })
    }
}

/// A system's keys, and the hooks that compile them.
pub trait KeyCompiler: KeyHooks + Send + Sync {
    /// The keys that the hooks read.
    fn declared(&self) -> Vec<KeySet>;
}

/// Decodes those keys of the table at `at` that are fields of `T`.
pub(crate) fn decode_keys<T: DeserializeOwned + Default>(compiler: &mut Compiler<'_>, at: &At<'_>) -> T {
    let (doc, fields) = (at.doc(), fields_of::<T>());
    if !doc.entries().iter().any(|entry| fields.contains(&entry.key.as_str())) {
        return T::default();
    }
    let own = doc.filtered(|key| fields.contains(&key));
    Decoder::default().decode(&own, "table", &mut compiler.problems).unwrap_or_default()
}

/// A system's table in the scene.
pub(super) struct SettingsOf<S: System>(pub S::Settings);

/// A system's table in an object.
pub(super) struct KeysOf<S: System>(pub S::Keys);

/// A template's table for the system `S`, if it has one.
pub(crate) fn keys_of<S: System>(template: &cuework_config::Template) -> Option<&S::Keys> {
    template.keys::<KeysOf<S>>().map(|keys| &keys.0)
}

/// The keys of a system that has one table under its name in the scene, and one in an object.
pub(super) struct Tables<S>(pub PhantomData<S>);

impl<S: System> KeyCompiler for Tables<S> {
    fn declared(&self) -> Vec<KeySet> {
        let sets = [
            KeySet::table::<S::Settings>(KeyPlace::Scene, S::NAME),
            KeySet::table::<S::Keys>(KeyPlace::Object, S::NAME),
        ];
        sets.into_iter().flatten().collect()
    }
}

fn decode_table<T: DeserializeOwned + 'static>(name: &str, compiler: &mut Compiler<'_>, at: &At<'_>) -> Option<T> {
    let doc = at.doc().get(name).filter(|_| TypeId::of::<T>() != TypeId::of::<()>())?;
    Decoder::default().decode(doc, name, &mut compiler.problems)
}

impl<S: System> KeyHooks for Tables<S> {
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        if let Some(settings) = decode_table(S::NAME, compiler, at) {
            compiler.settings.insert(SettingsOf::<S>(settings));
        }
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        if let Some(mut keys) = decode_table(S::NAME, builder.compiler, at) {
            KeyCheck::with(S::NAME, builder, at, |check| S::check_keys(&mut keys, check));
            builder.template.system_keys.insert(KeysOf::<S>(keys));
        }
    }
}
