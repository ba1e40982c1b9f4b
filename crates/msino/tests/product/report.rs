//! The report, the demos and the completions.

use std::fs;

use safetensors::SafeTensors;
use serde_json::Value;

use crate::command::Scratch;

const QUICK: &str =
    "--max-steps 20 --width 16 --depth 2 --frequency 1.5 --encoding none --networks 1 --device cpu";

/// Fits 40 rows, each made from its index, and gives the page.
fn fit(scratch: &Scratch, header: &str, row: impl Fn(f64) -> String, flags: &str) -> String {
    let rows = Vec::from_iter((0..40).map(|index| row(f64::from(index))));
    fs::write(scratch.path("data.csv"), format!("{header}\n{}\n", rows.join("\n"))).unwrap();
    scratch.succeed(format!("fit data.csv --out run --force {QUICK} {flags}").trim_end());
    page(scratch)
}

fn page(scratch: &Scratch) -> String {
    let page = fs::read_to_string(scratch.path("run/report.html")).unwrap();
    assert!(!page.contains("could not be drawn") && !page.contains(">NaN"));
    page
}

/// The comparisons with the baselines, as the run keeps them.
fn comparisons(scratch: &Scratch) -> Value {
    let header =
        SafeTensors::read_metadata(&fs::read(scratch.path("run/sample.safetensors")).unwrap()).unwrap().1;
    serde_json::from_str::<Value>(&header.metadata().as_ref().unwrap()["msino"]).unwrap()["comparisons"]
        .take()
}

#[track_caller]
fn assert_square(score: &Value, square: f64) {
    assert!((score.as_f64().unwrap().powi(2) / square - 1.0).abs() < 1e-9, "{score}² is not {square}");
}

#[test]
fn baselines_learn_from_training_rows_and_are_scored_on_the_held_back_ones() {
    let scratch = Scratch::new();
    // Either half of the line is held back, so its rows are 1 to 20 from the nearest training row.
    let flags = "--on euclidean --values a,b --group half --validation 0.5";
    fit(&scratch, "x1,a,b,half", |x| format!("{x},{x},{},{}", 10.0 * x, x < 20.0), flags);
    let found = comparisons(&scratch);
    for (output, unit) in [(1, 1.0), (2, 100.0)] {
        assert_square(&found[output]["nearest"]["rmse"], unit * 143.5);
        assert_square(&found[output]["constant"]["rmse"], unit * (400.0 + 33.25));
    }
    let summary: Value =
        serde_json::from_slice(&fs::read(scratch.path("run/summary.json")).unwrap()).unwrap();
    assert_eq!(found[0]["model"], summary["validation"]);

    fs::write(scratch.path("other.csv"), "x1,u,du_dx1\n3.25,10,5\n").unwrap();
    let row = |x: f64| format!("{x},{},{}", x * x, 2.0 * x);
    fit(&scratch, "x1,u,du_dx1", row, "--on euclidean --validation other.csv");
    let found = &comparisons(&scratch)[0];
    assert_square(&found["nearest"]["rmse"], 1.0);
    assert_square(&found["nearest"]["gradient_rmse"], 1.0);
    assert_square(&found["constant"]["rmse"], 503.5 * 503.5);
    assert_square(&found["constant"]["gradient_rmse"], 25.0);
}

#[test]
fn every_domain_is_drawn() {
    let scratch = Scratch::new();
    let sphere = (0..60).map(f64::from).map(|i| ((1.0 - i / 30.0).asin(), 2.4 * i));
    let cloud = sphere
        .map(|(up, east)| format!("{} {} {}\n", up.cos() * east.cos(), up.cos() * east.sin(), up.sin()));
    fs::write(scratch.path("cloud.xyz"), String::from_iter(cloud)).unwrap();
    // The columns, their cells, the domain, how many predictions are drawn, and words on them.
    let cases = [
        ("lat,lon,u", "L,I,A", "sphere", 1, "Mollweide"),
        ("lat,lon,u", "A,B,C", "sphere", 1, "longitude (°)"),
        ("lat,lon,u", "A,S,C", "sphere", 1, ">180"),
        ("lat,lon,time,u", "L,I,I,A", "sphere", 3, "at time = "),
        ("x1,x2,x3,x4,u", "Q,A", "sphere", 3, "angle 3"),
        ("qw,qx,qy,qz,u", "Q,A", "so3", 3, "at rz = "),
        ("qw,qx,qy,qz,tx,ty,tz,u", "Q,A,B,C,A", "se3", 3, ">tz<"),
        ("x1,x2,u", "I,L,A", "torus", 1, "x2 (rad)"),
        ("x1,x2,x3,time,u", "A,B,C,I,A", "hyperbolic", 3, "Poincaré"),
        ("x1,time,u", "A,I,B", "euclidean", 1, ">time<"),
        ("x1,x2,u_qw,u_qx,u_qy,u_qz", "A,B,Q", "euclidean", 3, "rotation vector z"),
        ("vertex,u", "I,A", "bumpy.obj", 2, "Truth, from −"),
        ("vertex,time,u", "I,A,B", "bumpy.obj", 4, "at time = "),
        ("vertex,u", "I,A", "cloud.xyz", 2, "a point cloud"),
    ];
    for (header, cells, domain, predictions, words) in cases {
        let row = |index: f64| {
            let [a, b, c] = [1.0, 2.3, 3.7].map(|rate: f64| 0.5 * (rate * index).sin());
            let numbers = [("A", a), ("B", b), ("C", c), ("I", index), ("L", 170.0 * a), ("S", 180.0 + b)];
            let cells = cells.replace('Q', &format!("{},A,B,C", (1.0 - a * a - b * b - c * c).sqrt()));
            numbers.iter().fold(cells, |cells, (letter, number)| cells.replace(letter, &number.to_string()))
        };
        let page = fit(&scratch, header, row, &format!("--on {domain}"));
        for title in ["Truth", "Prediction"] {
            assert_eq!(
                page.matches(&format!("aria-label=\"{title}")).count(),
                predictions,
                "{header} on {domain}"
            );
        }
        assert!(page.contains(words) && page.contains("Nearest neighbour"), "{header} on {domain}");
    }
}

#[test]
fn scarce_labels_are_drawn_for_what_they_are() {
    let scratch = Scratch::new();
    let page = fit(&scratch, "x1,u,du_dx1", |x| format!("{x},,{}", x / 40.0), "--on euclidean --values u");
    assert!(
        page.contains("RMSE of the gradient") && page.contains("Gradient of u") && !page.contains("\"Truth")
    );
    let page = fit(&scratch, "x1,u", |x| format!("{x},7"), "--on euclidean");
    assert!(page.contains("the RMSE is 0.") && !page.contains("no better than"));
    let row = |x: f64| if x < 20.0 { format!("{x},{x},") } else { format!("{x},,1") };
    let page = fit(&scratch, "x1,u,du_dx1", row, "--on euclidean --validation data.csv");
    assert!(page.contains("On 20 rows"));
    let page = fit(&scratch, "lat,lon,u", |x| if x == 0.0 { "10,20,1".into() } else { "0,0,".into() }, "");
    assert!(
        page.contains("no validation error")
            && page.contains("of training rows")
            && !page.contains("Nearest")
    );
}

#[test]
fn long_numbers_count_from_an_offset() {
    let page = fit(&Scratch::new(), "x1,u", |x| format!("{x},{}", 0.01 * x - 406_757.59), "--on euclidean");
    assert!(page.contains("u, from −4.06757"));
}

#[test]
fn a_row_without_a_value_does_not_hide_the_truth_at_its_vertex() {
    let scratch = Scratch::new();
    let truths = ["vertex,a,b\n3,1,2\n9,5,7\n", "vertex,a,b\n3,1,\n9,5,\n3,,2\n9,,7\n"].map(|text| {
        fs::write(scratch.path("data.csv"), text).unwrap();
        scratch.succeed(&format!("fit data.csv --on bumpy.obj --values a,b --out run --force {QUICK}"));
        let page = page(&scratch);
        // A picture with no dots on it compresses further.
        page.split("aria-label=\"Truth").nth(1).unwrap().find("</svg>").unwrap() as f64
    });
    assert!((truths[1] / truths[0] - 1.0).abs() < 0.002, "{truths:?}");
}

#[test]
fn the_folder_alone_draws_the_same_page_and_its_figures() {
    let scratch = Scratch::new();
    fs::write(scratch.path("a&b.csv"), "lat,lon,<script>\n0,0,1\n50,100,2\n-40,200,3\n").unwrap();
    scratch.succeed(&format!("fit a&b.csv --out run {QUICK}"));
    let first = page(&scratch);
    assert!(first.contains("&lt;script&gt;") && first.contains("a&amp;b.csv") && !first.contains("<script"));
    for file in ["a&b.csv", "run/report.html"] {
        fs::remove_file(scratch.path(file)).unwrap();
    }
    assert_eq!(scratch.json("report run --figures out")["figures"].as_array().unwrap().len(), 3);
    assert!(page(&scratch) == first);
    assert!(fs::read(scratch.path("out/function.png")).unwrap().starts_with(b"\x89PNG"));
    scratch.json("report run --figures out --format svg");
    assert!(fs::read_to_string(scratch.path("out/training.svg")).unwrap().contains("Loss ratio"));

    fs::write(scratch.path("run/sample.safetensors"), "damaged").unwrap();
    scratch.refuse("report run --device cpu", &["sample.safetensors", "remove it"]);
    scratch.refuse("report nowhere", &["not a run folder"]);
    // Version 0.1 kept no sample.
    fs::remove_file(scratch.path("run/sample.safetensors")).unwrap();
    scratch.json("report run");
    let page = page(&scratch);
    assert!(page.contains("\"Prediction") && page.contains("Loss ratio") && !page.contains("\"Truth"));
}

#[test]
fn a_failure_to_draw_keeps_the_model() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("run/report.html")).unwrap();
    scratch.succeed(&format!("fit waves.csv --out run {QUICK}"));
    assert_eq!(scratch.json("evaluate run waves.csv")["samples"], 500);
}

#[test]
fn the_demos_have_the_papers_sizes_and_beat_five_percent() {
    let scratch = Scratch::new();
    for (name, samples) in [("cortex", 2562.0), ("climate", 4096.0), ("robot", 1000.0)] {
        let summary = scratch.json(&format!(
            "demo {name} --out run --force --max-steps 100 --width 48 --frequency 2 --encoding none"
        ));
        assert_eq!(summary["samples"], samples as u64);
        assert_eq!(summary["validation"]["samples"], f64::ceil(0.2 * samples) as u64);
        assert!(
            summary["validation"]["relative_rmse"].as_f64().unwrap() < 0.05,
            "{name}: {}",
            summary["validation"]
        );
        let data = fs::read_to_string(scratch.path(&format!("run/generated-{name}.csv"))).unwrap();
        assert!(data.starts_with("# Generated data") && page(&scratch).contains("Generated data"));
    }
    scratch.refuse("demo robot --out run", &["--force"]);
}

#[test]
fn completions_name_the_subcommands_and_flags() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = scratch.succeed(&format!("completions {shell}"));
        assert!(["predict", "demo", "figures"].iter().all(|word| script.contains(word)), "{shell}");
    }
    scratch.refuse("completions unknown", &["bash"]);
}
