//! The world from above, and what lies under the pointer.

use std::collections::BTreeMap;

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::Shape;
use cuework_config::{Bounds, NodeIndex};
use cuework_systems::Engine;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde_json::{Value, json};

/// With more shapes than this in sight, only how many there are in each cell of a grid is sent.
const MAX_SHAPES: usize = 1_500;
const CELLS: usize = 96;

/// Each node that draws or is solid with its box, or the Root of an object that has none.
fn figures<'a>(store: &'a ActorStore) -> impl Iterator<Item = (ObjectRef<'a>, NodeIndex, Option<Bounds>)> {
    store.objects().flat_map(|owner| {
        let bounds = move |node| {
            owner.template.node(node).bounds.or_else(|| cuework_systems::collider_bounds(owner.template.node(node)))
        };
        let shown = move |&node: &NodeIndex| owner.is_enabled(node) && owner.look(node).visible;
        let boxes = owner
            .template
            .declared_nodes()
            .filter(shown)
            .filter_map(move |node| Some((owner, node, Some(bounds(node)?))));
        let is_bare = owner.template.declared_nodes().all(|node| bounds(node).is_none());
        boxes.chain(is_bare.then_some((owner, NodeIndex::ROOT, None)))
    })
}

fn round(point: Vec2) -> [f64; 2] {
    point.to_array().map(|part| (f64::from(part) * 1e3).round() / 1e3)
}

/// The outline of a box from above.
fn hull(corners: impl Iterator<Item = Vec2>) -> Vec<Vec2> {
    let mut corners: Vec<_> = corners.collect();
    corners.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let half = |corners: &mut dyn Iterator<Item = &Vec2>| {
        let mut side = Vec::<Vec2>::new();
        for &corner in corners {
            while side.last_chunk().is_some_and(|&[a, b]| (b - a).perp_dot(corner - a) <= 1e-9) {
                side.pop();
            }
            side.push(corner);
        }
        side.pop();
        side
    };
    [half(&mut corners.iter()), half(&mut corners.iter().rev())].concat()
}

/// What lies within `sight`: the least X and Z, and the greatest.
pub(in crate::dashboard) fn map(engine: &Engine, sight: Option<[f32; 4]>) -> Value {
    let (store, mut seen, mut extent, mut core) = (engine.store(), Vec::new(), None::<Bounds>, None::<Bounds>);
    let [low, high] = sight.map_or([Vec2::MIN, Vec2::MAX], |[x0, z0, x1, z1]| [Vec2::new(x0, z0), Vec2::new(x1, z1)]);
    for (owner, node, bounds) in figures(store) {
        let world = owner.world(node);
        let space = bounds.map_or(Bounds::around(world.position, Vec3::ZERO), |bounds| bounds.transformed(&world));
        let middle = Bounds::around(space.center(), Vec3::ZERO);
        (extent, core) =
            (Some(extent.map_or(space, |all| all.union(space))), Some(core.map_or(middle, |all| all.union(middle))));
        if space.max.xz().cmpge(low).all() && space.min.xz().cmple(high).all() {
            seen.push((owner, node, bounds, space.center().xz(), space.max.y));
        }
    }
    let ends = |bounds: Option<Bounds>| bounds.map(|Bounds { min, max }| [min.to_array(), max.to_array()]);
    let mut map = json!({
        "tick": engine.tick(), "extent": ends(extent), "core": ends(core), "count": seen.len(), "shapes": [],
        "points": [],
    });
    if let Some(all) = core.filter(|_| seen.len() > MAX_SHAPES) {
        let (low, high, mut counts) = (low.max(all.min.xz()), high.min(all.max.xz()), vec![0_u32; CELLS * CELLS]);
        let cell = ((high - low).max_element() / CELLS as f32).max(1e-3);
        for &(.., middle, _) in &seen {
            let at = ((middle - low) / cell).clamp(Vec2::ZERO, Vec2::splat(CELLS as f32 - 1.0));
            counts[at.y as usize * CELLS + at.x as usize] += 1;
        }
        let cells = counts
            .into_iter()
            .enumerate()
            .filter(|&(_, count)| count > 0)
            .map(|(at, count)| [(at % CELLS) as u32, (at / CELLS) as u32, count]);
        map["density"] = json!({ "origin": round(low), "cell": cell, "cells": cells.collect::<Vec<_>>() });
        return map;
    }
    seen.sort_by(|a, b| a.4.total_cmp(&b.4));
    let (mut shapes, mut points, mut targets) = (Vec::new(), Vec::new(), BTreeMap::new());
    for &(owner, node, bounds, middle, top) in &seen {
        let (template, world) = (owner.template, owner.world(node));
        let mut is_target = |node| {
            *targets.entry((owner.template_id().get(), node)).or_insert_with(|| store.target_count(owner, node) > 0)
        };
        let role = super::role(
            template.points.iter().any(|point| point.node == node),
            template.lineage(node).any(&mut is_target),
        );
        let outline = bounds.map(|bounds| {
            hull(bounds.corners().into_iter().map(|corner| world.point(corner).xz()))
                .into_iter()
                .map(round)
                .collect::<Vec<_>>()
        });
        let is_upright = (world.rotation * Vec3::Y).y.abs() > 0.99;
        let is_round = matches!(template.node(node).shape, Some(Shape::Sphere(_)))
            || (is_upright
                && matches!(template.node(node).shape, Some(Shape::Capsule { .. } | Shape::Cylinder { .. })));
        let facing =
            (template.walks || template.interactor.is_some()).then(|| round((world.rotation * Vec3::NEG_Z).xz()));
        shapes.push(json!({
            "object": owner.name(), "node": template.node_name(node), "role": role, "center": round(middle),
            "top": top, "outline": outline, "round": is_round, "facing": facing,
        }));
    }
    seen.sort_by_key(|(owner, ..)| owner.id);
    seen.dedup_by_key(|(owner, ..)| owner.id);
    for &(owner, ..) in &seen {
        points.extend(store.points(owner).into_iter().map(|(node, place)| {
            json!({ "object": owner.name(), "node": owner.template.node_name(node), "at": round(place.xz()) })
        }));
    }
    points.truncate(MAX_SHAPES);
    (map["shapes"], map["points"]) = (shapes.into(), points.into());
    map
}

/// The nearest node whose box a ray meets from outside, or null.
pub(in crate::dashboard) fn pick(engine: &Engine, eye: Vec3, direction: Vec3) -> Value {
    let meet = |(owner, node, bounds): (ObjectRef<'_>, NodeIndex, Option<Bounds>)| {
        let (world, Bounds { min, max }) = (owner.world(node), bounds?);
        let (from, way) = (world.local_point(eye), world.local_point(eye + direction) - world.local_point(eye));
        let [a, b] = [min, max].map(|side| (side - from) / way);
        let (near, far) = (a.min(b).max_element(), a.max(b).min_element());
        (near > 0.0 && near <= far).then(|| (near, owner.name().clone(), owner.template.node_name(node).clone()))
    };
    let nearest = figures(engine.store()).filter_map(meet).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, object, node)| json!({ "object": object, "node": node })).into()
}
