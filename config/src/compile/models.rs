//! The model files that a scene names, each decoded once.

use std::sync::Arc;

use glam::Mat4;
use rustc_hash::FxHashMap;

use super::Compiler;
use super::outline::Outline;
use crate::asset::{Image, Mesh, Model};
use crate::doc::Doc;
use crate::{Bounds, Code, Drawn, Name, Problem, Span, join_path, suggest};

/// The model files that have been read.
#[derive(Default)]
pub struct Models {
    /// Each with its path and its nodes' matrices at rest.
    pub all: Vec<(String, Arc<Model>, Vec<Mat4>)>,
    /// By path. Nothing for one that was refused.
    ids: FxHashMap<String, Option<u32>>,
    /// By model and part.
    meshes: FxHashMap<(u32, Option<u32>), Arc<Mesh>>,
    /// By model and part.
    bounds: FxHashMap<(u32, Option<u32>), Option<Bounds>>,
    /// By model, for those that are imported.
    pub(super) outlines: FxHashMap<u32, Arc<Outline>>,
    /// Scratch for the matrices of one part.
    scratch: Vec<Mat4>,
}

impl Models {
    /// Adds a copy of a whole model that has more clips, and gives that.
    pub fn add_variant(&mut self, original: &Drawn, model: Model) -> Drawn {
        let (model, rest) = (Arc::new(model), self.all[original.id as usize].2.clone());
        self.all.push((original.path.clone(), model.clone(), rest));
        Drawn { model, id: self.all.len() as u32 - 1, ..original.clone() }
    }

    /// The file that `drawn` is, or is a node of.
    pub(super) fn whole(&self, drawn: &Drawn) -> Drawn {
        Drawn { path: self.all[drawn.id as usize].0.clone(), part: None, ..drawn.clone() }
    }

    /// The triangles of what a node draws, at rest.
    pub fn mesh(&mut self, drawn: &Drawn) -> Arc<Mesh> {
        let (_, model, rest) = &self.all[drawn.id as usize];
        let flatten = || {
            if let Some(part) = drawn.part {
                model.matrices_within(part, rest, &mut self.scratch);
            }
            Arc::new(model.flatten(drawn.part, if drawn.part.is_some() { &self.scratch } else { rest }))
        };
        self.meshes.entry((drawn.id, drawn.part)).or_insert_with(flatten).clone()
    }

    /// The box around what a node draws, at rest.
    pub fn bounds(&mut self, drawn: &Drawn) -> Option<Bounds> {
        let (_, model, rest) = &self.all[drawn.id as usize];
        *self.bounds.entry((drawn.id, drawn.part)).or_insert_with(|| {
            if let Some(part) = drawn.part {
                model.matrices_within(part, rest, &mut self.scratch);
            }
            model.bounds(drawn.part, if drawn.part.is_some() { &self.scratch } else { rest })
        })
    }
}

impl Drawn {
    /// One node of this model.
    pub(super) fn part(&self, node: u32) -> Self {
        Self { path: format!("{}#{}", self.path, self.model.name(node)), part: Some(node), ..self.clone() }
    }
}

/// A model's path, without the `#` and the name of a node that may follow it.
pub(super) fn file_of(written: &str) -> &str {
    let is_gltf = |file: &&str| [".glb", ".gltf"].iter().any(|kind| file.to_ascii_lowercase().ends_with(kind));
    written.match_indices('#').map(|(hash, _)| &written[..hash]).find(is_gltf).unwrap_or(written)
}

impl Compiler<'_> {
    /// The model file named at `at`, or with `#` and a name, one node of it.
    pub fn drawn(&mut self, at: &Doc) -> Option<Drawn> {
        let written = at.as_str()?;
        let file = file_of(written);
        let id = self.model(file, at.span)?;
        let (path, model, _) = &self.models.all[id as usize];
        let whole = Drawn { path: path.clone(), model: model.clone(), id, part: None };
        let Some(name) = written.get(file.len() + 1..) else { return Some(whole) };
        let node = model.nodes.get_index_of(&Name::new(name));
        if node.is_none() {
            let help = suggest(name, model.nodes.keys().map(Name::as_str), "name one of its nodes");
            self.problems
                .push(Problem::new(Code::UnknownName, at.span, format!("`{path}` has no node `{name}`")).help(help));
        }
        node.map(|node| whole.part(node as u32))
    }

    fn model(&mut self, written: &str, span: Span) -> Option<u32> {
        let (path, bytes) = self.files.read_named(written, span, &mut self.problems)?;
        if let Some(&known) = self.models.ids.get(&path) {
            return known;
        }
        let (assets, mut unread) = (self.files.assets, Vec::new());
        let mut help = "export it again as glTF 2.0, or as OBJ with faces";
        let mut read = |uri: &str| {
            let file = self.files.read_path(&join_path(&path, uri), span, &mut unread);
            if file.is_none() {
                help = "put that file beside it, or export it again as one GLB";
            }
            file.map(|(_, bytes)| bytes).ok_or_else(|| unread.pop().map(|problem| problem.message).unwrap_or_default())
        };
        let id = match assets.decode_model(&path, &bytes, &mut read) {
            Ok(model) => {
                model.omissions.iter().for_each(|(what, help)| self.warn_left_out(&path, what, span, help));
                let rest = model.rest_matrices();
                self.models.all.push((path.clone(), Arc::new(model), rest));
                Some(self.models.all.len() as u32 - 1)
            }
            Err(cause) => {
                let problem = Problem::new(Code::File, span, format!("`{path}` is not a usable mesh: {cause}"));
                self.problems.push(problem.help(help));
                None
            }
        };
        *self.models.ids.entry(path).or_insert(id)
    }

    /// Warns that a file, which is named at `span`, is used without `what`.
    pub(super) fn warn_left_out(&mut self, path: &str, what: &str, span: Span, help: &str) {
        self.warnings.push(Problem::new(Code::LeftOut, span, format!("`{path}` is used without {what}")).help(help));
    }

    /// Reads the image that is named at `at`, and gives its key in [`crate::Scene::images`].
    pub fn texture(&mut self, at: &Doc) -> Option<String> {
        let file = self.files.read_named(at.as_str()?, at.span, &mut self.problems);
        self.image(file, at.span)
    }

    /// Checks that a file is an image, and keeps it by its path.
    pub(super) fn image(&mut self, file: Option<(String, Arc<[u8]>)>, span: Span) -> Option<String> {
        let (path, bytes) = file?;
        if !self.images.contains_key(&path) {
            if let Err(cause) = self.files.assets.check_image(&bytes) {
                let problem = Problem::new(Code::File, span, format!("`{path}` is not a usable image: {cause}"));
                self.problems.push(problem.help("save it again as PNG, JPEG or WebP"));
            }
            self.images.insert(path.clone(), Image(bytes));
        }
        Some(path)
    }
}
