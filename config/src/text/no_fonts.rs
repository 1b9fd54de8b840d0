//! Stands in for `fonts` and `typesetter` in a build without the feature `texts`. It refuses every text.

#![expect(dead_code, reason = "it has the fields that its callers fill in")]

use std::sync::Arc;

use super::spans::Tree;
use super::{Cluster, Layout, Manner, Remark};
use crate::Code;

pub(super) type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Typeface;

pub(crate) struct Fonts {
    pub(super) faces: Vec<((), Bytes, u32)>,
}

/// Every font is taken, so that the text is what is refused.
impl Fonts {
    pub fn new() -> Option<Self> {
        Some(Self { faces: Vec::new() })
    }

    pub fn add(&mut self, _: Bytes) -> Option<Typeface> {
        Some(Typeface)
    }

    pub fn is_painted(&self, _: &Typeface) -> bool {
        false
    }

    pub fn families(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    pub fn family(&self, _: &str) -> Option<Typeface> {
        Some(Typeface)
    }
}

pub(super) struct Typesetter<'a> {
    pub fonts: &'a mut Fonts,
    pub manner: &'a Manner,
    pub plain: &'a str,
    pub clusters: &'a [Cluster],
    pub tree: &'a Tree,
}

impl Typesetter<'_> {
    pub fn set(self) -> Result<Layout, Remark> {
        Err(Remark::new(
            Code::File,
            0..0,
            "this build of Cuework has no texts".into(),
            "build it with the Cargo feature `texts`",
        ))
    }
}
