//! The learners, by family. Families share code through the rest of the crate, not with each other.

pub mod acceptor;
pub mod pair;
pub mod patterns;
pub mod semidet;
pub mod transducer;
pub mod weighted;
