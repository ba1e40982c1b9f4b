//! Tests of the geometry against closed forms.

mod surfaces;
