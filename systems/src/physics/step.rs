//! Physics' turns in a step.

use super::follow::Motion;
use super::state::{Label, State};
use super::{Physics, planar};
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

    pub(super) fn simulate(&mut self, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("physics").entered();
        // Characters come after bodies, so that they meet every collider where it ends the step.
        for turn in [Self::step_bodies, Self::step_characters] {
            step.run(|context| turn(self, context));
            for _ in 0..MAX_NESTED_BODIES {
                self.follow_nodes(Motion::Jump, step);
                if !step.visit(|context| self.place_displaced(context)) {
                    break;
                }
            }
        }
        step.visit(|context| self.end_step(context));
        debug_assert!(self.orders.is_empty() && self.leapers.is_empty(), "orders are not saved, so none may be left");
    }

    /// Runs rapier, and puts the nodes of dynamic bodies where those went.
    fn step_bodies(&mut self, context: &mut SystemContext<'_>) {
        self.move_cargo(context.store);
        self.steer_held(context);
        if self.is_planar {
            planar::hold(&mut self.state.sets.bodies, &mut self.depths);
        }
        self.state.sets.step(&mut self.pipeline, &mut self.ccd, (self.gravity, &self.parameters), &self.collisions);
        planar::restore(&mut self.state.sets.bodies, &mut self.depths);
        let State { sets, posed, .. } = &self.state;
        for body in sets.islands.active_bodies().filter_map(|handle| sets.bodies.get(handle)) {
            let node = Label::from_bits(body.user_data).node;
            if let Some(owner) = context
                .store
                .get(node.object)
                .filter(|owner| owner.template.is_dynamic(node.node) && !posed.contains(&node))
            {
                context.place(owner, node.node, body.translation(), *body.rotation());
            }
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
        self.state.touches.hear(&mut self.collisions, &self.state.sets.colliders, context.store);
        self.state.touches.report(context);
        self.movers.clear();
        self.strides.clear();
    }
}
