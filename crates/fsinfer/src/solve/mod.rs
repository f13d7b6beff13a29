//! Hidden outputs from word equations.
