//! Covariant-gradient layers, sparse Laplacians and capped optimisers for burn.
//!
//! burn differentiates only once, so derivatives in the input travel forward with the value, as a
//! [`Jet`]. A manifold supplies the first jet, and every [`JetLayer`] maps jets to jets.
//!
//! ```
//! use burn::tensor::Device;
//! use msino_burn::{Architecture, Channels, Jet, JetLayer};
//! use msino_geometry::Sphere;
//! use rand::{SeedableRng, rngs::ChaCha8Rng};
//!
//! let device = Device::flex();
//! let sphere = Sphere::new(2, 1.0)?;
//! let network = Architecture::new(3, 1).init(2.0, &mut ChaCha8Rng::seed_from_u64(0), &device);
//! let seeds = Jet::seeds(&sphere, &[0.0, 0.6, 0.8], Channels::all(2), &device);
//! let output = network.forward_jet(seeds);
//! assert_eq!(output.gradient().unwrap().dims(), [2, 1, 1]);
//! assert_eq!(output.laplacian().unwrap().dims(), [1, 1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activation;
#[cfg(feature = "wgpu")]
mod adapter;
mod architecture;
mod autodiff;
#[cfg(feature = "wgpu")]
mod cube;
mod diagnostics;
mod differences;
mod extension;
mod fused;
#[cfg(feature = "wgpu")]
mod fusion;
mod geodesic;
mod jet;
mod kronecker;
mod layers;
#[cfg(feature = "train")]
mod learner;
mod loss;
mod module;
mod objective;
mod optimizers;
mod passes;
mod regularizer;
mod residuals;
mod sparse;
mod state;
mod tape;
mod tensor_passes;
mod update;
mod vectors;

pub use activation::Activation;
#[cfg(feature = "wgpu")]
pub use adapter::Adapter;
pub use architecture::Architecture;
pub use diagnostics::{
    DiagnosticContext, Diagnostics, HessianRange, frobenius_norm, hessian_range, layerwise_norm,
};
pub use differences::GeodesicDifferences;
pub use fused::{FusedPasses, KeptValues, LaunchLimits, Precision};
pub use geodesic::{GeodesicObjective, geodesic_loss};
pub use jet::{Channels, Jet};
pub use layers::{JetLayer, JetNetwork};
#[cfg(feature = "train")]
pub use learner::{SobolevMetric, SobolevOutput};
pub use loss::{SobolevLabels, SobolevLoss, WeightedTargets};
pub use module::ModuleOptimizer;
pub use objective::{MetricBlock, Objective, SobolevObjective, SparseTerm};
pub use optimizers::{
    Adam, Batching, CustomCap, MetricDescent, Newton, Optimizer, Progress, Sgd, SpectralCap,
};
pub use passes::{LayerRecord, Passes};
pub use regularizer::LaplacianRegularizer;
pub use residuals::Residuals;
pub use sparse::SparseOperator;
pub use tensor_passes::TensorPasses;
