//! A value that is a rotation: four quaternion columns, and nine outputs.

use msino_geometry::So3;

use super::finder::Finder;
use super::names::{MATRIX, QUATERNION};
use crate::error::quoted;
use crate::{Error, Result};

/// The columns `<name>_qw`..`<name>_qz`.
pub(super) struct Rotation {
    pub name: String,
    pub columns: [usize; 4],
}

/// The outputs of the rotation with this name: its matrix, row by row.
pub(crate) fn matrix_names(name: &str) -> Vec<String> {
    MATRIX.map(|entry| format!("{name}_{entry}")).into()
}

impl Rotation {
    /// How many of the four columns are there and free.
    pub fn parts(finder: &Finder, name: &str) -> Result<usize> {
        let found = QUATERNION.map(|part| finder.find(&format!("{name}_{part}")));
        found.into_iter().map(|column| Ok(usize::from(column?.is_some()))).sum()
    }

    /// Needs all four columns, and gives them their role.
    pub fn take(finder: &mut Finder, name: &str) -> Result<Self> {
        let purpose = format!("the rotation {}", quoted(name));
        let mut columns = [0; 4];
        for (column, part) in columns.iter_mut().zip(QUATERNION) {
            *column = finder.require(&format!("{name}_{part}"), &purpose)?;
            finder.take(*column, "value (rotation)")?;
        }
        let name = finder.name(columns[0])[..name.len()].to_owned();
        Ok(Self { name, columns })
    }

    /// Whether this names the rotation, or an entry of its quaternion or matrix.
    pub fn includes(&self, name: &str) -> bool {
        let mut entries = QUATERNION.iter().chain(&MATRIX);
        name.eq_ignore_ascii_case(&self.name)
            || entries.any(|entry| name.eq_ignore_ascii_case(&format!("{}_{entry}", self.name)))
    }

    /// The matrix of a quaternion that is not wholly missing.
    pub fn matrix(&self, quaternion: [f64; 4]) -> Result<[f64; 9]> {
        let refuse = |fault| Error::value(format!("in the rotation {}, {fault}", quoted(&self.name)));
        if let Some(part) = quaternion.iter().position(|number| number.is_nan()) {
            let part = quoted(&format!("{}_{}", self.name, QUATERNION[part]));
            return Err(refuse(format!("{part} is missing; give all four numbers or none")));
        }
        So3::from_quaternion(quaternion).map_err(|error| refuse(error.to_string()))
    }
}
