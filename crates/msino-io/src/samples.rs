//! Labelled points of a domain.

use msino_geometry::{Domain, Embedding};

use crate::{Error, Hemisphere, Reading, Result, Table, columns};

/// n points of a d-dimensional domain, with labels for m outputs.
///
/// Numbers are in the user's units, and a missing label is NaN. Arrays are row-major.
///
/// ```
/// use msino_geometry::{Domain, Euclidean};
/// use msino_io::Samples;
///
/// let line = Domain::Euclidean(Euclidean::new(1)?);
/// let squares = Samples::new(line, vec![1.0, 2.0, 3.0], vec![1.0, 4.0, 9.0])?
///     .with_gradients(vec![2.0, f64::NAN, 6.0])?;
/// assert_eq!(squares.select(&[2, 0]).values, [9.0, 1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Samples {
    /// The space that the points lie in.
    pub domain: Domain,
    /// The m outputs' names.
    pub names: Vec<String>,
    /// The value's name, if it is a rotation. The nine outputs are then its matrix, row by row.
    pub rotation: Option<String>,
    /// n × the domain's point length.
    pub points: Vec<f64>,
    /// n × m.
    pub values: Vec<f64>,
    /// n × d × m: the derivative along each of the sample's directions.
    pub gradients: Option<Vec<f64>>,
    /// n × m: the domain's Laplace-Beltrami operator on each output.
    pub laplacians: Option<Vec<f64>>,
    /// n × d × d × m, symmetric: the covariant Hessian on each pair of the sample's directions.
    ///
    /// The directions of a sample that has such labels each lie within one factor, if it was read
    /// from a table.
    pub hessians: Option<Vec<f64>>,
    /// n × d × d: for each sample an orthonormal basis in frame components, one direction a row.
    ///
    /// `None` means the frame itself. Labelled directions come first, unless each direction lies
    /// within one factor of the domain and keeps that factor's rows.
    pub directions: Option<Vec<f64>>,
    /// n weights for the loss and the scores.
    pub weights: Option<Vec<f64>>,
    /// n keys. Samples with equal keys belong together.
    pub groups: Option<Vec<u64>>,
    /// The half of the brain that the files name, on a cortex.
    pub hemisphere: Option<Hemisphere>,
}

impl Samples {
    /// Samples with values only. One output is named `u`, and several `u1`, `u2`, ...
    pub fn new(domain: Domain, points: Vec<f64>, values: Vec<f64>) -> Result<Self> {
        let count = points.len() / domain.point_length();
        let names = match values.len().checked_div(count) {
            Some(outputs @ 2..) => (1..=outputs).map(|output| format!("u{output}")).collect(),
            _ => vec!["u".to_owned()],
        };
        Self::with_values(domain, points, names, values).validated()
    }

    /// Samples whose value `u` is a rotation: n × 9 entries of row-major matrices, with nine NaNs
    /// for a missing label.
    ///
    /// ```
    /// use msino_geometry::{Domain, Euclidean, So3};
    /// use msino_io::Samples;
    ///
    /// let line = Domain::Euclidean(Euclidean::new(1)?);
    /// let matrices = [So3::IDENTITY, So3::group_exp(&[0.0, 0.0, 0.5])].concat();
    /// let turns = Samples::from_rotations(line, vec![0.0, 1.0], matrices)?;
    /// assert_eq!(turns.names[1], "u_r12");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_rotations(domain: Domain, points: Vec<f64>, matrices: Vec<f64>) -> Result<Self> {
        Self {
            rotation: Some("u".to_owned()),
            ..Self::with_values(domain, points, columns::matrix_names("u"), matrices)
        }
        .validated()
    }

    fn with_values(domain: Domain, points: Vec<f64>, names: Vec<String>, values: Vec<f64>) -> Self {
        Self {
            domain,
            names,
            rotation: None,
            points,
            values,
            gradients: None,
            laplacians: None,
            hessians: None,
            directions: None,
            weights: None,
            groups: None,
            hemisphere: None,
        }
    }

    /// Reads a table by its column names, and returns lines for the user: each column's role, and notes.
    ///
    /// Rows with no label are left out. A row whose labels need more than one basis, such as a
    /// gradient and a directional derivative, is followed by further samples with NaN values.
    pub fn from_table(table: &Table, reading: &Reading) -> Result<(Self, Vec<String>)> {
        columns::read_samples(table, reading).map_err(|error| table.blame(error))
    }

    /// Adds n × d × m gradient labels, in the frame at each point.
    pub fn with_gradients(self, gradients: Vec<f64>) -> Result<Self> {
        if self.hessians.is_some() && self.directions.is_some() {
            return Err(Error::layout("gradients in the frame cannot join Hessians along other directions"));
        }
        Self { gradients: Some(gradients), directions: None, ..self }.validated()
    }

    /// Adds n × m Laplacian labels.
    pub fn with_laplacians(mut self, laplacians: Vec<f64>) -> Result<Self> {
        self.laplacians = Some(laplacians);
        self.validated()
    }

    /// Adds n × d × d × m Hessian labels, on pairs of each sample's [`directions`](Self::directions).
    pub fn with_hessians(mut self, hessians: Vec<f64>) -> Result<Self> {
        self.hessians = Some(hessians);
        self.validated()
    }

    /// Adds a weight for each sample.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        Self { weights: Some(weights), ..self }.validated()
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.points.len() / self.domain.point_length()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// The same samples, where only this output keeps its values and gradients.
    pub fn labelled_only_for(&self, output: usize) -> Self {
        let mut alone = self.clone();
        for labels in alone.gradients.iter_mut().chain([&mut alone.values]) {
            let others = labels.iter_mut().enumerate().filter(|(at, _)| at % self.names.len() != output);
            others.for_each(|(_, label)| *label = f64::NAN);
        }
        alone
    }

    /// The samples at these indices, in that order.
    ///
    /// # Panics
    /// If an index is not below [`len`](Self::len).
    pub fn select(&self, indices: &[usize]) -> Self {
        fn pick<T: Copy>(rows: &[T], width: usize, indices: &[usize]) -> Vec<T> {
            let mut picked = Vec::with_capacity(indices.len() * width);
            for index in indices {
                picked.extend_from_slice(&rows[index * width..][..width]);
            }
            picked
        }
        let (dimension, outputs) = (self.domain.dimension(), self.names.len());
        let pick_some = |rows: &Option<Vec<f64>>, width| rows.as_ref().map(|rows| pick(rows, width, indices));
        Self {
            domain: self.domain.clone(),
            names: self.names.clone(),
            rotation: self.rotation.clone(),
            hemisphere: self.hemisphere,
            points: pick(&self.points, self.domain.point_length(), indices),
            values: pick(&self.values, outputs, indices),
            gradients: pick_some(&self.gradients, dimension * outputs),
            laplacians: pick_some(&self.laplacians, outputs),
            hessians: pick_some(&self.hessians, dimension * dimension * outputs),
            directions: pick_some(&self.directions, dimension * dimension),
            weights: pick_some(&self.weights, 1),
            groups: self.groups.as_ref().map(|groups| pick(groups, 1, indices)),
        }
    }
}
