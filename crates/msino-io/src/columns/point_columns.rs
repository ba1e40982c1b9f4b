//! Finds the point columns, and with them the domain.

use msino_geometry::{Domain, Embedding, Euclidean, Hyperbolic, Se3, Sphere, Surface, Torus};

use super::chart::{Chart, Form, length, reach};
use super::finder::Finder;
use super::names::{
    LATITUDE, LONGITUDE, MATRIX, QUATERNION, TIME, TRANSLATION, VERTEX, XYZ, coordinate_number,
};
use super::vertex_check;
use crate::error::listed;
use crate::limits::MAX_COORDINATES;
use crate::reading::CHOICES;
use crate::table::Layout;
use crate::{Error, Hemisphere, On, Reading, Result};

/// Points whose median distance from the origin is this close to 1 are rounded unit vectors.
const UNIT_RADIUS: f64 = 1e-3;
/// How many rows the points' radius is taken from.
const RADIUS_ROWS: usize = 1001;

/// A form and its columns.
type Found = (Form, Vec<usize>);

impl Chart {
    /// The chart and its columns, which are given their role.
    pub fn find<'a>(
        finder: &mut Finder<'a>,
        reading: &Reading,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Vec<&'a [f64]>)> {
        let (domain, (form, mut columns)) = match &reading.on {
            Some(On::Domain(domain)) => (domain.clone(), columns_of(finder, domain.space())?),
            on => {
                let on = on.clone().map_or_else(|| guess(finder), Ok)?;
                let space = space(finder, on, reading, notes)?;
                let found = columns_of(finder, &space)?;
                let timed = finder.find(TIME)?.is_some();
                (if timed { Domain::WithTime(Box::new(space)) } else { space }, found)
            }
        };
        let (form_width, purpose) = (columns.len(), format!("the domain {}", domain.name()));
        if matches!(domain.space(), Domain::Se3(_)) {
            columns.extend(require(finder, &TRANSLATION, &purpose)?);
        }
        if let Domain::WithTime(space) = &domain {
            if matches!(**space, Domain::WithTime(_)) {
                return Err(Error::layout("a table can give only one time"));
            }
            columns.push(finder.require(TIME, &purpose)?);
        }
        let names = columns.iter().map(|&column| finder.name(column).to_owned()).collect();
        let role = format!("point ({})", domain.name());
        let numbers = columns.iter().map(|&column| finder.take(column, &role)).collect::<Result<_>>()?;
        // The same points may be given in a second form, which is then no value.
        let other_form: &[&str] = match form {
            Form::LatLon | Form::Vertex => &XYZ,
            Form::Quaternion => &MATRIX,
            _ => &[],
        };
        for column in finder.find_all(other_form)?.unwrap_or_default() {
            finder.assign(column, "ignored (the point is given by other columns)");
        }
        Ok((Self::new(domain, names, form, form_width), numbers))
    }
}

/// The domain, where the column names decide it.
fn guess(finder: &Finder) -> Result<On> {
    if let Layout::Surface(surface) = &finder.table.layout {
        return Ok(On::Surface(surface.clone()));
    }
    let geographic = find_any(finder, &[&LATITUDE[..], &LONGITUDE].concat())?.is_some();
    let rotation = find_any(finder, &[&QUATERNION[..], &MATRIX].concat())?.is_some();
    match (geographic, rotation) {
        (true, false) => Ok(On::Sphere),
        (false, true) if find_any(finder, &TRANSLATION)?.is_some() => Ok(On::Se3),
        (false, true) => Ok(On::So3),
        _ if finder.find(VERTEX)?.is_some() => {
            Err(Error::layout("values at vertices need their surface: give its file with --on"))
        }
        _ => Err(finder.lacking(&format!("the columns do not decide the domain: {CHOICES}"))),
    }
}

/// The domain without time, with its dimension from the columns.
fn space(finder: &Finder, on: On, reading: &Reading, notes: &mut Vec<String>) -> Result<Domain> {
    if reading.radius.is_some() && !matches!(on, On::Sphere) {
        return Err(Error::layout("--radius is only for the sphere"));
    }
    if reading.length_scale.is_some() && !matches!(on, On::Se3) {
        return Err(Error::layout("--length-scale is only for se3"));
    }
    let dimension = || coordinates(finder, None).map(|columns| columns.len());
    Ok(match on {
        On::Sphere => Domain::Sphere(sphere(finder, reading.radius, notes)?),
        On::So3 => Domain::So3,
        On::Se3 => Domain::Se3(Se3::new(reading.length_scale.unwrap_or(1.0))?),
        On::Torus => Domain::Torus(Torus::new(dimension()?)?),
        On::Hyperbolic => Domain::Hyperbolic(Hyperbolic::new(dimension()?)?),
        On::Euclidean => Domain::Euclidean(Euclidean::new(dimension()?)?),
        On::Surface(surface) => Domain::Surface(surface),
        On::Cortex(surface, side) => {
            Hemisphere::check_same(
                ("the values are", finder.table.hemisphere),
                ("the surface is", Some(side)),
            )?;
            Domain::Surface(surface)
        }
        On::Domain(domain) => domain,
    })
}

fn sphere(finder: &Finder, radius: Option<f64>, notes: &mut Vec<String>) -> Result<Sphere> {
    let (form, columns) = sphere_columns(finder, None)?;
    let Form::OnSphere { radius: found } = form else {
        return Ok(Sphere::new(2, radius.unwrap_or(1.0))?);
    };
    let is_unit = (found - 1.0).abs() <= UNIT_RADIUS;
    let radius = match radius {
        Some(radius) => radius,
        None if is_unit => 1.0,
        None => {
            notes.push(format!("the points give the radius, as if by --radius {}", found as f32));
            found
        }
    };
    Ok(Sphere::new(columns.len() - 1, radius)?)
}

/// The columns that give a point of `space`, less any translation.
fn columns_of(finder: &Finder, space: &Domain) -> Result<Found> {
    match space {
        Domain::Sphere(sphere) => {
            let (mut form, columns) = sphere_columns(finder, Some(sphere.dimension()))?;
            // Positions and unit vectors both name points of a sphere of any radius.
            if let Form::OnSphere { radius } = &mut form {
                let gap = |other: f64| (*radius / other).ln().abs();
                *radius = if gap(1.0) < gap(sphere.radius()) { 1.0 } else { sphere.radius() };
            }
            Ok((form, columns))
        }
        Domain::So3 | Domain::Se3(_) => {
            if finder.find_all(&QUATERNION)?.is_none() && find_any(finder, &MATRIX)?.is_some() {
                return Ok((Form::Matrix, require(finder, &MATRIX, "a rotation matrix")?));
            }
            let purpose = "a rotation, unless it is given as `r11`..`r33`,";
            Ok((Form::Quaternion, require(finder, &QUATERNION, purpose)?))
        }
        Domain::Surface(surface) => surface_columns(finder, surface),
        _ => Ok((Form::Plain, coordinates(finder, Some(space.dimension()))?)),
    }
}

/// Coordinates come with the radius that most rows have.
fn sphere_columns(finder: &Finder, dimension: Option<usize>) -> Result<Found> {
    if dimension.is_none_or(|dimension| dimension == 2) {
        if let (Some(lat), Some(lon)) = (find_any(finder, &LATITUDE)?, find_any(finder, &LONGITUDE)?) {
            return Ok((Form::LatLon, vec![lat, lon]));
        }
        if finder.find_all(&XYZ)?.is_none() && finder.find("x1")?.is_none() {
            return Err(finder.lacking("the sphere needs `lat`, `lon`, or `x`, `y`, `z`, or `x1`..`xn`"));
        }
    }
    let columns = coordinates(finder, dimension.map(|dimension| dimension + 1))?;
    let numbers = columns.iter().map(|&column| finder.table.numbers(column)).collect::<Result<Vec<_>>>()?;
    let rows = 0..finder.table.len().min(RADIUS_ROWS);
    let radii = rows.map(|row| length(numbers.iter().map(|column| column[row])));
    let mut radii: Vec<_> = radii.filter(|radius| radius.is_normal()).collect();
    radii.sort_by(f64::total_cmp);
    let radius = radii.get(radii.len() / 2).copied().unwrap_or(1.0);
    Ok((Form::OnSphere { radius }, columns))
}

fn surface_columns(finder: &Finder, surface: &Surface) -> Result<Found> {
    let (rows, vertices) = (finder.table.len(), surface.vertices().len());
    if finder.table.covers_surface && rows != vertices {
        let message = format!("the file has values for {rows} vertices, but the surface has {vertices}");
        return Err(Error::layout(message));
    }
    if let Some(length) = finder.table.mask_lengths.iter().find(|&&length| length != vertices) {
        return Err(Error::layout(format!(
            "the mask has {length} values, but the data has {rows} rows and the surface {vertices} vertices"
        )));
    }
    // A file that brings another mesh numbers its own vertices.
    let shares_vertices = match &finder.table.layout {
        Layout::Surface(own) if rows == vertices && !own.triangles().is_empty() => {
            own.triangles() == surface.triangles() || own.vertices() == surface.vertices()
        }
        Layout::Surface(own) => own.vertices() == surface.vertices(),
        _ => true,
    };
    if let Some(column) = finder.find(VERTEX)?.filter(|_| shares_vertices) {
        if let (Some(position), Layout::Rows) = (finder.find_all(&XYZ)?, &finder.table.layout) {
            vertex_check::check(finder.table, column, &position, surface)?;
        }
        return Ok((Form::Vertex, vec![column]));
    }
    let lacking = || finder.lacking("a point of a surface needs `vertex`, or `x`, `y`, `z`");
    let columns = finder.find_all(&XYZ)?.ok_or_else(lacking)?;
    Ok((Form::NearSurface { reach: reach(surface) }, columns))
}

/// `x1`..`xn`, or else as many of `x`, `y`, `z` as are there or wanted.
fn coordinates(finder: &Finder, wanted: Option<usize>) -> Result<Vec<usize>> {
    let names = finder.free().into_iter().map(|column| finder.name(column));
    let numbers: Vec<_> = names.filter_map(coordinate_number).collect();
    let mut columns = Vec::new();
    if let Some(&last) = numbers.iter().max().filter(|_| numbers.contains(&1)) {
        if numbers.contains(&0) {
            return Err(Error::layout("there is a column `x0`, but coordinates count from `x1`"));
        }
        if last > MAX_COORDINATES {
            return Err(Error::limit(format!(
                "a point has {last} coordinates; the limit is {MAX_COORDINATES}"
            )));
        }
        let names: Vec<_> = (1..=last).map(|number| format!("x{number}")).collect();
        columns = require(finder, &names, &format!("a point with `x{last}`"))?;
    } else {
        for name in XYZ.into_iter().take(wanted.unwrap_or(XYZ.len())) {
            let Some(column) = finder.find(name)? else {
                break;
            };
            columns.push(column);
        }
    }
    if columns.is_empty() {
        return Err(finder.lacking("the domain needs the columns `x1`..`xn`"));
    }
    match wanted {
        Some(wanted) if wanted != columns.len() => {
            let found = listed(columns.iter().map(|&column| finder.name(column)));
            Err(Error::layout(format!(
                "a point of this domain has {wanted} coordinates, but the table gives {found}"
            )))
        }
        _ => Ok(columns),
    }
}

fn find_any(finder: &Finder, names: &[&str]) -> Result<Option<usize>> {
    names.iter().find_map(|name| finder.find(name).transpose()).transpose()
}

fn require(finder: &Finder, names: &[impl AsRef<str>], purpose: &str) -> Result<Vec<usize>> {
    names.iter().map(|name| finder.require(name.as_ref(), purpose)).collect()
}
