//! Import, export and pictures.
