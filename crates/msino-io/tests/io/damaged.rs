//! Damaged and oversized files are refused, and never panic.

use msino_io::{Contents, FileOptions, On, Queries, Reading, Samples, TrajectoryFormat, inspect};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::fixtures::{Array, VALUES, gifti, meshes, morphometry, overlay};
use crate::support::{assert_refused, choosing, fixture, gzip, on, with_file, words};
use crate::{arrays, netcdf, trajectories};

const TABLES: [&str; 5] = [
    "Title\nlat;lon;time;u;du_deast;du_dnorth;weight;at_lat;at_lon\n1,5;2;3;4;5;;1;2;3\n90;8;9;;1;2;2;-90;8\n",
    "qw,qx,qy,qz,tx,ty,tz,u,torque_x,force_z,du_dalong,along_rx,along_tz\n1,0,0,0,1,2,3,4,5,6,7,8,9\n1,2,3,4,0,0,0,,1,,2,0,1\n",
    "x,y,z,u,du_dx,du_dy,du_dz,note\n0,0,1,1,2,,4,\"a,\nb\"\n0.6,0.8,0,1,2,3,4,c\n",
    "# x1 x2 u du_dx1 du_dalong along_x2 at_x1 at_x2\n0.1 0.2 3 4 5 6 0 0\n0.5 0.5 NaN 1 1 1 0.4 0.4\n",
    "r11,r12,r13,r21,r22,r23,r31,r32,r33,u,du_dry\n1,0,0,0,1,0,0,0,1,2,3\n",
];

const SPLICES: [&[u8]; 16] = [
    b"-1",
    b"0",
    b"4294967295",
    b"18446744073709551615",
    b"9223372036854775807",
    b"1e308",
    b"1e-320",
    b"nan",
    b"\"",
    b"\n",
    b"\r",
    b",",
    b"#",
    b"\xff\xff\xff\x7f",
    b"\xe2\x88\x92",
    b"\xef\xbb\xbf",
];

fn mutate(original: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + rng.random_range(0..6));
        let source = rng.random_range(0..original.len());
        let new = match rng.random_range(0..4) {
            0 => Vec::new(),
            1 => (start..end).map(|_| rng.random()).collect(),
            2 => original[source..].iter().take(rng.random_range(1..30)).copied().collect(),
            _ => SPLICES.choose(rng).unwrap().to_vec(),
        };
        bytes.splice(start..end, new);
    }
    bytes
}

/// Set `MSINO_MUTATIONS` for a longer run.
fn rounds() -> usize {
    std::env::var("MSINO_MUTATIONS").map_or(400, |count| count.parse().unwrap())
}

/// Changes bytes in place, which keeps the offsets of a binary format meaningful.
fn overwrite(original: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let byte = *[0, 1, 2, 0x7f, 0xff, rng.random()].choose(rng).unwrap();
        bytes[rng.random_range(0..original.len())] = byte;
    }
    bytes
}

#[test]
fn mutated_grids_arrays_and_trajectories_are_read_soundly_or_refused_by_name() {
    let plain = FileOptions::default;
    let saved = |name| std::fs::read(fixture(name)).unwrap();
    let files: [(&str, Vec<u8>, FileOptions); _] = [
        ("a.nc", netcdf::packed(), choosing("", &[("time", 1)])),
        ("a.nc", netcdf::curvilinear(4, true), plain()),
        ("a.nc", saved("small.nc"), choosing("", &[("time", 1)])),
        ("a.npy", saved("structured.npy"), plain()),
        ("a.npy", saved("fortran.npy"), FileOptions { columns: words("lat lon u"), ..plain() }),
        ("a.ply", arrays::ply_with_values(true), plain()),
        ("a.ply", arrays::ply_with_values(false), plain()),
        (
            "a.txt",
            trajectories::TUM.into(),
            FileOptions { trajectory: Some(TrajectoryFormat::Tum), ..plain() },
        ),
        ("a.csv", trajectories::EUROC.into(), plain()),
        ("a.txt", trajectories::KITTI.into(), plain()),
        ("lh.a.label", crate::masks::LABEL.into(), plain()),
    ];
    let mut rng = StdRng::seed_from_u64(3);
    for (name, original, options) in &files {
        let (mut refused, mut read) = (0, 0);
        for change in [mutate, overwrite].into_iter().cycle().take(rounds()) {
            let tables = with_file(name, change(original, &mut rng), |path| {
                assert!(options.inspect(path).err().is_none_or(|error| error.file.is_some()));
                [options.read_table(path), options.read_points(path)]
            });
            for table in tables {
                match table {
                    Ok(table) => {
                        if let Ok((samples, _)) = Samples::from_table(&table, &Reading::default()) {
                            samples.validate().unwrap();
                        }
                        table.clone().mask(&table, None).ok();
                        read += 1;
                    }
                    Err(error) => {
                        assert!(error.file.is_some(), "{error}");
                        refused += 1;
                    }
                }
            }
        }
        println!("{name}: {refused} refused, {read} read");
        assert!(refused > 0 && read > 0);
    }
}

#[test]
fn mutated_files_are_read_soundly_or_refused_by_name() {
    let rounds = rounds();
    let mut files = meshes();
    files.extend(TABLES.map(|text| ("a.csv", text.into())));
    files.extend([
        ("a.csv.gz", gzip(TABLES[0].as_bytes())),
        ("a.xyz", "1 2 3\n4,5,6\n7;8;9\n".into()),
        ("lh.curv", morphometry(&VALUES)),
        ("a.mgh", overlay(&VALUES)),
        ("a.gii", gifti(&[Array::new("NODE_INDEX", &[4.0]), Array::new("SHAPE", &[7.0])]).into()),
    ]);
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), StdRng::seed_from_u64(2));
    let mesh = with_file(files[0].0, &files[0].1, |path| On::parse(path.to_str().unwrap()).unwrap());
    let readings = [Reading::default(), on(On::Sphere), on(On::Hyperbolic), on(On::Torus), on(mesh)];
    let (mut refused, mut sampled) = (0, 0);
    for (name, original) in &files {
        let path = folder.path().join(name);
        for _ in 0..rounds {
            std::fs::write(&path, mutate(original, &mut rng)).unwrap();
            let contents = inspect(&path);
            // Overwriting a file can make the file system wait for the disk.
            std::fs::remove_file(&path).unwrap();
            match contents {
                Err(error) => {
                    assert!(error.file.is_some(), "{error}");
                    refused += 1;
                }
                Ok(Contents::Surface(surface)) => {
                    assert!(surface.vertices().as_flattened().iter().all(|x| x.is_finite()))
                }
                Ok(Contents::Table(table)) => {
                    for (samples, _) in
                        readings.iter().flat_map(|reading| Samples::from_table(&table, reading))
                    {
                        samples.validate().unwrap();
                        Queries::from_table(&table, &samples.domain).ok();
                        sampled += 1;
                    }
                }
            }
        }
    }
    assert!(refused > rounds && sampled > rounds / 2, "{refused} refused, {sampled} sampled");
}

#[test]
fn a_file_cut_short_is_refused() {
    let counted = meshes().into_iter().filter(|(name, _)| !name.to_lowercase().ends_with("obj"));
    let values = [
        ("lh.curv", morphometry(&VALUES)),
        ("a.mgh", overlay(&VALUES)),
        ("a.gz", gzip(TABLES[0].as_bytes())),
        ("a.nc", netcdf::curvilinear(4, false)),
        ("a.npy", std::fs::read(fixture("fortran.npy")).unwrap()),
    ];
    for (name, bytes) in counted.chain(values) {
        assert_refused(with_file(name, &bytes[..bytes.len() - 6], |path| inspect(path)), &[name]);
    }
}

#[test]
fn headers_that_claim_billions_are_refused() {
    let ply = |count| {
        format!(
            "ply\nformat binary_little_endian 1.0\nelement vertex {count}\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
        )
    };
    let shape = gifti(&[Array::new("SHAPE", &VALUES)]);
    let cases: [(&str, Vec<u8>, &str); _] = [
        ("a.ply", ply(4_000_000_000u64).into(), "limit"),
        ("a.ply", ply(30_000_000).into(), "cut short"),
        ("a.off", "OFF\n3 9000000000 0\n".into(), "limit"),
        ("a.stl", [&[0; 80][..], &[0xf0; 4]].concat(), "limit"),
        ("lh.white", b"\xff\xff\xfea\n\n\x7f\0\0\0\0\0\0\x01".into(), "limit"),
        ("lh.curv", b"\xff\xff\xff\x7f\0\0\0\0\0\0\0\0\0\0\x01".into(), "limit"),
        ("a.gii", shape.replace("Dim0=\"5\"", "Dim0=\"5000000000\"").into(), "limit"),
        ("a.gii", shape.replace("Dim0=\"5\"", "Dim0=\"30000000\"").into(), "limit"),
        ("a.gii", shape.replace("Dim0=\"5\"", "Dim0=\"4\"").into(), "4 numbers"),
        ("a.npy", arrays::npy("'<f8'", "(4000000000,)", &[]), "limit"),
        ("a.npy", arrays::npy("'<f8'", "(30000000, 9000)", &[]), "cut short"),
        ("a.nc", b"CDF\x01\0\0\0\0\0\0\0\x0a\x7f\xff\xff\xff".into(), "damaged"),
        ("a.nc.gz", std::fs::read(fixture("billions.nc.gz")).unwrap(), "limit"),
        ("a.csv", format!("x{}\n1\n", ",a".repeat(20_000)).into(), "limit"),
    ];
    for (name, bytes, cause) in cases {
        assert_refused(with_file(name, bytes, |path| inspect(path)), &[name, cause]);
    }
}

#[test]
fn compression_bombs_are_refused() {
    let megabyte = gzip(&vec![b'1'; 1 << 20]);
    let array =
        |shape, megabytes| [gzip(&arrays::npy("'|u1'", shape, &[])), megabyte.repeat(megabytes)].concat();
    let shape = gifti(&[Array { encoding: "GZipBase64Binary", ..Array::new("SHAPE", &vec![0.0; 1 << 20]) }]);
    let cases = [
        ("a.csv.gz", megabyte.repeat(3000), "expands"),
        ("a.npy.gz", array("(30000000, 100)", 3000), "expands"),
        ("a.npy.gz", array("(30000000, 2)", 60), "expands"),
        ("a.gii", shape.replace("Dim0=\"1048576\"", "Dim0=\"5\"").into(), "5 numbers"),
        ("a.nc.gz", std::fs::read(fixture("bomb.nc.gz")).unwrap(), "limit"),
    ];
    for (name, bytes, cause) in cases {
        assert_refused(with_file(name, bytes, |path| inspect(path)), &[name, cause]);
    }
}

/// Runs the two tests above again, in a process with 1 GB of memory and 20 s of CPU time.
#[cfg(target_os = "linux")]
#[test]
fn refusals_are_quick_under_a_memory_cap() {
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 1000000 && ulimit -t 20 && exec "$0" "$@""#])
        .arg(std::env::current_exe().unwrap())
        .args(["--test-threads=1", "headers_that_claim_billions", "compression_bombs"])
        .env("RAYON_NUM_THREADS", "2")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 2 passed"), "{output:?}");
}
