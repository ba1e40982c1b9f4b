//! Panels as pixels.

use tiny_skia::{
    FillRule, FilterQuality, LineCap, LineJoin, Paint, PathBuilder, Pixmap, PixmapPaint, PixmapRef, Stroke,
    StrokeDash, Transform,
};

use crate::{
    font,
    panel::{Anchor, Colour, DASH, Mark, Text},
};

fn paint([red, green, blue, opacity]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, opacity);
    paint
}

/// Gives `None` for a mark with nothing in it.
pub(crate) fn draw(mark: &Mark, pixmap: &mut Pixmap, transform: Transform) -> Option<()> {
    match mark {
        Mark::Lines { lines, colour, width, dashed } => {
            let mut path = PathBuilder::new();
            for (index, &[x, y]) in lines.iter().flat_map(|line| line.iter().enumerate()) {
                (if index == 0 { PathBuilder::move_to } else { PathBuilder::line_to })(
                    &mut path, x as f32, y as f32,
                );
            }
            let stroke = Stroke {
                width: *width as f32,
                line_cap: LineCap::Round,
                line_join: LineJoin::Round,
                dash: StrokeDash::new(vec![DASH; 2], 0.0).filter(|_| *dashed),
                ..Stroke::default()
            };
            pixmap.stroke_path(&path.finish()?, &paint(*colour), &stroke, transform, None);
        }
        Mark::Text(Text { words, place: [x, y], anchor, size, colour }) => {
            let (share, turn) = match anchor {
                Anchor::Start => (0.0, 0.0),
                Anchor::Middle => (0.5, 0.0),
                Anchor::End => (1.0, 0.0),
                Anchor::Upwards => (0.5, -90.0),
            };
            let transform = transform
                .pre_translate(*x as f32, *y as f32)
                .pre_rotate(turn)
                .pre_translate((-share * font::width(words, *size)) as f32, 0.0)
                .pre_scale(*size as f32, *size as f32);
            pixmap.fill_path(&font::outline(words)?, &paint(*colour), FillRule::Winding, transform, None);
        }
        Mark::Picture(area, raster) => {
            let picture = PixmapRef::from_bytes(
                raster.pixels.as_flattened(),
                raster.width as u32,
                raster.height as u32,
            )?;
            let transform = transform.pre_translate(area.left as f32, area.top as f32).pre_scale(
                area.width as f32 / raster.width as f32,
                area.height as f32 / raster.height as f32,
            );
            let paint = PixmapPaint { quality: FilterQuality::Nearest, ..PixmapPaint::default() };
            pixmap.draw_pixmap(0, 0, picture, &paint, transform, None);
        }
    }
    Some(())
}
