//! Parses the tags, gates and addresses in a template, and checks what they name on the object itself.

use std::sync::Arc;

use super::builder::Builder;
use super::lint::{Mention, Role};
use crate::doc::At;
use crate::tag::{Address, Gate, Scope, Tag, TagError, Tags, Token, tokens};
use crate::{Code, GroupIndex, Name, NodeIndex, Problem, Span, suggest};

impl Builder<'_, '_> {
    pub(super) fn parsed<T>(&mut self, result: Result<T, TagError>, at: &At<'_>) -> Option<T> {
        result.map_err(|error| self.refuse(Code::BadTag, at.span_of(error.range), error.message, error.help)).ok()
    }

    /// Parses and checks a list of tags.
    pub fn tags(&mut self, texts: &[String], at: &At<'_>) -> Tags {
        texts.iter().enumerate().filter_map(|(index, text)| self.tag(text, &at.item(index))).collect()
    }

    /// A tag that is there to be run. Spaces may stand for parts of the string at `at` that are not the tag's.
    pub(super) fn tag(&mut self, text: &str, at: &At<'_>) -> Option<Arc<Tag>> {
        let tag = self.parsed(Tag::parse(text).and_then(Tag::runnable), at)?;
        self.check_tag(&tag, NodeIndex::ROOT, at);
        Some(Arc::new(tag))
    }

    /// `anchor` is the node that carries it.
    pub(super) fn check_tag(&mut self, tag: &Tag, anchor: NodeIndex, at: &At<'_>) {
        self.mentions.clauses.extend(tag.clauses.iter().map(|clause| (clause.clone(), anchor)));
        let mut clauses = tag.clauses.iter();
        for (index, (range, word)) in tokens(&tag.text).enumerate() {
            let span = at.span_of(range);
            match Token::parse(word, index == 0) {
                Ok(Token::Verb(_, verb)) => {
                    let Some(clause) = clauses.next() else { continue };
                    let delegated = clause.targets.iter().filter_map(|target| target.split_delegation());
                    let delegates: Vec<_> = delegated.map(|(delegates, _)| delegates).collect();
                    if delegates.len() < clause.targets.len().max(1) {
                        self.own_verb(&verb, span);
                    }
                    self.mentions.contradictions(&clause.gates, &self.template, at.span());
                    self.mentions.foreign_verbs.extend(delegates.into_iter().map(|to| (verb.clone(), Some(to), span)));
                }
                Ok(Token::Address(_)) if word.starts_with('(') && self.template.node_named(&word.into()).is_none() => {
                    let help = r#"give the group `label = "…"`; only a cycle's step takes one in parentheses"#;
                    return self.refuse(Code::BadTag, span, "a tag cannot have a label", help);
                }
                Ok(Token::Address(address)) if clauses.len() < tag.clauses.len() => {
                    self.mention(address, Role::Target, span)
                }
                Ok(Token::Gate(gate)) => self.mention_gate(&gate, None, span),
                _ => {}
            }
        }
    }

    /// Checks that this object has the verb.
    pub fn own_verb(&mut self, verb: &Name, span: Span) {
        let spec = self.spec;
        self.mentions.own_verbs.push(verb.clone());
        if !spec.cycles.contains_key(verb) && !spec.groups.contains_key(verb) {
            let known = spec.cycles.keys().chain(spec.groups.keys()).map(Name::as_str);
            let help = suggest(verb.as_str(), known, "declare it in `groups`; write `=Name` for a tag that only names");
            self.refuse(Code::UnknownName, span, format!("this object has no group or cycle `{verb}`"), help);
        }
    }

    /// Parses and checks a gate. `of` is the group whose own it is.
    pub fn gate(&mut self, text: &str, at: &At<'_>, of: Option<GroupIndex>) -> Option<Gate> {
        let gate = self.parsed(Gate::parse(text), at)?;
        self.mention_gate(&gate, of, at.span());
        Some(gate)
    }

    /// [`Builder::gate`] for a list.
    pub fn gates(&mut self, texts: &[String], at: &At<'_>, of: Option<GroupIndex>) -> Vec<Gate> {
        let gates: Vec<Gate> =
            texts.iter().enumerate().filter_map(|(index, text)| self.gate(text, &at.item(index), of)).collect();
        if gates.len() > 1 {
            self.mentions.contradictions(&gates, &self.template, at.span());
        }
        gates
    }

    /// Parses and checks the address of a target.
    pub fn address(&mut self, text: &str, at: &At<'_>) -> Option<Address> {
        let address = self.parsed(Address::parse(text), at)?;
        self.mention(address.clone(), Role::Target, at.span());
        Some(address)
    }

    fn mention_gate(&mut self, gate: &Gate, of: Option<GroupIndex>, span: Span) {
        self.mentions.has_sides |= gate.address().is_none();
        if let Some(address) = gate.address() {
            self.mention(address.clone(), Role::Gate(of), span);
        }
    }

    /// Checks the hops that stay on this object, and leaves the rest for when every object is known.
    fn mention(&mut self, address: Address, role: Role, span: Span) {
        let mut found = vec![None];
        for hop in address.hops.iter().take_while(|hop| matches!(hop.scope, Scope::Node(_) | Scope::TaggedNode(_))) {
            let nodes: Vec<_> = found.iter().flat_map(|&under| self.template.find_nodes(&hop.scope, under)).collect();
            found = found.iter().flat_map(|&under| self.template.follow(hop, under)).map(Some).collect();
            let model = nodes.iter().find_map(|&node| self.template.node(node).skeleton());
            let (name, template) = (hop.scope.name(), &self.template);
            let (what, known): (_, Vec<_>) = match &hop.scope {
                _ if !found.is_empty() => continue,
                _ if !nodes.is_empty() && self.has_lost_mesh => return,
                _ if !nodes.is_empty() => {
                    let file = model.map_or("a node with no glTF mesh".to_owned(), |drawn| format!("`{}`", drawn.path));
                    (
                        format!("no joint `{hop}` in {file}"),
                        model.iter().flat_map(|drawn| drawn.model.nodes.keys()).collect(),
                    )
                }
                Scope::TaggedNode(_) => (format!("no node tagged `={name}`"), template.tagged_nodes.keys().collect()),
                _ => (format!("no node `{name}`"), template.node_names().chain(template.tagged_nodes.keys()).collect()),
            };
            let written = hop.bone.as_ref().filter(|_| !nodes.is_empty()).map_or(name, Name::as_str);
            let help = suggest(written, known.into_iter().map(Name::as_str), "name a node that the object declares");
            let problem = Problem::new(Code::UnknownName, span, format!("this object has {what}")).help(help);
            return match name.contains(['*', '?']) {
                true => self.mentions.warnings.push(Problem { code: Code::NoMatch, ..problem }),
                false => self.compiler.problems.push(problem),
            };
        }
        self.mentions.addresses.push(Mention { address, role, span });
    }
}
