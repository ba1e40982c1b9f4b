//! NetCDF 3 and 4 by the CF conventions.

mod attributes;
mod choice;
mod coordinates;
mod describe;
mod numbers;
mod table;

use std::panic::{AssertUnwindSafe, catch_unwind};

use netcdf_reader::{NcFile, NcGroup, NcOpenOptions, NcVariable};

use crate::file::Source;
use crate::limits::{allowed_expansion, check_columns};
use crate::{Error, Result};

pub use describe::{GridVariable, Statistics};

pub(crate) fn is_netcdf(bytes: &[u8]) -> bool {
    matches!(bytes, [b'C', b'D', b'F', 1 | 2 | 5, ..] | [0x89, b'H', b'D', b'F', ..])
}

/// An open file, of which only the header has been read.
pub(crate) struct Dataset {
    file: NcFile,
    /// The numeric variables of all groups, outermost first.
    variables: Vec<Variable>,
    stored_size: usize,
    /// Whether the file says that it holds stations, tracks or profiles.
    is_scattered: bool,
}

struct Variable {
    /// Empty, or such as `forecast/surface/`.
    group: String,
    header: NcVariable,
    angle: Option<coordinates::Angle>,
}

impl Variable {
    fn path(&self) -> String {
        format!("{}{}", self.group, self.header.name)
    }

    /// A text attribute, which is empty if absent.
    fn text(&self, name: &str) -> String {
        let text = self.header.attribute(name).and_then(|attribute| attribute.value.as_string());
        text.unwrap_or_default().trim().to_owned()
    }

    /// Whether an attribute, which is a list of names, has `other` among them.
    fn refers_to(&self, attribute: &str, other: &Self) -> bool {
        self.text(attribute)
            .split_whitespace()
            .any(|word| word.rsplit('/').next() == Some(&other.header.name))
    }

    /// The place of a dimension among this variable's.
    fn axis(&self, dimension: &str) -> Option<usize> {
        self.header.dimensions.iter().position(|own| own.name == dimension)
    }
}

impl Dataset {
    pub(super) fn open(source: &Source) -> Result<Box<Self>> {
        let defaults = NcOpenOptions::default();
        let max_chunk_bytes = allowed_expansion(source.stored_size).min(defaults.max_chunk_bytes);
        let options = NcOpenOptions { max_chunk_bytes, ..defaults };
        let file = guarded(|| NcFile::from_owner(source.bytes.clone(), options))?;
        let mut variables = Vec::new();
        let root = guarded(|| file.root_group())?;
        collect(root, "", &mut variables);
        let is_scattered = holds_features(root);
        check_columns(variables.len())?;
        Ok(Box::new(Self { file, variables, stored_size: source.stored_size, is_scattered }))
    }

    /// The variables that `variable` can refer to, from its own group outwards.
    fn in_scope<'a>(&'a self, variable: &'a Variable) -> impl Iterator<Item = &'a Variable> {
        let groups = self.variables.chunk_by(|a, b| a.group == b.group).rev();
        groups.filter(|group| variable.group.starts_with(&group[0].group)).flatten()
    }
}

/// CF marks its discrete sampling geometries by `featureType`, and their ids by `cf_role`.
fn holds_features(root: &NcGroup) -> bool {
    let types = root.attributes.iter().filter(|attribute| attribute.name.eq_ignore_ascii_case("featureType"));
    let roles = root.variables.iter().filter_map(|variable| variable.attribute("cf_role"));
    types.chain(roles).filter_map(|attribute| attribute.value.as_string()).any(|text| {
        let text = text.trim().to_ascii_lowercase();
        ["point", "timeseries", "trajectory", "profile"].iter().any(|feature| text.starts_with(feature))
    })
}

fn collect(group: &NcGroup, path: &str, variables: &mut Vec<Variable>) {
    let numeric = group.variables.iter().filter(|header| numbers::is_numeric(&header.dtype));
    variables.extend(numeric.map(|header| Variable::new(path, header)));
    for inner in &group.groups {
        collect(inner, &format!("{path}{}/", inner.name), variables);
    }
}

/// Calls the reader, and turns its errors and its panics into ours.
fn guarded<T>(call: impl FnOnce() -> netcdf_reader::Result<T>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(error)) => error.to_string().chars().filter(|letter| !letter.is_control()).take(200).collect(),
        Err(_) => "its structure is inconsistent".to_owned(),
    };
    Err(Error::format(format!("the NetCDF file is damaged, cut short or unsupported ({cause})")))
}
