//! Points to predict at.

use msino_geometry::{Domain, Embedding};
use rayon::prelude::*;

use crate::columns::{Chart, Finder, ROWS_PER_TASK, Site};
use crate::{On, Reading, Result, Table};

/// The points of a table, which remember the form that they were given in.
///
/// ```
/// use msino_geometry::{Domain, Se3};
/// use msino_io::{Answers, Queries, Table};
///
/// let pose = [("qw", 1.0), ("qx", 0.0), ("qy", 0.0), ("qz", 0.0), ("tx", 4.0), ("ty", 5.0), ("tz", 6.0)];
/// let table = Table::from_columns(pose.map(|(name, number)| (name, vec![number])))?;
/// let queries = Queries::from_table(&table, &Domain::Se3(Se3::new(2.0)?))?;
/// let in_frame = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0];
/// let predictions = queries.into_table(Answers {
///     names: &["u".to_owned()],
///     values: &[7.0],
///     gradients: Some(&in_frame),
///     ..Answers::default()
/// });
/// assert_eq!(predictions.column("du_dtx"), Some(&[0.5][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Queries {
    /// One point for each row of the table: n × the domain's point length.
    pub points: Vec<f64>,
    pub(crate) chart: Chart,
    /// The point columns.
    pub(crate) given: Table,
}

impl Queries {
    /// Reads the point columns of `domain`, and ignores all others.
    pub fn from_table(table: &Table, domain: &Domain) -> Result<Self> {
        Self::read(table, domain).map_err(|error| table.blame(error))
    }

    fn read(table: &Table, domain: &Domain) -> Result<Self> {
        let reading = Reading { on: Some(On::Domain(domain.clone())), ..Reading::default() };
        let (chart, columns) = Chart::find(&mut Finder::new(table), &reading, &mut Vec::new())?;
        let length = domain.point_length();
        let mut points = vec![0.0; table.len() * length];
        let tasks = points.par_chunks_mut(ROWS_PER_TASK * length).enumerate().map(|(task, points)| {
            let mut site = Site::default();
            for (row, point) in (task * ROWS_PER_TASK..).zip(points.chunks_exact_mut(length)) {
                let given = columns.iter().map(|column| column[row]);
                chart.locate(given, &mut site).map_err(|error| error.at(table.place(row)))?;
                point.copy_from_slice(&site.point);
            }
            Ok(())
        });
        tasks.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
        let given =
            Table::from_columns(chart.names.iter().zip(columns.iter().map(|column| column.to_vec())))?;
        Ok(Self { points, chart, given })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.given.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }
}
