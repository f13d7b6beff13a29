//! The patterns one edit away from a pattern.

use crate::Symbol;
use crate::machine::formula::{Count, Pattern, Test, Token};

/// What edits may bring into a pattern.
pub(super) struct Stock<'s> {
    /// Symbols for tokens.
    pub symbols: &'s [Symbol],
    /// Every symbol that a tier may have.
    pub alphabet: &'s [Symbol],
    /// The tiers of other tests.
    pub tiers: &'s [&'s Vec<Symbol>],
}

/// `pattern` with its symbols on its tier, and without a tier that changes nothing.
pub(super) fn tidied(mut pattern: Pattern, alphabet: &[Symbol]) -> Pattern {
    let Some(tier) = &mut pattern.tier else { return pattern };
    for symbol in pattern.tokens.iter().filter_map(|token| token.symbol) {
        if let Err(at) = tier.binary_search(&symbol) {
            tier.insert(at, symbol);
        }
    }
    let is_loose =
        !pattern.at_end && pattern.tokens.iter().all(|token| token.after_gap && token.symbol.is_some());
    if is_loose || tier.is_empty() || tier.len() == alphabet.len() {
        pattern.tier = None;
    }
    pattern
}

/// `tier` with `symbol` put in or taken out.
pub(super) fn toggled(tier: Option<&Vec<Symbol>>, symbol: Symbol, alphabet: &[Symbol]) -> Vec<Symbol> {
    let mut tier = tier.map_or(alphabet, Vec::as_slice).to_vec();
    match tier.binary_search(&symbol) {
        Ok(at) => _ = tier.remove(at),
        Err(at) => tier.insert(at, symbol),
    }
    tier
}

/// The neighbours of `pattern`, ordered so that consecutive ones tend to begin alike.
pub(super) fn neighbours(pattern: &Pattern, stock: &Stock) -> Vec<Pattern> {
    let mut found = Vec::new();
    let mut edit = |change: &dyn Fn(&mut Pattern)| {
        let mut changed = pattern.clone();
        change(&mut changed);
        let changed = tidied(changed, stock.alphabet);
        if changed != *pattern && (1..=Pattern::MAX_TOKENS).contains(&changed.tokens.len()) {
            found.push(changed);
        }
    };
    let length = pattern.tokens.len();
    let symbols = stock.symbols.iter().copied().map(Some).chain([None]);
    edit(&|pattern| pattern.at_end ^= true);
    for at in (0..=length).rev() {
        let old_link = pattern.tokens.get(at).map(|token| token.after_gap);
        for symbol in symbols.clone() {
            // The old link stays on one side of a new token, and the other side has either kind.
            let links = match old_link {
                None => &[(true, true), (false, true)][..],
                Some(true) => &[(true, true), (true, false), (false, true)],
                Some(false) => &[(false, false), (true, false)],
            };
            for &(after_gap, gap_follows) in links {
                edit(&|pattern| {
                    pattern.tokens.get_mut(at).into_iter().for_each(|next| next.after_gap = gap_follows);
                    pattern.tokens.insert(at, Token { symbol, after_gap });
                });
            }
            if at < length {
                edit(&|pattern| pattern.tokens[at].symbol = symbol);
            }
        }
        if at < length {
            edit(&|pattern| pattern.tokens[at].after_gap ^= true);
            edit(&|pattern| {
                let removed = pattern.tokens.remove(at);
                pattern.tokens.get_mut(at).into_iter().for_each(|next| next.after_gap |= removed.after_gap);
            });
        }
    }

    // A subsequence is much like a substring on the tier of its own symbols.
    let joined =
        |pattern: &mut Pattern| pattern.tokens[1..].iter_mut().for_each(|token| token.after_gap = false);
    let own: Vec<Symbol> = Vec::new();
    for tier in [None, Some(&own)].into_iter().chain(stock.tiers.iter().copied().map(Some)) {
        edit(&|pattern| pattern.tier = tier.cloned());
        edit(&|pattern| {
            pattern.tier = tier.cloned();
            joined(pattern);
        });
    }
    edit(&|pattern| pattern.tokens[1..].iter_mut().for_each(|token| token.after_gap = true));
    for &symbol in stock.alphabet {
        edit(&|pattern| pattern.tier = Some(toggled(pattern.tier.as_ref(), symbol, stock.alphabet)));
    }
    found
}

/// The family of counts to try for `pattern`, as a neighbour of a test with the count `near`.
pub(super) fn family(pattern: &Pattern, near: Count) -> Count {
    match near {
        _ if !pattern.is_countable() => Count::ONCE,
        Count::AtLeast(least) => {
            Count::AtLeast((least + 2).clamp(5, super::corpus::Matcher::MAX_COUNT as u8))
        }
        Count::Modulo(..) => near,
    }
}

/// The counts of a `family`, in the order in which a matcher gives their sets.
pub(super) fn members(family: Count) -> impl Iterator<Item = Count> {
    let (Count::AtLeast(size) | Count::Modulo(size, _)) = family;
    (0..size).map(move |index| match family {
        Count::AtLeast(_) => Count::AtLeast(index + 1),
        Count::Modulo(..) => Count::Modulo(size, index),
    })
}

/// The tiers of `tests`, each once.
pub(super) fn tiers<'t>(tests: impl Iterator<Item = &'t Test>) -> Vec<&'t Vec<Symbol>> {
    let mut tiers: Vec<_> = tests.filter_map(|test| test.pattern.tier.as_ref()).collect();
    tiers.sort_unstable();
    tiers.dedup();
    tiers
}
