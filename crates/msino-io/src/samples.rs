//! Labelled points of a domain.

use msino_geometry::{Domain, Embedding, SurfacePoint};

use crate::{Error, Place, Reading, Result, Table, columns};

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
    /// n × the domain's point length.
    pub points: Vec<f64>,
    /// n × m.
    pub values: Vec<f64>,
    /// n × d × m: the derivative along each of the sample's directions.
    pub gradients: Option<Vec<f64>>,
    /// n × d × d: for each sample an orthonormal basis in frame components, one direction a row.
    ///
    /// `None` means the frame itself. Labelled directions come first, unless each direction lies
    /// within one factor of the domain and keeps that factor's rows.
    pub directions: Option<Vec<f64>>,
    /// n weights for the loss and the scores.
    pub weights: Option<Vec<f64>>,
    /// n keys. Samples with equal keys belong together.
    pub groups: Option<Vec<u64>>,
}

impl Samples {
    /// Samples with values only. One output is named `u`, and several `u1`, `u2`, ...
    pub fn new(domain: Domain, points: Vec<f64>, values: Vec<f64>) -> Result<Self> {
        let count = points.len() / domain.point_length();
        let names = match values.len().checked_div(count) {
            Some(outputs @ 2..) => (1..=outputs).map(|output| format!("u{output}")).collect(),
            _ => vec!["u".to_owned()],
        };
        let (gradients, directions, weights, groups) = (None, None, None, None);
        Self {
            domain,
            names,
            points,
            values,
            gradients,
            directions,
            weights,
            groups,
        }
        .validated()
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
        Self {
            gradients: Some(gradients),
            directions: None,
            ..self
        }
        .validated()
    }

    /// Adds a weight for each sample.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        Self {
            weights: Some(weights),
            ..self
        }
        .validated()
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.points.len() / self.domain.point_length()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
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
        let pick_some =
            |rows: &Option<Vec<f64>>, width| rows.as_ref().map(|rows| pick(rows, width, indices));
        Self {
            domain: self.domain.clone(),
            names: self.names.clone(),
            points: pick(&self.points, self.domain.point_length(), indices),
            values: pick(&self.values, outputs, indices),
            gradients: pick_some(&self.gradients, dimension * outputs),
            directions: pick_some(&self.directions, dimension * dimension),
            weights: pick_some(&self.weights, 1),
            groups: self.groups.as_ref().map(|groups| pick(groups, 1, indices)),
        }
    }

    /// Checks the arrays' lengths, that the points lie in the domain, that no label is infinite,
    /// and that the weights are finite, not negative and not all zero.
    pub fn validate(&self) -> Result<()> {
        self.validate_arrays()?;
        self.check_points(0..self.len())
    }

    pub(crate) fn validate_arrays(&self) -> Result<()> {
        let (count, dimension, outputs) = (self.len(), self.domain.dimension(), self.names.len());
        if self.is_empty() || outputs == 0 {
            return Err(Error::layout(
                "there must be at least one sample and one output",
            ));
        }
        let finite: fn(f64) -> bool = f64::is_finite;
        let label: fn(f64) -> bool = |label| !label.is_infinite();
        let arrays = [
            (
                "points",
                Some(&self.points),
                self.domain.point_length(),
                finite,
            ),
            ("values", Some(&self.values), outputs, label),
            (
                "gradients",
                self.gradients.as_ref(),
                dimension * outputs,
                label,
            ),
            (
                "directions",
                self.directions.as_ref(),
                dimension * dimension,
                finite,
            ),
            ("weights", self.weights.as_ref(), 1, is_weight),
        ];
        for (name, numbers, width, is_valid) in arrays {
            let Some(numbers) = numbers else { continue };
            check_length(name, numbers.len(), count, width)?;
            if let Some(index) = numbers.iter().position(|&number| !is_valid(number)) {
                let message = format!("the {name} cannot hold {}", numbers[index]);
                return Err(Error::value(message).at(Place::Row(index / width)));
            }
        }
        check_length(
            "groups",
            self.groups.as_ref().map_or(count, Vec::len),
            count,
            1,
        )?;
        if self
            .weights
            .as_ref()
            .is_some_and(|weights| weights.iter().all(|&weight| weight == 0.0))
        {
            return Err(Error::value("every weight is zero"));
        }
        Ok(())
    }

    fn validated(self) -> Result<Self> {
        self.validate().map(|()| self)
    }

    pub(crate) fn check_points(&self, rows: impl Iterator<Item = usize>) -> Result<()> {
        /// How far a point may be from its projection: enough for points made in `f32`.
        const ROUNDING: f64 = 1e-4;
        let space = self.domain.space();
        let manifold = space.manifold();
        let mut projected = vec![0.0; space.point_length()];
        for row in rows {
            let refuse = |message: String| Error::value(message).at(Place::Row(row));
            let point = &self.points[row * self.domain.point_length()..][..projected.len()];
            let inside = match (space, &manifold) {
                (Domain::Surface(surface), _) => surface.contains(&SurfacePoint::from_slice(point)),
                // Any angles will do, though projecting would wrap them.
                (Domain::Torus(_), _) | (_, None) => true,
                (_, Some(manifold)) => {
                    projected.copy_from_slice(point);
                    manifold
                        .project(&mut projected)
                        .map_err(|error| refuse(error.to_string()))?;
                    point
                        .iter()
                        .zip(&projected)
                        .all(|(given, near)| (given - near).abs() <= ROUNDING)
                }
            };
            if !inside {
                return Err(refuse(format!(
                    "{point:?} is not a point of the {}",
                    space.name()
                )));
            }
        }
        Ok(())
    }
}

pub(crate) fn is_weight(weight: f64) -> bool {
    weight.is_finite() && weight >= 0.0
}

fn check_length(name: &str, found: usize, count: usize, width: usize) -> Result<()> {
    if found != count * width {
        let message =
            format!("the {name} hold {found} numbers, not {width} for each of {count} samples");
        return Err(Error::layout(message));
    }
    Ok(())
}
