//! Numbers on a map of the globe, or on a flat slice.

use std::f64::consts::{PI, TAU};

use crate::{
    Axis, ColourScale, Panel,
    colours::{BAR_HEIGHT, BLANK, striped},
    panel::{Anchor, Area, FAINT_INK, Mark, TITLE_HEIGHT},
    raster::{DENSITY, Raster, WHITE, disc, resolution},
};

/// The least and greatest radius of a sample's dot.
const DOT_RADII: [f64; 2] = [1.0, 4.0];

/// Two coordinates, and how they are laid on the page.
#[derive(Clone, Debug)]
pub enum Chart {
    /// Longitude and latitude in degrees, in Mollweide's equal-area projection.
    Globe,
    /// A square.
    Plane {
        /// The axes across and up.
        axes: [Axis; 2],
        /// If the domain ends at a circle about the origin, its radius.
        radius: Option<f64>,
    },
}

impl Chart {
    fn area(&self) -> Area {
        match self {
            Self::Globe => Area { left: 24.0, top: TITLE_HEIGHT, width: 328.0, height: 164.0 },
            Self::Plane { .. } => Area { left: 68.0, top: TITLE_HEIGHT, width: 232.0, height: 232.0 },
        }
    }

    fn axes(&self) -> [Axis; 2] {
        match self {
            Self::Globe => [180.0, 90.0].map(|most| Axis::spanning("", [-most, most])),
            Self::Plane { axes, .. } => axes.clone(),
        }
    }

    /// The columns and rows of a grid of about `count` places.
    fn grid_size(&self, count: usize) -> [usize; 2] {
        let aspect = if matches!(self, Self::Globe) { 2 } else { 1 };
        let rows = (count / aspect).isqrt().max(2);
        [aspect * rows, rows]
    }

    /// The coordinates of at most `count` places (but at least 8), where [`field`](Self::field) needs values.
    pub fn grid(&self, count: usize) -> Vec<[f64; 2]> {
        let ([columns, rows], [x, y]) = (self.grid_size(count), self.axes());
        let share = |index: usize, count: usize| index as f64 / (count - 1) as f64;
        (0..columns * rows)
            .map(|at| [x.at(share(at % columns, columns)), y.at(share(at / columns, rows))])
            .collect()
    }

    /// Where coordinates lie, as shares of the area's width and height.
    fn project(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Plane { axes, .. } => [axes[0].share(x), axes[1].share(y)],
            Self::Globe => {
                // Newton's method for t + sin t = π sin(latitude), where t is twice Mollweide's angle.
                let (target, mut twice) = (PI * y.to_radians().sin(), y.to_radians());
                for _ in 0..12 {
                    twice -= (twice + twice.sin() - target) / (1.0 + twice.cos());
                }
                let (sin, cos) = (twice / 2.0).sin_cos();
                let east = if x > 180.0 { x - 360.0 } else { x };
                [0.5 + east / 360.0 * cos, 0.5 + 0.5 * sin]
            }
        }
    }

    /// The shares of the coordinates' ranges at a pixel, if it is in the domain.
    fn locate(&self, column: usize, row: usize) -> Option<[f64; 2]> {
        let [width, height] = resolution(&self.area());
        let [across, up] = [(column as f64 + 0.5) / width as f64, 1.0 - (row as f64 + 0.5) / height as f64];
        match self {
            Self::Plane { axes: [x, y], radius } => {
                radius.is_none_or(|radius| x.at(across).hypot(y.at(up)) <= radius).then_some([across, up])
            }
            Self::Globe => {
                let sin = 2.0 * up - 1.0;
                let cos = (1.0 - sin * sin).sqrt();
                let east = (across - 0.5) / cos;
                (east.abs() <= 0.5)
                    .then(|| [0.5 + east, 0.5 + (2.0 * (sin.asin() + sin * cos) / PI).asin() / PI])
            }
        }
    }

    /// Draws a value for each place of a [`grid`](Self::grid), with stripes where `extrapolated` is set.
    pub fn field(&self, title: &str, values: &[f64], extrapolated: &[bool], scale: &ColourScale) -> Panel {
        let size = self.grid_size(values.len());
        let interpolate = |shares: [f64; 2], number: &dyn Fn(usize) -> f64| {
            let [(column, across), (row, up)] = [0, 1].map(|axis| {
                let place = shares[axis] * (size[axis] - 1) as f64;
                let cell = (place as usize).min(size[axis] - 2);
                (cell, place - cell as f64)
            });
            let along = |start: usize| (1.0 - across) * number(start) + across * number(start + 1);
            (1.0 - up) * along(row * size[0] + column) + up * along((row + 1) * size[0] + column)
        };
        let picture = Raster::new(resolution(&self.area()), |column, row| {
            let Some(shares) = self.locate(column, row) else { return WHITE };
            let colour = scale.colour(interpolate(shares, &|at| values.get(at).copied().unwrap_or(f64::NAN)));
            let is_far = interpolate(shares, &|at| f64::from(extrapolated.get(at) == Some(&true))) > 0.5;
            if is_far { striped(colour, column, row) } else { colour }
        });
        self.frame(title, picture, scale)
    }

    /// Draws a small dot for each sample, and grey elsewhere. Where dots meet, the nearest shows.
    pub fn samples(&self, title: &str, places: &[[f64; 2]], values: &[f64], scale: &ColourScale) -> Panel {
        let size = resolution(&self.area());
        let spacing = ((size[0] * size[1]) as f64 / places.len() as f64).sqrt();
        let radius = (0.9 * spacing).clamp(DOT_RADII[0] * DENSITY, DOT_RADII[1] * DENSITY);
        let mut nearest = vec![(f64::INFINITY, BLANK); size[0] * size[1]];
        for (&place, &value) in places.iter().zip(values).filter(|sample| sample.1.is_finite()) {
            let ([across, up], colour) = (self.project(place), scale.colour(value));
            for (pixel, distance) in
                disc([across * size[0] as f64, (1.0 - up) * size[1] as f64], radius, size)
            {
                if distance < nearest[pixel].0 {
                    nearest[pixel] = (distance, colour);
                }
            }
        }
        let colour =
            |column, row| self.locate(column, row).map_or(WHITE, |_| nearest[row * size[0] + column].1);
        self.frame(title, Raster::new(size, colour), scale)
    }

    fn frame(&self, title: &str, picture: Raster, scale: &ColourScale) -> Panel {
        let area = self.area();
        let margin = if matches!(self, Self::Globe) { 2.0 } else { 34.0 };
        let mut panel = Panel::new(title, area.bottom() + margin + BAR_HEIGHT);
        panel.marks.push(Mark::Picture(area, picture));
        match self {
            Self::Globe => self.draw_graticule(&mut panel),
            Self::Plane { axes: [x, y], .. } => {
                x.draw_below(&mut panel, &area, None);
                y.draw_beside(&mut panel, &area, None);
                let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]];
                panel.rule(corners.map(|corner| area.at(corner)).into(), FAINT_INK);
            }
        }
        scale.draw(&mut panel);
        panel
    }

    /// Meridians every 60° and parallels every 30°.
    fn draw_graticule(&self, panel: &mut Panel) {
        let (area, pale) = (self.area(), [90, 100, 110, 70]);
        for longitude in [60.0, 120.0, 180.0] {
            let oval = (0..=96).map(|step| (f64::from(step) * TAU / 96.0).sin_cos());
            let oval = oval.map(|(sin, cos)| area.at([0.5 + longitude / 360.0 * cos, 0.5 + 0.5 * sin]));
            panel.rule(oval.collect(), if longitude == 180.0 { FAINT_INK } else { pale });
        }
        panel.rule(vec![area.at([0.5, 0.0]), area.at([0.5, 1.0])], pale);
        for (latitude, text) in
            [(-60.0, "60°S"), (-30.0, "30°S"), (0.0, "0°"), (30.0, "30°N"), (60.0, "60°N")]
        {
            let [west, east] = [-180.0, 180.0].map(|longitude| area.at(self.project([longitude, latitude])));
            panel.rule(vec![west, east], pale);
            panel.label(text, [west[0] - 5.0, west[1] + 4.0 - latitude / 15.0], Anchor::End);
        }
    }
}
