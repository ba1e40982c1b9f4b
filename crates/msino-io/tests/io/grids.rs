//! NetCDF files by the CF conventions.

use msino_io::{Reading, Result, Samples, Table};
use netcdf_writer::NcAttrValue;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::netcdf::{File, curvilinear, packed, rotated_latitude, text};
use crate::support::{assert_close, assert_refused, choosing, fixture, gzip, with_file};

const NAN: f64 = f64::NAN;

fn read(bytes: &[u8], variables: &str, select: &[(&str, usize)]) -> Result<Table> {
    with_file("grid", bytes, |path| choosing(variables, select).read_table(path))
}

fn shares(areas: &[f64]) -> Vec<f64> {
    let total: f64 = areas.iter().sum();
    areas.iter().map(|area| area / total).collect()
}

#[test]
fn packed_numbers_are_unpacked_after_their_markers_are_found() {
    for bytes in [packed(), gzip(&packed())] {
        let table = read(&bytes, "", &[("time", 1)]).unwrap();
        assert_close(table.column("u").unwrap(), &[99.0, NAN, NAN, NAN, NAN, 98.0], 0.0);
        assert_eq!(table.column("lat").unwrap(), [30.0, -30.0].repeat(3));
        assert_eq!(table.column("lon").unwrap(), [350.0, 350.0, 0.0, 0.0, 10.0, 10.0]);
        assert_close(table.column("weight").unwrap(), &[1.0; 6], 1e-12);
    }
    let table = choosing("model/u", &[("time", 0)]).read_table(fixture("small.nc")).unwrap();
    assert_close(table.column("u").unwrap(), &[NAN, 0.0, 0.5, 1.0, 1.5, 2.0], 0.0);
}

#[test]
fn a_range_in_unpacked_units_hides_nothing() {
    let attributes = vec![
        ("scale_factor", NcAttrValue::Floats(vec![0.5])),
        ("valid_range", NcAttrValue::Floats(vec![180.0, 330.0])),
    ];
    let bytes =
        File::regular(&[0.0], &[0.0, 5.0], &[]).with("u", "lat lon", &[400i16, 600], attributes).bytes();
    assert_eq!(read(&bytes, "", &[]).unwrap().column("u").unwrap(), [200.0, 300.0]);
}

#[test]
fn what_is_left_open_is_an_error_that_lists_the_choices() {
    assert_refused(read(&packed(), "", &[]), &["--select time=INDEX", "0 (1990), 1 (2020)"]);
    assert_refused(read(&packed(), "", &[("time", 2)]), &["no index 2", "1 (2020)"]);
    assert_refused(read(&packed(), "", &[("lat", 0)]), &["`lat`", "are `time`"]);
    assert_refused(read(&packed(), "", &[("time", 0), ("time", 1)]), &["twice"]);
    assert_refused(read(&packed(), "v", &[]), &["`v`", "--var", "`u`"]);
    assert_refused(
        read(&File::new(&[("x", 1)]).with("u", "x", &[1.0], vec![]).bytes(), "", &[]),
        &["degrees_north"],
    );

    let file = File::regular(&[0.0], &[0.0], &[]);
    let names = ["z", "v", "dz_deast"].into_iter();
    let several = names.fold(file, |file, name| file.with(name, "lat lon", &[1.0], vec![])).bytes();
    assert_refused(read(&several, "", &[]), &["--var", "`z`, `v`"]);
    let table = read(&several, "v z dz_deast", &[]).unwrap();
    let (samples, _) = Samples::from_table(&table, &Reading::default()).unwrap();
    assert!(samples.names == ["v", "z"] && samples.gradients.is_some());
}

/// Whatever the grid's order and origin, the mean of sin² latitude is 1/3, and that of cos longitude 0.
#[test]
fn weights_integrate_over_the_sphere() {
    let mut rng = StdRng::seed_from_u64(4);
    for _ in 0..24 {
        let (rows, columns) = (rng.random_range(40..60), rng.random_range(8..20));
        let (has_poles, repeats) = (rng.random_bool(0.5), rng.random_range(0..3));
        let (sign, origin) = (if rng.random() { 1.0 } else { -1.0 }, rng.random_range(-360.0..0.0));
        let latitude = |row: i32| {
            sign * (180.0 * (f64::from(row) + if has_poles { 0.0 } else { 0.5 }) / f64::from(rows) - 90.0)
        };
        let latitudes: Vec<f64> = (0..rows + i32::from(has_poles)).map(latitude).collect();
        let longitude = |column| f64::from((origin + 360.0 * f64::from(column) / f64::from(columns)) as f32);
        let longitudes: Vec<f64> = (0..columns + repeats).map(longitude).collect();
        let zeros = vec![0.0; latitudes.len() * longitudes.len()];
        let bytes = File::regular(&latitudes, &longitudes, &[]).with("u", "lat lon", &zeros, vec![]).bytes();
        let table = read(&bytes, "", &[]).unwrap();
        let shares = shares(table.column("weight").unwrap());
        let mean = |name, function: fn(f64) -> f64| {
            table
                .column(name)
                .unwrap()
                .iter()
                .zip(&shares)
                .map(|(angle, share)| share * function(angle.to_radians()))
                .sum()
        };
        assert_close(&[mean("lat", |lat| lat.sin().powi(2))], &[1.0 / 3.0], 3e-4);
        assert_close(&[mean("lon", f64::cos), mean("lon", f64::sin)], &[0.0; 2], 1e-6);
    }
}

#[test]
fn stated_bounds_and_areas_win() {
    let bounded = File::new(&[("lat", 2), ("lon", 1), ("edge", 2)])
        .with("lat", "lat", &[10.0, 50.0], vec![text("bounds", "lat_bnds")])
        .with("lon", "lon", &[0.0], vec![])
        .with("lat_bnds", "lat edge", &[-30.0, 30.0, 30.0, 90.0], vec![])
        .with("u", "lat lon", &[0.0; 2], vec![]);
    let measured = File::new(&[("cell", 2)])
        .with("lat", "cell", &[10.0, 50.0], vec![])
        .with("lon", "cell", &[0.0, 7.0], vec![])
        .with("size", "cell", &[8e9, 4e9], vec![])
        .with("u", "cell", &[0.0; 2], vec![text("cell_measures", "volume: absent area: size")]);
    for file in [bounded, measured] {
        let table = read(&file.bytes(), "", &[]).unwrap();
        assert_close(&shares(table.column("weight").unwrap()), &[2.0 / 3.0, 1.0 / 3.0], 1e-12);
    }
}

#[test]
fn a_curvilinear_grid_weighs_as_it_does_about_its_own_pole() {
    let (rows, columns) = (60, 121);
    let table = read(&curvilinear(rows, false), "", &[]).unwrap();
    let area = |cell: usize| {
        if cell % columns == columns - 1 { 0.0 } else { rotated_latitude(cell / columns, rows).cos() }
    };
    let expected = shares(&(0..rows * columns).map(area).collect::<Vec<_>>());
    for (found, expected) in shares(table.column("weight").unwrap()).iter().zip(expected) {
        assert!((found - expected).abs() <= 2e-3 * expected, "{found} against {expected}");
    }
    assert_eq!(read(&curvilinear(4, true), "", &[]).unwrap().column("u").unwrap()[..3], [0.0, 2.0, 3.0]);
}

#[test]
fn points_need_no_variable_and_no_slice() {
    let bare = File::regular(&[30.0, -30.0], &[350.0, 0.0, 10.0], &[]).bytes();
    for bytes in [packed(), bare] {
        assert_eq!(with_file("a.nc", bytes, |path| choosing("", &[]).read_points(path)).unwrap().len(), 6);
    }
    assert_eq!(Table::global_grid(2.5).unwrap().len(), 72 * 144);
    for (step, cause) in
        [(7.0, "divide"), (0.0, "divide"), (-1.0, "divide"), (NAN, "divide"), (1e-3, "limit")]
    {
        assert_refused(Table::global_grid(step), &[cause]);
    }
}

#[test]
fn the_cells_of_a_fine_grid_all_count() {
    for step in [9e-5, 1e-6] {
        let along = |origin: f64| [0.0, 1.0, 2.0, 3.0].map(|index| origin + index * step);
        let regular =
            File::regular(&along(47.0), &along(-step), &[]).with("u", "lat lon", &[0.0; 16], vec![]);
        let curvilinear = File::new(&[("j", 4), ("i", 4)])
            .with("lat", "j i", along(47.0).map(|latitude| [latitude; 4]).as_flattened(), vec![])
            .with("lon", "j i", &along(8.0).repeat(4), vec![])
            .with("u", "j i", &[0.0; 16], vec![]);
        for file in [regular, curvilinear] {
            assert_close(read(&file.bytes(), "", &[]).unwrap().column("weight").unwrap(), &[1.0; 16], 1e-4);
        }
    }
}

#[test]
fn the_places_of_tracks_weigh_the_same() {
    let file = File::new(&[("trajectory", 2), ("obs", 2)])
        .attribute(text("featureType", "trajectory"))
        .with("lat", "trajectory obs", &[0.0, 1.0, 40.0, 40.0], vec![])
        .with("lon", "trajectory obs", &[0.0, 2.0, 90.0, 90.0], vec![])
        .with("u", "trajectory obs", &[0.0; 4], vec![]);
    assert_eq!(read(&file.bytes(), "", &[]).unwrap().column("weight").unwrap(), [1.0; 4]);
}

#[test]
fn degrees_west_and_south_count_backwards() {
    for (latitude, longitude, sign) in
        [("degrees_south", "degrees_west", -1.0), ("degree_S", "degreesW", -1.0), ("degrees", "degrees", 1.0)]
    {
        let file = File::new(&[("lat", 1), ("lon", 1)])
            .with("lat", "lat", &[10.0], vec![text("units", latitude)])
            .with("lon", "lon", &[20.0], vec![text("units", longitude)])
            .with("u", "lat lon", &[0.0], vec![]);
        let table = read(&file.bytes(), "", &[]).unwrap();
        assert_eq!(["lat", "lon"].map(|name| table.column(name).unwrap()[0]), [10.0 * sign, 20.0 * sign]);
    }
}

#[test]
fn attributes_count_in_any_type() {
    let read = |numbers: [f64; 2], attribute| {
        read(
            &File::regular(&[0.0], &[0.0, 5.0], &[]).with("u", "lat lon", &numbers, vec![attribute]).bytes(),
            "",
            &[],
        )
    };
    let float = |name, number| (name, NcAttrValue::Floats(vec![number]));
    for (numbers, attribute, expected) in [
        ([-999.9, 1.0], float("missing_value", -999.9), [NAN, 1.0]),
        ([f64::from(-999.9f32), 1.0], float("missing_value", -999.9), [NAN, 1.0]),
        ([0.7, 0.8], float("valid_max", 0.7), [0.7, NAN]),
        ([-9999.0, 1.0], text("missing_value", "-9999.f"), [NAN, 1.0]),
        ([2.0, 4.0], text("scale_factor", "0.5"), [1.0, 2.0]),
        ([2.0, 4.0], text("valid_range", "0, 3"), [2.0, NAN]),
    ] {
        assert_close(read(numbers, attribute).unwrap().column("u").unwrap(), &expected, 0.0);
    }
    assert_refused(read([0.0; 2], text("scale_factor", "1/100")), &["scale_factor", "`1/100`"]);
}
