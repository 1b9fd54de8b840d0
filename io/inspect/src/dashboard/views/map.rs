//! The world from above.

use std::collections::BTreeMap;

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::Shape;
use cuework_config::{Bounds, NodeIndex};
use cuework_systems::Engine;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde_json::{Value, json};

use super::storeys::{Storeys, is_slab};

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

/// Those of an object's nodes that its groups drive.
pub(super) fn driven_nodes(store: &ActorStore, owner: ObjectRef<'_>) -> Vec<NodeIndex> {
    let all = store.keys(owner).into_values().flat_map(|(_, nodes)| nodes);
    all.filter(|node| node.object == owner.id).map(|node| node.node).collect()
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

/// The box that a view opens on. It leaves out the few things that lie far beyond the rest, such as a moon.
fn core(centers: &[Vec3]) -> Option<Bounds> {
    let mean = centers.iter().sum::<Vec3>() / centers.len().max(1) as f32;
    let mut distances: Vec<_> = centers.iter().map(|center| center.distance(mean)).collect();
    let most = centers.len().checked_sub(1 + centers.len() / 50)?;
    let reach = 2.0 * *distances.select_nth_unstable_by(most, f32::total_cmp).1;
    let near = centers.iter().filter(|center| center.distance(mean) <= reach);
    near.map(|&center| Bounds::around(center, Vec3::ZERO)).reduce(Bounds::union)
}

/// What lies within `sight`, which is the least X and Z and the greatest. With a `height`, only on the storey there.
pub(in crate::dashboard) fn map(engine: &Engine, sight: Option<[f32; 4]>, height: Option<f32>) -> Value {
    let mut slabs = Vec::new();
    let (store, mut seen, mut extent, mut centers) = (engine.store(), Vec::new(), None::<Bounds>, Vec::new());
    let [low, high] = sight.map_or([Vec2::MIN, Vec2::MAX], |[x0, z0, x1, z1]| [Vec2::new(x0, z0), Vec2::new(x1, z1)]);
    for (owner, node, bounds) in figures(store) {
        let world = owner.world(node);
        let space = bounds.map_or(Bounds::around(world.position, Vec3::ZERO), |bounds| bounds.transformed(&world));
        extent = Some(extent.map_or(space, |all| all.union(space)));
        centers.push(space.center());
        if space.max.xz().cmpge(low).all() && space.min.xz().cmple(high).all() {
            seen.push((owner, node, bounds, space));
        }
        if is_slab(space) && !owner.template.is_dynamic(node) {
            slabs.push(space);
        }
    }
    let (storeys, core) = (Storeys::new(&slabs), core(&centers));
    let storey = height.filter(|_| storeys.0.len() > 1).map(|height| storeys.at(height));
    if let Some(storey) = storey {
        seen.retain(|&(.., space)| storeys.shows(storey, space));
    }
    let ends = |bounds: Option<Bounds>| bounds.map(|Bounds { min, max }| [min.to_array(), max.to_array()]);
    let mut map = json!({
        "tick": engine.tick(), "extent": ends(extent), "core": ends(core), "count": seen.len(), "shapes": [],
        "points": [], "level": engine.scene().name, "storeys": cuework_actors::protocol::as_printed(&storeys.0), "storey": storey,
    });
    if let Some(all) = core.filter(|_| seen.len() > MAX_SHAPES) {
        let (low, high, mut counts) = (low.max(all.min.xz()), high.min(all.max.xz()), vec![0_u32; CELLS * CELLS]);
        let cell = ((high - low).max_element() / CELLS as f32).max(1e-3);
        for &(.., space) in &seen {
            let at = ((space.center().xz() - low) / cell).clamp(Vec2::ZERO, Vec2::splat(CELLS as f32 - 1.0));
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
    seen.sort_by(|a, b| a.3.max.y.total_cmp(&b.3.max.y));
    let (mut shapes, mut points, mut targets) = (Vec::new(), Vec::new(), BTreeMap::new());
    for &(owner, node, bounds, space) in &seen {
        let (template, world) = (owner.template, owner.world(node));
        let driven = targets.entry(owner.template_id().get()).or_insert_with(|| driven_nodes(store, owner));
        let role = super::role(
            template.points.iter().any(|point| point.node == node),
            template.lineage(node).any(|above| driven.contains(&above)),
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
            "object": owner.name(), "node": template.node_name(node), "role": role, "center": round(space.center().xz()),
            "outline": outline, "round": is_round, "is_drawn": template.node(node).bounds.is_some(),
            "facing": facing,
        }));
    }
    seen.sort_by_key(|(owner, ..)| owner.id);
    seen.dedup_by_key(|(owner, ..)| owner.id);
    for &(owner, ..) in &seen {
        let is_shown = |&(_, place): &(_, Vec3)| {
            storey.is_none_or(|storey| storeys.shows(storey, Bounds::around(place, Vec3::ZERO)))
        };
        points.extend(store.points(owner).into_iter().filter(is_shown).map(|(node, place)| {
            json!({ "object": owner.name(), "node": owner.template.node_name(node), "at": round(place.xz()) })
        }));
    }
    points.truncate(MAX_SHAPES);
    (map["shapes"], map["points"]) = (shapes.into(), points.into());
    map
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_opens_on_the_level_and_not_on_its_moon() {
        for count in [50, 200, 5_000] {
            let mut centers: Vec<_> = (0..count).map(|index| Vec3::X * (index % 41) as f32).collect();
            centers.push(Vec3::new(-30.0, 34.0, -70.0));
            let Bounds { min, max } = core(&centers).unwrap();
            assert_eq!((min, max), (Vec3::ZERO, Vec3::X * 40.0));
        }
        assert_eq!(core(&[Vec3::ZERO, Vec3::X * 900.0]).unwrap().max.x, 900.0);
        assert!(core(&[]).is_none());
    }
}
