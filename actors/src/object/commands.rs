//! Checks each command against the facts and turns it into mail. An error becomes `command_failed`.

use std::sync::Arc;

use cuework_config::command::{self, ObjectCommand};
use cuework_config::limits::MAX_VAR_BYTES;
use cuework_config::model::Table;
use cuework_config::tag::{Address, Tag};
use cuework_config::{CycleIndex, GroupIndex, Name, NodeIndex, Seconds, Var, suggest};
use glam::Vec3;

use super::points::{eye, offer};
use super::ruling::{Rejection, check_drivers};
use super::{Dispatcher, outlook};
use crate::cycle::{self, When};
use crate::protocol::{
    Call, Caller, CycleKey, CycleMessage, DeferredMessage, Driver, GroupKey, GroupMessage, Mail, Mode, NodeRef,
    ObjectId, ObjectMessage, Order, Plan, Press, Reason, Request, RunRef, RunSlot, Target,
};
use crate::store::{Group, ObjectRef};

type Outcome = Result<(), String>;

fn parse_address(text: &str) -> Result<Arc<Address>, String> {
    Address::parse(text).map(Arc::new).map_err(|error| error.marked(text))
}

/// The position of `name` among an object's `what`s.
fn position<T>(table: &Table<T>, name: &Name, owner: ObjectRef<'_>, what: &str) -> Result<usize, String> {
    table.get_index_of(name).ok_or_else(|| {
        let help = suggest(name.as_str(), table.keys().map(Name::as_str), "declare it in the scene");
        format!("`{}` has no {what} `{name}`; {help}", owner.name())
    })
}

impl Dispatcher<'_> {
    /// `instigator` is for a keyframe's command that names none.
    pub fn command(&mut self, command: &ObjectCommand, instigator: Option<ObjectId>) -> Outcome {
        let store = self.store;
        let owner = store.require(command.object().expect("every command for an object names one"))?;
        let caller = |named: &Option<Name>, simulate: Option<bool>| -> Result<Caller, String> {
            let named = named.as_ref().map(|name| store.require(name).map(|named| named.id)).transpose()?;
            let mode = if simulate == Some(true) { Mode::Simulated } else { Mode::Live };
            Ok(Caller { instigator: named.or(instigator), mode, ..Caller::default() })
        };
        match command {
            ObjectCommand::Execute(execute) => {
                self.execute(execute, owner, caller(&execute.instigator, execute.simulate)?)
            }
            ObjectCommand::ExecuteTags(execute) => {
                self.execute_tags(execute, owner, caller(&execute.instigator, execute.simulate)?)
            }
            ObjectCommand::Interact(interact) => {
                self.interact(interact, owner, caller(&interact.instigator, interact.simulate)?)
            }
            ObjectCommand::TypeKey(typed) => self.type_key(&typed.key, owner, caller(&typed.instigator, None)?),
            ObjectCommand::Stop(stop) => self.stop(stop, owner),
            ObjectCommand::Seek(seek) => self.seek(seek, owner),
            ObjectCommand::Complete(complete) => self.complete(complete, owner),
            ObjectCommand::SetCycle(set) => self.set_cycle(&set.cycle, Some(set.index), owner),
            ObjectCommand::DetectCycle(detect) => self.set_cycle(&detect.cycle, None, owner),
            ObjectCommand::Veto(veto) => self.veto(veto, owner),
            ObjectCommand::SetVar(set) => self.set_var(set, owner),
            ObjectCommand::Aim(aim) => self.aim(aim, owner),
            ObjectCommand::Use(press) => self.press(press, owner),
            ObjectCommand::Teleport(teleport) => self.teleport(teleport, owner),
        }
    }

    fn execute(&mut self, execute: &command::Execute, owner: ObjectRef<'_>, caller: Caller) -> Outcome {
        let target = execute.target.as_deref().filter(|text| !text.is_empty()).map(parse_address).transpose()?;
        let verb = execute.action.clone().filter(|verb| !verb.as_str().is_empty());
        self.out.send(owner.id, Request::Call(Call { verb, target, caller, barred: None }));
        Ok(())
    }

    fn execute_tags(&mut self, execute: &command::ExecuteTags, owner: ObjectRef<'_>, caller: Caller) -> Outcome {
        for text in &execute.tags {
            let tag = Tag::parse(text).and_then(Tag::runnable).map_err(|error| error.marked(text))?;
            self.out.send(owner.id, Request::Tag { tag: Arc::new(tag), target: None, caller });
        }
        Ok(())
    }

    fn interact(&mut self, interact: &command::Interact, owner: ObjectRef<'_>, caller: Caller) -> Outcome {
        let node = interact.node.as_ref().map(|name| owner.require_node(name)).transpose()?;
        let reach = |player: ObjectRef<'_>| Some((eye(player)?.0, player.template.interactor.as_ref()?.range));
        let is_far = match caller.instigator.and_then(|id| self.store.get(id)).and_then(reach) {
            Some((eye, range)) => eye.distance(offer(self.store, owner, node)?.position(owner)) > range,
            None => false,
        };
        let index = interact.choice.unwrap_or(0);
        if let Some(meant) = &interact.verb {
            let (anchor, choice) = offer(self.store, owner, node)?.choice(index)?;
            let offered = outlook::of_choice(self.store, owner, choice, Caller { anchor, ..caller }).verb;
            if offered != *meant {
                return Err(format!("`{}` offers `{offered}` now, and not `{meant}`; choose again", owner.name()));
            }
        }
        self.use_point(owner, node, index, Caller { is_far, ..caller })
    }

    fn type_key(&mut self, key: &Name, owner: ObjectRef<'_>, caller: Caller) -> Outcome {
        let keyboard = owner
            .template
            .keyboard
            .as_ref()
            .ok_or_else(|| format!("`{}` takes no keys; give it `typeable = true`", owner.name()))?;
        // By exact name rather than by address, since a key may be called `*`.
        let node = Name::from(format!("{}{key}", keyboard.prefix));
        match (keyboard.commands.get(key), owner.template.node_named(&node)) {
            (Some(tag), anchor) => {
                let caller = Caller { anchor: anchor.unwrap_or_default(), ..caller };
                self.out.send(owner.id, Request::Tag { tag: tag.clone(), target: None, caller });
            }
            (None, Some(anchor)) => {
                let (verb, target) = (Some(keyboard.verb.clone()), Some(Arc::new(Address::this_node())));
                let receipt = self.cascade.issue(None);
                let caller = Caller { anchor, receipt: Some(receipt), ..caller };
                self.out.send(owner.id, Request::Call(Call { verb, target, caller, barred: None }));
                if let Some(index) = keyboard.variable.map(|index| index as usize) {
                    // As the node spells it, since keys are matched in any letter case.
                    let label =
                        owner.template.node_name(anchor).as_str().get(keyboard.prefix.len()..).unwrap_or(key.as_str());
                    let typed = format!("{}{label}", owner.object.extras().vars[index]);
                    if typed.len() <= MAX_VAR_BYTES {
                        self.then(owner.id, receipt, true, ObjectMessage::SetVar(index, Var::Text(typed)).into());
                    }
                }
            }
            (None, None) => {
                let refusal = Rejection::new(Reason::NoTarget, format!("no key {key}"));
                self.reject(owner, format!("{}:@{node}", keyboard.verb).into(), refusal, caller);
            }
        }
        Ok(())
    }

    /// Parts a key such as `Open:@Drawer1` into a position in `table` and a target.
    fn key<T>(
        &self,
        table: &Table<T>,
        key: &Name,
        owner: ObjectRef<'_>,
        what: &str,
    ) -> Result<(usize, Option<Arc<Target>>), String> {
        let Some((verb, address)) = key.as_str().split_once(':').filter(|_| !table.contains_key(key)) else {
            return Ok((position(table, key, owner, what)?, None));
        };
        let verb = position(table, &verb.into(), owner, what)?;
        // A key that was printed may hold a node's name that no address could, such as one with a space.
        let target = match address.strip_prefix('@').and_then(|name| owner.template.node_named(&name.into())) {
            Some(node) if Address::parse(address).is_err() => (Arc::new(Address::this_node()), node),
            _ => (parse_address(address)?, NodeIndex::ROOT),
        };
        Ok((verb, Some(Target::new(target.0, target.1, owner.template, &self.store.scene))))
    }

    fn group_key(&self, name: &Name, owner: ObjectRef<'_>) -> Result<GroupKey, String> {
        self.key(&owner.template.groups, name, owner, "group")
            .map(|(group, target)| GroupKey { group: GroupIndex::at(group), target })
    }

    /// The playing runs that `name` means: one key's, a group's, or with no name, all.
    fn playing(&self, name: Option<&Name>, owner: ObjectRef<'_>) -> Result<Vec<RunSlot>, String> {
        let key = name.map(|name| self.group_key(name, owner)).transpose()?;
        let is_meant = |run: &Group| {
            key.as_ref().is_none_or(|key| run.has_key(key) || (key.target.is_none() && run.index == key.group))
        };
        Ok(owner
            .actors
            .groups
            .iter()
            .zip(0..)
            .filter(|(run, _)| run.is_playing() && is_meant(run))
            .map(|(_, slot)| RunSlot(slot))
            .collect())
    }

    fn stop(&mut self, stop: &command::Stop, owner: ObjectRef<'_>) -> Outcome {
        let own = self.playing(stop.group.as_ref(), owner)?.into_iter().map(|slot| RunRef { object: owner.id, slot });
        let mut runs: Vec<_> = own.collect();
        if let Some(target) = &stop.target {
            let nodes = self.store.matches(owner, &*parse_address(target)?, (None, NodeIndex::ROOT));
            let driver = |node: NodeRef| match self.store.get(node.object)?.object.nodes[node.node.get()].driver {
                Driver::Driven(run) => Some(run).filter(|run| stop.group.is_none() || runs.contains(run)),
                Driver::Free | Driver::Finished(_) => None,
            };
            runs = nodes.into_iter().filter_map(driver).collect();
            runs.sort_unstable_by_key(|run| (run.object, run.slot.0));
            runs.dedup();
        }
        let immediate = stop.immediate == Some(true);
        runs.into_iter()
            .for_each(|run| self.out.send(run.object, Mail::Group(run.slot, GroupMessage::Stop { immediate })));
        Ok(())
    }

    fn complete(&mut self, complete: &command::Complete, owner: ObjectRef<'_>) -> Outcome {
        let slots = self.playing(Some(&complete.group), owner)?;
        slots.iter().for_each(|&slot| self.out.send(owner.id, Mail::Group(slot, GroupMessage::Complete)));
        if slots.is_empty() {
            Err(format!("`{}` is not playing; `seek` poses a group at rest", complete.group))
        } else {
            Ok(())
        }
    }

    fn seek(&mut self, seek: &command::Seek, owner: ObjectRef<'_>) -> Outcome {
        let (key, time) = (self.group_key(&seek.group, owner)?, self.store.scene.rate.time(Seconds(seek.time)));
        // A group's bare name also means the runs of the nodes that called it with no target.
        let is_meant = |run: &Group| {
            let is_implied = run.target().is_some_and(|target| target.is_implied);
            run.has_key(&key) || (key.target.is_none() && run.index == key.group && is_implied)
        };
        let runs: Vec<_> = (0..).map(RunSlot).zip(&owner.actors.groups).filter(|(_, run)| is_meant(run)).collect();
        if runs.iter().any(|(_, run)| run.is_playing()) {
            for &(slot, _) in runs.iter().filter(|(_, run)| run.is_playing()) {
                self.out.send(owner.id, Mail::Group(slot, GroupMessage::Seek(time)));
            }
            return Ok(());
        }
        let last_run = runs.iter().find(|(_, run)| run.has_key(&key)).or(runs.last()).copied();
        // A key such as `Pull:@Lever2` means the run of that node, in a group that follows `#Self`.
        let implied = key.target.as_ref().and_then(|target| {
            let node = owner.template.node_named(&target.label.as_str().strip_prefix('@')?.into())?;
            Target::implied(cuework_config::Verb::Group(key.group), node, owner.template, &self.store.scene)
        });
        let key =
            GroupKey { target: last_run.and_then(|(_, run)| run.target().cloned()).or(implied).or(key.target), ..key };
        let instigator = last_run.and_then(|(_, run)| run.instigator);
        let plan_from = |anchor| {
            let caller = Caller { anchor, instigator, ..Caller::default() };
            (caller, Plan::new(self.store, owner, owner.template.group(key.group), key.target.as_deref(), caller))
        };
        // A run with no target does not keep what `#Self` meant, but its nodes tell.
        let as_before = last_run.filter(|_| key.target.is_none()).and_then(|(_, run)| {
            let nodes = || run.tracks.iter().map(|track| track.node);
            let mut plans = owner.template.declared_nodes().map(plan_from);
            plans.find(|(_, plan)| plan.claims.iter().map(|claim| claim.node).eq(nodes()))
        });
        let (caller, plan) =
            as_before.unwrap_or_else(|| plan_from(key.target.as_ref().map(|target| target.anchor).unwrap_or_default()));
        if plan.is_empty() || plan.needs_no_nodes {
            return Err(format!("`{}` has no node to pose", seek.group));
        }
        check_drivers(self.store, &plan)
            .map_err(|busy| format!("its nodes are {}; `stop` that first", busy.message))?;
        self.clear_the_way(Order { key, plan, via: None, caller, seek: Some(time) }, owner);
        Ok(())
    }

    /// Sets a cycle's index. With none given, it takes the index that the cycle's nodes imply, if there is one.
    fn set_cycle(&mut self, name: &Name, index: Option<i64>, owner: ObjectRef<'_>) -> Outcome {
        let (cycle, target) = self.key(&owner.template.cycles, name, owner, "cycle")?;
        let key = CycleKey { cycle: CycleIndex::at(cycle), target };
        let index = index
            .map(|index| index.clamp(0, u32::MAX.into()) as u32)
            .or_else(|| cycle::detect(self.store, owner, &key, When::Now));
        if let Some(index) = index {
            self.out.send(owner.id, Mail::Cycle(key.clone(), CycleMessage::Set(index)));
        }
        Ok(())
    }

    fn veto(&mut self, veto: &command::Veto, owner: ObjectRef<'_>) -> Outcome {
        let template = owner.template;
        let name = self.group_key(&veto.group, owner).map(|key| key.name(template)).or_else(|no_group| {
            let (cycle, target) = self.key(&template.cycles, &veto.group, owner, "cycle").map_err(|_| no_group)?;
            Ok::<_, String>(Target::key(
                target.as_deref(),
                template.verb_name(cuework_config::Verb::Cycle(CycleIndex::at(cycle))),
            ))
        })?;
        self.out.send(owner.id, ObjectMessage::Veto(name, veto.on != Some(false)));
        Ok(())
    }

    fn set_var(&mut self, set: &command::SetVar, owner: ObjectRef<'_>) -> Outcome {
        let (index, name) = (position(&owner.template.vars, &set.name, owner, "variable")?, &set.name);
        let value = set.applied_to(&owner.object.extras().vars[index])?;
        match &value {
            Var::Text(text) if text.len() > MAX_VAR_BYTES => {
                return Err(format!("`{name}` would be over {MAX_VAR_BYTES} bytes long"));
            }
            Var::Number(number) if !number.is_finite() => return Err(format!("`{name}` would be too large a number")),
            _ => self.out.send(owner.id, ObjectMessage::SetVar(index, value)),
        }
        Ok(())
    }

    fn require_interactor(player: ObjectRef<'_>) -> Outcome {
        eye(player)
            .map(drop)
            .ok_or_else(|| format!("`{}` has no interactor; give it `interactor = {{}}`", player.name()))
    }

    fn aim(&mut self, aim: &command::Aim, player: ObjectRef<'_>) -> Outcome {
        Self::require_interactor(player)?;
        let direction = Vec3::from(aim.direction).try_normalize().ok_or("`direction` has no length")?;
        self.out.send(player.id, ObjectMessage::Aim(direction));
        Ok(())
    }

    fn press(&mut self, press: &command::Use, player: ObjectRef<'_>) -> Outcome {
        Self::require_interactor(player)?;
        let (store, gaze) = (self.store, &player.object.extras().gaze);
        if gaze.hold.is_some() {
            // A button that is down cannot be pressed again.
            self.out.send(player.id, ObjectMessage::Press(gaze.hold.filter(|_| press.pressed)));
            return Ok(());
        }
        if press.pressed && store.grab_focus(player).is_some() {
            // Only physics knows that command.
            let grab = command::StoredCommand::from_json(r##"{"cmd":"grab","object":"#Self"}"##);
            self.out.hold_command(player.id, grab);
            return Ok(());
        }
        let focus = gaze.focus.filter(|_| press.pressed).and_then(|focus| Some((store.get(focus.object)?, focus.node)));
        let Some((owner, point)) = focus.and_then(|(owner, node)| Some((owner, offer(store, owner, Some(node)).ok()?)))
        else {
            return Ok(());
        };
        let index = press.choice.unwrap_or(0);
        let (anchor, choice) = point.choice(index)?;
        let caller = Caller { instigator: Some(player.id), anchor, ..Caller::default() };
        match outlook::of_choice(store, owner, choice, caller).confirm_time.ticks_to_cover() {
            0 => self.run(owner.id, choice.clauses.iter(), None, caller),
            ticks => {
                let hold = Press { since: store.tick, due: store.tick + ticks, choice: index as u32 };
                self.out.send(player.id, ObjectMessage::Press(Some(hold)));
            }
        }
        Ok(())
    }

    fn teleport(&mut self, teleport: &command::Teleport, owner: ObjectRef<'_>) -> Outcome {
        self.deferred(DeferredMessage::StopDriver { node: NodeIndex::ROOT, by: None, immediate: true }, owner, None);
        self.out.send(owner.id, ObjectMessage::Teleport { position: teleport.position, rotation: teleport.rotation });
        Ok(())
    }
}
