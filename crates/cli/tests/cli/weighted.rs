//! Weighted machines and grammars.
