//! The macro by which the actors and each system declare their commands, reads and events.
//!
//! Hosts see one `Command` and one `EventKind`, which the list of systems puts together from these declarations.

/// Declares a struct for each command and read, an enum for each group of them, and a macro that repeats it all.
///
/// `name!(then [ARGUMENTS] EARLIER)` expands to `then! { [ARGUMENTS] EARLIER { [COMMANDS] [READS] [EVENTS] } }`, so that one
/// macro can gather the declarations of several modules. An event's words follow a `=>`, and may use its fields.
#[macro_export]
macro_rules! protocol {
    (
        @declare ($d:tt) $(#[$attribute:meta])* $vis:vis $name:ident;
        $($(#[$about:meta])* $kind:ident $Group:ident { $($body:tt)* })*
        @events $($events:tt)*
    ) => {
        $($crate::command_group! { $(#[$about])* $vis $kind $Group $($body)* })*
        $crate::protocol! { @sort ($d) [$(#[$attribute])*] $name [] [] [$($events)*] $($kind $Group { $($body)* })* }
    };
    (@sort $d:tt $attributes:tt $name:ident [$($commands:tt)*] $reads:tt $events:tt commands $Group:ident $body:tt $($rest:tt)*) => {
        $crate::protocol! { @sort $d $attributes $name [$($commands)* $Group $body] $reads $events $($rest)* }
    };
    (@sort $d:tt $attributes:tt $name:ident $commands:tt [$($reads:tt)*] $events:tt reads $Group:ident $body:tt $($rest:tt)*) => {
        $crate::protocol! { @sort $d $attributes $name $commands [$($reads)* $Group $body] $events $($rest)* }
    };
    (@sort ($d:tt) [$($attribute:tt)*] $name:ident $commands:tt $reads:tt $events:tt) => {
        /// Repeats what its module has declared, to the macro `then`.
        $($attribute)*
        macro_rules! $name {
            ($d then:ident $d($d earlier:tt)*) => { $d then! { $d($d earlier)* { $commands $reads $events } } };
        }
    };
    ($(#[$attribute:meta])* $vis:vis $name:ident; events { $($events:tt)* } $($groups:tt)*) => {
        $crate::protocol! { @declare ($) $(#[$attribute])* $vis $name; $($groups)* @events $($events)* }
    };
    ($(#[$attribute:meta])* $vis:vis $name:ident; $($groups:tt)*) => {
        $crate::protocol! { @declare ($) $(#[$attribute])* $vis $name; $($groups)* @events }
    };
}

/// Declares the structs and the enum of one group of [`protocol!`].
#[macro_export]
macro_rules! command_group {
    ($(#[$about:meta])* $vis:vis $kind:ident $Group:ident $(
        $(#[$meta:meta])* $Name:ident = $word:literal
        { $($(#[$needed_meta:meta])* $needed:ident: $needed_type:ty,)* }
        optional { $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)* }
    )*) => {
        $(#[$about])*
        #[derive(Debug)]
        #[allow(missing_docs, clippy::large_enum_variant)]
        $vis enum $Group {
            $($Name($Name),)*
        }

        impl $Group {
            /// The object that it must name, if there is one.
            #[allow(dead_code)]
            $vis fn object(&self) -> Option<&$crate::Name> {
                match *self {
                    $(Self::$Name(ref command) => $crate::command::CommandFields::object(command),)*
                }
            }
        }

        $(
            $(#[$meta])*
            #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
            #[non_exhaustive]
            pub struct $Name {
                $($(#[$needed_meta])* pub $needed: $needed_type,)*
                $(
                    $(#[$optional_meta])*
                    #[serde(skip_serializing_if = "Option::is_none")]
                    pub $optional: Option<$optional_type>,
                )*
            }

            #[allow(clippy::new_without_default)]
            impl $Name {
                /// The command with every optional field left out.
                pub fn new($($needed: impl Into<$needed_type>),*) -> Self {
                    Self { $($needed: $needed.into(),)* $($optional: None,)* }
                }

                $(
                    $(#[$optional_meta])*
                    #[must_use]
                    pub fn $optional(mut self, $optional: impl Into<$optional_type>) -> Self {
                        self.$optional = Some($optional.into());
                        self
                    }
                )*
            }

            #[doc(hidden)]
            #[allow(unreachable_code)]
            impl $crate::command::CommandFields for $Name {
                #[inline]
                fn object(&self) -> Option<&$crate::Name> {
                    $($crate::if_object!($needed, return Some(&self.$needed));)*
                    $($crate::if_object!($kind $optional, return self.$optional.as_ref());)*
                    None
                }

                fn object_mut(&mut self) -> Option<&mut $crate::Name> {
                    $($crate::if_object!($needed, return Some(&mut self.$needed));)*
                    $($crate::if_object!($kind $optional, return self.$optional.as_mut());)*
                    None
                }

                fn read_id(&self) -> Option<$crate::Var> {
                    $($crate::if_id!($optional, return self.$optional.clone());)*
                    None
                }

                #[inline]
                fn out_of_range_field(&self) -> Option<&str> {
                    $(if !$crate::command::Field::is_in_range(&self.$needed) { return Some(stringify!($needed)); })*
                    $(if !$crate::command::Field::is_in_range(&self.$optional) { return Some(stringify!($optional)); })*
                    None
                }

                #[inline]
                fn make_finite(&mut self) {
                    $($crate::command::Field::make_finite(&mut self.$needed);)*
                    $($crate::command::Field::make_finite(&mut self.$optional);)*
                }
            }
        )*
    };
}

/// Expands to `$code` for the field called `object`, and to nothing for any other. A read's optional one does not count.
#[macro_export]
macro_rules! if_object {
    ($(commands)? object, $code:expr) => {
        $code
    };
    ($($other:ident)+, $code:expr) => {};
}

/// Expands to `$code` for the field called `id`, and to nothing for any other.
#[macro_export]
macro_rules! if_id {
    (id, $code:expr) => {
        $code
    };
    ($other:ident, $code:expr) => {};
}
