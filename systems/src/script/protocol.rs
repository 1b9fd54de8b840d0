//! Scripts have no commands or events of their own. They give and hear those of the others.

cuework_config::protocol! {
    pub(crate) declarations;


}

pub(crate) use declarations;
