//! Predictions as classic NetCDF by the CF conventions.

use std::io::{self, Write};

use netcdf_writer::{DimensionId, Error, NcAttrValue, NcFileBuilder, NcWriteOptions};

use super::Named;
use crate::grid::Grid;

type Attributes<'a> = &'a [(&'a str, &'a str)];

const LATITUDE: Attributes = &[("units", "degrees_north"), ("standard_name", "latitude")];
const LONGITUDE: Attributes = &[("units", "degrees_east"), ("standard_name", "longitude")];

/// The columns have a row for each cell that has a place.
pub(super) fn write_grid(out: &mut dyn Write, grid: &Grid, columns: &[Named]) -> io::Result<()> {
    write(out, |file| {
        let dimensions = grid.dimensions.iter().map(|(name, size)| file.add_dimension(name, *size as u64));
        let dimensions = dimensions.collect::<Result<Vec<_>, _>>()?;
        for (coordinate, attributes) in [(&grid.latitude, LATITUDE), (&grid.longitude, LONGITUDE)] {
            let own: Vec<_> = coordinate.axes.iter().map(|&axis| dimensions[axis]).collect();
            add(file, (&coordinate.name, &coordinate.degrees), &own, attributes)?;
        }
        let coordinates = format!("{} {}", grid.latitude.name, grid.longitude.name);
        for &(name, numbers) in columns {
            let mut rows = numbers.iter().copied();
            let cells =
                (0..grid.cells()).map(|cell| grid.place(cell).and_then(|_| rows.next()).unwrap_or(f64::NAN));
            add(file, (name, &cells.collect::<Vec<_>>()), &dimensions, &[("coordinates", &coordinates)])?;
        }
        Ok(())
    })
}

/// Points that form no grid lie along one dimension.
pub(super) fn write_list(out: &mut dyn Write, points: &[Named], columns: &[Named]) -> io::Result<()> {
    write(out, |file| {
        let dimensions = [file.add_dimension("point", points[0].1.len() as u64)?];
        for &column in points {
            let attributes = match column.0.to_ascii_lowercase().get(..3) {
                Some("lat") => LATITUDE,
                Some("lon" | "lng") => LONGITUDE,
                _ => &[],
            };
            add(file, column, &dimensions, attributes)?;
        }
        let coordinates = points.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" ");
        columns
            .iter()
            .try_for_each(|&column| add(file, column, &dimensions, &[("coordinates", &coordinates)]))
    })
}

fn write(
    out: &mut dyn Write,
    define: impl FnOnce(&mut NcFileBuilder) -> Result<(), Error>,
) -> io::Result<()> {
    let mut file = NcFileBuilder::new();
    let written = file
        .add_attribute("Conventions", NcAttrValue::Chars("CF-1.8".to_owned()))
        .and_then(|()| define(&mut file))
        .and_then(|()| file.write(out, NcWriteOptions::default()));
    written
        .map(drop)
        .map_err(|error| if let Error::Io(error) = error { error } else { io::Error::other(error) })
}

fn add(
    file: &mut NcFileBuilder,
    (name, numbers): Named,
    dimensions: &[DimensionId],
    attributes: Attributes,
) -> Result<(), Error> {
    let variable = file.add_variable::<f64>(name.replace('/', "_"), dimensions)?;
    for &(name, text) in attributes {
        file.add_variable_attribute(variable, name, NcAttrValue::Chars(text.to_owned()))?;
    }
    if numbers.iter().any(|number| number.is_nan()) {
        file.set_variable_fill_value(variable, f64::NAN)?;
    }
    file.write_variable(variable, numbers)
}
