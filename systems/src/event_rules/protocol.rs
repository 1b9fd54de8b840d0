//! Rules on events have no commands or events of their own.

cuework_config::protocol! {
    pub(crate) declarations;
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
