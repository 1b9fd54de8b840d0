//! The commands of keyframes, groups and rules.

use std::sync::Arc;

use super::builder::Builder;
use crate::command::{AnyCommand, Attach, Execute, ExecuteTags, ReloadScene, SetVar, Spawn, Stop, StoredCommand};
use crate::doc::{At, Doc, Entry, Value};
use crate::tag::{Address, Gate, Tag};
use crate::{Code, Name, Problem, suggest};

impl Builder<'_, '_> {
    /// Compiles the list of commands at `at`, which was decoded as `listed`.
    pub fn commands(&mut self, listed: &[serde::de::IgnoredAny], at: &At<'_>) -> Vec<Arc<StoredCommand>> {
        let written = if listed.is_empty() { &[] } else { at.doc().items() };
        written.iter().filter_map(|doc| self.command(doc)).collect()
    }

    fn command(&mut self, written: &Doc) -> Option<Arc<StoredCommand>> {
        let (mut doc, vocabulary) = (written.clone(), self.compiler.vocabulary);
        let needs_object = doc.get("cmd").and_then(Doc::as_str).is_some_and(|name| {
            let spawns = name.eq_ignore_ascii_case("join") && self.compiler.has_players;
            (vocabulary.needs_object(name) && !spawns) || name.eq_ignore_ascii_case("noise")
        });
        if let (true, Value::Table(entries)) = (needs_object && written.get("object").is_none(), &mut doc.value) {
            let doc = Doc { span: written.span, value: Value::Text("#Self".into()) };
            entries.push(Entry { key: "object".into(), key_span: written.span, doc });
        }
        // A keyframe hands its instigator on unless it names another.
        if doc.get("instigator").and_then(Doc::as_str).is_some_and(|name| name.eq_ignore_ascii_case("#Actor")) {
            doc.remove("instigator");
        }
        let mut command = vocabulary.decode_command(&doc, &mut self.compiler.problems)?;
        if command.name() == "play_sound" && doc.get("sound").and_then(Doc::as_str).is_some() {
            // The path is written from this file, and played from the scene's folder.
            let (path, mut sound) = (self.compiler.sound(&At::new(&doc).key("sound"))?, doc.remove("sound")?);
            sound.doc.value = Value::Text((*path).into());
            doc.merge(&Doc::table(doc.span, vec![sound]));
            command = vocabulary.decode_command(&doc, &mut Vec::new())?;
        }
        let at = At::new(&doc);
        if command.get::<ReloadScene>().is_some() {
            self.refuse(Code::BadValue, doc.span, "only the host can reload the scene", "remove it");
        }
        if let Some(key) = command.fields().out_of_range_field() {
            self.compiler.require(false, &at, key, "finite numbers between -1e9 and 1e9");
        }
        if ["play_sound", "set_bus_volume"].contains(&command.name()) {
            self.compiler.bus(doc.get("bus").and_then(Doc::as_str).map(Name::new).as_ref(), &at);
        }
        let name_at = |key| doc.get(key).and_then(|value| Some((Name::new(value.as_str()?), value.span)));
        match command.name() {
            "change_level" => self.mentions.levels.extend(name_at("level").map(|level| (level, name_at("entry")))),
            "set_text" => self.mentions.messages.extend(name_at("message").map(|(id, span)| (id.to_string(), span))),
            _ => {}
        }
        if let Some(spawn) = command.get::<Spawn>() {
            self.mentions.prefabs.push((spawn.prefab.clone(), at.key("prefab").span()));
        }
        match command.get::<Attach>().map(|attach| &attach.parent) {
            Some(parent) if parent.as_str().starts_with(['#', '%']) => {
                _ = self.address(parent.as_str(), &at.key("parent"))
            }
            parent => self.mentions.objects.extend(parent.map(|parent| (parent.clone(), at.key("parent").span()))),
        }
        match command.object() {
            Some(object) if *object == "#Self" => self.check_own_command(&*command, &at),
            object => {
                if let Some(address) = object.map(Name::as_str).filter(|name| name.starts_with(['#', '%'])) {
                    self.address(address, &at.key("object"));
                } else if let Some(set) = command.get::<SetVar>() {
                    self.mentions.objects.push((set.object.clone(), at.key("object").span()));
                }
                self.check_foreign_command(&*command, &at);
            }
        }
        Some(Arc::new(StoredCommand::new(command)))
    }

    fn check_own_variable(&mut self, set: &SetVar, at: &At<'_>) {
        let Some(declared) = self.spec.vars.get(&set.name) else {
            let help = suggest(set.name.as_str(), self.spec.vars.keys().map(Name::as_str), "declare it in `vars`");
            let message = format!("this object has no variable `{}`", set.name);
            return self.refuse(Code::UnknownName, at.key("name").span(), message, help);
        };
        if let Err(message) = set.applied_to(declared) {
            let problem = Problem::new(Code::BadValue, at.key("value").span(), message);
            self.mentions.warnings.push(problem.help("give a value of the variable's type"));
        }
    }

    fn check_own_command(&mut self, command: &dyn AnyCommand, at: &At<'_>) {
        if let Some(execute) = command.get::<Execute>() {
            let target = execute.target.as_ref().and_then(|target| self.address(target, &at.key("target")));
            let delegates = target.and_then(|target| target.split_delegation()).map(|(delegates, _)| delegates);
            if let (Some(verb), Some(_)) = (&execute.action, &delegates) {
                return self.mentions.foreign_verbs.push((verb.clone(), delegates, at.span()));
            }
        } else if let Some(execute) = command.get::<ExecuteTags>() {
            self.tags(&execute.tags, &at.key("tags"));
        } else if let Some(target) = command.get::<Stop>().and_then(|stop| stop.target.as_ref()) {
            self.address(target, &at.key("target"));
        } else if let Some(set) = command.get::<SetVar>() {
            self.check_own_variable(set, at);
        }
        let key = match command.name() {
            "execute" => Some("action"),
            "stop" | "seek" | "complete" | "veto" => Some("group"),
            "set_cycle" | "detect_cycle" => Some("cycle"),
            _ => None,
        };
        let verb = key.and_then(|key| Some((at.doc().get(key)?.as_str()?, key)));
        // A run's key begins with its verb.
        if let Some((verb, key)) = verb.and_then(|(verb, key)| Some((verb.split(':').next()?, key))) {
            self.own_verb(&verb.into(), at.key(key).span());
        }
    }

    /// The other object may not exist yet, so only the grammar can be checked.
    fn check_foreign_command(&mut self, command: &dyn AnyCommand, at: &At<'_>) {
        let (mut verbs, mut targets) = (Vec::new(), Vec::new());
        if let Some(execute) = command.get::<Execute>() {
            verbs.extend(execute.action.clone());
            targets.extend(
                execute
                    .target
                    .as_ref()
                    .and_then(|text| self.parsed(Address::parse(text), &at.key("target")))
                    .map(Arc::new),
            );
        }
        if let Some(execute) = command.get::<ExecuteTags>() {
            for (index, text) in execute.tags.iter().enumerate() {
                let tag = self.parsed(Tag::parse(text).and_then(Tag::runnable), &at.key("tags").item(index));
                for clause in tag.unwrap_or_default().clauses {
                    verbs.push(clause.verb.clone());
                    targets.extend(clause.targets.iter().cloned());
                    self.mentions.foreign_addresses.extend(clause.gates.iter().filter_map(Gate::address).cloned());
                }
            }
        }
        self.mentions.has_foreign_commands |= targets.iter().any(|target| target.leaves_object());
        self.mentions.foreign_addresses.extend(targets.iter().map(|target| Address::clone(target)));
        self.mentions.foreign_verbs.extend(verbs.into_iter().map(|verb| (verb, None, at.span())));
    }
}
