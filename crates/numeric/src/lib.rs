//! The linear algebra behind fsinfer's spectral learners.
