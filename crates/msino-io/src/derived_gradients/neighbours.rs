//! Chooses each sample's neighbours, from all sides of it.

use std::f64::consts::TAU;

use msino_geometry::{Surface, SurfacePoint};
use rayon::prelude::*;

use super::slope::spans_plane;
use crate::gradient_check::neighbourhood::{Pool, point};
use crate::{Result, Samples};

const SECTORS: usize = 8;
const NEIGHBOURS_PER_SECTOR: usize = 2;
/// How many near samples are tried in turn. Near a grid's pole, hundreds of the nearest share a latitude.
const SEARCHES: [usize; 4] = [25, 100, 400, 1600];
/// Half of the spread of directions that surround a point.
const EVEN_SPREAD: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour {
    pub row: u32,
    /// The way there, in the frame.
    pub step: [f32; 2],
}

pub(super) fn find(samples: &Samples) -> Result<Vec<Vec<Neighbour>>> {
    let outputs = samples.names.len();
    let counts = |row: usize| {
        samples.weights.as_ref().is_none_or(|weights| weights[row] > 0.0)
            && samples.values[row * outputs..][..outputs].iter().any(|value| !value.is_nan())
    };
    let rows: Vec<usize> = (0..samples.len()).filter(|&row| counts(row)).collect();
    let Some(pool) = Pool::new(samples, 0, &rows, rows.len())? else {
        return Ok(vec![Vec::new(); samples.len()]);
    };
    let surface = samples
        .domain
        .surface()
        .and_then(|surface| Some((surface, rows_at_vertices(samples, surface, &rows)?)));
    let around = |row: usize| match &surface {
        _ if !counts(row) => Vec::new(),
        Some((surface, rows)) => {
            let vertex = SurfacePoint::from_slice(point(samples, row)).vertices[0] as usize;
            choose(&pool, row, two_rings(surface, vertex).into_iter().filter_map(|vertex| rows[vertex]))
        }
        None => search(&pool, row),
    };
    Ok((0..samples.len()).into_par_iter().map(around).collect())
}

/// Neighbours by distance, from the narrowest search that finds them in two directions.
fn search(pool: &Pool, row: usize) -> Vec<Neighbour> {
    let within = |count, reach: f32| {
        let near = pool.near(row, count);
        let inside = near.iter().filter(|&&(.., distance)| distance <= reach).map(|&(other, ..)| other);
        (choose(pool, row, inside), near.last().map_or(0.0, |&(.., distance)| distance))
    };
    for count in SEARCHES {
        let (chosen, reach) = within(count, f32::INFINITY);
        if spans_plane(chosen.iter().map(|other| other.step.map(f64::from)), EVEN_SPREAD) {
            // The count may have cut through samples at one distance, such as the ring about a pole.
            let is_lopsided = chosen.len() <= (SECTORS - 1) * NEIGHBOURS_PER_SECTOR;
            return if is_lopsided { within(4 * count, 1.5 * reach).0 } else { chosen };
        }
    }
    within(SEARCHES[0], f32::INFINITY).0
}

/// Each vertex's row, if the samples are vertices and dense enough for edges to join them.
///
/// Edges never cross a gap, as between the two banks of a cortical fold.
fn rows_at_vertices(samples: &Samples, surface: &Surface, rows: &[usize]) -> Option<Vec<Option<usize>>> {
    let mut at_vertices = vec![None; surface.vertices().len()];
    for &row in rows {
        let point = SurfacePoint::from_slice(point(samples, row));
        at_vertices[(point.weights[0] == 1.0).then_some(point.vertices[0])? as usize].get_or_insert(row);
    }
    let (mut edges, mut joined) = (0, 0);
    for vertex in (0..at_vertices.len()).filter(|&vertex| at_vertices[vertex].is_some()) {
        for (other, _) in surface.laplacian().row(vertex).filter(|&(other, _)| other != vertex) {
            edges += 1;
            joined += usize::from(at_vertices[other].is_some());
        }
    }
    (2 * joined >= edges).then_some(at_vertices)
}

fn two_rings(surface: &Surface, vertex: usize) -> Vec<usize> {
    let ring = |vertex| surface.laplacian().row(vertex).map(|(other, _)| other);
    let mut vertices: Vec<usize> = ring(vertex).flat_map(ring).collect();
    vertices.sort_unstable();
    vertices.dedup();
    vertices
}

/// The nearest candidates in each sector about a row.
fn choose(pool: &Pool, row: usize, candidates: impl Iterator<Item = usize>) -> Vec<Neighbour> {
    let reach = |other| pool.step(row, other).map(|step| (step[0].hypot(step[1]), other, [step[0], step[1]]));
    let mut steps: Vec<_> = candidates.filter_map(reach).collect();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A repeat of the point, up to rounding, says nothing of the slope.
    let least = steps.last().map_or(0.0, |farthest| 1e-6 * farthest.0);
    let mut taken = [0; SECTORS];
    let mut has_room = |[x, y]: [f64; 2]| {
        let sector = ((y.atan2(x) / TAU + 1.0) * SECTORS as f64).round() as usize % SECTORS;
        taken[sector] += 1;
        taken[sector] <= NEIGHBOURS_PER_SECTOR
    };
    let chosen = steps.iter().filter(|&&(length, _, step)| length > least && has_room(step));
    chosen
        .map(|&(_, other, step)| Neighbour { row: other as u32, step: step.map(|part| part as f32) })
        .collect()
}
