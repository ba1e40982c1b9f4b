//! The pose files of TUM, EuRoC and KITTI.
//!
//! Nothing in a quaternion's numbers tells whether its scalar comes first or last, so only a header
//! or the user decides that.

use std::str::FromStr;

use msino_geometry::So3;

use crate::columns::{MATRIX, QUATERNION, TRANSLATION, XYZ, length};
use crate::error::quoted;
use crate::table::{Layout, TIMESTAMP};
use crate::{Error, Result, Table};

/// How far from unit length or orthogonality the rounded numbers of a pose file may be.
const ROUNDING: f64 = 1e-2;

/// The order of a trajectory's columns. Further columns may follow, as labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrajectoryFormat {
    /// `timestamp tx ty tz qx qy qz qw`
    Tum,
    /// `timestamp tx ty tz qw qx qy qz`
    Euroc,
    /// The 3 × 4 matrix of a rotation and a translation, row by row.
    Kitti,
}

impl FromStr for TrajectoryFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "tum" => Ok(Self::Tum),
            "euroc" => Ok(Self::Euroc),
            "kitti" => Ok(Self::Kitti),
            _ => Err(Error::layout(format!("{} is not tum, euroc or kitti", quoted(text)))),
        }
    }
}

impl TrajectoryFormat {
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Tum => &[TIMESTAMP, "tx", "ty", "tz", "qx", "qy", "qz", "qw"],
            Self::Euroc => &[TIMESTAMP, "tx", "ty", "tz", "qw", "qx", "qy", "qz"],
            Self::Kitti => &["r11", "r12", "r13", "tx", "r21", "r22", "r23", "ty", "r31", "r32", "r33", "tz"],
        }
    }

    /// The layout that the numbers of a table with no header prove. Quaternions are an error.
    pub(super) fn proven_by(table: &Table) -> Result<Option<Self>> {
        let (width, cell) =
            (table.columns.len(), |row: usize, column: usize| table.columns[column].numbers[row]);
        let mostly = |holds: &dyn Fn(usize) -> bool| {
            2 * (0..table.len()).filter(|&row| holds(row)).count() > table.len()
        };
        let has_matrix = |row| {
            let matrix = [0, 1, 2, 4, 5, 6, 8, 9, 10].map(|column| cell(row, column));
            So3::from_matrix(matrix)
                .is_ok_and(|near| length(near.iter().zip(matrix).map(|(a, b)| a - b)) < ROUNDING)
        };
        let has_quaternion = |row| (length((4..8).map(|column| cell(row, column))) - 1.0).abs() < ROUNDING;
        if width >= Self::Kitti.names().len() && mostly(&has_matrix) {
            return Ok(Some(Self::Kitti));
        }
        if width >= Self::Tum.names().len() && mostly(&has_quaternion) {
            return Err(Error::layout(
                "no header says the order of this trajectory's quaternions; give --format tum for \
                 `qx qy qz qw`, or --format euroc for `qw qx qy qz`",
            ));
        }
        Ok(None)
    }

    /// Names the first columns, unless their header says otherwise.
    pub(super) fn apply(self, mut table: Table) -> Result<Table> {
        let names = self.names();
        let (found, layout) = (table.names.len(), names.join(" "));
        if found < names.len() {
            return Err(Error::layout(format!("there are {found} columns, too few for `{layout}`")));
        }
        simplify_euroc_names(&mut table)?;
        let is_pose =
            |name: &str| QUATERNION.iter().chain(&TRANSLATION).any(|part| name.eq_ignore_ascii_case(part));
        let mut pairs = table.names.iter().zip(names);
        let renamed =
            pairs.find(|(own, name)| is_pose(own) && !own.eq_ignore_ascii_case(name)).map(|pair| pair.0);
        let mut fours = table.names.windows(4).zip(names.windows(4));
        let reordered = fours.find(|(own, names)| quaternion_order(own).is_some_and(|order| order != *names));
        if let Some(own) = renamed.or(reordered.map(|(own, _)| &own[0])) {
            return Err(Error::layout(format!(
                "the header's {} contradicts the layout `{layout}`",
                quoted(own)
            )));
        }
        // Without a header the labels are `u`, or `u1`, `u2`, ...
        let is_unnamed = table.names[0] == "u1";
        let labels = (1..=found - names.len()).filter(|_| is_unnamed);
        let labels =
            labels.map(|number| if found == names.len() + 1 { "u".to_owned() } else { format!("u{number}") });
        table.rename(&names.iter().map(|&name| name.to_owned()).chain(labels).collect::<Vec<_>>())?;
        table.notes.push(format!("read the first columns as `{layout}`"));
        Ok(as_trajectory(table))
    }
}

/// The parts that four names stand for if they differ in just a w, x, y and z, as `q_w` or `rot.x` do.
fn quaternion_order(names: &[String]) -> Option<Vec<String>> {
    let place = names[0].bytes().zip(names[1].bytes()).position(|(first, second)| first != second)?;
    let part = |name: &String| {
        let is_alike =
            name.get(..place) == names[0].get(..place) && name.get(place + 1..) == names[0].get(place + 1..);
        name.get(place..=place).filter(|_| is_alike).map(|letter| format!("q{}", letter.to_ascii_lowercase()))
    };
    let order: Vec<_> = names.iter().map(part).collect::<Option<_>>()?;
    QUATERNION.iter().all(|part| order.iter().any(|own| own == part)).then_some(order)
}

/// A table with a header is a trajectory if it has a timestamp and a rotation.
pub(super) fn recognise(mut table: Table) -> Result<Table> {
    simplify_euroc_names(&mut table)?;
    let has = |names: &[&str]| names.iter().all(|name| table.position(name).is_some());
    if !(has(&[TIMESTAMP]) && (has(&QUATERNION) || has(&MATRIX))) {
        return Ok(table);
    }
    if table.position(TRANSLATION[0]).is_none() && XYZ.map(|name| table.position(name)) == [1, 2, 3].map(Some)
    {
        table.rename(&[&[TIMESTAMP], &TRANSLATION[..]].concat())?;
        table.notes.push("read x, y, z as the translation tx, ty, tz".to_owned());
    }
    Ok(as_trajectory(table))
}

fn as_trajectory(mut table: Table) -> Table {
    if let Some(column) = table.position(TIMESTAMP) {
        table.columns[column].aside = true;
    }
    table.notes.push("this is a trajectory, so its rows are held back in contiguous blocks".to_owned());
    Table { layout: Layout::Trajectory, ..table }
}

/// EuRoC writes `timestamp [ns]`, `p_RS_R_x [m]`, `q_RS_w []` and `v_RS_R_x [m s^-1]`.
fn simplify_euroc_names(table: &mut Table) -> Result<()> {
    let mentions = |word| table.names.iter().any(|name| name.contains(word));
    if !(mentions(TIMESTAMP) && mentions("_RS_")) {
        return Ok(());
    }
    let simple = |name: &String| {
        let name =
            name.split_once('[').map_or(name.as_str(), |(name, _)| name.trim_end()).trim_start_matches('#');
        let renamed = |(old, new): (&str, &str)| name.strip_prefix(old).map(|axis| format!("{new}{axis}"));
        [("p_RS_R_", "t"), ("q_RS_", "q")].into_iter().find_map(renamed).unwrap_or_else(|| name.to_owned())
    };
    table.rename(&table.names.iter().map(simple).collect::<Vec<_>>())
}
