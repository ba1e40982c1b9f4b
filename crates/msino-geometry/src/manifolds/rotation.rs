//! Arithmetic on row-major 3 × 3 matrices and Hamilton quaternions (w, x, y, z).

use std::array::from_fn;

pub(super) type Matrix = [f64; 9];
pub(super) type Vector = [f64; 3];
pub(super) type Quaternion = [f64; 4];

pub(super) const IDENTITY: Matrix = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

/// The first `N` numbers of a slice.
pub(super) fn leading<const N: usize>(numbers: &[f64]) -> [f64; N] {
    from_fn(|index| numbers[index])
}

pub(super) fn transpose(a: &Matrix) -> Matrix {
    from_fn(|index| a[index % 3 * 3 + index / 3])
}

pub(super) fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
    from_fn(|index| {
        let (row, column) = (index / 3 * 3, index % 3);
        a[row] * b[column] + a[row + 1] * b[column + 3] + a[row + 2] * b[column + 6]
    })
}

pub(super) fn apply(a: &Matrix, v: &Vector) -> Vector {
    from_fn(|row| a[3 * row] * v[0] + a[3 * row + 1] * v[1] + a[3 * row + 2] * v[2])
}

pub(super) fn cross(a: &Vector, b: &Vector) -> Vector {
    from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

/// The matrix of a unit quaternion.
#[inline]
pub(super) fn matrix_of([w, x, y, z]: Quaternion) -> Matrix {
    [
        1.0 - 2.0 * (y * y + z * z),
        2.0 * (x * y - w * z),
        2.0 * (x * z + w * y),
        2.0 * (x * y + w * z),
        1.0 - 2.0 * (x * x + z * z),
        2.0 * (y * z - w * x),
        2.0 * (x * z - w * y),
        2.0 * (y * z + w * x),
        1.0 - 2.0 * (x * x + y * y),
    ]
}

/// A multiple of a rotation's quaternion, with w ≥ 0 and a norm of at least 2.
///
/// The entries of 4qqᵀ are linear in the matrix. Its row with the largest diagonal entry is the
/// multiple of q that has lost no digits, at any angle.
#[inline]
pub(super) fn scaled_quaternion_of(r: &Matrix) -> Quaternion {
    let (wx, wy, wz) = (r[7] - r[5], r[2] - r[6], r[3] - r[1]);
    let (xy, xz, yz) = (r[1] + r[3], r[2] + r[6], r[5] + r[7]);
    let rows = [
        [1.0 + r[0] + r[4] + r[8], wx, wy, wz],
        [wx, 1.0 + r[0] - r[4] - r[8], xy, xz],
        [wy, xy, 1.0 - r[0] + r[4] - r[8], yz],
        [wz, xz, yz, 1.0 - r[0] - r[4] + r[8]],
    ];
    let larger = |a: usize, b: usize| if rows[b][b] > rows[a][a] { b } else { a };
    let row = rows[larger(larger(0, 1), larger(2, 3))];
    row.map(|entry| entry * 1.0_f64.copysign(row[0]))
}

/// Terms that bring the series below to full precision for x² ≤ [`SERIES_LIMIT`].
const SERIES_TERMS: usize = 11;

/// A little over (π/2)², so that every rotation's half angle is in range.
const SERIES_LIMIT: f64 = 2.5;

/// Σₖ (−x²)ᵏ/(2k + `START`)!: cos x for 0, and sin x/x for 1.
#[inline]
fn trigonometric_series<const START: usize, const N: usize>(squares: &[f64; N]) -> [f64; N] {
    let coefficients = const {
        let mut coefficients = [0.0; SERIES_TERMS];
        let (mut n, mut factorial) = (0, 1.0);
        while n < 2 * SERIES_TERMS + START {
            if n >= START && (n - START).is_multiple_of(2) {
                coefficients[SERIES_TERMS - 1 - (n - START) / 2] = 1.0 / factorial;
            }
            n += 1;
            factorial *= n as f64;
        }
        coefficients
    };
    let mut sums = [coefficients[0]; N];
    for coefficient in &coefficients[1..] {
        for (sum, square) in sums.iter_mut().zip(squares) {
            *sum = coefficient - square * *sum;
        }
    }
    sums
}

/// cos x and sin x/x from x², for `N` angles side by side so that their sums overlap in time.
///
/// The series needs no square root and no special case at zero.
#[inline]
pub(super) fn cos_and_sinc<const N: usize>(squares: [f64; N]) -> ([f64; N], [f64; N]) {
    let mut cos = trigonometric_series::<0, N>(&squares);
    let mut sinc = trigonometric_series::<1, N>(&squares);
    for (lane, square) in squares.into_iter().enumerate() {
        if square > SERIES_LIMIT {
            let x = square.sqrt();
            (cos[lane], sinc[lane]) = (x.cos(), x.sin() / x);
        }
    }
    (cos, sinc)
}

/// Writes the rotations of `N` rotation vectors.
#[inline]
pub(super) fn exponentiate<const N: usize>(vectors: &[Vector; N], rotations: &mut [Matrix; N]) {
    let (cos, sinc) = cos_and_sinc::<N>(from_fn(|lane| {
        let [x, y, z] = vectors[lane];
        0.25 * (x * x + y * y + z * z)
    }));
    for (lane, &[x, y, z]) in vectors.iter().enumerate() {
        let weight = 0.5 * sinc[lane];
        rotations[lane] = matrix_of([cos[lane], weight * x, weight * y, weight * z]);
    }
}
