//! Every smooth domain in each form that a table can give it, and functions to differentiate there.

use msino_geometry::{Domain, Embedding, So3, Torus};
use msino_io::{On, Reading, Samples, Table};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::support::{assert_close, dot, on};

pub const ROWS: usize = 20;
const STEP: f64 = 1e-5;

/// Two smooth functions of a stored point, with period 2π in each number.
pub fn field(point: &[f64], output: usize) -> f64 {
    let term =
        |(index, number): (usize, &f64)| (number + (index * (output + 1)) as f64).sin() * point[0].cos();
    point.iter().enumerate().map(term).sum()
}

pub fn difference(function: impl Fn(f64) -> f64) -> f64 {
    (function(STEP) - function(-STEP)) / (2.0 * STEP)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// With the length of a radian.
    LatLon(f64),
    /// With the distance from the origin.
    OnSphere(f64),
    Quaternion,
    Matrix,
    Plain,
}

pub struct Case {
    pub reading: Reading,
    pub form: Form,
    pub columns: Vec<&'static str>,
    pub axes: Vec<&'static str>,
}

pub fn cases() -> Vec<Case> {
    const MATRIX: &str = "r11 r12 r13 r21 r22 r23 r31 r32 r33";
    let radius = |radius| Reading { radius: Some(radius), ..on(On::Sphere) };
    let scaled = Reading { length_scale: Some(0.3), ..Reading::default() };
    let uneven = On::Domain(Domain::Torus(Torus::with_radii(vec![0.5, 3.0]).unwrap()));
    let cases = [
        (Reading::default(), Form::LatLon(1.0), "lat lon", "east north"),
        (radius(2.5), Form::LatLon(2.5), "lat lon time", "east north time"),
        (on(On::Sphere), Form::OnSphere(1.0), "x y z", "x y z"),
        (on(On::Sphere), Form::OnSphere(4.0), "x y z", "x y z"),
        (radius(4.0), Form::OnSphere(4.0), "x y z", "x y z"),
        (radius(4.0), Form::OnSphere(1.0), "x y z", "x y z"),
        (on(On::Sphere), Form::OnSphere(2.0), "x1 x2 x3 x4", "x1 x2 x3 x4"),
        (Reading::default(), Form::Quaternion, "qw qx qy qz", "rx ry rz"),
        (Reading::default(), Form::Matrix, MATRIX, "rx ry rz"),
        (scaled, Form::Quaternion, "qw qx qy qz tx ty tz time", "rx ry rz tx ty tz time"),
        (on(On::Torus), Form::Plain, "x1 x2 x3", "x1 x2 x3"),
        (on(uneven), Form::Plain, "x1 x2", "x1 x2"),
        (on(On::Hyperbolic), Form::Plain, "x1 x2 x3 time", "x1 x2 x3 time"),
        (on(On::Euclidean), Form::Plain, "x y", "x y"),
    ];
    let words = |text: &'static str| text.split(' ').collect();
    cases
        .map(|(reading, form, columns, axes)| Case {
            reading,
            form,
            columns: words(columns),
            axes: words(axes),
        })
        .into()
}

impl Case {
    fn draw(&self, rng: &mut StdRng) -> Vec<f64> {
        let mut given: Vec<f64> = self.columns.iter().map(|_| rng.random_range(-0.55..0.55)).collect();
        match self.form {
            Form::LatLon(_) => (given[0], given[1]) = (given[0] * 150.0, given[1] * 600.0),
            Form::OnSphere(radius) => given = unit(&given).iter().map(|number| number * radius).collect(),
            Form::Matrix => given = So3::group_exp(&[0, 1, 2].map(|axis| 4.0 * given[axis])).into(),
            Form::Quaternion | Form::Plain => {}
        }
        given
    }

    /// The stored point, after moving `step` units along an axis.
    pub fn moved(&self, given: &[f64], axis: usize, step: f64) -> Vec<f64> {
        let mut given = given.to_vec();
        let steps = |index: usize| if index == axis { step } else { 0.0 };
        // Axes that are columns too.
        if let Some(column) = self.columns.iter().position(|&name| name == self.axes[axis]) {
            given[column] += step;
        }
        let turned = |rotation| So3::compose(&rotation, &So3::group_exp(&[0, 1, 2].map(steps)));
        match self.form {
            Form::LatLon(radian) => {
                let latitude = given[0].to_radians() + steps(1) / radian;
                let longitude = given[1].to_radians() + steps(0) / radian / latitude.cos();
                let point =
                    [latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin()];
                [&point, &given[2..]].concat()
            }
            Form::OnSphere(_) => unit(&given),
            Form::Quaternion => {
                [&turned(So3::from_quaternion(given[..4].try_into().unwrap()).unwrap()), &given[4..]].concat()
            }
            Form::Matrix => turned(given.try_into().unwrap()).into(),
            Form::Plain => given,
        }
    }

    pub fn derivative(&self, given: &[f64], axis: usize, output: usize) -> f64 {
        difference(|step| field(&self.moved(given, axis, step), output))
    }

    /// Points, the values `u` and `v`, and all their derivatives.
    pub fn columns(&self, rng: &mut StdRng) -> Vec<(String, Vec<f64>)> {
        let rows: Vec<_> = (0..ROWS).map(|_| self.draw(rng)).collect();
        let mut columns = Vec::new();
        let mut push = |name: String, cell: &dyn Fn(&[f64]) -> f64| {
            columns.push((name, rows.iter().map(|row| cell(row)).collect()))
        };
        for (index, name) in self.columns.iter().enumerate() {
            push(name.to_string(), &|row| row[index]);
        }
        for (output, name) in ["u", "v"].into_iter().enumerate() {
            push(name.to_owned(), &|row| field(&self.moved(row, 0, 0.0), output));
        }
        for (output, name) in ["u", "v"].into_iter().enumerate() {
            for (axis, axis_name) in self.axes.iter().enumerate() {
                push(format!("d{name}_d{axis_name}"), &|row| self.derivative(row, axis, output));
            }
        }
        columns
    }

    pub fn read(&self, columns: Vec<(String, Vec<f64>)>, values: &[&str]) -> Samples {
        println!("{:?}", columns.iter().map(|column| &column.0).collect::<Vec<_>>());
        let values = values.iter().map(|name| name.to_string()).collect();
        let reading = Reading { values, ..self.reading.clone() };
        Samples::from_table(&Table::from_columns(columns).unwrap(), &reading).unwrap().0
    }
}

fn unit(vector: &[f64]) -> Vec<f64> {
    vector.iter().map(|number| number / dot(vector, vector).sqrt()).collect()
}

pub fn columns_of(table: &Table) -> Vec<(String, Vec<f64>)> {
    table.names().iter().map(|name| (name.clone(), table.column(name).unwrap().to_vec())).collect()
}

/// The directions of a single sample, checked to be orthonormal.
pub fn basis(sample: &Samples) -> Vec<Vec<f64>> {
    let dimension = sample.domain.dimension();
    let identity: Vec<_> =
        (0..dimension * dimension).map(|entry| f64::from(entry % (dimension + 1) == 0)).collect();
    let rows = sample.directions.as_ref().unwrap_or(&identity).chunks(dimension);
    let products: Vec<_> = rows.clone().flat_map(|a| rows.clone().map(|b| dot(a, b))).collect();
    assert_close(&products, &identity, 1e-12);
    rows.map(<[f64]>::to_vec).collect()
}
