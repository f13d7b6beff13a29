//! Machines that classify strings, and those that answer a step at a time.

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[];
