//! One small mesh, and values on it, in every format.

use std::io::Write;

use base64::Engine;

pub const VERTICES: [[f64; 3]; 5] =
    [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.5, 0.0], [0.0, 1.0, 0.0], [0.5, -1.0, 0.25]];
pub const TRIANGLES: [[u32; 3]; 3] = [[0, 1, 2], [0, 2, 3], [1, 0, 4]];
pub const VALUES: [f64; 5] = [2.5, 0.0, -1.0, 3.25, 0.0];

const VERTEX_LINES: &str = "0 0 0\n1 0 0\n1 1.5 0\n0 1 0\n0.5 -1 0.25\n";

/// Four bytes for each number.
fn words(numbers: &[f64], integers: bool, big: bool) -> Vec<u8> {
    let bits = |&number: &f64| {
        if integers { number as i32 as u32 } else { (number as f32).to_bits() }
    };
    numbers
        .iter()
        .map(bits)
        .flat_map(|bits| if big { bits.to_be_bytes() } else { bits.to_le_bytes() })
        .collect()
}

fn corners() -> Vec<f64> {
    TRIANGLES.as_flattened().iter().map(|&corner| corner.into()).collect()
}

/// File names and contents.
pub fn meshes() -> Vec<(&'static str, Vec<u8>)> {
    let obj = "# made up\nmtllib a.mtl\nv 0 0 0\nv 1 0 0 1.0\nvt 0 0\nvn 0 0 1\nv 1 1.5 0 0.1 0.2 0.3\n\
               f 1/1/1 2//1 \\\n 3/1 4\nv 0 1 0\nv\t0.5 -1 0.25 # last\ng other\nl 1 2\nf -4 -5 -1\n";
    let off = format!("OFF\n# counts\n5 2 0\n\n{VERTEX_LINES}4 0 1 2 3 255 0 0\n3 1 0 4\n");
    let ply = |faces: &str, lists: &str| {
        let vertices = "element vertex 5\nproperty float x\nproperty float y\nproperty float z";
        format!(
            "ply\nformat ascii 1.0\ncomment a\n{vertices}\nelement {faces}\nend_header\n{VERTEX_LINES}{lists}"
        )
    };
    let polygons = ply("face 2\nproperty list uchar int vertex_index", "4 0 1 2 3\n3 1 0 4\n");
    let strips = ply("tristrips 1\nproperty list int int vertex_indices", "12 0 1 2 -1 2 2 0 3 -1 1 0 4\n");
    let mut files = vec![
        ("a.obj", obj.into()),
        ("a.OBJ", format!("\u{feff}{}", obj.replace('\n', "\r\n")).into()),
        ("a.off", off.replace("OFF\n# counts\n", "COFF ").into()),
        ("a.off", off.replace("OFF\n", "").into()),
        ("unnamed", off.into()),
        ("a.ply", polygons.replace('\n', "\r\n").into()),
        ("a.ply", strips.into()),
        ("a.ply", binary_ply(false)),
        ("unnamed", binary_ply(true)),
        ("a.ply", usual_ply(&[&[0.0, 1.0, 2.0], &[0.0, 2.0, 3.0], &[1.0, 0.0, 4.0]], true)),
        ("a.ply", usual_ply(&[&[0.0, 1.0, 2.0, 3.0], &[1.0, 0.0, 4.0]], false)),
        ("a.stl", text_stl().into()),
        ("a.stl", binary_stl()),
        ("lh.white", freesurfer_surface()),
    ];
    for encoding in ["ASCII", "Base64Binary", "GZipBase64Binary"] {
        for (big, by_column) in [(false, false), (false, true), (true, false), (true, true)] {
            let array = |intent, numbers: &[f64]| Array {
                intent,
                numbers: numbers.to_vec(),
                width: 3,
                encoding,
                big,
                by_column,
            };
            let arrays = [array("TRIANGLE", &corners()), array("POINTSET", VERTICES.as_flattened())];
            files.push(("a.surf.gii", gifti(&arrays).into()));
        }
    }
    files
}

/// Faces come first, among properties and elements that mean nothing here.
fn binary_ply(big: bool) -> Vec<u8> {
    let order = if big { "big" } else { "little" };
    let mut bytes = Vec::from(format!(
        "ply\nformat binary_{order}_endian 1.0\nelement face 3\nproperty uchar flags\n\
         property list uint8 int32 vertex_indices\nproperty list uchar float texcoord\n\
         element vertex 5\nproperty float z\nproperty short quality\nproperty double x\n\
         property float y\nelement edge 1\nproperty int vertex1\nend_header\n"
    ));
    for triangle in corners().chunks(3) {
        bytes.extend([&[7, 3], &words(triangle, true, big)[..], &[1, 0, 0, 0, 0]].concat());
    }
    for [x, y, z] in VERTICES {
        let x = if big { x.to_be_bytes() } else { x.to_le_bytes() };
        bytes.extend([&words(&[z], false, big)[..], &[9, 9], &x, &words(&[y], false, big)].concat());
    }
    bytes.extend([0; 4]);
    bytes
}

fn usual_ply(faces: &[&[f64]], big: bool) -> Vec<u8> {
    let mut bytes = Vec::from(format!(
        "ply\nformat binary_{}_endian 1.0\nelement vertex 5\nproperty uchar red\nproperty float y\n\
         property float x\nproperty float z\nelement face {}\nproperty uchar flags\n\
         property list uchar int vertex_indices\nend_header\n",
        if big { "big" } else { "little" },
        faces.len()
    ));
    for [x, y, z] in VERTICES {
        bytes.extend([vec![9], words(&[y, x, z], false, big)].concat());
    }
    for face in faces {
        bytes.extend([vec![7, face.len() as u8], words(face, true, big)].concat());
    }
    bytes
}

fn text_stl() -> String {
    let facet = |triangle: [u32; 3]| {
        let corners = triangle
            .map(|corner| VERTICES[corner as usize])
            .map(|[x, y, z]| format!("vertex {x:e} {y} {z}\n"));
        format!("facet normal 0 0 1\n outer loop\n{} endloop\nendfacet\n", corners.concat())
    };
    let [first, second, third] = TRIANGLES.map(facet);
    format!(
        "solid a\n{first}{second}endsolid a\nSOLID b\n{}ENDSOLID\n",
        third.to_uppercase().replace(" 0\n", " -0\n")
    )
}

fn binary_stl() -> Vec<u8> {
    let mut bytes = Vec::from(format!("{:80}\x03\0\0\0", "solid, yet binary"));
    for triangle in TRIANGLES {
        let corners = triangle.map(|corner| VERTICES[corner as usize]);
        bytes.extend([&[0; 12], &words(corners.as_flattened(), false, false)[..], &[0; 2]].concat());
    }
    bytes
}

fn freesurfer_surface() -> Vec<u8> {
    let (counts, vertices) = (words(&[5.0, 3.0], true, true), words(VERTICES.as_flattened(), false, true));
    [&b"\xff\xff\xfecreated\n\n"[..], &counts, &vertices, &words(&corners(), true, true), b"tags"].concat()
}

pub fn morphometry(values: &[f64]) -> Vec<u8> {
    let counts = words(&[values.len() as f64, 3.0, 1.0], true, true);
    [&[0xff; 3], &counts[..], &words(values, false, true)].concat()
}

pub fn overlay(values: &[f64]) -> Vec<u8> {
    let mut bytes = words(&[1.0, values.len() as f64, 1.0, 1.0, 1.0, 3.0], true, true);
    bytes.resize(284, 0);
    [bytes, words(values, false, true)].concat()
}

/// A GIFTI data array, with its numbers by rows.
pub struct Array {
    pub intent: &'static str,
    pub numbers: Vec<f64>,
    pub width: usize,
    pub encoding: &'static str,
    pub big: bool,
    pub by_column: bool,
}

impl Array {
    pub fn new(intent: &'static str, numbers: &[f64]) -> Self {
        Self {
            intent,
            numbers: numbers.to_vec(),
            width: 1,
            encoding: "GZipBase64Binary",
            big: false,
            by_column: false,
        }
    }

    fn xml(&self) -> String {
        let Self { intent, width, encoding, .. } = *self;
        let integers = matches!(intent, "TRIANGLE" | "NODE_INDEX");
        let step = if self.by_column { width } else { 1 };
        let numbers: Vec<f64> =
            (0..step).flat_map(|start| self.numbers[start..].iter().step_by(step).copied()).collect();
        let mut bytes = words(&numbers, integers, self.big);
        if encoding == "GZipBase64Binary" {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(&bytes).unwrap();
            bytes = encoder.finish().unwrap();
        }
        let data: Vec<_> = match encoding {
            "ASCII" => numbers.iter().map(f64::to_string).collect(),
            "ExternalFileBinary" => Vec::new(),
            _ => bytes.chunks(12).map(|line| base64::prelude::BASE64_STANDARD.encode(line)).collect(),
        };
        format!(
            r#"<DataArray Intent="NIFTI_INTENT_{intent}" DataType="NIFTI_TYPE_{}32" ArrayIndexingOrder="{}MajorOrder"
                Dimensionality="2" Dim0="{}" Dim1="{width}" Encoding="{encoding}" Endian="{}Endian"
                ExternalFileName="a&amp;b.dat" ExternalFileOffset="15"><MetaData/><Data>{}</Data></DataArray>"#,
            if integers { "INT" } else { "FLOAT" },
            if self.by_column { "Column" } else { "Row" },
            numbers.len() / width,
            if self.big { "Big" } else { "Little" },
            data.join("\n  "),
        )
    }
}

pub fn gifti(arrays: &[Array]) -> String {
    let arrays: String = arrays.iter().map(Array::xml).collect();
    format!("<?xml version=\"1.0\"?>\n<GIFTI Version=\"1.0\">{arrays}</GIFTI>")
}
