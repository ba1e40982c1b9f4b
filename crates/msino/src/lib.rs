//! Learn smooth functions on curved spaces from values and gradients.
