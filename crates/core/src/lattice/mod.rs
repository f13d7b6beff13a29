//! Semirings, and sums over the paths of acyclic graphs.
