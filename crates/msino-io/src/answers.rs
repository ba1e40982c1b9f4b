//! A model's answers, and the columns that they are written as.

use msino_geometry::{Embedding, So3};
use rayon::prelude::*;

use crate::columns::{EXTRAPOLATED, QUATERNION, Site, free_name, leading};
use crate::{Queries, Table};

/// What a model says of m outputs at n [`Queries`] of a d-dimensional domain.
///
/// Numbers are in the user's units, and arrays are row-major.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answers<'a> {
    /// The m outputs' names.
    pub names: &'a [String],
    /// The value's name, if it is a rotation. `values` then holds n rotation matrices.
    pub rotation: Option<&'a str>,
    /// n × m.
    pub values: &'a [f64],
    /// n × d × m, in the frame.
    pub gradients: Option<&'a [f64]>,
    /// n × m.
    pub laplacians: Option<&'a [f64]>,
    /// n × d × d × m: covariant Hessians in the frame.
    pub hessians: Option<&'a [f64]>,
}

/// The names of some columns, and their rows.
type Block = (Vec<String>, Vec<f64>);

impl Queries {
    /// The point columns as given, then the values, gradients, Laplacians and Hessians.
    ///
    /// Derivatives are along the axes that match the points, and a rotation is a quaternion with
    /// `qw` ≥ 0. Reading this table as samples gives the same answers back. A value that has the name
    /// of a point column gets `_value` after it.
    ///
    /// # Panics
    /// If an array's length is not as [`Answers`] describes.
    pub fn into_table(self, answers: Answers) -> Table {
        let rename = |own: &String| {
            let is_taken = |name: &str| {
                let is_in = |names: &[String]| names.iter().any(|other| other == name);
                name == EXTRAPOLATED || is_in(&self.given.names) || name != own && is_in(answers.names)
            };
            free_name(own, is_taken)
        };
        let names = &answers.names.iter().map(rename).collect::<Vec<_>>();
        let laplacian_names = || names.iter().map(|name| format!("laplacian_{name}"));
        let blocks = [
            Some(match answers.rotation {
                Some(name) => quaternions(name, answers.values),
                None => (names.to_vec(), answers.values.to_vec()),
            }),
            answers.gradients.map(|rows| self.gradients(names, rows)),
            answers.laplacians.map(|rows| (laplacian_names().collect(), rows.to_vec())),
            answers.hessians.map(|rows| self.hessians(names, rows)),
        ];
        let mut table = self.given;
        for (names, rows) in blocks.into_iter().flatten() {
            let width = names.len();
            assert_eq!(rows.len(), table.len() * width, "expected a row of {names:?} for each point");
            for (index, name) in names.into_iter().enumerate() {
                let column: Vec<f64> = rows.iter().skip(index).step_by(width).copied().collect();
                table.push(name, column.into());
            }
        }
        table
    }

    fn gradients(&self, names: &[String], gradients: &[f64]) -> Block {
        let (axes, dimension) = (self.axis_names(), self.chart.domain.dimension());
        let columns = names.iter().flat_map(|name| axes.iter().map(move |axis| format!("d{name}_d{axis}")));
        let cell = |column: usize, vectors: &[f64], gradient: &[f64]| {
            let (output, axis) = (column / axes.len(), column % axes.len());
            let vector = &vectors[axis * dimension..][..dimension];
            along(vector, &gradient[output..], names.len())
        };
        self.tabulate(columns.collect(), gradients, dimension * names.len(), cell)
    }

    fn hessians(&self, names: &[String], hessians: &[f64]) -> Block {
        let (axes, dimension) = (self.axis_names(), self.chart.domain.dimension());
        let pairs: Vec<_> = (0..axes.len())
            .flat_map(|first| (first..axes.len()).map(move |second| [first, second]))
            .collect();
        let columns = names.iter().flat_map(|name| {
            let axes = pairs.iter().map(|pair| pair.map(|axis| &axes[axis]));
            axes.map(move |[first, second]| format!("d2{name}_d{first}_d{second}"))
        });
        let width = dimension * names.len();
        let cell = |column: usize, vectors: &[f64], hessian: &[f64]| {
            let (output, pair) = (column / pairs.len(), pairs[column % pairs.len()]);
            let [first, second] = pair.map(|axis| &vectors[axis * dimension..][..dimension]);
            let rows = first.iter().zip(hessian.chunks_exact(width));
            rows.filter(|(share, _)| **share != 0.0)
                .map(|(share, row)| share * along(second, &row[output..], names.len()))
                .sum()
        };
        self.tabulate(columns.collect(), hessians, dimension * width, cell)
    }

    fn axis_names(&self) -> Vec<String> {
        let families = self.chart.matching_axes().into_iter();
        families.flat_map(|axes| axes.names).collect()
    }

    /// `cell` takes a column's index, the axes' vectors at a point, and its `width` of `in_frame`.
    fn tabulate(
        &self,
        columns: Vec<String>,
        in_frame: &[f64],
        width: usize,
        cell: impl Fn(usize, &[f64], &[f64]) -> f64 + Sync,
    ) -> Block {
        assert_eq!(
            in_frame.len(),
            self.len() * width,
            "expected {width} numbers at each point for {columns:?}"
        );
        let (families, length) = (self.chart.matching_axes(), self.chart.domain.point_length());
        let mut rows = vec![0.0; self.len() * columns.len()];
        let scratch = || (Site::default(), Vec::new());
        let each_row = rows.par_chunks_mut(columns.len().max(1)).enumerate();
        each_row.for_each_init(scratch, |(site, vectors), (row, cells)| {
            site.given.clear();
            site.given.extend(self.given.columns.iter().map(|column| column.numbers[row]));
            site.point.clear();
            site.point.extend(&self.points[row * length..][..length]);
            self.chart.axis_vectors(&families, site, vectors);
            for (column, number) in cells.iter_mut().enumerate() {
                *number = cell(column, vectors, &in_frame[row * width..][..width]);
            }
        });
        (columns, rows)
    }
}

/// The dot product of a vector with every `stride`-th component.
fn along(vector: &[f64], components: &[f64], stride: usize) -> f64 {
    let components = components.iter().step_by(stride);
    vector.iter().zip(components).map(|(a, b)| a * b).sum()
}

fn quaternions(name: &str, matrices: &[f64]) -> Block {
    assert_eq!(matrices.len() % 9, 0, "expected n × 9 matrix entries");
    let rows = matrices.par_chunks_exact(9).flat_map_iter(|matrix| So3::to_quaternion(&leading(matrix)));
    let names = QUATERNION.map(|part| format!("{name}_{part}"));
    (names.into(), rows.collect())
}
