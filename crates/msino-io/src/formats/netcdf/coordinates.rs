//! Finds the latitudes and longitudes of variables.

use std::collections::HashSet;

use netcdf_reader::{NcDimension, NcVariable};

use super::attributes::with_numeric_attributes;
use super::{Dataset, Variable};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Angle {
    Latitude,
    Longitude,
}

/// A variable whose cells have places.
pub(super) struct Located<'a> {
    pub variable: &'a Variable,
    pub latitude: &'a Variable,
    pub longitude: &'a Variable,
    /// The one or two dimensions that run over the places, in the variable's order.
    pub horizontal: Vec<&'a NcDimension>,
}

impl Located<'_> {
    pub fn is_horizontal(&self, dimension: &str) -> bool {
        self.horizontal.iter().any(|own| own.name == dimension)
    }

    pub fn shares_grid(&self, other: &Self) -> bool {
        let grid = |located: &Self| {
            let dimensions: Vec<_> =
                located.horizontal.iter().map(|dimension| dimension.name.clone()).collect();
            (located.latitude.path(), located.longitude.path(), dimensions)
        };
        grid(self) == grid(other)
    }
}

impl Variable {
    pub(super) fn new(group: &str, header: &NcVariable) -> Self {
        let mut variable =
            Self { group: group.to_owned(), header: with_numeric_attributes(header), angle: None };
        let angles = [
            (Angle::Latitude, "latitude", ["north", "south"]),
            (Angle::Longitude, "longitude", ["east", "west"]),
        ];
        let found = angles.into_iter().find(|&(_, name, directions)| variable.is_angle(name, directions));
        variable.angle = found.map(|(angle, ..)| angle);
        variable
    }

    /// CF tells by the units or the standard name. A file that gives neither may still use the usual names.
    fn is_angle(&self, name: &str, directions: [&str; 2]) -> bool {
        let (units, standard_name) = (self.text("units").to_ascii_lowercase(), self.text("standard_name"));
        let is_named = [name, &name[..3]].iter().any(|name| self.header.name.eq_ignore_ascii_case(name));
        !standard_name.starts_with("grid_")
            && (self.counts_towards(directions)
                || standard_name == name
                || is_named && (units.is_empty() || units.starts_with("deg")))
    }

    /// Whether the units are degrees in one of these directions, as in `degrees_west` or `degreeW`.
    pub(super) fn counts_towards(&self, directions: [&str; 2]) -> bool {
        let units = self.text("units").to_ascii_lowercase();
        let rest =
            ["degrees", "degree", "degs", "deg"].iter().find_map(|degrees| units.strip_prefix(degrees));
        let towards = rest.unwrap_or_default().trim_start_matches(['_', ' ']);
        directions.iter().any(|direction| towards == *direction || towards == &direction[..1])
    }

    pub(super) fn spans(&self, other: &Self) -> bool {
        let has = |wanted: &NcDimension| {
            self.header.dimensions.iter().any(|own| own.name == wanted.name && own.size == wanted.size)
        };
        !other.header.dimensions.is_empty() && other.header.dimensions.iter().all(has)
    }
}

impl Dataset {
    /// The variables that hold data at places.
    pub(super) fn located(&self) -> Vec<Located<'_>> {
        let lists = ["coordinates", "bounds", "cell_measures"];
        let lists: Vec<String> =
            self.variables.iter().flat_map(|variable| lists.map(|list| variable.text(list))).collect();
        let auxiliary: HashSet<&str> = lists.iter().flat_map(|list| list.split_whitespace()).collect();
        let is_data = |variable: &&Variable| {
            !(variable.angle.is_some()
                || variable.header.is_coordinate_variable()
                || auxiliary.contains(variable.header.name.as_str()))
        };
        self.variables.iter().filter(is_data).filter_map(|variable| self.locate(variable)).collect()
    }

    fn locate<'a>(&'a self, variable: &'a Variable) -> Option<Located<'a>> {
        // Staggered grids have several latitudes, and `coordinates` names the one that is meant.
        let find = |angle| {
            let fitting =
                self.in_scope(variable).filter(|other| other.angle == Some(angle) && variable.spans(other));
            fitting.min_by_key(|other| {
                (!variable.refers_to("coordinates", other), !other.header.is_coordinate_variable())
            })
        };
        arrange(variable, find(Angle::Latitude)?, find(Angle::Longitude)?, &[variable])
    }

    /// The grid of a file that holds nothing but coordinates.
    pub(super) fn bare_grid(&self) -> Option<Located<'_>> {
        let find = |angle| {
            let fitting =
                self.variables.iter().filter(|other| other.header.ndim() > 0 && other.angle == Some(angle));
            fitting.min_by_key(|other| other.header.ndim())
        };
        let (latitude, longitude) = (find(Angle::Latitude)?, find(Angle::Longitude)?);
        arrange(latitude, latitude, longitude, &[latitude, longitude])
    }
}

/// A coordinate's last two dimensions are horizontal, and any before them, such as time, are not.
fn arrange<'a>(
    variable: &'a Variable,
    latitude: &'a Variable,
    longitude: &'a Variable,
    order: &[&'a Variable],
) -> Option<Located<'a>> {
    let varies = |name: &str| {
        [latitude, longitude]
            .iter()
            .any(|angle| angle.axis(name).is_some_and(|axis| axis + 2 >= angle.header.ndim()))
    };
    let mut horizontal: Vec<&NcDimension> = Vec::new();
    for dimension in order.iter().flat_map(|variable| &variable.header.dimensions) {
        if varies(&dimension.name) && !horizontal.contains(&dimension) {
            horizontal.push(dimension);
        }
    }
    // A dimension that a variable has twice would make its cells ambiguous.
    let is_plain = |variable: &&Variable| {
        let mut dimensions = variable.header.dimensions.iter().enumerate();
        dimensions.all(|(axis, dimension)| variable.axis(&dimension.name) == Some(axis))
    };
    let is_sound = horizontal.len() <= 2 && [variable, latitude, longitude].iter().all(is_plain);
    is_sound.then_some(Located { variable, latitude, longitude, horizontal })
}
