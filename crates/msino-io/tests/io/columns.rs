//! The roles of the columns that are not the point.

use msino_io::{On, Reading};

use crate::support::{assert_close, assert_refused, on, samples};

pub fn values(names: &[&str]) -> Reading {
    Reading { values: names.iter().map(|name| name.to_string()).collect(), ..Reading::default() }
}

#[test]
fn every_column_is_reported_with_its_role() {
    let text = ",Station,LAT,LON,Temp,dtemp_dEAST,weight,laplacian_temp,d2temp_deast_deast,p_qw,extrapolated\n\
                0,Oslo,60,10,3,4,2,5,6,1,0\n";
    let (found, lines) = samples(text, &Reading::default()).unwrap();
    let expected = "column 1: ignored (row numbers)\nStation: ignored (text)\nLAT, LON: point (sphere)\nTemp: value\n\
                    dtemp_dEAST: gradient of Temp\nweight: weight\n\
                    laplacian_temp: Laplacian of Temp\nd2temp_deast_deast: covariant Hessian of Temp\n\
                    p_qw: ignored (p is not a value)\nextrapolated: ignored";
    assert_eq!(lines, expected);
    assert_eq!(
        (found.names, found.values, found.weights),
        (vec!["Temp".to_owned()], vec![3.0], Some(vec![2.0]))
    );
}

#[test]
fn named_values_win_over_every_other_reading() {
    let reading = Reading { on: Some(On::Euclidean), ..values(&["z", "time", "weight"]) };
    let found = samples("x,y,z,time,weight,other,dz_dy\n1,2,3,4,5,6,7\n", &reading).unwrap().0;
    assert_eq!((found.points, found.values, found.weights), (vec![1.0, 2.0], vec![3.0, 4.0, 5.0], None));
    let nan = f64::NAN;
    assert_close(&found.gradients.unwrap(), &[nan, nan, nan, 7.0, nan, nan], 0.0);
}

#[test]
fn names_that_differ_only_in_case_stay_apart() {
    let text = "x1,T,t,dT_dx1,dt_dx1\n0,1,2,3,4\n";
    for (name, expected) in [("T", [1.0, 3.0]), ("t", [2.0, 4.0])] {
        let found = samples(text, &Reading { on: Some(On::Euclidean), ..values(&[name]) }).unwrap().0;
        assert_eq!([found.values[0], found.gradients.unwrap()[0]], expected);
    }
    assert_refused(samples("Lat,LAT,lon,u\n1,2,3,4\n", &Reading::default()), &["`Lat`", "`LAT`"]);
}

#[test]
fn ordinary_names_are_not_taken_for_derivatives() {
    for name in ["dist_deg", "d2m", "snow_depth", "z", "at_noon", "2t"] {
        let text = format!("lat,lon,{name},d{name}_deast,d{name}_dnorth\n0,0,1,3,4\n");
        let found = samples(text, &Reading::default()).unwrap().0;
        let gradient = found.gradients.unwrap();
        assert_close(&[found.values[0], gradient[0].hypot(gradient[1])], &[1.0, 5.0], 1e-15);
    }
}

#[test]
fn unclear_columns_are_refused() {
    let cases: [(&[&str], &str, &[&str]); _] = [
        (&[], "a,b", &["`a`, `b`", "--values"]),
        (&[], "weight", &["no column is left"]),
        (&[], "height,laplacian_u", &["`laplacian_u`", "`laplacian_height`"]),
        (&[], "u,laplacian_u,Laplacian_U", &["`Laplacian_U`", "repeats"]),
        (&[], "u,d2u_deast_dlat", &["`d2u_deast_dlat`", "`north`"]),
        (&[], "u,d2u_deast", &["`d2u_deast`", "`d2<value>_d<axis>_d<axis>`"]),
        (&["u"], "u,d2u_xx", &["`d2u_xx`", "no axis"]),
        (&[], "u,d2u_deast_deast,d2u_dx_dx", &["`d2u_dx_dx`", "one form"]),
        (&[], "u,d2u_dx_dy,d2u_dx_dx", &["line 2", "`x` and `y`", "right angles"]),
        (&[], "u_qw,u_qx,u_qy", &["`u_qz`"]),
        (&["u"], "u_qx,u_qy,u_qz", &["`u_qw`"]),
        (&[], "a,u_qw,u_qx,u_qy,u_qz", &["`a`, `u`", "--values"]),
        (&["a", "u"], "a,u_qw,u_qx,u_qy,u_qz", &["`u`", "only value"]),
        (&[], "u_qw,u_qx,u_qy,u_qz,du_deast", &["`du_deast`", "rotation"]),
        (&["u"], "u_qw,u_qx,u_qy,u_qz,du_qw_deast", &["`du_qw_deast`", "rotation"]),
        (&["u"], "u_qw,u_qx,u_qy,u_qz,laplacian_u", &["`laplacian_u`", "rotation"]),
        (&["u"], "u_qw,u_qx,u_qy,u_qz,d2u_r11_dx_dx", &["`d2u_r11_dx_dx`", "rotation"]),
        (&["u"], "u_qw,u_qx,u_qy,u_qz,force_x", &["`force_x`"]),
        (&["v"], "u", &["`v`", "`u`"]),
        (&["u", "u"], "u", &["twice"]),
        (&[], "u,du_dlat", &["`du_dlat`", "`east`"]),
        (&["u"], "u,du_east", &["`du_east`", "`east`"]),
        (&[], "height,du_deast", &["`du_deast`", "`dheight_d<axis>`"]),
        (&[], "u,du_deast,du_dx", &["`du_dx`", "one form"]),
        (&[], "u,du_dx,force_y", &["`force_y`", "one form"]),
        (&["u", "v"], "u,v,force_x", &["`force_x`", "single value"]),
        (&[], "u,du_dalong", &["`along_<axis>`"]),
        (&[], "u,du_dalong,along_up", &["`along_up`"]),
        (&[], "u,du_deast,at_lat", &["`at_lon`"]),
        (&[], "u,du_deast,at_x", &["`at_x`"]),
    ];
    for (names, columns, words) in cases {
        let cells = ",0.5".repeat(columns.split(',').count());
        assert_refused(samples(format!("lat,lon,{columns}\n1,2{cells}\n"), &values(names)), words);
    }
}

#[test]
fn missing_labels_leave_the_rest_of_their_row() {
    let text = "x1,u,du_dx1,weight\n0,1,-999,1\n1,-999.0,2,2\n2,NaN,,\n3,4,5,3\n";
    let reading = Reading { missing: Some(-999.0), ..on(On::Euclidean) };
    let (found, lines) = samples(text, &reading).unwrap();
    assert_eq!((found.points, found.weights), (vec![0.0, 1.0, 3.0], Some(vec![1.0, 2.0, 3.0])));
    assert_close(&found.values, &[1.0, f64::NAN, 4.0], 0.0);
    assert_close(&found.gradients.unwrap(), &[f64::NAN, 2.0, 5.0], 0.0);
    assert!(lines.contains("left out 1 row"), "{lines}");
    assert_refused(samples("x1,u\n0,-999\n", &reading), &["no row has a label"]);
    assert_refused(samples("x1,u,weight\n0,1,-2\n", &reading), &["line 2", "weight is -2"]);
    assert_refused(samples("x1,u,weight\n0,1,\n", &reading), &["line 2", "weight is missing"]);
}

#[test]
fn groups_are_text_or_numbers_and_may_be_a_coordinate() {
    let text = "lat,lon,time,u,site\n0,0,1,1,Oslo\n0,1,2,2,7\n0,2,1.0,3,Oslo\n0,3,3,4,7.0\n0,4,2,5,Rome\n";
    let grouped = |name: &str| samples(text, &Reading { group: Some(name.into()), ..values(&["u"]) });
    assert_eq!(grouped("site").unwrap().0.groups.unwrap(), [0, 1, 0, 1, 2]);
    let by_time = grouped("time").unwrap().0;
    assert_eq!((by_time.groups.unwrap(), by_time.points.len()), (vec![0, 1, 0, 2, 1], 5 * 4));
    assert_refused(grouped("subject"), &["--group", "`subject`"]);
}
