//! Values that are rotations.

use msino_geometry::{Domain, Euclidean, So3};
use msino_io::{Answers, On, Queries, Reading, Samples, Table};

use crate::columns::values;
use crate::support::{assert_close, assert_refused, on, samples};

const QUARTER_ABOUT_Z: [f64; 9] = [0.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0];

fn line() -> Domain {
    Domain::Euclidean(Euclidean::new(1).unwrap())
}

#[test]
fn quaternions_become_matrices_whatever_their_sign_and_length() {
    let text =
        "qw,qx,qy,qz,Hand_QZ,Hand_qw,hand_qx,hand_qy\n1,0,0,0,1,1,0,0\n0,1,0,0,,,,\n0,0,1,0,-2,-2,0,0\n";
    let (found, lines) = samples(text, &Reading::default()).unwrap();
    assert_close(&found.values[..9], &QUARTER_ABOUT_Z, 1e-15);
    assert_eq!(found.values[..9], found.values[9..]);
    assert_eq!(found.select(&[1]).rotation.as_deref(), Some("Hand"));
    assert_eq!((found.names.len(), found.names[1].as_str()), (9, "Hand_r12"));
    assert!(lines.contains("Hand_QZ, Hand_qw, hand_qx, hand_qy: value (rotation)"), "{lines}");
    assert!(lines.contains("left out 1 rows"), "{lines}");
}

#[test]
fn values_choose_between_rotations_and_numbers() {
    let text = "lat,lon,a,u_qw,u_qx,u_qy,u_qz,v_qw,v_qx,v_qy,v_qz,da_deast\n0,0,5,1,0,0,0,1,0,0,1,2\n";
    let (found, lines) = samples(text, &values(&["v"])).unwrap();
    assert_close(&found.values, &QUARTER_ABOUT_Z, 1e-15);
    assert!(lines.contains("u_qw, u_qx, u_qy, u_qz: ignored (u is not a value)"), "{lines}");
    let found = samples(text, &values(&["a"])).unwrap().0;
    assert_eq!((found.values, found.rotation), (vec![5.0], None));
}

#[test]
fn zero_and_partial_quaternions_are_refused_by_line() {
    let read = |cells: &str, missing| {
        let text = format!("x1,u_qw,u_qx,u_qy,u_qz\n0,1,0,0,0\n1,{cells}\n");
        samples(text, &Reading { missing, ..on(On::Euclidean) })
    };
    assert_refused(read("0,0,0,0", None), &["line 3", "`u`", "zero"]);
    assert_refused(read("1,0,,0", None), &["line 3", "`u_qy` is missing"]);
    assert_refused(read("1,-999,0,0", Some(-999.0)), &["line 3", "`u_qx` is missing"]);
    assert_refused(read("1,inf,0,0", None), &["line 3", "infinite"]);
    assert_eq!(read("0,0,0,0", Some(0.0)).unwrap().0.values, So3::IDENTITY);
}

#[test]
fn predictions_are_quaternions_that_read_back() {
    let angles = [0.0, 0.5, 3.0, std::f64::consts::PI, 4.0, 6.0];
    let axis = [2.0 / 7.0, -3.0 / 7.0, 6.0 / 7.0];
    let matrices = angles.map(|angle| So3::group_exp(&axis.map(|part| part * angle)));
    let points = Table::from_columns([("x1", angles.to_vec())]).unwrap();
    let mut predicted = Queries::from_table(&points, &line()).unwrap().into_table(Answers {
        rotation: Some("u"),
        values: matrices.as_flattened(),
        ..Answers::default()
    });
    assert_eq!(predicted.names(), ["x1", "u_qw", "u_qx", "u_qy", "u_qz"]);
    let cosines = angles.map(|angle| (angle / 2.0).cos().abs());
    assert_close(predicted.column("u_qw").unwrap(), &cosines, 1e-14);
    assert_close(&predicted.column("u_qz").unwrap()[4..5], &[-axis[2] * 2.0_f64.sin()], 1e-14);

    predicted.push_column("extrapolated", vec![0.0; 6]).unwrap();
    let mut text = Vec::new();
    predicted.write_csv(&mut text).unwrap();
    let reading = Reading { on: Some(On::Domain(line())), ..values(&["u"]) };
    let found = samples(text, &reading).unwrap().0;
    let expected = Samples::from_rotations(line(), angles.into(), matrices.concat()).unwrap();
    assert_close(&found.values, &expected.values, 1e-14);
    assert_eq!((found.names, found.rotation), (expected.names, expected.rotation));
}

#[test]
fn matrices_are_rotations_or_wholly_missing() {
    let second =
        |matrix: &[f64]| Samples::from_rotations(line(), vec![0.0, 1.0], [&So3::IDENTITY, matrix].concat());
    let found = second(&[f64::NAN; 9]).unwrap();
    assert_refused(found.clone().with_gradients(vec![0.0; 18]), &["only values"]);
    assert_refused(found.with_laplacians(vec![0.0; 18]), &["only values"]);
    assert_refused(second(&[1.0; 4]), &["13 numbers"]);
    for corner in [-1.0, 1.01, f64::NAN] {
        let matrix = [&QUARTER_ABOUT_Z[..8], &[corner]].concat();
        assert_refused(second(&matrix), &["rotation matrix"]);
    }
}
