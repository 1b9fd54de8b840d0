//! What can be animated about a glyph. Everything else about channels follows from the one table here.

use std::ops::Range;

/// A value for each channel, in the table's order.
pub type Channels = [f32; CHANNEL_NAMES.len()];

macro_rules! table {
    ($($property:literal: $($channel:literal = $identity:literal),+;)*) => {
        /// The properties, which tweaks name.
        pub const PROPERTY_NAMES: [&str; 10] = [$($property),*];
        /// The channels, which curves name.
        pub const CHANNEL_NAMES: [&str; 21] = [$($($channel),+),*];
        /// A glyph that nothing animates.
        pub const IDENTITY: Channels = [$($($identity),+),*];
        const WIDTHS: [usize; PROPERTY_NAMES.len()] = [$([$($channel),+].len()),*];
    };
}

table! {
    "opacity": "opacity" = 1.0;
    "letter_spacing": "letter_spacing" = 0.0;
    "rotation": "rotation" = 0.0;
    "translation": "translation_x" = 0.0, "translation_y" = 0.0;
    "scale": "scale_x" = 1.0, "scale_y" = 1.0;
    "shear": "shear_x" = 0.0, "shear_y" = 0.0;
    "pivot": "pivot_x" = 0.5, "pivot_y" = 0.5;
    "shadow_offset": "shadow_offset_x" = 0.0, "shadow_offset_y" = 0.0;
    "color": "color_r" = 0.0, "color_g" = 0.0, "color_b" = 0.0, "color_a" = 0.0;
    "shadow_color": "shadow_color_r" = 0.0, "shadow_color_g" = 0.0, "shadow_color_b" = 0.0, "shadow_color_a" = 0.0;
}

/// The channel of opacity.
pub const OPACITY: usize = 0;

/// The channels of the property at this position.
pub(super) fn channels_of(property: usize) -> Range<usize> {
    let first = WIDTHS[..property].iter().sum();
    first..first + WIDTHS[property]
}
