//! Between Godot's values and Cuework's.

use cuework::Pose;
use cuework::frame::Matrix;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use serde_json::{Value, json};

/// Deeper than any command, so that a dictionary which holds itself is refused.
const MAX_DEPTH: usize = 32;

pub fn transform(Matrix { rows: [a, b, c, x, d, e, f, y, g, h, i, z] }: Matrix) -> Transform3D {
    let basis = Basis::from_rows(Vector3::new(a, b, c), Vector3::new(d, e, f), Vector3::new(g, h, i));
    Transform3D::new(basis, Vector3::new(x, y, z))
}

pub fn posed(position: [f32; 3], [x, y, z, w]: [f32; 4], [across, up, along]: [f32; 3]) -> Transform3D {
    let basis =
        Basis::from_quaternion(Quaternion::new(x, y, z, w).normalized()) * Basis::from_diagonal(across, up, along);
    Transform3D::new(basis, Vector3::from_array(position))
}

pub fn pose(pose: &Pose) -> Transform3D {
    posed(pose.position, pose.rotation, pose.scale)
}

/// Godot takes colours as sRGB.
pub fn color([red, green, blue, alpha]: [f32; 4]) -> Color {
    let encode =
        |linear: f32| if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    Color::from_rgba(encode(red), encode(green), encode(blue), alpha)
}

pub fn opaque([red, green, blue]: [f32; 3]) -> Color {
    color([red, green, blue, 1.0])
}

/// Vectors and colours become lists.
pub fn to_json(value: &Variant) -> Result<Value, String> {
    nested_to_json(value, MAX_DEPTH)
}

fn nested_to_json(value: &Variant, depth: usize) -> Result<Value, String> {
    let inner = |value: Variant| nested_to_json(&value, depth.checked_sub(1).ok_or("the command holds itself")?);
    Ok(match value.get_type() {
        VariantType::NIL => Value::Null,
        VariantType::BOOL => json!(value.to::<bool>()),
        VariantType::INT => json!(value.to::<i64>()),
        VariantType::FLOAT if value.to::<f64>().is_finite() => json!(value.to::<f64>()),
        VariantType::STRING | VariantType::STRING_NAME => json!(value.stringify().to_string()),
        VariantType::VECTOR2 if value.to::<Vector2>().is_finite() => json!(value.to::<Vector2>().to_array()),
        VariantType::VECTOR3 if value.to::<Vector3>().is_finite() => json!(value.to::<Vector3>().to_array()),
        VariantType::VECTOR2I => json!(value.to::<Vector2i>().to_array()),
        VariantType::VECTOR3I => json!(value.to::<Vector3i>().to_array()),
        VariantType::PACKED_FLOAT32_ARRAY => json!(value.to::<PackedFloat32Array>().as_slice()),
        VariantType::COLOR => {
            let Color { r, g, b, a } = value.to::<Color>().srgb_to_linear();
            json!([r, g, b, a])
        }
        VariantType::PACKED_STRING_ARRAY => {
            value.to::<PackedStringArray>().as_slice().iter().map(ToString::to_string).collect()
        }
        VariantType::ARRAY => value.to::<AnyArray>().iter_shared().map(inner).collect::<Result<_, _>>()?,
        VariantType::DICTIONARY => {
            let entry = |(key, value): (Variant, Variant)| Ok((key.stringify().to_string(), inner(value)?));
            Value::Object(value.to::<AnyDictionary>().iter_shared().map(entry).collect::<Result<_, String>>()?)
        }
        _ => return Err(format!("{value} is not data; use a string, an Array, a Color, or a finite number or vector")),
    })
}

pub fn from_json(value: &Value) -> Variant {
    match value {
        Value::Null => Variant::nil(),
        Value::Bool(value) => value.to_variant(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.to_variant(),
            None => number.as_f64().unwrap_or_default().to_variant(),
        },
        Value::String(text) => text.to_variant(),
        Value::Array(items) => items.iter().map(from_json).collect::<VarArray>().to_variant(),
        Value::Object(entries) => {
            let mut dictionary = VarDictionary::new();
            entries.iter().for_each(|(key, value)| dictionary.set(&key.to_variant(), &from_json(value)));
            dictionary.to_variant()
        }
    }
}
