//! Points to predict at, and the table of predictions.

use msino_geometry::{Domain, Embedding};
use rayon::prelude::*;

use crate::columns::{Chart, Finder, ROWS_PER_TASK, Site};
use crate::{On, Reading, Result, Table};

/// The points of a table, which remember the form that they were given in.
///
/// ```
/// use msino_geometry::{Domain, Se3};
/// use msino_io::{Queries, Table};
///
/// let pose = [("qw", 1.0), ("qx", 0.0), ("qy", 0.0), ("qz", 0.0), ("tx", 4.0), ("ty", 5.0), ("tz", 6.0)];
/// let table = Table::from_columns(pose.map(|(name, number)| (name, vec![number])))?;
/// let queries = Queries::from_table(&table, &Domain::Se3(Se3::new(2.0)?))?;
/// let in_frame = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0];
/// let predictions = queries.into_table(&["u".to_owned()], &[7.0], Some(&in_frame), None);
/// assert_eq!(predictions.column("du_dtx"), Some(&[0.5][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Queries {
    /// One point for each row of the table: n × the domain's point length.
    pub points: Vec<f64>,
    chart: Chart,
    /// The point columns.
    given: Table,
}

impl Queries {
    /// Reads the point columns of `domain`, and ignores all others.
    pub fn from_table(table: &Table, domain: &Domain) -> Result<Self> {
        Self::read(table, domain).map_err(|error| table.blame(error))
    }

    fn read(table: &Table, domain: &Domain) -> Result<Self> {
        let reading = Reading {
            on: Some(On::Domain(domain.clone())),
            ..Reading::default()
        };
        let (chart, columns) = Chart::find(&mut Finder::new(table), &reading, &mut Vec::new())?;
        let length = domain.point_length();
        let mut points = vec![0.0; table.len() * length];
        let tasks = points
            .par_chunks_mut(ROWS_PER_TASK * length)
            .enumerate()
            .map(|(task, points)| {
                let mut site = Site::default();
                for (row, point) in (task * ROWS_PER_TASK..).zip(points.chunks_exact_mut(length)) {
                    let given = columns.iter().map(|column| column[row]);
                    chart
                        .locate(given, &mut site)
                        .map_err(|error| error.at(table.place(row)))?;
                    point.copy_from_slice(&site.point);
                }
                Ok(())
            });
        tasks
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<()>>()?;
        let given = Table::from_columns(
            chart
                .names
                .iter()
                .zip(columns.iter().map(|column| column.to_vec())),
        )?;
        Ok(Self {
            points,
            chart,
            given,
        })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.given.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }

    /// The point columns as given, the values, the gradients along the axes that match the points,
    /// and the Laplacians. Reading this table as samples gives the same gradients back.
    ///
    /// # Shapes
    /// For m `names`: `values` and `laplacians` are n × m, and `gradients` n × d × m in the frame.
    ///
    /// # Panics
    /// If an array has another length.
    pub fn into_table(
        self,
        names: &[String],
        values: &[f64],
        gradients: Option<&[f64]>,
        laplacians: Option<&[f64]>,
    ) -> Table {
        let derivatives = gradients.map(|gradients| self.derivatives(names, gradients));
        let mut table = self.given;
        let mut append = |names: Vec<String>, rows: &[f64]| {
            assert_eq!(
                rows.len(),
                table.len() * names.len(),
                "expected a row of {names:?} for each point"
            );
            for (index, name) in names.iter().enumerate() {
                let column: Vec<f64> = rows
                    .iter()
                    .skip(index)
                    .step_by(names.len())
                    .copied()
                    .collect();
                table.push(name.clone(), column.into());
            }
        };
        append(names.to_vec(), values);
        if let Some((names, rows)) = derivatives {
            append(names, &rows);
        }
        if let Some(rows) = laplacians {
            append(
                names
                    .iter()
                    .map(|name| format!("laplacian_{name}"))
                    .collect(),
                rows,
            );
        }
        table
    }

    /// The names of the gradient columns, and their rows.
    fn derivatives(&self, names: &[String], gradients: &[f64]) -> (Vec<String>, Vec<f64>) {
        let domain = &self.chart.domain;
        let (dimension, length, outputs) = (domain.dimension(), domain.point_length(), names.len());
        assert_eq!(
            gradients.len(),
            self.len() * dimension * outputs,
            "expected n × d × m gradients"
        );
        let mut families = self.chart.axes();
        families.retain(|axes| axes.matches_points);
        let axes = || families.iter().flat_map(|axes| &axes.names);
        let columns = names
            .iter()
            .flat_map(|name| axes().map(move |axis| format!("d{name}_d{axis}")));
        let columns: Vec<_> = columns.collect();

        let mut rows = vec![0.0; self.len() * columns.len()];
        let scratch = || (Site::default(), Vec::new());
        let each_row = rows.par_chunks_mut(columns.len().max(1)).enumerate();
        each_row.for_each_init(scratch, |(site, vectors), (row, derivatives)| {
            site.given.clear();
            site.given
                .extend(self.given.columns.iter().map(|column| column.numbers[row]));
            site.point.clear();
            site.point.extend(&self.points[row * length..][..length]);
            self.chart.axis_vectors(&families, site, vectors);
            let gradient = &gradients[row * dimension * outputs..][..dimension * outputs];
            let pairs = (0..outputs).flat_map(|output| {
                vectors
                    .chunks_exact(dimension)
                    .map(move |vector| (output, vector))
            });
            for (derivative, (output, vector)) in derivatives.iter_mut().zip(pairs) {
                let components = gradient[output..].iter().step_by(outputs);
                *derivative = vector.iter().zip(components).map(|(a, b)| a * b).sum();
            }
        });
        (columns, rows)
    }
}
