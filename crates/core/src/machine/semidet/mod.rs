//! Semi-deterministic transducers.

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[];
