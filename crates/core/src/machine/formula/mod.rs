//! Languages given by formulas over substrings, subsequences, tiers and counts.

use super::MachineKind;

pub(super) const KINDS: &[MachineKind] = &[];
