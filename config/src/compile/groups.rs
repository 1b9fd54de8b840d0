//! A template's states, groups and cycles.

use std::sync::Arc;

use super::builder::Builder;
use crate::doc::{At, Value};
use crate::model::{self, OffsetMode, Repeat};
use crate::tag::{Address, Scope, Special, split_label};
use crate::{
    ActionDef, Code, Curve, CycleDef, Dress, Easing, FollowUp, GroupDef, GroupIndex, KeyframeDef, Mark, Name,
    Placement, Stance, StateDef, StateIndex, Step, StepWork, Time, Timing, suggest,
};

const SPECIAL_KEYS: [(&str, Mark); 6] = [
    ("@Current", Mark::VertexWeight),
    ("@Zero", Mark::Go(Stance::Zero)),
    ("@Start", Mark::Go(Stance::Start)),
    ("@Loop", Mark::Go(Stance::Loop)),
    ("@Stop", Mark::Stop(false)),
    ("@StopNow", Mark::Stop(true)),
];

impl Builder<'_, '_> {
    pub(super) fn states(&mut self, at: &At<'_>) {
        for (index, (name, spec)) in self.spec.states.iter().enumerate() {
            let at = at.key("states").entry(index, name.as_str());
            if name.as_str().starts_with(['@', '~']) {
                let message = format!("a state cannot be called `{name}`");
                self.refuse(
                    Code::BadValue,
                    at.key_span(),
                    message,
                    "leave out the first sign, which has a meaning of its own",
                );
            }
            for (key, [min, max]) in
                [("location_speed", spec.physics.location_speed), ("rotation_speed", spec.physics.rotation_speed)]
            {
                let is_valid = min >= 0.0 && (max >= min || max == 0.0);
                self.compiler.require(is_valid, &at.key("physics"), key, "[least, greatest], with 0 for no bound");
            }
            let mut state = StateDef {
                id: self.compiler.state_id(name),
                offset: Placement::IDENTITY.with(spec.position, spec.rotation, spec.scale),
                dress: self.dress(&spec.visuals, &at.key("visuals")),
                follow_up: spec
                    .params
                    .as_ref()
                    .and_then(|params| self.follow_up(params, &at.key("params").key("action"))),
                params: spec.params.clone().map(Arc::new),
                physics: spec.physics.clone(),
                effects: None,
                animation: None,
            };
            for system in self.compiler.vocabulary.hooks() {
                system.state(self, &mut state, &at);
            }
            self.mentions.state_spans.push(at.key_span());
            self.template.states.insert(name.clone(), state);
        }
    }

    fn dress(&mut self, spec: &model::Visuals, at: &At<'_>) -> Dress {
        let intensity = spec.light_intensity.filter(|&intensity| intensity != -1.0);
        self.compiler.require(intensity.is_none_or(|value| value >= 0.0), at, "light_intensity", "0 or more, or -1");
        self.compiler.require(
            spec.light_temperature.is_none_or(|value| value > 0.0),
            at,
            "light_temperature",
            "kelvin above 0",
        );
        Dress {
            from_declared: false,
            switches: Some([spec.visible, spec.enabled]),
            materials: self.materials(&spec.materials, &at.key("materials")),
            intensity,
            color: spec.light_color.map(|color| color.rgb().into()),
            temperature: spec.light_temperature,
        }
    }

    fn follow_up(&mut self, params: &model::Params, at: &At<'_>) -> Option<FollowUp> {
        let text = params.action.as_deref()?;
        match text.trim() {
            "" => None,
            tag if tag.starts_with('!') || tag.contains(char::is_whitespace) => self.tag(text, at).map(FollowUp::Tag),
            verb => {
                self.mentions.foreign_verbs.push((verb.into(), None, at.span()));
                Some(FollowUp::Verb(verb.into()))
            }
        }
    }

    pub(super) fn groups(&mut self, at: &At<'_>) {
        for (index, (name, spec)) in self.spec.groups.iter().enumerate() {
            let at = at.key("groups").entry(index, name.as_str());
            let group = self.group(name, spec, GroupIndex::at(index), &at);
            self.mentions.group_spans.push(at.key_span());

            self.template.groups.insert(name.clone(), group);
        }
    }

    fn group(&mut self, name: &Name, spec: &model::Group, index: GroupIndex, at: &At<'_>) -> GroupDef {
        let rate = self.compiler.rate;
        let (exponent, steps) = (spec.easing_exponent.unwrap_or(2.0), spec.easing_steps.unwrap_or(2));
        let stop_speed_factor = spec.stop_speed_factor.unwrap_or(0.25);
        self.compiler.require(exponent > 0.0, at, "easing_exponent", "a number above 0");
        self.compiler.require(steps >= 2, at, "easing_steps", "2 or more");
        self.compiler.require(stop_speed_factor >= 0.0, at, "stop_speed_factor", "0 or more");
        let actions = spec.actions.iter().enumerate().filter_map(|(index, (action, spec))| {
            self.action(name, action, spec, &at.key("actions").entry(index, action.as_str()))
        });
        let (actions, times): (Vec<_>, Vec<_>) = actions.unzip();
        let timing = Timing::new(&actions, times, rate.time(spec.loop_start_time));
        if timing.lap.is_some_and(|lap| lap.end <= lap.start) {
            let (span, help) =
                (at.key("loop_start_time").key_span(), "put the `@Loop` key later than `loop_start_time`");
            self.refuse(Code::BadValue, span, format!("the loop of `{name}` has no length"), help);
        } else if !timing.is_playable() {
            let message = format!("the loop of `{name}` passes over {} keys in a step", crate::limits::MAX_LAP_KEYS);
            self.refuse(Code::Limit, at.key_span(), message, "make it longer");
        }
        let offset_target = spec.offset_target.as_ref().and_then(|text| self.address(text, &at.key("offset_target")));
        if spec.offset_mode == OffsetMode::Target && spec.offset_target.is_none() {
            let (span, help) = (at.key("offset_mode").span(), r#"add one, such as `offset_target = "@Floor"`"#);
            self.refuse(Code::MissingKey, span, format!("`{name}` has no `offset_target`"), help);
        }
        let is_limited = |key: &KeyframeDef| match key.mark {
            Mark::Go(Stance::State(state)) => {
                let physics = &self.template.states[state.get()].physics;
                [physics.location_speed, physics.rotation_speed] != [[0.0; 2]; 2]
            }
            _ => false,
        };
        let used = actions.iter().flat_map(|action| &action.keys).filter_map(|key| match key.mark {
            Mark::Go(Stance::State(state)) => Some(&self.spec.states[state.get()]),
            _ => None,
        });
        let poses = used.clone().any(|state| state.position.is_some() || state.rotation.is_some());
        let moves = poses || used.clone().any(|state| state.scale.is_some());
        let has_speed_limits = actions.iter().flat_map(|action| &action.keys).any(is_limited);
        let carry_height = spec.carry_height.unwrap_or(0.2);
        self.compiler.require(carry_height >= 0.0, at, "carry_height", "0 or more metres");
        let blocks = |reason| spec.repeat_policy.as_ref().is_none_or(|policy| policy.contains(&reason));
        for (action, times) in actions.iter().zip(&timing.times).filter(|_| timing.lap.is_none()) {
            let is_last = |time| timing.times.iter().flatten().all(|&other| other <= time);
            let lasts = |state: &crate::StateIndex| {
                self.template.states[state.get()]
                    .effects
                    .as_ref()
                    .is_some_and(|all| all.continuous.is_some() || all.lasting_effect().is_some())
            };
            let mut sustained =
                action.keys.iter().zip(times).filter_map(|(key, &time)| Some((key.sustained.filter(lasts)?, time)));
            if let Some((state, _)) = sustained.next().filter(|&(_, time)| is_last(time)) {
                let message = format!(
                    "`{name}` ends as it reaches `{}`, so that state's continuous sound or effect never plays",
                    self.template.states.keys()[state.get()]
                );
                self.mentions.warnings.push(
                    crate::Problem::new(Code::Unused, at.key_span(), message)
                        .help("put the state on an earlier key too, such as one at time 0"),
                );
            }
        }
        let states = actions.iter().flat_map(|action| &action.keys).filter_map(|key| key.sustained);
        let mut all_effects = states.filter_map(|state| self.template.states[state.get()].effects.as_deref());
        let is_anchored = |address: &Address| {
            address.hops.first().is_some_and(|hop| matches!(hop.scope, Scope::Special(Special::This | Special::Parent)))
        };
        let has_effect = !spec.commands.is_empty() || !spec.on_completed.is_empty() || spec.label.is_some();
        GroupDef {
            needs_no_nodes: spec.actions.is_empty() && has_effect,
            follows_anchor: actions.iter().filter_map(|action| action.target.as_deref()).any(is_anchored),
            sounds_early: all_effects
                .clone()
                .any(|effects| effects.trigger.as_ref().is_some_and(|&(_, offset)| offset < Time::ZERO)),
            sustains: all_effects.any(|effects| effects.continuous.is_some() || effects.lasting_effect().is_some()),
            has_speed_limits,
            poses,
            moves,
            carry_height: spec.carry_objects.then_some(carry_height),
            when_blocked: spec.when_blocked,
            actions,
            timing,
            commands: self.commands(&spec.commands, &at.key("commands")),
            label: spec.label.as_ref().map(|text| self.phrase(text, at.key("label").span())),
            hint: spec.hint.as_ref().map(|text| self.phrase(text, at.key("hint").span())),
            gates: self.gates(&spec.gates, &at.key("gates"), Some(index)),
            easing: Easing {
                curve: spec.easing,
                parameter: if spec.easing == Curve::Step { steps as f32 } else { exponent },
            },
            can_be_interrupted: spec.can_be_interrupted.unwrap_or(true),
            confirm_time: rate.time(spec.confirm_time),
            blocks_when_done: blocks(Repeat::BlockWhenDone),
            blocks_while_playing: blocks(Repeat::BlockWhilePlaying),
            ramp_in: rate.time(spec.ramp_in_time),
            ramp_out: rate.time(spec.ramp_out_time),
            stop_speed_factor,
            offset_mode: spec.offset_mode,
            offset_target: offset_target.filter(|_| spec.offset_mode == OffsetMode::Target),
            delta_space: spec.delta_space,
            on_completed: self.tags(&spec.on_completed, &at.key("on_completed")),
            on_rejected: self.tags(&spec.on_rejected, &at.key("on_rejected")),
        }
    }

    fn action(
        &mut self,
        group: &Name,
        name: &Name,
        spec: &model::Action,
        at: &At<'_>,
    ) -> Option<(ActionDef, Vec<Time>)> {
        if spec.keyframes.is_empty() {
            // Keyframes that were written but refused have been reported.
            if at.doc().get("keyframes").is_none_or(|keys| matches!(&keys.value, Value::List(keys) if keys.is_empty()))
            {
                let help = r#"add `keyframes = [{ time = 1, state = "…" }]`"#;
                self.refuse(Code::MissingKey, at.key_span(), format!("the action `{name}` has no keyframes"), help);
            }
            return None;
        }
        let target =
            spec.target.as_ref().filter(|text| !text.is_empty()).and_then(|text| self.address(text, &at.key("target")));
        if let Some((delegates, _)) = target.as_ref().and_then(Address::split_delegation) {
            self.mentions.foreign_verbs.push((group.clone(), Some(delegates), at.key("target").span()));
        }
        let rate = self.compiler.rate;
        let mut order: Vec<_> =
            spec.keyframes.iter().enumerate().map(|(index, key)| (rate.time(key.time), index)).collect();
        order.sort_unstable();
        let mut keys: Vec<KeyframeDef> = Vec::with_capacity(order.len());
        for &(_, index) in &order {
            keys.push(self.key(&spec.keyframes[index], keys.last(), &at.key("keyframes").item(index)));
        }
        let stances = keys.iter().filter_map(|key| if let Mark::Go(stance) = key.mark { Some(stance) } else { None });
        let action = ActionDef {
            name: name.clone(),
            target: target.map(Arc::new),
            drives: stances.clone().next().is_some(),
            end: stances.take_while(|&stance| stance != Stance::Loop).last(),
            has_visuals: keys.iter().any(|key| !key.dress.is_plain()),
            keys,
        };
        Some((action, order.into_iter().map(|(time, _)| time).collect()))
    }

    fn key(&mut self, spec: &model::Keyframe, before: Option<&KeyframeDef>, at: &At<'_>) -> KeyframeDef {
        let (label, mark) = spec.state.as_ref().and_then(|name| self.mark(name, &at.key("state"))).unzip();
        let mark = mark.unwrap_or(Mark::VertexWeight);
        let (stance, dress, sustained) = before
            .map_or((Stance::Start, Dress::default(), None), |key| (key.stance, key.dress.clone(), key.sustained));
        let (stance, dress, sustained) = match mark {
            Mark::VertexWeight => (stance, dress, sustained),
            Mark::Stop(_) => (stance, dress, None),
            Mark::Go(to @ Stance::State(state)) => {
                (to, dress.then(&self.template.states[state.get()].dress), Some(state))
            }
            Mark::Go(Stance::Loop) => (Stance::Loop, dress, None),
            Mark::Go(to) => (to, Dress { from_declared: to == Stance::Zero, ..Dress::default() }, None),
        };
        let commands =
            if spec.commands.is_empty() { Vec::new() } else { self.commands(&spec.commands, &at.key("commands")) };
        KeyframeDef { mark, label, stance, dress, sustained, commands }
    }

    fn mark(&mut self, name: &Name, at: &At<'_>) -> Option<(Name, Mark)> {
        if let Some((index, declared, _)) = self.template.states.get_full(name) {
            return Some((declared.clone(), Mark::Go(Stance::State(StateIndex::at(index)))));
        }
        if let Some(&(word, mark)) = SPECIAL_KEYS.iter().find(|(word, _)| word.eq_ignore_ascii_case(name.as_str())) {
            return Some((word.into(), mark));
        }
        let known = self.template.states.keys().map(Name::as_str).chain(SPECIAL_KEYS.map(|(word, _)| word));
        let help = suggest(name.as_str(), known, "declare it in `states`");
        self.refuse(Code::UnknownName, at.span(), format!("this object has no state `{name}`"), help);
        None
    }

    pub(super) fn cycles(&mut self, at: &At<'_>) {
        for (name, spec) in &self.spec.cycles {
            let at = at.key("cycles").key(name.as_str());
            if spec.groups.is_empty() {
                let help = r#"add `groups = ["Open", "Close"]`"#;
                self.refuse(Code::MissingKey, at.key_span(), format!("the cycle `{name}` has no steps"), help);
                continue;
            }
            let count = spec.groups.len();
            self.compiler.require(
                (spec.start_index as usize) < count,
                &at,
                "start_index",
                &format!("0 to {}", count - 1),
            );
            let steps = spec
                .groups
                .iter()
                .enumerate()
                .filter_map(|(index, text)| self.step(text, &at.key("groups").item(index)));
            let cycle = CycleDef { steps: steps.collect(), start: spec.start_index };
            self.template.cycles.insert(name.clone(), cycle);
        }
    }

    fn step(&mut self, text: &str, at: &At<'_>) -> Option<Step> {
        let (body, label) = split_label(text);
        let work = match self.spec.groups.get_full(&Name::new(body)) {
            Some((index, name, _)) => {
                self.mentions.own_verbs.push(name.clone());
                StepWork::Group(GroupIndex::at(index))
            }
            None => {
                let indent = body.as_ptr().addr() - text.as_ptr().addr();
                StepWork::Tag(self.tag(&format!("{}{body}", " ".repeat(indent)), at)?)
            }
        };
        Some(Step { label: label.map(|text| self.phrase(text, at.span())), work })
    }
}
