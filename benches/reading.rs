//! Times the reading of the tables and meshes that the arguments name, printing one JSON line for each.
//!
//! `reading_peers.py` writes the files, and reads them with pandas and trimesh too.

mod measuring;

use measuring::{Outcome, measure};
use msino_io::Contents;

fn main() -> Outcome<()> {
    let mut paths = std::env::args().skip(1).filter(|argument| argument != "--bench");
    paths.try_for_each(|path| measure(&path, || Ok(msino_io::inspect(&path)?), sums_of_squares))
}

fn sums_of_squares(contents: &Contents) -> Vec<f64> {
    let sum = |numbers: &[f64]| numbers.iter().map(|number| number * number).sum();
    match contents {
        Contents::Table(table) => {
            table.names().iter().filter_map(|name| table.column(name)).map(sum).collect()
        }
        Contents::Surface(surface) => {
            let corners = surface.triangles().as_flattened().iter().map(|&corner| f64::from(corner).powi(2));
            vec![sum(surface.vertices().as_flattened()), corners.sum()]
        }
    }
}
