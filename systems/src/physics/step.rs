//! Physics' turns in a step.

use cuework_actors::store::ActorStore;
use rapier3d::prelude::IntegrationParameters;

use super::contacts::Contacts;
use super::extremes::{is_far, is_runaway, restrain};
use super::filter::Filter;
use super::follow::Motion;
use super::state::{Hooks, Label, Sets, State};
use super::{Physics, planar};
use crate::protocol::EventKind;
use crate::system::{Step, SystemContext};

/// Bodies under bodies are put in place one layer at a time.
const MAX_NESTED_BODIES: usize = 16;

impl Physics {
    /// Has colliders follow the nodes that have moved.
    pub(super) fn follow_nodes(&mut self, motion: Motion, step: &mut Step<'_>) {
        let (store, moved) = step.scheduler.newly_moved_nodes();
        self.follow(store, moved, motion);
    }

    /// Moves what the host has sent somewhere, so that doors meet it there.
    pub(super) fn move_hosted(&mut self, step: &mut Step<'_>) {
        if !self.state.hosted.is_empty() {
            step.run(|context| self.place_hosted(context));
            self.follow_nodes(Motion::Sweep, step);
            self.ground_hosted(step.scheduler.store());
        }
    }

    /// Has colliders jump to the nodes that have moved, and puts back the bodies that those took along.
    pub(super) fn catch_up(&mut self, step: &mut Step<'_>) {
        for _ in 0..MAX_NESTED_BODIES {
            self.follow_nodes(Motion::Jump, step);
            if !step.visit(|context| self.place_displaced(context)) {
                break;
            }
        }
    }

    pub(super) fn simulate(&mut self, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("physics").entered();
        // Characters come after bodies, so that they meet every collider where it ends the step.
        for turn in [Self::step_bodies, Self::step_characters] {
            step.run(|context| turn(self, context));
            self.catch_up(step);
        }
        step.visit(|context| self.end_step(context));
        debug_assert!(self.orders.is_empty() && self.leapers.is_empty(), "orders are not saved, so none may be left");
    }

    /// Runs rapier, and puts the nodes of dynamic bodies where those went.
    fn step_bodies(&mut self, context: &mut SystemContext<'_>) {
        self.move_cargo(context.store);
        self.steer_held(context);
        self.weigh_riders(context.store);
        self.drive_constraints(context.store);
        self.knock_characters(context.store);
        self.find_seams(context.store);
        if self.is_planar {
            planar::hold(&mut self.state.sets.bodies, &mut self.depths);
        }
        self.step_rapier(context.store);
        let (swept, mut runaways, mut spin) = (self.sweep(context.store), Vec::new(), 0.0);
        planar::restore(&mut self.state.sets.bodies, &mut self.depths);
        let State { sets: Sets { islands, bodies, tracks, .. }, posed, .. } = &mut self.state;
        for (handle, body) in
            islands.active_bodies().chain(swept).filter_map(|handle| Some((handle, bodies.get(handle)?)))
        {
            spin = body.angvel().length_squared().max(spin);
            runaways.extend(is_runaway(body).then_some(handle));
            let Some(track) = tracks.get_mut(handle.0) else { continue };
            let (node, start) =
                (Label::from_bits(body.user_data).node, std::mem::replace(&mut track.start, *body.position()));
            if let Some(owner) = context
                .store
                .get(node.object)
                .filter(|owner| owner.template.is_dynamic(node.node) && !posed.contains(&node))
            {
                context.place(owner, node.node, body.translation(), *body.rotation());
                if is_far(body.translation()) && !is_far(start.translation) {
                    context.emit(EventKind::OutOfBounds { object: owner.name().clone() });
                }
            }
        }
        self.has_overflowed |= !runaways.is_empty();
        runaways.into_iter().for_each(|handle| restrain(&mut bodies[handle]));
        self.measure_constraints(f32::sqrt(spin), context);
    }

    fn step_rapier(&mut self, store: &ActorStore) {
        let State { sets, constraints, rescaled, walkers, wearers, .. } = &mut self.state;
        if !rescaled.is_empty() {
            let shapes = rescaled.iter().filter_map(|&handle| Some(sets.colliders.get(handle)?.shape()));
            sets.narrow_phase.set_query_dispatcher(Contacts::after_rescaling(shapes));
        }
        let hooks = Hooks {
            filter: Filter { store, apart: &constraints.apart, walkers, wearers },
            seams: &self.seams,
            is_planar: self.is_planar,
        };
        sets.step(&mut self.pipeline, (self.gravity, &self.parameters), (&hooks, &self.collisions));
        // rapier has put these back, stopped them and switched them off.
        let overflowed = self.pipeline.quarantine().bodies().to_vec();
        self.has_overflowed = !overflowed.is_empty();
        if self.has_overflowed {
            // Their contacts hold NaN, and rapier drops those only in a step for which they are off.
            let colliders = overflowed.iter().flat_map(|&handle| sets.bodies[handle].colliders()).copied();
            let colliders: Vec<_> = colliders.filter(|&handle| sets.colliders[handle].is_enabled()).collect();
            let instant = IntegrationParameters { dt: 0.0, ..self.parameters };
            sets.step(&mut self.pipeline, (self.gravity, &instant), (&hooks, &self.collisions));
            for &handle in overflowed.iter().chain(self.pipeline.quarantine().bodies()) {
                sets.bodies[handle].set_enabled(true);
            }
            // Left to follow their bodies, these would stay off until the next step.
            for handle in colliders {
                sets.colliders[handle].set_enabled(false);
                sets.colliders[handle].set_enabled(true);
                sets.refresh(handle, &self.parameters);
            }
        }
        if !std::mem::take(rescaled).is_empty() {
            sets.narrow_phase.set_query_dispatcher(Contacts::default());
        }
    }

    /// Puts back the nodes that were dragged away from their bodies, and says whether there were any.
    fn place_displaced(&mut self, context: &mut SystemContext<'_>) -> bool {
        let had_any = !self.displaced.is_empty();
        for node in self.displaced.drain(..) {
            if let Some((owner, part)) = context.store.get(node.object).zip(self.state.parts.get(&node)) {
                let body = &self.state.sets.bodies[part.body];
                context.place(owner, node.node, body.translation(), *body.rotation());
            }
        }
        had_any
    }

    /// Gives back to physics what runs have finished with, and reports who began or ceased to touch.
    fn end_step(&mut self, context: &mut SystemContext<'_>) {
        self.end_posing(context.store);
        self.release_cargo();
        self.measure_hosted(context.store);
        self.state.touches.hear(&mut self.collisions, &self.state.sets, context.store);
        self.state.touches.report(context);
        self.movers.clear();
        self.strides.clear();
        self.knocked.clear();
        self.suspended.clear();
    }
}
