//! Attributes that a file stores in another type than CF asks for.

use netcdf_reader::{NcAttrValue, NcType, NcVariable};

use crate::error::quoted;
use crate::{Error, Result};

const PACKING: [&str; 2] = ["scale_factor", "add_offset"];
const MARKERS: [&str; 2] = ["_FillValue", "missing_value"];
const RANGES: [&str; 3] = ["valid_range", "valid_min", "valid_max"];

/// Turns text into the numbers that it spells, and floats on doubles into the decimals that were meant.
pub(super) fn with_numeric_attributes(header: &NcVariable) -> NcVariable {
    let mut header = header.clone();
    for attribute in &mut header.attributes {
        let name = attribute.name.as_str();
        let is_limit = MARKERS.contains(&name) || RANGES.contains(&name);
        let text = match &attribute.value {
            NcAttrValue::Floats(floats) if is_limit && header.dtype == NcType::Double => {
                Some(floats.iter().map(|float| format!("{float:e} ")).collect())
            }
            value if is_limit || PACKING.contains(&name) => value.as_string(),
            _ => None,
        };
        if let Some(numbers) = text.as_deref().and_then(spelt_numbers) {
            attribute.value = NcAttrValue::Doubles(numbers);
        }
    }
    header
}

/// A number may end in `f`, as CDL writes floats.
fn spelt_numbers(text: &str) -> Option<Vec<f64>> {
    let words =
        text.split([' ', '\0']).map(|word| word.trim_end_matches(',')).filter(|word| !word.is_empty());
    let numbers = words.map(|word| word.parse().or_else(|_| word.trim_end_matches(['f', 'F']).parse()).ok());
    numbers.collect::<Option<Vec<_>>>().filter(|numbers| !numbers.is_empty())
}

/// Refuses packing that holds digits but is no number. Words such as `none` mean that there is no packing.
pub(super) fn check_packing(header: &NcVariable) -> Result<()> {
    for name in PACKING {
        let text = header.attribute(name).and_then(|attribute| attribute.value.as_string());
        if let Some(text) = text.filter(|text| text.contains(|letter: char| letter.is_ascii_digit())) {
            let (variable, text) = (quoted(&header.name), quoted(&text));
            return Err(Error::format(format!("the {name} of {variable} is {text}, which is not a number")));
        }
    }
    Ok(())
}
