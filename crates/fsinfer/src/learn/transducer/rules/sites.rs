//! What became of each symbol of each input, and of each gap between symbols.

use super::features::FeatureTable;
use crate::align::{self, Edit};
use crate::sample::Column;
use crate::symbols::Strings;
use crate::{Control, Result, Sample, Symbol};

/// What deleting or inserting a symbol costs. Replacing one costs from this to just under twice it.
const GAP_COST: usize = 101;

/// A gap, at an even `place` of a row's input, or a symbol, at an odd one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub row: usize,
    place: usize,
}

/// The index of the symbol that lies `offset` symbols from `place`. A gap has none at 0.
pub(super) fn neighbour(place: usize, offset: isize) -> isize {
    let is_gap = place.is_multiple_of(2);
    (place / 2) as isize + offset - isize::from(is_gap && offset > 0)
}

/// The pairs over the table's alphabet, aligned.
pub(super) struct Sites {
    pub inputs: Strings,
    pub outputs: Strings,
    /// For each row, where the output of each place starts, and then the end.
    cuts: Strings<u32>,
    edge: Symbol,
    /// The share of the inputs that each symbol makes up, and then the edge of the word.
    pub shares: Vec<f64>,
}

impl Sites {
    pub fn of(sample: &Sample, table: &FeatureTable, control: &Control) -> Result<Self> {
        align::check_lengths(sample)?;
        let renamed = |column: &Column| {
            let ids = Vec::from_iter(column.alphabet().names().filter_map(|name| table.alphabet.get(name)));
            let mut strings = column.strings.clone();
            strings.items_mut().iter_mut().for_each(|symbol| *symbol = ids[symbol.index()]);
            strings
        };
        let (inputs, outputs) =
            sample.pairs().map(|(inputs, outputs)| (renamed(inputs), renamed(outputs)))?;
        let mut cuts = Strings::default();
        for (input, output) in inputs.iter().zip(outputs.iter()) {
            control.check()?;
            cuts.push(&cheapest_cuts(input, output, table));
        }
        let mut counts = vec![0; table.alphabet.len()];
        inputs.items().iter().for_each(|symbol| counts[symbol.index()] += 1);
        counts.push(inputs.len());
        let total = (inputs.items().len() + inputs.len()) as f64;
        let shares = counts.into_iter().map(|count| count as f64 / total).collect();
        Ok(Self { inputs, outputs, cuts, edge: table.edge(), shares })
    }

    /// The sites of each distinct pair, in an order that does not depend on that of the rows.
    pub fn all(&self) -> Vec<Site> {
        let pair = |row: usize| (&self.inputs[row], &self.outputs[row]);
        let mut rows = Vec::from_iter(0..self.inputs.len());
        rows.sort_by_key(|&row| pair(row));
        rows.dedup_by_key(|row| pair(*row));
        rows.into_iter()
            .flat_map(|row| (0..=2 * self.inputs[row].len()).map(move |place| Site { row, place }))
            .collect()
    }

    /// The symbol at `site`; none at a gap.
    pub fn symbol(&self, site: Site) -> Option<Symbol> {
        (site.place % 2 == 1).then(|| self.inputs[site.row][site.place / 2])
    }

    /// What the pair writes for `site`.
    pub fn outcome(&self, site: Site) -> &[Symbol] {
        let cuts = &self.cuts[site.row];
        &self.outputs[site.row][cuts[site.place] as usize..cuts[site.place + 1] as usize]
    }

    /// What lies `offset` symbols from `site`: a symbol, the edge, or nothing beyond that.
    #[inline]
    pub fn at(&self, site: Site, offset: isize) -> Option<Symbol> {
        let (input, index) = (&self.inputs[site.row], neighbour(site.place, offset));
        match index {
            _ if offset == 0 => self.symbol(site),
            _ if index == -1 || index == input.len() as isize => Some(self.edge),
            _ => input.get(usize::try_from(index).ok()?).copied(),
        }
    }
}

/// The cuts of the alignment with the least edit distance, where similar symbols are cheaper to
/// exchange. Of equal alignments, the one that deletes and inserts latest.
fn cheapest_cuts(input: &[Symbol], output: &[Symbol], table: &FeatureTable) -> Vec<u32> {
    if input == output {
        return (0..2 * input.len() as u32 + 2).map(|place| place / 2).collect();
    }
    let cost = |edit: Edit| match edit {
        (Some(old), Some(new)) if old == new => 0,
        (Some(old), Some(new)) => GAP_COST + table.distance(old, new),
        _ => GAP_COST,
    };
    let (mut cuts, mut written) = (vec![0], 0);
    for (old, new) in align::cheapest_edits(input, output, cost) {
        let before = written;
        written += u32::from(new.is_some());
        if old.is_some() {
            cuts.extend([before, written]);
        }
    }
    cuts.push(written);
    cuts
}
