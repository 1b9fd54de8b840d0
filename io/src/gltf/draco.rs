//! Primitives that Draco has compressed. Each gets plain accessors of its own.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointAttribute, PointIndex};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};
use serde_json::Value;

use super::compression::Budget;
use super::extensions::DRACO;
use super::{File, Outcome, index_at, valid};

/// What the decoder itself needs for each triangle, roughly.
const TRIANGLE_BYTES: usize = 48;

/// Decodes the primitives that have no plain data to fall back on.
pub(super) fn decompress(file: &mut File, budget: &mut Budget) -> Outcome<()> {
    for mesh in 0..file.root.meshes.len() {
        for index in 0..file.root.meshes[mesh].primitives.len() {
            let primitive = &file.root.meshes[mesh].primitives[index];
            let positions = primitive.attributes.get(&Valid(Semantic::Positions));
            let is_plain = positions.and_then(|&positions| file.root.get(positions)?.buffer_view).is_some();
            let packed = file.json["meshes"][mesh]["primitives"][index]["extensions"].get(DRACO);
            if let Some(packed) = packed.filter(|_| !is_plain).cloned() {
                let plain = unpack(file, primitive.clone(), &packed, budget);
                file.root.meshes[mesh].primitives[index] =
                    plain.map_err(|flaw| format!("in mesh {mesh}, in primitive {index}, {flaw}"))?;
            }
        }
    }
    Ok(())
}

fn decode(bytes: &[u8], budget: &Budget) -> Outcome<Mesh> {
    let limits = DecodeLimits::default().with_max_decoded_bytes(budget.0 as u64);
    let limits = limits.with_max_points(budget.0 as u64 / 12).with_max_faces((budget.0 / TRIANGLE_BYTES) as u64);
    let mut mesh = Mesh::new();
    match MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh) {
        Ok(()) => Ok(mesh),
        Err(error) if error.kind() == ErrorKind::LimitExceeded => Err(Budget::EXCEEDED.to_owned()),
        Err(error) => Err(format!("its Draco data is cut short or damaged ({})", error.message())),
    }
}

fn unpack(file: &mut File, mut primitive: Primitive, packed: &Value, budget: &mut Budget) -> Outcome<Primitive> {
    let mesh = decode(file.view(index_at(packed, "bufferView")?)?, budget)?;
    budget.spend(mesh.num_faces().saturating_mul(TRIANGLE_BYTES))?;
    for (semantic, accessor) in &mut primitive.attributes {
        // Attributes that are not listed are plain, and those of an application's own are not read.
        let Valid(semantic) = semantic else { continue };
        let name = semantic.to_string();
        let Some(id) = packed["attributes"][&name].as_u64() else { continue };
        let attribute = u32::try_from(id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| format!("its Draco data has no `{name}`"))?;
        let declared = file.get(*accessor, "accessor")?;
        let (shape, normalized) = (valid(&declared.type_, "type")?, declared.normalized);
        let kind =
            component_type(attribute).filter(|_| usize::from(attribute.num_components()) == shape.multiplicity());
        let kind = kind.ok_or_else(|| format!("its Draco data has a `{name}` of another type than its accessor"))?;
        let size = kind.size() * shape.multiplicity();
        budget.spend(mesh.num_points().saturating_mul(size))?;
        let bytes = values(attribute, mesh.num_points(), size);
        *accessor = add(file, bytes.ok_or_else(|| format!("its Draco `{name}` is damaged"))?, kind, shape, normalized);
    }
    let corners = mesh.faces().iter().flatten().flat_map(|corner| corner.0.to_le_bytes());
    primitive.indices = Some(add(file, corners.collect(), ComponentType::U32, Type::Scalar, false));
    primitive.mode = Valid(Mode::Triangles);
    Ok(primitive)
}

fn component_type(attribute: &PointAttribute) -> Option<ComponentType> {
    Some(match attribute.data_type() {
        DataType::Int8 => ComponentType::I8,
        DataType::Uint8 => ComponentType::U8,
        DataType::Int16 => ComponentType::I16,
        DataType::Uint16 => ComponentType::U16,
        DataType::Int32 | DataType::Uint32 => ComponentType::U32,
        DataType::Float32 => ComponentType::F32,
        _ => return None,
    })
}

/// The `size` bytes of each point in turn. Draco keeps a value once, however many points have it.
fn values(attribute: &PointAttribute, points: usize, size: usize) -> Option<Vec<u8>> {
    let (stride, mut bytes) = (usize::try_from(attribute.byte_stride()).ok()?, Vec::with_capacity(points * size));
    for point in 0..points as u32 {
        let start = (attribute.mapped_index(PointIndex(point)).0 as usize).checked_mul(stride)?;
        bytes.extend_from_slice(attribute.buffer().data().get(start..)?.get(..size)?);
    }
    Some(bytes)
}

fn add(file: &mut File, bytes: Vec<u8>, kind: ComponentType, shape: Type, normalized: bool) -> Index<Accessor> {
    let count = (bytes.len() / (kind.size() * shape.multiplicity())).into();
    let view = file.add_buffer(bytes);
    let accessor = Accessor {
        buffer_view: Some(file.root.push(view)),
        byte_offset: None,
        count,
        component_type: Valid(GenericComponentType(kind)),
        type_: Valid(shape),
        normalized,
        min: None,
        max: None,
        sparse: None,
        name: None,
        extensions: None,
        extras: None,
    };
    file.root.push(accessor)
}
