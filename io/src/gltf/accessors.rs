//! Accessors of any component type, interleaved or sparse.

use gltf::json::accessor::ComponentType;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Index};

use super::{File, Outcome, sane, valid};

/// One component, exactly.
fn component(bytes: &[u8], kind: ComponentType) -> f64 {
    match (kind, bytes) {
        (ComponentType::I8, &[a]) => a.cast_signed().into(),
        (ComponentType::U8, &[a]) => a.into(),
        (ComponentType::I16, &[a, b]) => i16::from_le_bytes([a, b]).into(),
        (ComponentType::U16, &[a, b]) => u16::from_le_bytes([a, b]).into(),
        (ComponentType::U32, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
        (ComponentType::F32, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
        _ => unreachable!("a component is read from as many bytes as it has"),
    }
}

/// What 1 is stored as, where an integer stands for a share.
fn unit(kind: ComponentType) -> f64 {
    match kind {
        ComponentType::I8 => i8::MAX.into(),
        ComponentType::U8 => u8::MAX.into(),
        ComponentType::I16 => i16::MAX.into(),
        ComponentType::U16 => u16::MAX.into(),
        ComponentType::U32 => u32::MAX.into(),
        ComponentType::F32 => 1.0,
    }
}

/// Where some elements lie in a buffer view.
struct Elements {
    view: Index<View>,
    offset: u64,
    count: u64,
    width: usize,
    kind: ComponentType,
}

impl File {
    pub fn view(&self, index: Index<View>) -> Outcome<&[u8]> {
        let view = self.get(index, "buffer view")?;
        self.get(view.buffer, "buffer")?;
        let (buffer, start) = (&self.buffers[view.buffer.value()], view.byte_offset.map_or(0, |offset| offset.0));
        let end = start.checked_add(view.byte_length.0).filter(|&end| end <= buffer.len() as u64);
        Ok(&buffer[start as usize
            ..end.ok_or_else(|| format!("buffer view {} ends beyond its buffer", index.value()))? as usize])
    }

    fn components(
        &self,
        Elements { view, offset, count, width, kind }: Elements,
    ) -> Outcome<impl Iterator<Item = f64>> {
        let (bytes, size) = (self.view(view)?, width * kind.size());
        let stride = self.get(view, "buffer view")?.byte_stride.map_or(size, |stride| stride.0.max(size));
        let end = u128::from(offset) + u128::from(count.saturating_sub(1)) * stride as u128 + size as u128;
        if count > 0 && end > bytes.len() as u128 {
            return Err(format!("it ends beyond buffer view {}", view.value()));
        }
        let elements = (0..count as usize).map(move |element| &bytes[offset as usize + element * stride..][..size]);
        Ok(elements.flat_map(move |element| element.chunks_exact(kind.size()).map(move |bytes| component(bytes, kind))))
    }

    /// An accessor's components, element after element, and how many each has. `are_shares` takes integers as normalised.
    fn read(&self, index: Index<Accessor>, widths: &[usize], are_shares: bool) -> Outcome<(Vec<f64>, usize)> {
        let accessor = self.get(index, "accessor")?;
        let read = || {
            let (kind, count) = (valid(&accessor.component_type, "componentType")?.0, accessor.count.0);
            let width = valid(&accessor.type_, "type")?.multiplicity();
            if !widths.contains(&width) {
                return Err(format!("it has {width} numbers to an element, where {} are needed", widths[0]));
            }
            let length = usize::try_from(count).ok().and_then(|count| count.checked_mul(width));
            let length =
                length.filter(|&length| length <= self.allowance.get().min(cuework_config::limits::MAX_MODEL_NUMBERS));
            let length =
                length.ok_or_else(|| format!("its count of {count} takes the model over the limit on size"))?;
            self.allowance.set(self.allowance.get() - length);
            let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
            let mut numbers = match accessor.buffer_view {
                Some(view) => self.components(Elements { view, offset, count, width, kind })?.collect(),
                None => vec![0.0; length],
            };
            if let Some(gltf::json::accessor::sparse::Sparse { count, indices, values, .. }) = &accessor.sparse {
                let (view, offset, index_kind) =
                    (indices.buffer_view, indices.byte_offset.0, valid(&indices.component_type, "componentType")?.0);
                let places = self.components(Elements { view, offset, count: count.0, width: 1, kind: index_kind })?;
                let (view, offset) = (values.buffer_view, values.byte_offset.0);
                let mut values = self.components(Elements { view, offset, count: count.0, width, kind })?;
                for place in places {
                    let element = numbers
                        .chunks_exact_mut(width)
                        .nth(place as usize)
                        .ok_or("a sparse index lies beyond its count")?;
                    element.iter_mut().zip(&mut values).for_each(|(number, value)| *number = value);
                }
            }
            if kind != ComponentType::F32 && (accessor.normalized || are_shares) {
                numbers.iter_mut().for_each(|number| *number = (*number / unit(kind)).max(-1.0));
            }
            Ok((numbers, width))
        };
        read().map_err(|flaw| format!("accessor {} is wrong: {flaw}", index.value()))
    }

    /// An accessor's numbers, and how many each element has, which is one of `widths`.
    pub fn floats(&self, index: Index<Accessor>, widths: &[usize], are_shares: bool) -> Outcome<(Vec<f32>, usize)> {
        let (numbers, width) = self.read(index, widths, are_shares)?;
        let numbers: Vec<f32> = numbers.into_iter().map(|number| number as f32).collect();
        Ok((sane(numbers, &format!("accessor {}", index.value()))?, width))
    }

    pub fn arrays<const WIDTH: usize>(&self, index: Index<Accessor>) -> Outcome<Vec<[f32; WIDTH]>> {
        Ok(self.floats(index, &[WIDTH], false)?.0.as_chunks().0.to_vec())
    }

    pub fn integers(&self, index: Index<Accessor>, width: usize) -> Outcome<Vec<u32>> {
        Ok(self.read(index, &[width], false)?.0.into_iter().map(|number| number as u32).collect())
    }
}
