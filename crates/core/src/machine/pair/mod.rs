//! Statistical transducers for real, unaligned pairs.

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[];
