//! A plain `f64` network with no jet rules. Its derivatives are finite differences.

use msino_burn::{Activation, Architecture, Channels};

pub fn evaluate(shape: Architecture, mut parameters: &[f64], input: &[f64]) -> Vec<f64> {
    let mut values = input.to_vec();
    for layer in 0..=shape.depth {
        let outputs = if layer == shape.depth { shape.outputs } else { shape.width };
        values.push(1.0);
        let matrix = parameters.split_off(..values.len() * outputs).unwrap();
        let unit = |column: usize| {
            let z: f64 =
                values.iter().zip(matrix[column..].iter().step_by(outputs)).map(|(x, w)| x * w).sum();
            match shape.activation {
                _ if layer == shape.depth => z,
                Activation::Sine => z.sin(),
                Activation::Tanh => z.tanh(),
                Activation::Silu => z / (1.0 + (-z).exp()),
                Activation::Softplus => z.exp().ln_1p(),
            }
        };
        values = (0..outputs).map(unit).collect();
    }
    values
}

/// The first and second derivatives at zero, by fourth-order central differences.
pub fn differences(step: f64, function: impl Fn(f64) -> Vec<f64>) -> (Vec<f64>, Vec<f64>) {
    let [a, b, c, d, e] = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|multiple| function(multiple * step));
    let first = |i: usize| (a[i] - 8.0 * b[i] + 8.0 * d[i] - e[i]) / (12.0 * step);
    let second = |i: usize| (-a[i] + 16.0 * b[i] - 30.0 * c[i] + 16.0 * d[i] - e[i]) / (12.0 * step * step);
    (0..c.len()).map(|i| (first(i), second(i))).unzip()
}

pub fn moved(start: &[f64], direction: &[f64], distance: f64) -> Vec<f64> {
    start.iter().zip(direction).map(|(x, v)| x + distance * v).collect()
}

/// The output jets, along curves whose velocities and summed accelerations are the seeds.
pub fn jets(shape: Architecture, channels: Channels, parameters: &[f64], seeds: &[f64]) -> Vec<f64> {
    let batch = seeds.len() / channels.count() / shape.inputs;
    let mut outputs = vec![Vec::new(); channels.count()];
    for sample in 0..batch {
        let seed = |channel: usize| &seeds[(channel * batch + sample) * shape.inputs..][..shape.inputs];
        outputs[0].extend(evaluate(shape, parameters, seed(0)));
        let mut laplacian = vec![0.0; shape.outputs];
        for (tangent, output) in (1..=channels.tangents).zip(&mut outputs[1..]) {
            let (first, second) = differences(2e-3, |t| {
                let bend = if channels.laplacian { t * t / 2.0 / channels.tangents as f64 } else { 0.0 };
                let point = moved(&moved(seed(0), seed(tangent), t), seed(channels.count() - 1), bend);
                evaluate(shape, parameters, &point)
            });
            output.extend(first);
            laplacian = moved(&laplacian, &second, 1.0);
        }
        if channels.laplacian {
            outputs[channels.count() - 1].extend(laplacian);
        }
    }
    outputs.concat()
}
