//! A variable's numbers: unpacked, and NaN where they are missing.

use std::ops::Range;

use netcdf_reader::masked::MaskParams;
use netcdf_reader::unpack::{SignParams, UnpackParams};
use netcdf_reader::{NcAttrValue, NcSliceInfo, NcSliceInfoElem, NcType, NcVariable};
use netcdf_writer as fills;

use super::attributes::check_packing;
use super::{Dataset, Variable, guarded};
use crate::Result;
use crate::limits::{check_count, check_expansion};

/// A range of indices along each of a variable's dimensions.
pub(super) type Slab = Vec<Range<u64>>;

pub(super) fn whole(variable: &Variable) -> Slab {
    variable.header.dimensions.iter().map(|dimension| 0..dimension.size).collect()
}

pub(super) fn count(slab: &[Range<u64>]) -> usize {
    let count = slab.iter().map(|range| range.end - range.start).fold(1, u64::saturating_mul);
    usize::try_from(count).unwrap_or(usize::MAX)
}

pub(super) fn is_numeric(kind: &NcType) -> bool {
    kind.is_primitive() && !matches!(kind, NcType::Char | NcType::String)
}

impl Dataset {
    /// Refuses more cells than the limit, or than a file of this size can hold.
    pub(super) fn check_size(&self, cells: usize, variables: usize) -> Result<()> {
        check_expansion(
            self.stored_size,
            (check_count(cells, "cells")? * size_of::<f64>()).saturating_mul(variables),
        )
    }

    /// The slab's numbers, with the last dimension varying fastest.
    pub(super) fn numbers(&self, variable: &Variable, slab: &[Range<u64>]) -> Result<Vec<f64>> {
        let (header, expected) = (&variable.header, count(slab));
        self.check_size(expected, 1)?;
        check_packing(header)?;
        if expected == 0 {
            return Ok(Vec::new());
        }
        let part =
            |range: &Range<u64>| NcSliceInfoElem::Slice { start: range.start, end: range.end, step: 1 };
        let selection = NcSliceInfo { selections: slab.iter().map(part).collect() };
        let mut array = guarded(|| {
            let array = self.file.read_variable_slice_as_f64(&variable.path(), &selection)?;
            let misshapen =
                || netcdf_reader::Error::InvalidData("a variable differs from its dimensions".into());
            (array.len() == expected).then_some(array).ok_or_else(misshapen)
        })?;
        if let Some(sign) = SignParams::from_variable(header) {
            sign.apply(&mut array);
        }
        markers(header).apply(&mut array);
        let mut numbers: Vec<f64> = array.iter().copied().collect();
        if let Some(UnpackParams { scale_factor, add_offset }) = UnpackParams::from_variable(header) {
            // Small integers unpack to the type of their scale.
            let is_single =
                matches!(header.dtype, NcType::Byte | NcType::UByte | NcType::Short | NcType::UShort)
                    && matches!(attribute(header, "scale_factor"), Some(NcAttrValue::Floats(_)));
            let round = |number: f64| if is_single { f64::from(number as f32) } else { number };
            numbers.iter_mut().for_each(|number| *number = round(round(*number * scale_factor) + add_offset));
        }
        Ok(numbers)
    }
}

fn attribute<'a>(header: &'a NcVariable, name: &str) -> Option<&'a NcAttrValue> {
    header.attribute(name).map(|attribute| &attribute.value)
}

fn markers(header: &NcVariable) -> MaskParams {
    let none = MaskParams { fill_value: None, missing_values: Vec::new(), valid_min: None, valid_max: None };
    let mut markers = MaskParams::from_variable(header).unwrap_or(none);
    // What was never written holds its type's default. Bytes have none.
    markers.fill_value = markers.fill_value.or(match header.dtype {
        NcType::Short => Some(fills::NC_FILL_SHORT.into()),
        NcType::UShort => Some(fills::NC_FILL_USHORT.into()),
        NcType::Int => Some(fills::NC_FILL_INT.into()),
        NcType::UInt => Some(fills::NC_FILL_UINT.into()),
        NcType::Int64 => Some(fills::NC_FILL_INT64 as f64),
        NcType::UInt64 => Some(fills::NC_FILL_UINT64 as f64),
        NcType::Float => Some(fills::NC_FILL_FLOAT.into()),
        NcType::Double => Some(fills::NC_FILL_DOUBLE),
        _ => None,
    });
    // Doubles may have been floats once, and their markers with them.
    if header.dtype == NcType::Double {
        let single =
            |number: f64| Some(number as f32).filter(|single| single.is_normal()).map_or(number, f64::from);
        let stated = markers.missing_values.iter().copied().chain(markers.fill_value);
        let rounded: Vec<_> = stated.filter(|&marker| single(marker) != marker).map(single).collect();
        markers.missing_values.extend(rounded);
        markers.valid_min = markers.valid_min.map(|least| least.min(single(least)));
        markers.valid_max = markers.valid_max.map(|most| most.max(single(most)));
    }
    // Some archives give packed integers a range in unpacked units, which would hide nearly all of them.
    let is_real =
        |name| matches!(attribute(header, name), Some(NcAttrValue::Floats(_) | NcAttrValue::Doubles(_)));
    let is_packed = !matches!(header.dtype, NcType::Float | NcType::Double) && is_real("scale_factor");
    if is_packed && ["valid_range", "valid_min", "valid_max"].into_iter().any(is_real) {
        (markers.valid_min, markers.valid_max) = (None, None);
    }
    markers
}
