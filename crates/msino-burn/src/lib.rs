//! Covariant-gradient layers, sparse Laplacians and capped optimisers for burn.
