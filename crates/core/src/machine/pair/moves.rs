//! What a network may do at each input symbol.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::network::Vocabulary;
use super::{Edits, Token, Tokens};
use crate::format::wire::{Reader, Writer, ensure};
use crate::symbols::Strings;
use crate::{Result, Signature, Symbol};

/// The most input symbols, and the most chunks, with vectors of their own.
const MAX_VECTORS: usize = 2048;
/// The most chunks on one symbol's menu.
const MAX_MENU: usize = 63;
/// A chunk is left off the menu if its symbol emits it no more than once in this many times.
const RARITY: u64 = 4000;
/// How many more insertions a search may make than any training pair has.
const SPARE_INSERTIONS: u32 = 8;
/// The action shared by the tokens that are too rare to have their own.
const RARE: u32 = 0;
/// The vector of every position past the input.
const PAST_END: u32 = 1;

/// The end of the input at which a network starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// It reads left to right.
    Left,
    /// It reads right to left.
    Right,
}

impl Side {
    /// The side of an ensemble's network number `index`: they alternate.
    pub fn of_network(index: usize) -> Self {
        if index.is_multiple_of(2) { Self::Left } else { Self::Right }
    }

    /// Puts `items` in this side's order, or back again.
    pub fn orient<T>(self, items: &mut [T]) {
        if self == Self::Right {
            items.reverse();
        }
    }
}

/// An entry on a menu.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Its token. The last entry of a menu may have none: it stands for all rare tokens.
    pub token: Option<Token>,
    /// Its vector in the network. Tokens with one chunk share it.
    pub action: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Scheme {
    /// A menu for each input symbol, with the number of rare tokens, and the token that ends a path.
    Chunks { rare: Vec<u32>, end: Token },
    /// Three menus: at a symbol that can be copied, at one that cannot, and at the end.
    Edits(Edits),
}

/// The choices at each input symbol, and the network's vector for each symbol and token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moves {
    rows: Vec<u32>,
    actions: Vec<u32>,
    most_insertions: u32,
    menus: Strings<Choice>,
    scheme: Scheme,
}

impl Moves {
    /// The vector of a symbol that is unknown, or too rare to have its own.
    pub const UNKNOWN: u32 = 0;

    /// The moves for `paths` of `tokens`: each symbol chooses among its commonest chunks.
    pub fn of_chunks(tokens: &Tokens, inputs: &Strings, paths: &Strings<Token>) -> Self {
        let counts = tally(paths.items().iter().map(|&token| token as usize), tokens.count());
        let mut listed = Vec::new();
        for symbol in (0..tokens.end().0).map(Symbol) {
            let mut own: Vec<Token> = tokens.of(symbol).collect();
            own.sort_by_key(|&token| Reverse(counts[token as usize]));
            let least = own.iter().map(|&token| counts[token as usize]).sum::<u64>() / RARITY;
            listed.extend(own.into_iter().take(MAX_MENU).filter(|&token| counts[token as usize] > least));
        }
        let chunks = ranks(listed.iter().map(|&token| (tokens.chunk(token), counts[token as usize])));
        let mut actions = vec![RARE; tokens.count()];
        for token in listed {
            actions[token as usize] = chunks.get(tokens.chunk(token)).map_or(RARE, |rank| rank + 1);
        }
        Self::with_chunks(symbol_rows(inputs, tokens.end().index()), actions, tokens)
    }

    /// The moves for `paths` of `edits`.
    pub fn of_edits(edits: Edits, signature: &Signature, inputs: &Strings, paths: &Strings<Token>) -> Self {
        let counts = tally(paths.items().iter().map(|&token| token as usize), edits.count());
        let mut last = RARE;
        let action = |(token, &count): (usize, &u64)| {
            let is_used = count > 0 || token < Edits::INSERT as usize;
            last += u32::from(is_used);
            if is_used { last } else { RARE }
        };
        let actions = counts.iter().enumerate().map(action).collect();
        let insertions = |path: &[Token]| path.iter().filter(|&&token| token >= Edits::INSERT).count() as u32;
        let most_insertions = paths.iter().map(insertions).max().unwrap_or(0) + SPARE_INSERTIONS;
        Self::with_edits(symbol_rows(inputs, signature.input.alphabet.len()), actions, most_insertions, edits)
    }

    fn with_chunks(rows: Vec<u32>, actions: Vec<u32>, tokens: &Tokens) -> Self {
        let (mut menus, mut rare) = (Strings::default(), Vec::new());
        for own in (0..tokens.end().0).map(|symbol| tokens.of(Symbol(symbol))) {
            let mut menu: Vec<Choice> = choices(own.clone(), &actions).collect();
            rare.push((own.len() - menu.len()) as u32);
            if own.len() > menu.len() {
                menu.push(Choice { token: None, action: RARE });
            }
            menus.push(&menu);
        }
        let scheme = Scheme::Chunks { rare, end: tokens.of(tokens.end()).start };
        Self { rows, actions, most_insertions: 0, menus, scheme }
    }

    fn with_edits(rows: Vec<u32>, actions: Vec<u32>, most_insertions: u32, edits: Edits) -> Self {
        let menu = |onward: &[Token]| {
            let tokens = onward.iter().copied().chain(Edits::INSERT..edits.count() as Token);
            choices(tokens, &actions).chain([Choice { token: None, action: RARE }]).collect::<Vec<_>>()
        };
        let menus = [menu(&[Edits::COPY, Edits::DELETE]), menu(&[Edits::DELETE]), menu(&[Edits::END])];
        Self {
            menus: menus.into_iter().collect(),
            rows,
            actions,
            most_insertions,
            scheme: Scheme::Edits(edits),
        }
    }

    /// The sizes of the tables of a network for these moves.
    pub fn vocabulary(&self, signature: &Signature) -> Vocabulary {
        Vocabulary {
            symbols: self.rows.iter().fold(PAST_END, |most, &row| most.max(row)) as usize + 1,
            actions: self.actions.iter().fold(RARE, |most, &action| most.max(action)) as usize + 1,
            features: signature.features.as_ref().map_or(0, |features| features.alphabet.len()),
        }
    }

    /// The edits, if these moves are edits.
    pub fn edits(&self) -> Option<&Edits> {
        match &self.scheme {
            Scheme::Edits(edits) => Some(edits),
            Scheme::Chunks { .. } => None,
        }
    }

    /// At how many positions of an input of `len` symbols a network chooses.
    pub(super) fn positions(&self, len: usize) -> usize {
        len + usize::from(self.edits().is_some())
    }

    pub(super) fn most_insertions(&self) -> u32 {
        self.most_insertions
    }

    /// The vector of the symbol at `position` of `input`, which may be past its end.
    #[inline]
    pub fn row(&self, input: &[Symbol], position: usize) -> u32 {
        input
            .get(position)
            .map_or(PAST_END, |symbol| self.rows.get(symbol.index()).copied().unwrap_or(Self::UNKNOWN))
    }

    /// The vector of `token`.
    #[inline]
    pub fn action(&self, token: Token) -> u32 {
        self.actions.get(token as usize).copied().unwrap_or(RARE)
    }

    /// Whether `token` moves on to the next position.
    #[inline]
    pub fn advances(&self, token: Token) -> bool {
        self.edits().is_none() || token < Edits::INSERT
    }

    /// The choices at `position` of `input`.
    #[inline]
    pub fn menu(&self, input: &[Symbol], position: usize) -> &[Choice] {
        &self.menus[match &self.scheme {
            Scheme::Chunks { .. } => input[position].index(),
            Scheme::Edits(edits) => {
                input.get(position).map_or(2, |&symbol| usize::from(edits.copy(symbol).is_none()))
            }
        }]
    }

    /// Where `token` is on its menu, and the log of its share of that entry's probability.
    #[inline]
    pub fn find(&self, input: &[Symbol], position: usize, token: Token) -> (usize, f32) {
        let menu = self.menu(input, position);
        match (menu.binary_search_by_key(&token, |choice| choice.token.unwrap_or(Token::MAX)), &self.scheme) {
            (Ok(index), _) => (index, 0.0),
            (_, Scheme::Chunks { rare, .. }) => {
                (menu.len() - 1, -(rare[input[position].index()] as f32).ln())
            }
            (_, Scheme::Edits(edits)) => (menu.len() - 1, -(edits.count() as f32).ln()),
        }
    }

    /// The choices that make `path`, in the order of a network that starts at `side`.
    pub fn steps<'a>(&self, path: &'a [Token], side: Side) -> impl Iterator<Item = Token> + use<'a> {
        let last = path.len() - 1;
        let place = move |step| if side == Side::Left || step == last { step } else { last - 1 - step };
        (0..self.positions(last)).map(move |step| path[place(step)])
    }

    /// The path that [`steps`](Self::steps) came from.
    pub(super) fn path(&self, mut steps: Vec<Token>, side: Side) -> Vec<Token> {
        if let Scheme::Chunks { end, .. } = self.scheme {
            steps.push(end);
        }
        let last = steps.len() - 1;
        side.orient(&mut steps[..last]);
        steps
    }

    pub(super) fn save(&self, out: &mut Writer) {
        out.value(&(&self.rows, &self.actions, self.most_insertions));
    }

    /// Reads moves over `tokens`, or without them edits.
    pub(super) fn load(reader: &mut Reader, signature: &Signature, tokens: Option<&Tokens>) -> Result<Self> {
        let (rows, actions, most_insertions): (Vec<u32>, Vec<u32>, u32) = reader.value()?;
        ensure(rows.len() == signature.input.alphabet.len(), "its symbols are miscounted")?;
        let Some(tokens) = tokens else {
            let edits = Edits::new(signature);
            ensure(actions.len() == edits.count(), "its edits are miscounted")?;
            ensure(!actions[..Edits::INSERT as usize].contains(&RARE), "it lacks an edit")?;
            ensure(most_insertions <= 1 << 16, "it allows too many insertions")?;
            return Ok(Self::with_edits(rows, actions, most_insertions, edits));
        };
        ensure(actions.len() == tokens.count(), "its actions are miscounted")?;
        Ok(Self::with_chunks(rows, actions, tokens))
    }
}

fn choices(tokens: impl Iterator<Item = Token>, actions: &[u32]) -> impl Iterator<Item = Choice> {
    let all = tokens.map(|token| Choice { token: Some(token), action: actions[token as usize] });
    all.filter(|choice| choice.action != RARE)
}

fn tally(items: impl Iterator<Item = usize>, kinds: usize) -> Vec<u64> {
    let mut counts = vec![0; kinds];
    items.for_each(|item| counts[item] += 1);
    counts
}

/// The rank of each of the [`MAX_VECTORS`] keys with the highest total counts.
fn ranks<K: Copy + Hash + Ord>(counts: impl Iterator<Item = (K, u64)>) -> FxHashMap<K, u32> {
    let mut totals = FxHashMap::<K, u64>::default();
    counts.for_each(|(key, count)| *totals.entry(key).or_default() += count);
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_unstable_by_key(|&(key, total)| (Reverse(total), key));
    totals.into_iter().take(MAX_VECTORS).map(|(key, _)| key).zip(0..).collect()
}

fn symbol_rows(inputs: &Strings, alphabet: usize) -> Vec<u32> {
    let counts = tally(inputs.items().iter().map(|symbol| symbol.index()), alphabet);
    let ranks = ranks(counts.into_iter().enumerate().filter(|&(_, count)| count > 0));
    (0..alphabet)
        .map(|symbol| ranks.get(&symbol).map_or(Moves::UNKNOWN, |rank| PAST_END + 1 + rank))
        .collect()
}
