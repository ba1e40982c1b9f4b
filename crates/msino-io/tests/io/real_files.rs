//! Real meshes and cortex files read as other programs read them.

use std::path::Path;

use msino_io::{Contents, On, Reading, Samples, inspect, read_table};
use serde_json::Value;

use crate::support::{assert_close, data_folder, facts, numbers, with_file};

fn range(numbers: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    [numbers.clone().fold(f64::MAX, f64::min), numbers.fold(f64::MIN, f64::max)]
}

fn check(path: &Path, facts: &Value) {
    let fact = |key: &str| facts[key].as_f64().unwrap();
    match inspect(path).unwrap() {
        Contents::Surface(surface) => {
            let vertices = surface.vertices();
            assert_eq!(vertices.len() as f64, fact("vertices"));
            assert_eq!(vertices[0][..], numbers(&facts["first_vertex"]));
            let corners = ["bbox_min", "bbox_max"].map(|key| numbers(&facts[key]));
            for axis in 0..3 {
                let found = range(vertices.iter().map(|vertex| vertex[axis]));
                assert_eq!(found, [corners[0][axis], corners[1][axis]]);
            }
            assert_eq!(surface.triangles().len() as u64, facts["triangles"].as_u64().unwrap_or(0));
            if let Some(first) = surface.triangles().first() {
                assert_eq!(first.map(f64::from)[..], numbers(&facts["first_triangle"]));
                assert_close(&[surface.area() / fact("area")], &[1.0], 1e-12);
                assert_eq!(surface.components() as f64, fact("components"));
            }
        }
        Contents::Table(table) => {
            let values = table.column("u").unwrap();
            assert_eq!(values.len() as f64, fact("values"));
            assert_eq!(values[..3], numbers(&facts["first_3"]));
            assert_eq!(range(values.iter().copied()), [fact("min"), fact("max")]);
            assert_close(&[values.iter().sum::<f64>() / fact("values")], &[fact("mean")], 1e-12);
        }
    }
}

#[test]
fn every_mesh_and_cortex_file_matches_the_facts() {
    let Some(files) = facts(&["meshes/", "cortex/"]) else { return };
    assert!(files.len() >= 19);
    for (path, facts) in files {
        println!("{}", path.display());
        check(&path, &facts);
    }
}

#[test]
fn only_thickness_leaves_out_the_medial_wall() {
    let Some(data) = data_folder() else { return };
    let on = On::parse(data.join("cortex/pial_left.gii.gz").to_str().unwrap()).unwrap();
    let read = |path: &Path, missing| {
        let reading = Reading { on: Some(on.clone()), missing, ..Reading::default() };
        let (samples, lines) = Samples::from_table(&read_table(path).unwrap(), &reading).unwrap();
        (samples.len(), lines.iter().any(|line| line.contains("263 zeros")))
    };
    for name in ["cortex/thick_left.gii.gz", "cortex/lh.thickness"] {
        assert_eq!(read(&data.join(name), None), (10242 - 263, true));
        assert_eq!(read(&data.join(name), Some(f64::NAN)), (10242, false));
    }
    let renamed = std::fs::read(data.join("cortex/thick_left.gii.gz")).unwrap();
    assert_eq!(with_file("subject.gii.gz", renamed, |path| read(path, None)), (10242 - 263, true));
    assert_eq!(read(&data.join("cortex/lh.curv"), None), (10242, false));
    assert_eq!(read(&data.join("cortex/lh.curv"), Some(0.0)), (10242 - 263, false));
}
