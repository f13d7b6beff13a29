//! Weighted machines with hidden states, and grammars.

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[];
