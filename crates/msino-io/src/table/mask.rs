//! Leaving rows out by a second file.

use std::collections::HashSet;

use super::{Layout, Table};
use crate::columns::{VERTEX, WEIGHT, is_point_name};
use crate::error::listed;
use crate::{Error, Result};

impl Table {
    /// Keeps the rows where `mask` is not zero or missing. The others give no [`Samples`](crate::Samples).
    ///
    /// If both tables have a `vertex` column, that matches the rows, and a vertex that the mask lacks is
    /// left out. Otherwise the mask has a row for each row, or is a matrix of the grid's shape.
    /// A bare list of numbers goes by row if it is as long as this table, and else by vertex.
    /// `column` picks the mask among several columns.
    ///
    /// ```
    /// use msino_io::{Reading, Samples, Table};
    ///
    /// let mut table = Table::from_columns([("lat", vec![0.0, 5.0]), ("lon", vec![0.0; 2]), ("u", vec![1.0, 2.0])])?;
    /// table.mask(&Table::from_columns([("land", vec![0.0, 1.0])])?, None)?;
    /// assert_eq!(Samples::from_table(&table, &Reading::default())?.0.values, [2.0]);
    /// # Ok::<(), msino_io::Error>(())
    /// ```
    pub fn mask(&mut self, mask: &Self, column: Option<&str>) -> Result<()> {
        let kept = self.kept_by(mask, column).map_err(|error| mask.blame(error))?;
        let masked: Vec<bool> =
            kept.iter().enumerate().map(|(row, kept)| !kept || self.is_masked(row)).collect();
        if masked.iter().all(|&masked| masked) {
            return Err(
                mask.blame(Error::value("the mask leaves no row; it must be non-zero where rows are kept"))
            );
        }
        (self.masked, self.hemisphere) = (masked, self.hemisphere.or(mask.hemisphere));
        let may_be_rows = mask.is_list && mask.len() == self.len();
        if mask.is_whole()
            && !self.is_whole()
            && !may_be_rows
            && self.position(VERTEX).is_some()
            && mask.position(VERTEX).is_some()
        {
            self.mask_lengths.push(mask.len());
        }
        Ok(())
    }

    /// Whether there is a row for each vertex of a surface.
    fn is_whole(&self) -> bool {
        self.covers_surface || matches!(self.layout, Layout::Surface(_))
    }

    fn kept_by(&self, mask: &Self, column: Option<&str>) -> Result<Vec<bool>> {
        self.check_hemisphere(mask)?;
        let flags = self.mask_numbers(mask, column)?;
        let flags: Vec<bool> = flags.iter().map(|&flag| flag != 0.0 && !flag.is_nan()).collect();
        let vertices = self.find(VERTEX)?.zip(mask.find(VERTEX)?);
        let Some((own, masks)) = vertices.filter(|_| !(self.is_whole() && mask.is_whole())) else {
            if flags.len() != self.len() {
                let (found, rows) = (flags.len(), self.len());
                return Err(Error::layout(format!(
                    "the mask has {found} values, but the data has {rows} rows"
                )));
            }
            return self.check_places(mask).map(|()| flags);
        };
        if mask.is_list && flags.len() == self.len() {
            return check_unambiguous(own, &flags).map(|()| flags);
        }
        for (vertices, whole) in
            [(own, mask), (masks, self)].into_iter().filter(|(_, other)| other.is_whole())
        {
            if let Some(vertex) = vertices.iter().find(|&&vertex| vertex >= whole.len() as f64) {
                let count = whole.len();
                return Err(Error::layout(format!(
                    "the mask and the data are of different surfaces: one has vertex {vertex}, the other {count} vertices"
                )));
            }
        }
        let kept: HashSet<u64> =
            masks.iter().zip(flags).filter(|pair| pair.1).map(|pair| pair.0.to_bits()).collect();
        Ok(own.iter().map(|vertex| kept.contains(&vertex.to_bits())).collect())
    }

    fn mask_numbers(&self, mask: &Self, column: Option<&str>) -> Result<Vec<f64>> {
        let is_candidate = |&index: &usize| match column {
            Some(name) => mask.names[index].eq_ignore_ascii_case(name),
            None => {
                let (name, column) = (&mask.names[index], &mask.columns[index]);
                !(is_point_name(name) || name == WEIGHT || column.aside || column.unnamed)
            }
        };
        let candidates = (0..mask.names.len()).filter(is_candidate);
        let is_matrix = |width| matches!(&self.layout, Layout::Grid(grid) if grid.dimensions.iter().map(|dimension| dimension.1).eq([mask.len(), width]));
        match candidates.collect::<Vec<_>>()[..] {
            [only] => Ok(mask.numbers(only)?.to_vec()),
            [] if column.is_none() && mask.position(VERTEX).is_some() => Ok(vec![1.0; mask.len()]),
            ref columns if is_matrix(columns.len()) => {
                let cells = |row| columns.iter().map(move |&column| mask.columns[column].numbers[row]);
                Ok((0..mask.len()).flat_map(cells).collect())
            }
            _ => Err(Error::layout(format!(
                "the mask must be one column, but the file has {}; choose with --mask FILE:NAME",
                listed(&mask.names)
            ))),
        }
    }
}

/// A flag for each row could also be one for each vertex, and the two readings must then agree.
fn check_unambiguous(vertices: &[f64], flags: &[bool]) -> Result<()> {
    let by_vertex: Option<Vec<bool>> =
        vertices.iter().map(|&vertex| flags.get(vertex as usize).copied()).collect();
    if by_vertex.is_some_and(|by_vertex| by_vertex != flags) {
        return Err(Error::layout(
            "the mask could go by row or by vertex, as the data's vertices are out of order; \
             give it as a table with a `vertex` column",
        ));
    }
    Ok(())
}
