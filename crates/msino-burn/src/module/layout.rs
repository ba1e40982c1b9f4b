//! A module's trainable parameters as one flat vector.

use std::collections::HashMap;

use burn::{
    module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId},
    tensor::{DType, Gradients, Tensor},
};

/// One trainable tensor.
pub(super) struct Entry {
    pub id: ParamId,
    /// Its numbers as they were found, flat.
    values: Tensor<1>,
    /// Whether it is a `Linear` layer's bias, right after that layer's weights.
    pub follows_weights: bool,
}

impl Entry {
    pub fn len(&self) -> usize {
        self.values.dims()[0]
    }
}

/// The parameters that require a gradient, in the module's order. A shared one comes once.
#[derive(Default)]
pub(super) struct Layout {
    pub entries: Vec<Entry>,
    /// Whether the visit is at a `Linear` layer's weights or bias, and has taken its weights.
    at: [bool; 2],
    has_weights: bool,
}

fn flat<const D: usize>(tensor: Tensor<D>) -> Tensor<1> {
    tensor.without_autodiff().cast(DType::F32).reshape([-1])
}

impl ModuleVisitor for Layout {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.at = ["weight", "bias"].map(|field| container == "Struct:Linear" && name == field);
    }

    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let (id, tensor) = (parameter.id, parameter.val());
        let trains = tensor.is_require_grad() && self.entries.iter().all(|entry| entry.id != id);
        if trains {
            self.entries.push(Entry {
                id,
                values: flat(tensor),
                follows_weights: self.at[1] && self.has_weights,
            });
        }
        self.has_weights = trains && self.at[0];
    }
}

struct Replace(HashMap<ParamId, Tensor<1>>);

impl ModuleMapper for Replace {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(part) = self.0.get(&parameter.id) else { return parameter };
        parameter.map(|old| {
            let new = part.clone().reshape(old.dims()).cast(old.dtype()).autodiff();
            let strategies = old.gradient_checkpointing_strategy().into_iter();
            strategies.fold(new, Tensor::with_gradient_checkpointing_strategy).require_grad()
        })
    }
}

struct Collect<'a> {
    gradients: &'a Gradients,
    sums: HashMap<ParamId, Tensor<1>>,
}

impl ModuleVisitor for Collect<'_> {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        if let Some(gradient) = parameter.val().grad(self.gradients) {
            let sum = self.sums.remove(&parameter.id).into_iter().fold(flat(gradient), Tensor::add);
            self.sums.insert(parameter.id, sum);
        }
    }
}

impl Layout {
    pub fn of(module: &impl Module) -> Self {
        let mut layout = Self::default();
        module.visit(&mut layout);
        assert!(
            !layout.entries.is_empty(),
            "the module has no trainable parameters; make it on `device.autodiff()`, and leave some unfrozen"
        );
        layout
    }

    pub fn parameters(&self) -> Tensor<1> {
        Tensor::cat(self.entries.iter().map(|entry| entry.values.clone()).collect(), 0)
    }

    /// Each parameter's part of a flat vector.
    pub fn split(&self, vector: &Tensor<1>) -> HashMap<ParamId, Tensor<1>> {
        let parts = vector.clone().split_with_sizes(self.entries.iter().map(Entry::len).collect(), 0);
        self.entries.iter().map(|entry| entry.id).zip(parts).collect()
    }

    /// The module with these parameters, as the leaves of a new graph.
    pub fn replace<M: Module>(&self, module: M, parameters: &Tensor<1>) -> M {
        module.map(&mut Replace(self.split(parameters)))
    }

    /// The flat gradient, which is zero for a parameter that played no part.
    pub fn gradient(&self, module: &impl Module, gradients: &Gradients) -> Tensor<1> {
        let mut found = Collect { gradients, sums: HashMap::new() };
        module.visit(&mut found);
        let part = |entry: &Entry| found.sums.remove(&entry.id).unwrap_or_else(|| entry.values.zeros_like());
        Tensor::cat(self.entries.iter().map(part).collect(), 0)
    }
}
