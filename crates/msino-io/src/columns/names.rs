//! The column names that have a meaning.

pub(crate) const LATITUDE: [&str; 2] = ["lat", "latitude"];
pub(crate) const LONGITUDE: [&str; 4] = ["lon", "longitude", "long", "lng"];
pub(crate) const XYZ: [&str; 3] = ["x", "y", "z"];
pub(crate) const QUATERNION: [&str; 4] = ["qw", "qx", "qy", "qz"];
pub(crate) const MATRIX: [&str; 9] = ["r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33"];
pub(crate) const TRANSLATION: [&str; 3] = ["tx", "ty", "tz"];
pub(crate) const VERTEX: &str = "vertex";
pub(crate) const TIME: &str = "time";
pub(crate) const WEIGHT: &str = "weight";
pub(crate) const EXTRAPOLATED: &str = "extrapolated";
/// Stands where an axis would, for the derivative along the row's own vector.
pub(super) const ALONG: &str = "along";

/// The n of a name `xn`.
pub(super) fn coordinate_number(name: &str) -> Option<usize> {
    name.strip_prefix(['x', 'X'])?.parse().ok()
}

/// Whether this names a point column on some domain.
pub(crate) fn is_point_name(name: &str) -> bool {
    let lists = [&LATITUDE[..], &LONGITUDE, &XYZ, &QUATERNION, &MATRIX, &TRANSLATION, &[VERTEX, TIME]];
    let mut known = lists.into_iter().flatten();
    known.any(|known| name.eq_ignore_ascii_case(known)) || coordinate_number(name).is_some()
}

/// What the name of a column other than a point column says. Axes are in lower case.
pub(super) enum Meaning<'a> {
    /// `d<of>_d<axis>`
    Derivative { of: &'a str, axis: String },
    /// `force_<axis>` or `torque_<axis>`
    Load { kind: &'static str, axis: usize },
    /// `along_<axis>`
    Along(String),
    /// `at_<point column>`
    At,
    /// `laplacian_<of>`
    Laplacian(&'a str),
    /// `d2<of>_d<axis>_d<axis>`. The first axis is empty if the name has only one.
    Hessian { of: &'a str, axes: [String; 2] },
    /// `<value>_qw` and its like
    RotationValue(&'a str),
    /// The flag that predictions come with.
    Extrapolated,
    /// Perhaps a value.
    Plain,
}

impl<'a> Meaning<'a> {
    /// `is_axis` knows the domain's axes, and `columns` are all the table's names.
    pub fn of(name: &'a str, is_axis: impl Fn(&str) -> bool, columns: &[String]) -> Self {
        let lower = name.to_ascii_lowercase();
        if let Some((of, axis)) = lower.strip_prefix('d').and_then(|rest| rest.rsplit_once("_d")) {
            let is_column = |of: &str| columns.iter().any(|column| column.eq_ignore_ascii_case(of));
            if let Some(rest) = of.strip_prefix('2').filter(|_| !is_column(of)) {
                let split = rest.rsplit_once("_d").filter(|_| !is_column(rest));
                let (of, first) = split.unwrap_or((rest, ""));
                if is_column(of) || of == "u" || is_axis(first) || is_axis(axis) {
                    return Self::Hessian {
                        of: &name[2..2 + of.len()],
                        axes: [first, axis].map(str::to_owned),
                    };
                }
            }
            if is_column(of) || of == "u" || axis == ALONG || is_axis(axis) {
                return Self::Derivative { of: &name[1..=of.len()], axis: axis.to_owned() };
            }
        }
        let (prefix, rest) = lower.split_once('_').unwrap_or((&lower, ""));
        match (prefix, XYZ.iter().position(|&axis| axis == rest)) {
            ("force", Some(axis)) => Self::Load { kind: "force", axis },
            ("torque", Some(axis)) => Self::Load { kind: "torque", axis },
            (ALONG, _) if !rest.is_empty() => Self::Along(rest.to_owned()),
            ("at", _) if is_point_name(rest) => Self::At,
            ("laplacian", _) if !rest.is_empty() => Self::Laplacian(&name[prefix.len() + 1..]),
            (EXTRAPOLATED, _) if rest.is_empty() => Self::Extrapolated,
            _ => rotation_name(name).map_or(Self::Plain, Self::RotationValue),
        }
    }

    /// The value that the name says this is a derivative of.
    pub fn differentiated(&self) -> Option<&'a str> {
        match *self {
            Self::Derivative { of, .. } | Self::Laplacian(of) | Self::Hessian { of, .. } => Some(of),
            _ => None,
        }
    }
}

/// The `u` of `u_qw` and its like.
pub(super) fn rotation_name(column: &str) -> Option<&str> {
    let (name, suffix) = column.rsplit_once('_')?;
    let is_part = QUATERNION.iter().any(|part| suffix.eq_ignore_ascii_case(part));
    (is_part && !name.is_empty()).then_some(name)
}

/// A value's name, with `_value` after it for as long as another column has it.
pub(crate) fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.push_str("_value");
    }
    name
}
