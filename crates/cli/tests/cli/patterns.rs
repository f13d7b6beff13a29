//! Formulas and phonotactics.
