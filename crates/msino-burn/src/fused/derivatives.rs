//! σ, σ′, σ″ and σ‴ of each activation at one number. Both kernels compile these functions.

#[cfg(feature = "wgpu")]
use cubecl::prelude::*;

/// a·b + c. Rust never fuses these itself, and emulates the fused form slowly where the processor lacks it.
#[inline(always)]
fn multiply_add(a: f32, b: f32, c: f32, has_fused: bool) -> f32 {
    if has_fused { a.mul_add(b, c) } else { a * b + c }
}

/// What a GPU kernel compiles in place of the function of this name. Its driver fuses what it can.
#[cfg(feature = "wgpu")]
mod multiply_add {
    use cubecl::prelude::*;
    pub(super) use on_device::expand;

    #[cube]
    pub(in super::super) fn on_device(a: f32, b: f32, c: f32, _has_fused: bool) -> f32 {
        a * b + c
    }
}

/// Polynomials rather than the platform's sine: they vectorise, and a GPU's own may be off by 2⁻¹¹.
#[cfg_attr(feature = "wgpu", cube)]
#[inline(always)]
pub(super) fn sine(z: f32, has_fused: bool) -> (f32, f32, f32, f32) {
    let turns = f32::floor(multiply_add(z, 0.318_309_87f32, 0.5f32, has_fused));
    // π in three parts, the first two short enough for their products to be exact.
    let x = multiply_add(turns, -3.140_625f32, z, has_fused);
    let x = multiply_add(turns, -9.675_026e-4f32, x, has_fused);
    let x = multiply_add(turns, -1.509_958e-7f32, x, has_fused);
    let half = turns * 0.5;
    let sign = multiply_add(f32::floor(half) - half, 4.0f32, 1.0f32, has_fused);
    let s = x * x;
    let odd = multiply_add(s, 2.598_938_4e-6f32, -1.980_604_9e-4f32, has_fused);
    let odd = multiply_add(s, odd, 8.333_008e-3f32, has_fused);
    let odd = multiply_add(s, odd, -0.166_666_57f32, has_fused);
    let even = multiply_add(s, -2.607_028_5e-7f32, 2.476_148_3e-5f32, has_fused);
    let even = multiply_add(s, even, -1.388_839_6e-3f32, has_fused);
    let even = multiply_add(s, even, 0.041_666_64f32, has_fused);
    let even = multiply_add(s, even, -0.5f32, has_fused);
    let signed = sign * s;
    let sin = multiply_add(signed * x, odd, sign * x, has_fused);
    let cos = multiply_add(signed, even, sign, has_fused);
    (sin, cos, -sin, -cos)
}

/// e^−|z| in arithmetic that vectorises, which the platform's exponential does not.
#[inline(always)]
fn decay(z: f32) -> f32 {
    // Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let exponent = if z.abs() > 87.0 { -87.0 } else { -z.abs() };
    let shifted = exponent * std::f32::consts::LOG2_E + ROUNDER;
    let halvings = shifted - ROUNDER;
    let x = exponent - halvings * 0.693_359_4 + halvings * 2.121_944_4e-4;
    let series = [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
        .into_iter()
        .fold(1.0 / 5040.0, |sum, factorial: f32| sum * x + 1.0 / factorial);
    series * f32::from_bits((shifted.to_bits() << 23).wrapping_add(1f32.to_bits()))
}

/// What a GPU kernel compiles in place of the function of this name.
#[cfg(feature = "wgpu")]
mod decay {
    use cubecl::prelude::*;
    pub(super) use on_device::expand;

    #[cube]
    pub(in super::super) fn on_device(z: f32) -> f32 {
        (-z.abs()).exp()
    }
}

#[cfg_attr(feature = "wgpu", cube)]
#[inline(always)]
fn logistic(z: f32) -> (f32, f32, f32) {
    let small = decay(z);
    let large = 1.0 / (1.0 + small);
    let s = if z < 0.0 { small * large } else { large };
    let first = small * large * large;
    (s, first, first * (1.0 - 2.0 * s))
}

#[cfg_attr(feature = "wgpu", cube)]
#[inline(always)]
pub(super) fn tanh(z: f32) -> (f32, f32, f32, f32) {
    let (s, first, second) = logistic(2.0 * z);
    (2.0 * s - 1.0, 4.0 * first, 8.0 * second, 16.0 * first * (1.0 - 6.0 * first))
}

#[cfg_attr(feature = "wgpu", cube)]
#[inline(always)]
pub(super) fn silu(z: f32) -> (f32, f32, f32, f32) {
    let (s, first, second) = logistic(z);
    let third = first * (1.0 - 6.0 * first);
    (z * s, s + z * first, 2.0 * first + z * second, 3.0 * second + z * third)
}

#[cfg_attr(feature = "wgpu", cube)]
#[inline(always)]
pub(super) fn softplus(z: f32) -> (f32, f32, f32, f32) {
    let (s, first, second) = logistic(z);
    // ln(1 + e) = 2 artanh(e/(2 + e)), whose series is short for e ≤ 1.
    let small = decay(z);
    let x = small / (2.0 + small);
    let q = x * x;
    let tail = (((q * 0.076_923_08 + 0.090_909_09) * q + 0.111_111_11) * q + 0.142_857_15) * q + 0.2;
    let logarithm = 2.0 * x * ((tail * q + 0.333_333_34) * q + 1.0);
    (0.5 * (z + z.abs()) + logarithm, s, first, second)
}
