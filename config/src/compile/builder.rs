//! Builds one template. Its parts are in the files beside this one.

use super::lint::Mentions;
use super::{Compiler, KeyPlace};
use crate::doc::{At, Decoder, Doc, fields_of};
use crate::limits::MAX_VAR_BYTES;
use crate::model::{self, Collapse};
use crate::{Code, Keyboard, MaterialId, Name, Problem, Span, Template, TemplateId};

/// An object or prefab that is being compiled.
pub struct Builder<'a, 'b> {
    /// The scene that it is part of.
    pub compiler: &'a mut Compiler<'b>,
    /// Its keys, but for those of the systems.
    pub spec: &'a model::Object,
    /// What has been compiled of it so far.
    pub template: Template,
    /// What it names that can only be checked once the whole scene is known.
    pub mentions: Mentions,
    /// Whether a mesh was refused, so that what it would have held is not reported missing too.
    pub has_lost_mesh: bool,
    /// Whether a system will pose its models, so that their joints need handles.
    pub wants_joints: bool,
}

/// Compiles the merged keys of an object or prefab. After a problem the template is only fit for finding more.
pub(super) fn build(compiler: &mut Compiler<'_>, doc: &Doc, prefab: Option<&Name>) -> TemplateId {
    let id = TemplateId::at(compiler.templates.len());
    let (expanded, imported) = super::import::expand(compiler, doc).unzip();
    let doc = expanded.as_ref().unwrap_or(doc);
    let vocabulary = compiler.vocabulary;
    let [object_keys, node_keys, state_keys] =
        [KeyPlace::Object, KeyPlace::Node, KeyPlace::State].map(|place| vocabulary.keys(place));
    let other_keys = [fields_of::<model::Node>(), node_keys, &["prefab"], object_keys].concat();
    let nested_keys = &[[fields_of::<model::Node>(), node_keys], [fields_of::<model::State>(), state_keys]];
    let decoder = Decoder { other_keys: &other_keys, nested_keys, ..Decoder::default() };
    let spec: model::Object = decoder.decode(doc, "object", &mut compiler.problems).unwrap_or_default();
    let template = Template {
        prefab: prefab.cloned(),
        base: prefab.cloned(),
        auto_detect_cycles: spec.auto_detect_cycles.unwrap_or(true),
        remote_max_distance: spec.remote_max_distance,
        allows_child_interactions: spec.allow_child_interactions.unwrap_or(true),
        collapses: spec.collapse == Collapse::Always || (spec.collapse == Collapse::FromSettings && compiler.collapses),
        replicates_actions: spec.replicate_actions.unwrap_or(true),
        point_offset: spec.point_offset.into(),
        vars: spec.vars.clone(),
        persists: spec.persist,
        level: compiler.level,
        ..Template::default()
    };
    let mut builder = Builder {
        compiler,
        spec: &spec,
        template,
        mentions: Mentions::default(),
        has_lost_mesh: doc.get("import").is_some() && expanded.is_none(),
        wants_joints: false,
    };
    let at = At::new(doc);
    let (node_tags, hidden_parts) = builder.nodes(doc, id, &imported.unwrap_or_default());
    for system in vocabulary.hooks() {
        system.after_nodes(&mut builder, &at);
    }
    let is_tagged =
        node_tags.iter().any(|(node, tag, _)| *node == crate::NodeIndex::ROOT && !tag.identities.is_empty());
    builder.rigs(is_tagged, &hidden_parts);
    builder.states(&at);
    builder.groups(&at);
    builder.cycles(&at);
    builder.points(&node_tags);
    builder.template.on_start = builder.tags(&spec.on_start, &at.key("on_start"));
    builder.compiler.require(spec.remote_max_distance >= 0.0, &at, "remote_max_distance", "0 or more metres");
    for (name, value) in &spec.vars {
        let fits = !matches!(value, crate::Var::Text(text) if text.len() > MAX_VAR_BYTES);
        builder.compiler.require(
            fits,
            &at.key("vars"),
            name.as_str(),
            &format!("at most {MAX_VAR_BYTES} bytes of text"),
        );
    }
    builder.public_vars(&at.key("public_vars"));
    builder.keyboard(&at);
    builder.mark_typing(&node_tags);
    for system in vocabulary.hooks() {
        system.object(&mut builder, &at);
    }
    for system in vocabulary.hooks() {
        system.after_object(&mut builder, &at);
    }
    builder.interactor(&at.key("interactor"));
    let Builder { mut template, mut mentions, .. } = builder;
    template.shrink_to_fit();
    mentions.rival_actions(&template, &at.key("groups"));
    compiler.merged_values += doc.size() + template.nodes.len();
    if compiler.is_exhausted() {
        let message = "the scene copies its prefabs and imports too often";
        let help = "an object or prefab with more keys than `prefab`, `parent` and its pose is a whole copy; give fewer of them more";
        compiler.problems.push(Problem::new(Code::Limit, doc.span, message).help(help));
    }
    compiler.templates.push(template);
    compiler.mentions.push(mentions);
    id
}

impl Builder<'_, '_> {
    /// Reports a fault, with its remedy.
    pub fn refuse(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.compiler.problems.push(Problem::new(code, span, message).help(help));
    }

    pub(super) fn materials<C: FromIterator<MaterialId>>(&mut self, names: &[Name], at: &At<'_>) -> C {
        let find = |(slot, name): (usize, &Name)| {
            let known = &self.compiler.materials;
            let key = self.compiler.material_aliases.get(name).unwrap_or(name);
            let found =
                known.get_index_of(key).map(MaterialId::at).or(name.as_str().is_empty().then_some(MaterialId::OWN));
            if found.is_none() {
                let help = super::advise(
                    &self.compiler.problems,
                    name.as_str(),
                    known.keys().map(Name::as_str),
                    "declare it under `[materials]`",
                );
                self.refuse(Code::UnknownName, at.item(slot).span(), format!("there is no material `{name}`"), help);
            }
            found
        };
        names.iter().enumerate().filter_map(find).collect()
    }

    /// A label or a hint. In a scene with languages it is the id of a message, whose values are the object's variables.
    pub(super) fn phrase(&mut self, text: &str, span: Span) -> std::sync::Arc<str> {
        if self.compiler.locales.tags().len() > 0 {
            self.mentions.messages.push((text.to_owned(), span));
            super::locales::check_values(&self.compiler.locales, text, &self.spec.vars, &mut self.mentions.warnings);
        }
        text.into()
    }

    fn public_vars(&mut self, at: &At<'_>) {
        for (position, name) in self.spec.public_vars.iter().enumerate() {
            let span = at.item(position).span();
            self.template.public_vars.extend(self.compiler.find(
                &self.spec.vars,
                name,
                span,
                "this object has no variable",
            ));
        }
    }

    fn keyboard(&mut self, at: &At<'_>) {
        let spec = self.spec;
        let commands = spec
            .key_commands
            .iter()
            .filter_map(|(key, text)| Some((key.clone(), self.tag(text, &at.key("key_commands").key(key.as_str()))?)));
        let commands: model::Table<_> = commands.collect();
        let verb = spec.key_action_group.clone().unwrap_or_else(|| "Key".into());
        if spec.key_action_group.is_some() {
            self.own_verb(&verb, at.key("key_action_group").span());
        }
        if spec.typeable {
            self.mentions.own_verbs.push(verb.clone());
            let prefix = spec.key_target_prefix.clone().unwrap_or_else(|| "Key_".to_owned());
            let needs_verb = |node: &Name| {
                node.as_str().strip_prefix(&prefix).is_some_and(|key| !commands.contains_key(&Name::new(key)))
            };
            if self.template.verb_named(&verb).is_none() && self.template.node_names().any(needs_verb) {
                let problem = Problem::new(
                    Code::NoMatch,
                    at.key("typeable").key_span(),
                    format!("its keys run `{verb}`, which this object does not have"),
                );
                self.mentions.warnings.push(problem.help("declare that group, or name another in `key_action_group`"));
            }
            let variable = spec.key_variable.as_ref().and_then(|name| {
                let found = self.compiler.find(
                    &spec.vars,
                    name,
                    at.key("key_variable").span(),
                    "this object has no variable",
                )?;
                let is_text = matches!(spec.vars[found as usize], crate::Var::Text(_));
                self.compiler.require(is_text, at, "key_variable", "the name of a variable that holds text");
                Some(found)
            });
            self.template.keyboard = Some(Keyboard { verb, prefix, variable, commands });
        } else if !commands.is_empty() || spec.key_variable.is_some() {
            let key = if commands.is_empty() { "key_variable" } else { "key_commands" };
            let problem = Problem::new(Code::Unused, at.key(key).key_span(), "this object takes no keys");
            self.mentions.warnings.push(problem.help("add `typeable = true`"));
        }
    }

    fn interactor(&mut self, at: &At<'_>) {
        let Some(spec) = &self.spec.interactor else { return };
        self.compiler.require(spec.range > 0.0, at, "range", "a number above 0");
        self.compiler.require(
            spec.view_angle > 0.0 && spec.view_angle <= 360.0,
            at,
            "view_angle",
            "above 0 and up to 360",
        );
        self.compiler.require(spec.grab_mass >= 0.0, at, "grab_mass", "0 or more kilograms");
        self.compiler.require(spec.hold_distance > 0.0, at, "hold_distance", "metres above 0");
        let is_valid = (0.0..=crate::limits::MAX_SPEED).contains(&spec.throw_speed);
        self.compiler.require(is_valid, at, "throw_speed", "metres a second, from 0 to 400");
        let needs_camera =
            ["direction_source", "view_mode", "focus_trigger"].into_iter().find_map(|key| at.doc().entry(key));
        if let Some(entry) = needs_camera.filter(|_| !self.template.is_controlled) {
            let problem = Problem::new(
                Code::Unused,
                entry.key_span,
                format!("`{}` does nothing without a controller", entry.key),
            );
            self.mentions.warnings.push(problem.help("give the object a `controller`"));
        }
        self.template.interactor = Some(Box::new(spec.clone()));
    }
}
