//! The groups SO(3) and SE(3), against SciPy's values and dense matrix algebra.

use std::f64::consts::PI;

use msino_geometry::{Manifold, ManifoldError, Se3, So3};
use nalgebra::{Matrix3, Matrix4, Rotation3, Vector3};
use serde_json::Value;

use crate::support::{assert_close, data_file, seeded, written};

const AWKWARD_ANGLES: [f64; 7] = [0.0, 1e-9, 1e-4, 1.5, 3.0, PI - 1e-7, PI];
const AXES: [[f64; 3]; 5] =
    [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0], [0.6, 0.0, -0.8], [0.36, -0.48, 0.8]];

fn reference_cases(file: &str) -> Option<Vec<Value>> {
    let text = std::fs::read_to_string(data_file(file)?).unwrap();
    let cases: Vec<Value> =
        serde_json::from_value(serde_json::from_str::<Value>(&text).unwrap()["cases"].take()).unwrap();
    assert!(cases.len() > 10);
    Some(cases)
}

fn field<T: serde::de::DeserializeOwned>(case: &Value, name: &str) -> T {
    serde_json::from_value(case[name].clone()).unwrap()
}

fn row_major(matrix: &Matrix3<f64>) -> [f64; 9] {
    std::array::from_fn(|index| matrix[(index / 3, index % 3)])
}

fn pose_of(matrix: &Matrix4<f64>) -> [f64; 12] {
    std::array::from_fn(|i| if i < 9 { matrix[(i / 3, i % 3)] } else { matrix[(i - 9, 3)] })
}

fn twist_matrix(&[x, y, z, a, b, c]: &[f64; 6]) -> Matrix4<f64> {
    Matrix4::from([[0.0, z, -y, 0.0], [-z, 0.0, x, 0.0], [y, -x, 0.0, 0.0], [a, b, c, 0.0]])
}

/// The error is relative, so a tiny angle must keep its digits. At π either sign is right.
#[track_caller]
fn assert_same_vector(found: [f64; 3], expected: [f64; 3], either_sign: bool) {
    let (found, expected) = (Vector3::from(found), Vector3::from(expected));
    let found = if either_sign && found.dot(&expected) < 0.0 { -found } else { found };
    assert_close(found.as_slice(), expected.as_slice(), 1e-15 * expected.norm());
}

#[test]
fn rotations_match_the_reference_file() {
    let Some(cases) = reference_cases("reference/so3_exp_log.json") else {
        return;
    };
    for case in cases {
        let matrix: [[f64; 3]; 3] = field(&case, "matrix");
        let matrix: [f64; 9] = matrix.as_flattened().try_into().unwrap();
        let [x, y, z, w] = field(&case, "quat_xyzw");
        assert_close(&So3::group_exp(&field(&case, "rotvec")), &matrix, 2e-15);
        assert_close(&So3::from_quaternion([w, x, y, z]).unwrap(), &matrix, 2e-15);
        let either_sign = field(&case, "log_sign_ambiguous");
        assert_same_vector(So3::group_log(&matrix), field(&case, "log"), either_sign);
    }
}

#[test]
fn poses_match_the_reference_file() {
    let Some(cases) = reference_cases("reference/se3_exp_log.json") else {
        return;
    };
    for case in cases {
        let pose = pose_of(&Matrix4::from(field::<[[f64; 4]; 4]>(&case, "matrix")).transpose());
        let read_twist = |names: [&str; 2]| -> [f64; 6] {
            let halves: [[f64; 3]; 2] = names.map(|name| field(&case, name));
            halves.as_flattened().try_into().unwrap()
        };
        let twist = read_twist(["omega", "v"]);
        // The file's matrices are good to about 4e-14.
        assert_close(&Se3::group_exp(&twist), &pose, 1e-13);
        assert_close(&Se3::group_exp(&Se3::group_log(&pose)), &pose, 1e-13);
        if !case["logm_omega"].is_null() {
            // Below π the input is more exact than the file's logarithm. Above, it is not principal.
            let principal = Vector3::from_row_slice(&twist[..3]).norm() < PI;
            let expected = if principal { twist } else { read_twist(["logm_omega", "logm_v"]) };
            assert_close(&Se3::group_log(&pose), &expected, 1e-13);
        }
    }
}

#[test]
fn rotations_are_right_at_awkward_angles() {
    let start = So3::group_exp(&[0.3, -1.1, 2.0]);
    for (angle, axis) in AWKWARD_ANGLES.into_iter().flat_map(|angle| AXES.map(|axis| (angle, axis))) {
        let vector = axis.map(|x| angle * x);
        let rotation = So3::group_exp(&vector);
        assert_close(&rotation, &row_major(Rotation3::new(vector.into()).matrix()), 2e-15);
        assert_same_vector(So3::group_log(&rotation), vector, angle == PI);
        assert_close(&So3::from_quaternion(So3::to_quaternion(&rotation)).unwrap(), &rotation, 2e-15);
        assert_close(&[So3.distance(&start, &So3::compose(&start, &rotation))], &[angle], 2e-15);

        let twist = [vector[0], vector[1], vector[2], 0.7, -1.3, 2.1];
        let pose = Se3::group_exp(&twist);
        assert_close(&pose, &pose_of(&twist_matrix(&twist).exp()), 1e-14);
        assert_close(&Se3::group_exp(&Se3::group_log(&pose)), &pose, 1e-14);
    }
}

#[test]
fn exp_is_right_on_both_sides_of_a_half_turn_and_batches_agree() {
    let vectors: Vec<_> = (0..5003).map(|step| AXES[4].map(|x| x * step as f64 / 500.0)).collect();
    let rotations = So3::group_exp_batch(&vectors);
    for (vector, rotation) in vectors.iter().zip(&rotations) {
        assert_eq!(*rotation, So3::group_exp(vector));
        assert_close(rotation, &row_major(Rotation3::new((*vector).into()).matrix()), 4e-15);
    }
    let logs: Vec<_> = rotations.iter().map(So3::group_log).collect();
    assert_eq!(So3::group_log_batch(&rotations), logs);
    assert_close(So3::group_exp_batch(&logs).as_flattened(), rotations.as_flattened(), 4e-15);
}

#[test]
fn a_batch_of_several_huge_pages_is_written_in_full() {
    let rotations = So3::group_exp_batch(&vec![AXES[4]; 100_001]);
    assert!(rotations == vec![So3::group_exp(&AXES[4]); 100_001]);
    assert!(So3::group_exp_batch(&[]).is_empty());
}

#[test]
fn opposite_quaternions_give_the_same_bits() {
    let bits = |quaternion| So3::from_quaternion(quaternion).unwrap().map(f64::to_bits);
    assert_eq!(bits([0.1, -0.7, 0.4, 0.2]), bits([-0.1, 0.7, -0.4, -0.2]));
    assert_eq!(bits([0.6, 0.0, 0.0, 0.8]), bits([-0.6, 0.0, 0.0, -0.8]));
    assert_eq!(bits([1e200, 0.0, 0.0, 0.0]), So3::IDENTITY.map(f64::to_bits));
}

#[test]
fn a_rounded_matrix_goes_to_the_nearest_rotation() {
    let mut rng = seeded(2);
    for _ in 0..200 {
        let exact = written::<9>(|point| So3.sample(&mut rng, point));
        let rounded = exact.map(|entry| (100.0 * entry).round() / 100.0);
        let svd = Matrix3::from_row_slice(&rounded).svd(true, true);
        let nearest = row_major(&(svd.u.unwrap() * svd.v_t.unwrap()));
        assert_close(&So3::from_matrix(rounded).unwrap(), &nearest, 1e-12);
    }
    // Every entry of RᵀR − I is just under the limit.
    let stretched = So3::IDENTITY.map(|entry| entry - 0.025);
    assert_close(&So3::from_matrix(stretched).unwrap(), &So3::IDENTITY, 1e-15);
}

#[test]
fn what_is_not_a_rotation_is_refused() {
    let rotation = So3::group_exp(&[0.3, 0.2, -1.0]);
    assert_eq!(So3::from_matrix(rotation.map(|x| -x)), Err(ManifoldError::Reflection));
    for factor in [0.0, 0.9, 2.0, 1e200] {
        let refusal = So3::from_matrix(rotation.map(|x| factor * x));
        assert!(matches!(refusal, Err(ManifoldError::NotOrthogonal { .. })), "{refusal:?}");
    }
    assert_eq!(So3::from_matrix([f64::NAN; 9]), Err(ManifoldError::NotFinite));
    assert_eq!(So3::from_quaternion([0.0; 4]), Err(ManifoldError::ZeroQuaternion));
    assert_eq!(So3::from_quaternion([1.0, f64::NAN, 0.0, 0.0]), Err(ManifoldError::NotFinite));
}

#[test]
fn pose_algebra_matches_four_by_four_matrices() {
    let twists = [[0.4, -1.2, 0.9, 0.7, -1.3, 2.1], [-2.0, 0.1, 0.3, 1.0, 0.5, -0.2]];
    let [a, b] = twists.map(|twist| twist_matrix(&twist).exp());
    assert_close(&Se3::compose(&pose_of(&a), &pose_of(&b)), &pose_of(&(a * b)), 1e-14);
    assert_close(&Se3::compose(&pose_of(&a), &Se3::inverse(&pose_of(&a))), &Se3::IDENTITY, 1e-14);

    let (one, half) = (Matrix4::identity(), twist_matrix(&twists[0]) / 2.0);
    let cayley = (one - half).try_inverse().unwrap() * (one + half);
    assert_close(&Se3::cayley(&twists[0]), &pose_of(&cayley), 1e-14);
}

#[test]
fn body_and_world_axes_are_related_by_the_rotation() {
    let quarter_turn = So3::group_exp(&[0.0, 0.0, PI / 2.0]);
    assert_close(&So3::body_to_world(&quarter_turn, &AXES[0]), &[0.0, 1.0, 0.0], 1e-15);
    assert_close(&So3::world_to_body(&quarter_turn, &AXES[0]), &[0.0, -1.0, 0.0], 1e-15);
    assert_close(&So3::compose(&quarter_turn, &So3::inverse(&quarter_turn)), &So3::IDENTITY, 1e-15);
}

/// It turns by 2·atan(t/2) = t − t³/12 + ..., and translates as exp does.
#[test]
fn the_cayley_retraction_is_off_by_a_cubic_term() {
    let poses = Se3::new(2.5).unwrap();
    let start = written::<12>(|point| poses.sample(&mut seeded(3), point));
    let tangent = [0.006, 0.0, -0.008, 0.3, 0.2, -0.1];
    let exact = written::<12>(|reached| poses.exp(&start, &tangent, reached));
    let gap = poses.distance(&exact, &poses.cayley_retraction(&start, &tangent));
    assert_close(&[gap], &[1e-6 / 12.0], 1e-11);
}

#[test]
fn a_geodesic_goes_straight_where_a_screw_motion_curves() {
    let twist = [0.0, 0.0, PI, 1.0, 0.0, 0.0];
    let straight = written::<12>(|to| Se3::new(1.0).unwrap().exp(&Se3::IDENTITY, &twist, to));
    assert_close(&straight[9..], &[1.0, 0.0, 0.0], 1e-15);
    assert_close(&Se3::group_exp(&twist)[9..], &[0.0, 2.0 / PI, 0.0], 1e-15);
}

#[test]
fn the_nearest_rotation_undoes_a_stretch_even_past_a_reflection() {
    let rotation = So3::group_exp(&[0.3, -2.0, 1.1]);
    for stretch in [[3.0, 0.5, 1.0], [3.0, -0.5, 1.0]] {
        let nearest = So3::nearest(&std::array::from_fn(|index| rotation[index] * stretch[index % 3]));
        assert!(nearest.iter().zip(rotation).all(|(found, expected)| (found - expected).abs() < 1e-12));
    }
    assert_eq!(So3::nearest(&[f64::NAN; 9]), So3::group_exp(&[0.0; 3]));
}
