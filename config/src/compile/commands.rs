//! The commands of keyframes.

use std::sync::Arc;

use super::builder::Builder;
use crate::doc::{At, Doc, Entry, Value};
use crate::tag::{Address, Gate, Tag};
use crate::{Code, Command, Name, Problem, suggest};

impl Builder<'_, '_> {
    pub fn command(&mut self, written: &Doc) -> Option<Arc<Command>> {
        let mut doc = written.clone();
        let needs_object = doc.get("cmd").and_then(Doc::as_str).is_some_and(Command::needs_object);
        if let (true, Value::Table(entries)) = (needs_object && written.get("object").is_none(), &mut doc.value) {
            let doc = Doc { span: written.span, value: Value::Text("#Self".into()) };
            entries.push(Entry { key: "object".into(), key_span: written.span, doc });
        }
        // A keyframe hands its instigator on unless it names another.
        if doc.get("instigator").and_then(Doc::as_str).is_some_and(|name| name.eq_ignore_ascii_case("#Actor")) {
            doc.remove("instigator");
        }
        let (mut command, at) = (Command::decode(&doc, &[], &mut self.compiler.problems)?, At::new(&doc));
        if command.is_read() {
            self.refuse(Code::BadValue, doc.span, "nothing would see the answer to this read", "remove it");
        }
        if let Command::ReloadScene(_) = command {
            self.refuse(Code::BadValue, doc.span, "only the host can reload the scene", "remove it");
        }
        if let Some(key) = command.out_of_range_field() {
            self.compiler.require(false, &at, key, "finite numbers between -1e9 and 1e9");
        }
        if let Command::PlaySound(crate::command::PlaySound { sound: Some(path), .. }) = &mut command {
            *path = self.compiler.sound(&at.key("sound"))?.to_string();
        }
        if let Command::PlaySound(crate::command::PlaySound { bus: Some(bus), .. })
        | Command::SetBusVolume(crate::command::SetBusVolume { bus, .. }) = &command
        {
            self.compiler.bus(Some(bus), &at);
        }
        if let Command::Spawn(spawn) = &command {
            self.mentions.prefabs.push((spawn.prefab.clone(), at.key("prefab").span()));
        }
        match command.object() {
            Some(object) if *object == "#Self" => self.check_own_command(&command, &at),
            object => {
                if let Some(address) = object.map(Name::as_str).filter(|name| name.starts_with(['#', '%'])) {
                    self.address(address, &at.key("object"));
                } else if let Command::SetVar(set) = &command {
                    self.mentions.objects.push((set.object.clone(), at.key("object").span()));
                }
                self.check_foreign_command(&command, &at);
            }
        }
        Some(Arc::new(command))
    }

    fn check_own_command(&mut self, command: &Command, at: &At<'_>) {
        let verb = match command {
            Command::Execute(execute) => {
                let target = execute.target.as_ref().and_then(|target| self.address(target, &at.key("target")));
                let delegates = target.and_then(|target| target.split_delegation()).map(|(delegates, _)| delegates);
                if let (Some(verb), Some(_)) = (&execute.action, &delegates) {
                    return self.mentions.foreign_verbs.push((verb.clone(), delegates, at.span()));
                }
                execute.action.as_ref().map(|verb| (verb, "action"))
            }
            Command::ExecuteTags(execute) => return drop(self.tags(&execute.tags, &at.key("tags"))),
            Command::Stop(stop) => {
                stop.target.iter().for_each(|target| drop(self.address(target, &at.key("target"))));
                stop.group.as_ref().map(|group| (group, "group"))
            }
            Command::Seek(seek) => Some((&seek.group, "group")),
            Command::Complete(complete) => Some((&complete.group, "group")),
            Command::Veto(veto) => Some((&veto.group, "group")),
            Command::SetCycle(set) => Some((&set.cycle, "cycle")),
            Command::DetectCycle(detect) => Some((&detect.cycle, "cycle")),
            Command::SetVar(set) if !self.spec.vars.contains_key(&set.name) => {
                let help = suggest(set.name.as_str(), self.spec.vars.keys().map(Name::as_str), "declare it in `vars`");
                let message = format!("this object has no variable `{}`", set.name);
                return self.refuse(Code::UnknownName, at.key("name").span(), message, help);
            }
            Command::SetVar(set) => {
                if let Err(message) = set.applied_to(&self.spec.vars[&set.name]) {
                    let problem = Problem::new(Code::BadValue, at.key("value").span(), message);
                    self.mentions.warnings.push(problem.help("give a value of the variable's type"));
                }
                None
            }
            _ => None,
        };
        // A run's key begins with its verb.
        if let Some((verb, key)) = verb.and_then(|(verb, key)| Some((verb.as_str().split(':').next()?, key))) {
            self.own_verb(&verb.into(), at.key(key).span());
        }
    }

    /// The other object may not exist yet, so only the grammar can be checked.
    fn check_foreign_command(&mut self, command: &Command, at: &At<'_>) {
        let (mut verbs, mut targets) = (Vec::new(), Vec::new());
        match command {
            Command::Execute(execute) => {
                verbs.extend(execute.action.clone());
                targets.extend(
                    execute
                        .target
                        .as_ref()
                        .and_then(|text| self.parsed(Address::parse(text), &at.key("target")))
                        .map(Arc::new),
                );
            }
            Command::ExecuteTags(execute) => {
                for (index, text) in execute.tags.iter().enumerate() {
                    let tag = self.parsed(Tag::parse(text).and_then(Tag::runnable), &at.key("tags").item(index));
                    for clause in tag.unwrap_or_default().clauses {
                        verbs.push(clause.verb.clone());
                        targets.extend(clause.targets.iter().cloned());
                        self.mentions.foreign_addresses.extend(clause.gates.iter().filter_map(Gate::address).cloned());
                    }
                }
            }
            _ => {}
        }
        self.mentions.has_foreign_commands |= targets.iter().any(|target| target.leaves_object());
        self.mentions.foreign_addresses.extend(targets.iter().map(|target| Address::clone(target)));
        self.mentions.foreign_verbs.extend(verbs.into_iter().map(|verb| (verb, None, at.span())));
    }
}
