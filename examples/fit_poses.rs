//! Learns the energy of a body on three springs, a function on SE(3), from energies, forces and torques.

use msino::{
    Domain, Samples, Settings,
    geometry::{Manifold, Se3, So3},
};
use rand::{SeedableRng, rngs::ChaCha8Rng};

/// Where each spring is fixed to the body, and to the world.
const SPRINGS: [([f64; 3], [f64; 3]); 3] = [
    ([1.0, 0.0, 0.0], [2.0, 0.0, 0.0]),
    ([0.0, 0.8, 0.0], [0.0, 2.0, 1.0]),
    ([0.0, 0.0, 0.6], [-1.0, 0.0, 2.0]),
];

/// The energy, and its gradient: three turns about the body's axes, then three moves along the world's.
fn energy(pose: &[f64; 12]) -> (f64, [f64; 6]) {
    let rotation = std::array::from_fn(|entry| pose[entry]);
    let (mut energy, mut gradient) = (0.0, [0.0; 6]);
    for (arm, anchor) in SPRINGS {
        let turned = So3::body_to_world(&rotation, &arm);
        let stretch: [f64; 3] = std::array::from_fn(|axis| turned[axis] + pose[9 + axis] - anchor[axis]);
        let spring = (1.0 + stretch.iter().map(|x| x * x).sum::<f64>()).sqrt();
        let pull = So3::world_to_body(&rotation, &stretch);
        energy += spring;
        for (axis, next, last) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            gradient[axis] += (arm[next] * pull[last] - arm[last] * pull[next]) / spring;
            gradient[3 + axis] += stretch[axis] / spring;
        }
    }
    (energy, gradient)
}

fn samples(count: usize, seed: u64) -> anyhow::Result<Samples> {
    let (space, mut random, mut poses) =
        (Se3::new(1.0)?, ChaCha8Rng::seed_from_u64(seed), vec![[0.0; 12]; count]);
    poses.iter_mut().for_each(|pose| space.sample(&mut random, pose));
    let (values, gradients): (Vec<f64>, Vec<[f64; 6]>) = poses.iter().map(energy).unzip();
    Ok(Samples::new(Domain::Se3(space), poses.concat(), values)?.with_gradients(gradients.concat())?)
}

fn main() -> anyhow::Result<()> {
    let settings =
        Settings { max_steps: Some(200), frequency: Some(0.7), width: Some(48), ..Settings::default() };
    let field = msino::fit(&samples(600, 0)?, &settings)?.field;
    println!("on 1000 other poses: {:?}", field.evaluate(&samples(1000, 1)?)?);
    Ok(())
}
