//! The numbers that are drawn: a field's first outputs, or the components of its rotation vector.

use std::f64::consts::TAU;

use msino::{Field, geometry::So3};

/// More would make the page too large.
const MOST_DRAWN: usize = 3;

pub fn is_rotation(field: &Field) -> bool {
    field.value_columns().len() != field.names().len()
}

pub struct Quantity {
    pub name: String,
    index: usize,
    outputs: usize,
    is_rotation: bool,
}

impl Quantity {
    pub fn all(field: &Field) -> Vec<Self> {
        let (mut names, outputs, is_rotation) =
            (field.value_columns(), field.names().len(), is_rotation(field));
        if is_rotation {
            names = ["x", "y", "z"].map(|axis| format!("{}, rotation vector {axis} (rad)", names[0])).into();
        }
        names
            .into_iter()
            .take(MOST_DRAWN)
            .enumerate()
            .map(|(index, name)| Self { name, index, outputs, is_rotation })
            .collect()
    }

    /// This quantity in each row of outputs.
    pub fn of(&self, rows: &[f64]) -> Vec<f64> {
        self.beside(rows, rows)
    }

    /// The same, but where a rotation has two vectors of about half a turn, the one nearer to the truth's.
    pub fn beside(&self, rows: &[f64], truth: &[f64]) -> Vec<f64> {
        if !self.is_rotation {
            return rows.iter().skip(self.index).step_by(self.outputs).copied().collect();
        }
        let component = |(matrix, truth): (&[f64; 9], &[f64; 9])| {
            if matrix[0].is_nan() {
                return f64::NAN;
            }
            let (own, truth) = (So3::group_log(matrix), So3::group_log(truth));
            let other = own.map(|number| number * (1.0 - TAU / own[0].hypot(own[1]).hypot(own[2])));
            let gap = |vector: [f64; 3]| (0..3).map(|axis| (vector[axis] - truth[axis]).powi(2)).sum::<f64>();
            (if gap(other) < gap(own) { other } else { own })[self.index]
        };
        rows.as_chunks().0.iter().zip(truth.as_chunks().0).map(component).collect()
    }
}
