//! Made-up NetCDF files.

use netcdf_writer::{NcAttrValue, NcFileBuilder, NcWriteOptions, NcWriteType};

pub type Attributes = Vec<(&'static str, NcAttrValue)>;

pub fn text(name: &'static str, text: &str) -> (&'static str, NcAttrValue) {
    (name, NcAttrValue::Chars(text.to_owned()))
}

pub struct File {
    builder: NcFileBuilder,
    dimensions: Vec<(&'static str, netcdf_writer::DimensionId)>,
}

impl File {
    pub fn new(dimensions: &[(&'static str, usize)]) -> Self {
        let mut builder = NcFileBuilder::new();
        let add =
            |&(name, size): &(&'static str, usize)| (name, builder.add_dimension(name, size as u64).unwrap());
        let dimensions = dimensions.iter().map(add).collect();
        Self { builder, dimensions }
    }

    /// With the dimensions `lat` and `lon`, and any others.
    pub fn regular(latitudes: &[f64], longitudes: &[f64], others: &[(&'static str, usize)]) -> Self {
        Self::new(&[&[("lat", latitudes.len()), ("lon", longitudes.len())], others].concat())
            .with("lat", "lat", latitudes, vec![text("units", "degrees_north")])
            .with("lon", "lon", longitudes, vec![text("units", "degreesE")])
    }

    pub fn with<T: NcWriteType>(
        mut self,
        name: &str,
        along: &str,
        numbers: &[T],
        attributes: Attributes,
    ) -> Self {
        let find = |name| self.dimensions.iter().find(|dimension| dimension.0 == name).unwrap().1;
        let along: Vec<_> = along.split(' ').map(find).collect();
        let variable = self.builder.add_variable::<T>(name, &along).unwrap();
        for (name, value) in attributes {
            self.builder.add_variable_attribute(variable, name, value).unwrap();
        }
        self.builder.write_variable(variable, numbers).unwrap();
        self
    }

    pub fn attribute(mut self, (name, value): (&str, NcAttrValue)) -> Self {
        self.builder.add_attribute(name, value).unwrap();
        self
    }

    pub fn bytes(self) -> Vec<u8> {
        self.builder.to_vec(NcWriteOptions::default()).unwrap().1
    }
}

/// `u(time, lon, lat)` of 2 × 3 × 2, whose second map has every kind of missing marker.
pub fn packed() -> Vec<u8> {
    let attributes = vec![
        ("scale_factor", NcAttrValue::Doubles(vec![-0.5])),
        ("add_offset", NcAttrValue::Doubles(vec![100.0])),
        ("missing_value", NcAttrValue::Shorts(vec![-7, -8])),
        ("valid_max", NcAttrValue::Shorts(vec![50])),
    ];
    File::regular(&[30.0, -30.0], &[350.0, 0.0, 10.0], &[("time", 2)])
        .with("time", "time", &[1990, 2020], vec![text("units", "years")])
        .with("u", "time lon lat", &[0i16, 0, 0, 0, 0, 0, 2, -7, -8, 51, -32767, 4], attributes)
        .bytes()
}

/// The latitude of a row of the [`curvilinear`] grid about its own pole.
pub fn rotated_latitude(row: usize, rows: usize) -> f64 {
    (180.0 * (row as f64 + 0.5) / rows as f64 - 90.0).to_radians()
}

/// A grid whose pole lies on the equator, and whose last column repeats its first. `u` counts the cells.
pub fn curvilinear(rows: usize, with_hole: bool) -> Vec<u8> {
    let columns = 2 * rows + 1;
    let place = |cell: usize| {
        let (lat, lon) = (
            rotated_latitude(cell / columns, rows),
            (cell % columns % (2 * rows)) as f64 * std::f64::consts::PI / rows as f64,
        );
        let (x, y, z) = (lat.sin(), lat.cos() * lon.cos(), lat.cos() * lon.sin());
        (if with_hole && cell == 1 { f64::NAN } else { z.asin().to_degrees() }, y.atan2(x))
    };
    let (latitudes, longitudes): (Vec<f64>, Vec<f64>) = (0..rows * columns).map(place).unzip();
    let counts: Vec<f64> = (0..rows * columns).map(|cell| cell as f64).collect();
    File::new(&[("j", rows), ("i", columns)])
        .with("other", "j i", &counts, vec![text("units", "degrees_north")])
        .with("nav_lat", "j i", &latitudes, vec![text("units", "degree_N")])
        .with(
            "nav_lon",
            "j i",
            &longitudes,
            vec![text("standard_name", "longitude"), text("units", "radian")],
        )
        .with("u", "j i", &counts, vec![text("coordinates", "nav_lon nav_lat")])
        .bytes()
}
