//! Laplacians and Hessians against closed forms, and their rules.

use msino_geometry::{Domain, Euclidean, Hyperbolic, Se3, Sphere, Torus};
use msino_io::{On, Reading, Samples, Table};

use crate::closed_forms::planes;
use crate::columns::values;
use crate::support::{assert_close, assert_refused, on, samples};

const NAN: f64 = f64::NAN;

fn hessians(domain: Domain, text: &str) -> Vec<f64> {
    let found = samples(text, &on(On::Domain(domain))).unwrap().0;
    assert!(found.directions.is_none());
    found.hessians.unwrap()
}

#[test]
fn height_on_a_sphere_has_a_multiple_of_the_metric() {
    // u = z has the Hessian -z/R² times the metric, whose entries are δ - xxᵀ/R².
    let sphere = || Domain::Sphere(Sphere::new(2, 3.0).unwrap());
    let compass =
        format!("lat,lon,d2u_deast_deast,d2u_dnorth_deast,d2u_dnorth_dnorth\n30,77,{0},0,{0}\n", -1.5 / 9.0);
    assert_close(&hessians(sphere(), &compass), &[-1.5 / 9.0, 0.0, 0.0, -1.5 / 9.0], 1e-14);
    let cells = [8.0, -2.0, -2.0, 5.0, -4.0, 5.0].map(|metric| (-2.0 / 81.0 * metric).to_string());
    let names = "d2u_dx_dx,d2u_dx_dy,d2u_dx_dz,d2u_dy_dy,d2u_dy_dz,d2u_dz_dz";
    let ambient = format!("x,y,z,{names}\n1,2,2,{}\n", cells.join(","));
    assert_close(&hessians(sphere(), &ambient), &[-2.0 / 9.0, 0.0, 0.0, -2.0 / 9.0], 1e-14);
}

#[test]
fn hessians_are_in_the_domains_metric() {
    // The cosh of the distance from the origin is its own Hessian: 5/3, where the metric is (8/3)².
    let text = format!("x1,x2,d2u_dx1_dx1,d2u_dx1_dx2\n0.3,0.4,{},0\n", 5.0 / 3.0 * 64.0 / 9.0);
    let ball = Domain::Hyperbolic(Hyperbolic::new(2).unwrap());
    assert_close(&hessians(ball, &text), &[5.0 / 3.0, 0.0, 0.0, NAN], 1e-14);

    let torus = Domain::Torus(Torus::with_radii(vec![0.5, 4.0]).unwrap());
    let text = "x1,x2,d2u_dx1_dx1,d2u_dx2_dx1\n1,2,3,5\n";
    assert_close(&hessians(torus, text), &[12.0, 2.5, 2.5, NAN], 1e-14);

    let text = "qw,qx,qy,qz,tx,ty,tz,d2u_drx_drx,d2u_dry_dtz,d2u_dtx_dtx\n1,2,3,4,5,6,7,1,1,1\n";
    let mut expected = [NAN; 36];
    (expected[0], expected[11], expected[31], expected[21]) = (1.0, 3.0, 3.0, 9.0);
    assert_close(&hessians(Domain::Se3(Se3::new(3.0).unwrap()), text), &expected, 1e-14);
}

#[test]
fn both_orders_of_two_axes_must_agree() {
    let text = "x,y,d2u_dx_dy,d2u_dy_dx\n0,0,2,2\n0,1,,3\n1,0,4,\n";
    let plane = Domain::Euclidean(Euclidean::new(2).unwrap());
    let expected = [2.0, 3.0, 4.0].map(|entry| [NAN, entry, entry, NAN]);
    assert_close(&hessians(plane, text), expected.as_flattened(), 0.0);
    let differing = samples(format!("{text}1,1,5,5.01\n"), &on(On::Euclidean));
    assert_refused(differing, &["line 5", "`d2u_dy_dx`", "symmetric"]);
}

#[test]
fn laplacians_count_alone_and_keep_their_units() {
    let text = "lat,lon,a,b,laplacian_b\n0,0,1,2,3\n0,1,,,\n0,2,,,4\n0,3,5,6,-999\n";
    let reading = Reading { radius: Some(7.0), missing: Some(-999.0), ..values(&["a", "b"]) };
    let found = samples(text, &reading).unwrap().0;
    assert_close(found.laplacians.as_ref().unwrap(), &[NAN, 3.0, NAN, 4.0, NAN, NAN], 0.0);
    assert_close(&found.select(&[1]).laplacians.unwrap(), &[NAN, 4.0], 0.0);
    assert!(found.gradients.is_none() && found.hessians.is_none());

    let (found, lines) = samples("lat,lon,laplacian_phi\n0,0,2\n", &Reading::default()).unwrap();
    assert_eq!(found.names, ["phi"]);
    assert!(lines.contains("only second derivatives"), "{lines}");
    for column in ["laplacian_u", "d2u_deast_deast"] {
        let infinite = samples(format!("lat,lon,{column}\n0,0,inf\n"), &Reading::default());
        assert_refused(infinite, &["line 2", column, "infinite"]);
    }
}

#[test]
fn labels_stay_with_their_rows_in_a_long_sparse_table() {
    let rows = 15_000;
    let only = |wanted: usize| (0..rows).map(|row| if row == wanted { 7.0 } else { NAN }).collect();
    let table = Table::from_columns([
        ("x1", vec![0.0; rows]),
        ("u", vec![1.0; rows]),
        ("laplacian_u", only(5000)),
        ("d2u_dx1_dx1", only(9000)),
    ]);
    let found = Samples::from_table(&table.unwrap(), &on(On::Euclidean)).unwrap().0;
    assert_close(&found.laplacians.unwrap(), &only(5000), 0.0);
    assert_close(&found.hessians.unwrap(), &only(9000), 0.0);
}

#[test]
fn surfaces_take_laplacians_but_no_hessians() {
    for surface in planes() {
        let reading = on(On::Surface(surface));
        let found = samples("vertex,u,laplacian_u\n14,0,2\n", &reading).unwrap().0;
        assert_eq!(found.laplacians, Some(vec![2.0]));
        assert_refused(found.with_hessians(vec![0.0; 4]), &["no Hessians"]);
        let text = "vertex,time,u,d2u_dx_dx\n14,0,0,2\n";
        assert_refused(samples(text, &reading), &["`d2u_dx_dx`", "meshes and clouds"]);
    }
}

#[test]
fn what_is_left_out_or_assumed_is_said() {
    let lines = |text| samples(text, &on(On::Sphere)).unwrap().1;
    assert!(lines("x,y,z,u,d2u_dx_dx\n1,0,0,1,0\n0,1,0,1,2\n").contains("Hessian labels in 1 rows"));
    assert!(lines("lat,lon,at_lat,at_lon,u,laplacian_u\n0,0,1,1,1,1\n").contains("read at the point"));
    assert!(lines("lat,lon,d2m_daily\n0,0,1\n").contains("d2m_daily: value"));
    let unclear = samples("x,y,z,d2u_deast_deast\n5,0,0,1\n", &on(On::Sphere));
    assert_refused(unclear, &["--radius"]);
}

#[test]
fn hessians_past_the_limit_are_refused() {
    let names = (1..=64).map(|number| format!("x{number}"));
    let outputs: Vec<_> = (0..200).map(|number| format!("u{number}")).collect();
    let names = names.chain(outputs.clone()).chain(["d2u0_dx1_dx1".to_owned()]);
    let table = Table::from_columns(names.map(|name| (name, vec![1.0; 700]))).unwrap();
    let reading = Reading { values: outputs, ..on(On::Euclidean) };
    assert_refused(Samples::from_table(&table, &reading), &["Hessians", "limit"]);
}

#[test]
fn arrays_are_validated() {
    let plane = Domain::Euclidean(Euclidean::new(2).unwrap());
    let point = || Samples::new(plane.clone(), vec![0.0; 2], vec![1.0]).unwrap();
    assert_refused(point().with_laplacians(vec![1.0; 2]), &["Laplacians hold 2"]);
    assert_refused(point().with_laplacians(vec![f64::INFINITY]), &["inf"]);
    assert_refused(point().with_hessians(vec![1.0; 3]), &["Hessians hold 3"]);
    for mirror in [3.0, NAN] {
        assert_refused(point().with_hessians(vec![1.0, 2.0, mirror, 1.0]), &["symmetric"]);
    }
    let turned = samples("lat,lon,d2u_deast_deast\n10,20,1\n", &Reading::default());
    assert_refused(turned.unwrap().0.with_gradients(vec![1.0; 2]), &["other directions"]);
}
