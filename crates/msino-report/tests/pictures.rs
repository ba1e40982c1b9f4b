//! What ends up on the page, read back from the pixels and the markup.

use msino_report::{
    Axis, Card, Chart, ColourScale, Figure, Page, Panel, Plot, Section, Series, Shape, Stroke, Table, View,
};

const GREY: [u8; 3] = [200, 204, 210];
/// The ends of viridis.
const PURPLE: [u8; 3] = [68, 1, 84];
const YELLOW: [u8; 3] = [253, 231, 37];

fn figure(panel: Panel) -> Figure {
    Figure { panels: vec![panel], ..Figure::default() }
}

fn unit_scale() -> ColourScale {
    ColourScale::for_values("u", [0.0, 1.0])
}

/// The panel's colour at a place in its own units.
fn pixels(panel: Panel) -> impl Fn(f64, f64) -> [u8; 3] {
    let picture = lodepng::decode32(figure(panel).png().unwrap()).unwrap();
    move |x, y| {
        let [column, row] = [x, y].map(|length| (2.0 * (length + 12.0)) as usize);
        picture.buffer[row * picture.width + column].rgb().into()
    }
}

/// Where Mollweide's projection puts a place, by bisection on its defining equation.
fn on_globe(longitude: f64, latitude: f64) -> (f64, f64) {
    let (mut low, mut high) = (-1.6_f64, 1.6);
    for _ in 0..40 {
        let angle = (low + high) / 2.0;
        let is_short = 2.0 * angle + (2.0 * angle).sin() < std::f64::consts::PI * latitude.to_radians().sin();
        *(if is_short { &mut low } else { &mut high }) = angle;
    }
    (188.0 + 164.0 * longitude / 180.0 * low.cos(), 110.0 - 82.0 * low.sin())
}

#[test]
fn samples_and_fields_agree_on_where_a_place_is_and_nothing_is_invented() {
    let places = [[100.0, 45.0], [-150.0, -15.0], [20.0, 80.0]];
    let dots = pixels(Chart::Globe.samples("", &places, &[1.0; 3], &unit_scale()));
    let is_near = |at: &[f64; 2]| places.iter().any(|place| (place[0] - at[0]).hypot(place[1] - at[1]) < 6.0);
    let values = Vec::from_iter(Chart::Globe.grid(20_000).iter().map(|at| f64::from(is_near(at))));
    let field = pixels(Chart::Globe.field("", &values, &[], &unit_scale()));
    for [longitude, latitude] in places {
        let (x, y) = on_globe(longitude, latitude);
        assert_eq!([dots(x, y), field(x, y)], [YELLOW; 2]);
        let (x, y) = on_globe(longitude, -latitude);
        assert_eq!([dots(x, y), field(x, y)], [GREY, PURPLE]);
    }
}

#[test]
fn only_extrapolated_places_are_striped() {
    let chart =
        Chart::Plane { axes: ["x", "y"].map(|name| Axis::spanning(name, [-1.0, 1.0])), radius: Some(1.0) };
    let far = Vec::from_iter(chart.grid(900).iter().map(|place| place[1] > 0.0));
    let colour = pixels(chart.field("", &vec![0.0; far.len()], &far, &unit_scale()));
    let plain = |y: f64| (150..210).filter(|&x| colour(f64::from(x), y) == PURPLE).count();
    assert_eq!(plain(200.0), 60);
    assert!((20..50).contains(&plain(80.0)));
    assert_eq!(colour(75.0, 35.0), [255; 3], "a corner is outside the disc");
}

#[test]
fn a_view_shows_the_near_side_unmirrored() {
    // Two squares, at z = 0 and z = 0.1. Only the upper one's corners at x = 1 have high values.
    let positions =
        Vec::from_iter((0..8).map(|at| [f64::from(at % 2), f64::from(at / 2 % 2), 0.1 * f64::from(at / 4)]));
    let triangles = vec![[0, 1, 2], [1, 3, 2], [4, 5, 6], [5, 7, 6]];
    let shape = Shape { positions, normals: vec![[0.0, 0.0, 1.0]; 8], triangles, spacing: 0.0 };
    let values = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0];
    let [above, below] =
        [true, false].map(|side| pixels(View::new(&shape, side).panel("", &values, &[], &unit_scale())));
    let is_yellow = |[_, green, blue]: [u8; 3]| green > 150 && blue < 80;
    assert_eq!([above(60.0, 150.0), above(300.0, 150.0)].map(is_yellow), [false, true]);
    assert_eq!([below(60.0, 150.0), below(300.0, 150.0)].map(is_yellow), [false, false]);
    assert_eq!(View::new(&shape, true).name(), "from +z");
}

#[test]
fn scales_resist_outliers_and_errors_are_centred() {
    let numbers = || (0..=2000).map(|index| f64::from(index) / 2000.0).chain([1e9, f64::NAN]);
    assert!((ColourScale::for_values("", numbers()).range()[1] - 1.0).abs() < 0.01);
    let [least, most] = ColourScale::for_errors("", numbers()).range();
    assert!(least == -most && (most - 1.0).abs() < 0.02);
}

#[test]
fn any_numbers_can_be_drawn() {
    let lists: [&[f64]; 7] = [
        &[],
        &[f64::NAN],
        &[0.0],
        &[5.0, 5.0],
        &[-f64::MAX, f64::MAX, f64::INFINITY],
        &[5e-324, 1e-320],
        &[1.7e9, 1.7e9 + 1.0],
    ];
    for (numbers, logarithmic) in lists.into_iter().zip([true, false].into_iter().cycle()) {
        let points = Vec::from_iter(numbers.iter().map(|&number| [number; 2]));
        let scale = ColourScale::for_values("", numbers.iter().copied());
        let plane =
            Chart::Plane { axes: [0, 1].map(|_| Axis::spanning("", numbers.iter().copied())), radius: None };
        let positions = numbers.iter().map(|&number| [number; 3]).collect();
        let shape = Shape { positions, triangles: vec![[0, 1, 9]], ..Shape::default() };
        let series = vec![Series { name: "a".into(), stroke: Stroke::Line, points: points.clone() }];
        let panels = vec![
            Plot { series, logarithmic, ..Plot::default() }.panel(),
            plane.samples("", &points, numbers, &scale),
            Chart::Globe.field("", numbers, &[], &scale),
            View::new(&shape, true).panel("", numbers, &[], &scale),
        ];
        let figure = Figure { panels, ..Figure::default() };
        // Base64 may spell anything.
        let markup =
            String::from_iter(figure.svg().unwrap().split('"').filter(|part| !part.starts_with("data:")));
        assert!(!markup.contains("NaN") && !markup.contains("inf"), "{numbers:?}");
        assert!(lodepng::decode32(figure.png().unwrap()).unwrap().width > 2000);
    }
}

#[test]
fn a_page_of_noisy_pictures_stays_under_ten_megabytes() {
    let noise = |at: u32| f64::from(at.wrapping_mul(at).wrapping_mul(2_654_435_761) >> 16) / 65536.0;
    let positions =
        (0..400 * 300).map(|at| [f64::from(at % 400), f64::from(at / 400), noise(at + 7)]).collect();
    let view = View::new(&Shape { positions, ..Shape::default() }, true);
    let mut figure = figure(view.panel("", &Vec::from_iter((0..400 * 300).map(noise)), &[], &unit_scale()));
    let copies = 12_000_000 / figure.svg().unwrap().len();
    figure.panels = vec![figure.panels[0].clone(); copies];
    let page =
        Page { sections: vec![Section { figures: vec![figure], ..Section::default() }], ..Page::default() };
    assert!((1_000_000..10_000_000).contains(&page.html().unwrap().len()));
}

#[test]
fn every_text_is_escaped() {
    let text = || "<i a=\"&".to_owned();
    let series = vec![Series { name: text(), stroke: Stroke::Dots, points: vec![[0.0, 1.0]] }];
    let plot = Plot { title: text() + "\u{1}", labels: [text(), text()], series, logarithmic: false };
    let section = Section {
        title: text(),
        paragraphs: vec![text()],
        figures: vec![Figure { name: text(), caption: text(), panels: vec![plot.panel().noted(&text())] }],
        tables: vec![Table {
            caption: text(),
            headings: vec![text()],
            rows: vec![vec![text()]],
            marked: None,
        }],
    };
    let cards = vec![Card { label: text(), number: text(), note: text(), bar: None }];
    let svg = section.figures[0].svg().unwrap();
    let page = Page {
        title: text(),
        facts: vec![text()],
        notice: Some(text()),
        verdict: text(),
        cards,
        sections: vec![section],
    };
    for (markup, count) in [(svg, 6), (page.html().unwrap(), 20)] {
        assert_eq!(markup.matches("&lt;i a=&quot;&amp;").count(), count);
        assert!(!markup.contains("<i ") && !markup.contains('\u{1}'));
    }
}
