//! Pictures of a fitted function, as one HTML page or as SVG and PNG files.
//!
//! Plain numbers go in. A [`Plot`], a [`Chart`] or a [`View`] of a surface draws them as a [`Panel`].
//! Panels make a [`Figure`], and figures a [`Page`]. Numbers that are not finite are left out.
//!
//! ```
//! use msino_report::{Figure, Plot, Series, Stroke};
//!
//! let points = vec![[1.0, 0.5], [2.0, 0.02], [3.0, 0.001]];
//! let series = vec![Series { name: "total".into(), stroke: Stroke::Line, points }];
//! let plot = Plot { title: "Loss".into(), series, logarithmic: true, ..Plot::default() };
//! let figure = Figure { panels: vec![plot.panel()], ..Figure::default() };
//! assert!(figure.svg()?.contains("Loss"));
//! assert!(figure.png()?.starts_with(b"\x89PNG"));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! PNG files are lettered in [DejaVu Sans](https://dejavu-fonts.github.io), under the Bitstream Vera licence.

mod axis;
mod bitmap;
mod chart;
mod colours;
mod figure;
mod font;
mod page;
mod panel;
mod plot;
mod raster;
mod svg;
mod view;

pub use axis::{Axis, readable};
pub use chart::Chart;
pub use colours::ColourScale;
pub use figure::Figure;
pub use page::{Card, Page, Section, Table};
pub use panel::Panel;
pub use plot::{Plot, Series, Stroke};
pub use view::{Shape, View};
