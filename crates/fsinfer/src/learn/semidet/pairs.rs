//! The distinct pairs of a sample, and whether each input's outputs are prefix-free.

use crate::sample::Column;
use crate::{Error, Result, Sample, StateId, Symbol};

/// A state, and the letter read there or else the end of the input.
pub(super) type StepId = (StateId, Option<Symbol>);

/// A pair, or what remains of one.
pub(super) type Rest<'a> = (&'a [Symbol], &'a [Symbol]);

/// A pair, or what remains of one, and how often it occurs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Item<'a> {
    pub input: &'a [Symbol],
    pub output: &'a [Symbol],
    pub weight: f64,
}

pub(super) fn weight(items: &[Item]) -> f64 {
    items.iter().map(|item| item.weight).sum()
}

/// Orders pairs by their inputs and then their outputs, shorter strings first.
pub(super) fn shortlex<'a>(&(input, output): &Rest<'a>) -> (usize, &'a [Symbol], usize, &'a [Symbol]) {
    (input.len(), input, output.len(), output)
}

/// Whether `count` of `total` is few enough to be corruption at `rate`.
pub(super) fn is_rare(count: f64, total: f64, rate: f64) -> bool {
    let expected = rate * total;
    count == 0.0
        || rate > 0.0 && count <= (expected + 2.0 * expected.sqrt() + 0.5).min(total * (0.08 + 2.0 * rate))
}

/// In items sorted by input and output, each output with the longest one of its input that begins it.
pub(super) fn clashes<'i, 'a>(items: &'i [Item<'a>]) -> impl Iterator<Item = (&'i Item<'a>, &'i Item<'a>)> {
    let mut open: Vec<&Item> = Vec::new();
    items.iter().filter_map(move |item| {
        while open.pop_if(|last| last.input != item.input || !item.output.starts_with(last.output)).is_some()
        {
        }
        let clash = open.last().map(|&shorter| (shorter, item));
        open.push(item);
        clash
    })
}

pub(super) struct Pairs<'a> {
    pub sample: &'a Sample,
    pub inputs: &'a Column,
    pub outputs: &'a Column,
    /// Sorted by input and output. The lightest row weighs at least 1.
    pub items: Vec<Item<'a>>,
}

impl<'a> Pairs<'a> {
    pub fn of(sample: &'a Sample) -> Result<Self> {
        let (inputs, outputs) = sample.pairs()?;
        if sample.is_empty() {
            return Err(Error::Data("there are no examples to learn from".into()));
        }
        let unit = (0..sample.len()).map(|row| sample.weight(row)).fold(1.0, f64::min);
        let item = |row| Item {
            input: &inputs[row],
            output: &outputs[row],
            weight: (sample.weight(row) / unit).min(1e15),
        };
        let mut items: Vec<Item> = (0..sample.len()).map(item).collect();
        merge_repeats(&mut items);
        Ok(Self { sample, inputs, outputs, items })
    }

    /// The first row that holds `item`.
    pub fn row(&self, item: &Item) -> usize {
        let holds = |&row: &usize| &self.inputs[row] == item.input && &self.outputs[row] == item.output;
        (0..self.sample.len()).find(holds).expect("items come from rows")
    }

    /// A pair for a message.
    pub fn quote(&self, input: &[Symbol], output: &[Symbol]) -> String {
        format!("{:?} → {:?}", self.inputs.spelling.decode(input), self.outputs.spelling.decode(output))
    }

    /// The share of the weight whose input has several outputs.
    pub fn share_with_variants(&self) -> f64 {
        self.by_input().filter(|group| group.len() > 1).map(weight).sum::<f64>() / weight(&self.items)
    }

    fn by_input(&self) -> impl Iterator<Item = &[Item<'a>]> {
        self.items.chunk_by(|a, b| a.input == b.input)
    }

    /// Fails if an output begins another of its input, unless frequencies put that down to
    /// corruption at `rate`: no clash has two common sides, and some clash has one.
    pub fn arbitrate(&self, rate: f64) -> Result<()> {
        let mut undecided = None;
        let mut is_lopsided = false;
        for group in self.by_input() {
            let total = weight(group);
            for (shorter, longer) in clashes(group) {
                let lighter = shorter.weight.min(longer.weight);
                if is_rare(lighter, total, rate) {
                    is_lopsided = true;
                } else if lighter > 2.0 {
                    return Err(self.clash_error(shorter, longer));
                } else {
                    undecided.get_or_insert((shorter, longer));
                }
            }
        }
        match undecided {
            Some((shorter, longer)) if !is_lopsided => Err(self.clash_error(shorter, longer)),
            _ => Ok(()),
        }
    }

    pub fn clash_error(&self, shorter: &Item, longer: &Item) -> Error {
        let rows = [self.row(shorter), self.row(longer)];
        Error::Data(format!(
            "{}: the outputs of {:?} are not prefix-free, since {:?} begins {:?}, so no semi-deterministic \
             transducer has both; remove one, or use --method pair-ngram, which takes any variants",
            self.sample.place(&rows),
            self.inputs.text(rows[0]),
            self.outputs.text(rows[0]),
            self.outputs.text(rows[1]),
        ))
    }
}

/// Sorts by input and output, and adds up the weights of equal pairs.
pub(super) fn merge_repeats(items: &mut Vec<Item>) {
    items.sort_unstable_by(|a, b| {
        (a.input, a.output).cmp(&(b.input, b.output)).then(a.weight.total_cmp(&b.weight))
    });
    items.dedup_by(|later, first| {
        let is_repeat = (later.input, later.output) == (first.input, first.output);
        if is_repeat {
            first.weight += later.weight;
        }
        is_repeat
    });
}
