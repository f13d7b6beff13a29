//! State merging by a beam that widens until the labels are explained.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::labelled::{self, Agree, EVIDENCE, Label, LabelledTree};
use super::noisy;
use super::suspects::list_suspects;
use crate::merge::{Bits, Coded, Merger, Search};
use crate::sample::{Class, DataKind};
use crate::{Control, Learner, Model, Result, Sample};

/// The widest beam.
const WIDEST: usize = 250_000;
/// The work of a whole search when there is no time limit: about half a minute of one core.
const MOST_WORK: f64 = 3e9;
/// The rebuildings in a row that must fail before the beam widens.
const PATIENCE: u64 = 32;

/// Searches many sequences of merges at once, on all cores, and widens until the machine is far smaller
/// than chance allows or time is up. It is the method for sparse samples.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Beam {
    /// Search once, with this many hypotheses, instead of widening.
    #[schemars(range(min = 1, max = 100_000))]
    pub width: Option<usize>,
    /// The share of labels that may be wrong. Above 0, the machine need not fit every row, and the rows
    /// that it contradicts are listed.
    #[schemars(range(min = 0.0, max = 0.4))]
    pub noise: f64,
}

/// What the labels cost without a machine, which sets the scale of a search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chance {
    strings: f64,
    bits: f64,
}

impl Chance {
    pub fn of(class_sizes: &[f64]) -> Self {
        let strings: f64 = class_sizes.iter().sum();
        let bits = class_sizes.iter().filter(|&&size| size > 0.0).map(|size| size * (strings / size).log2());
        Self { strings, bits: bits.sum() }
    }

    /// The moves within which a right hypothesis gets ahead: about the most states that so many strings
    /// can identify.
    fn horizon(self) -> usize {
        (0.28 * self.strings / self.strings.max(2.0).log2()) as usize + 16
    }

    /// The work that a whole search may do when there is no time limit.
    fn budget(self) -> u64 {
        (self.strings * self.strings * 1e3).min(MOST_WORK) as u64
    }

    /// Whether a code of these `bits` is too short to be luck: the machine costs well under what it saves.
    /// One that merely memorises costs more than it saves.
    fn is_explained_by(self, bits: Bits) -> bool {
        bits.machine < 0.6 * (self.bits - bits.data)
    }

    /// Whether the machine is so small beside what it saves that no wider search will find a better one.
    fn is_dwarfing(self, bits: Bits) -> bool {
        bits.machine < 0.1 * (self.bits - bits.data)
    }
}

/// How long a search may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// A twentieth of the usual work, as a first look.
    Glance,
    /// The usual work, or all the time allowed.
    Full,
}

/// What a search found.
pub(crate) struct Found {
    pub model: Model,
    /// The code for the labels by way of the machine.
    pub bits: Bits,
    /// Whether that code is too short to be luck.
    pub explains: bool,
    /// Whether it is, and more searching is unlikely to shorten it.
    pub is_settled: bool,
    /// Whether the machine is tiny beside what it saves.
    pub is_dwarfing: bool,
}

/// The merger whose gains are the bits that agreeing labels save.
pub(super) fn merger(tree: LabelledTree) -> Merger<Agree> {
    tree.merger(|share| -EVIDENCE * share.log2())
}

impl Beam {
    /// Learns with this much `effort`.
    pub(crate) fn find(&self, sample: &Sample, effort: Effort, control: &Control) -> Result<Found> {
        if self.noise > 0.0 {
            return noisy::find(self, sample, effort, control);
        }
        let tree = LabelledTree::new(sample)?;
        let chance = Chance::of(&tree.class_sizes());
        Ok(self.search(merger(tree), Label::class, chance, sample, effort, control))
    }

    /// Searches from `merger`, whose states give their classes through `class`.
    pub(super) fn search<R: Coded>(
        &self,
        merger: Merger<R>,
        class: impl Fn(R::State) -> Option<Class>,
        chance: Chance,
        sample: &Sample,
        effort: Effort,
        control: &Control,
    ) -> Found {
        // Past two symbols, arcs are looked up in lists, which makes a step about this much slower.
        let usual = chance.budget() / if sample.inputs.alphabet().len() > 2 { 4 } else { 1 };
        let (first, budget) = match effort {
            Effort::Glance => {
                (MOST_WORK as u64 / 10 + 20 * sample.inputs.strings.items().len() as u64, usual / 20)
            }
            Effort::Full if control.time_left().is_some() => (u64::MAX, u64::MAX),
            Effort::Full => (u64::MAX, usual),
        };
        let mut search = Search::new(merger, first, control);
        let is_settled = match self.width {
            None => widen(&mut search, chance, budget, control),
            Some(width) => {
                search.beam(width, chance.horizon(), u64::MAX);
                search.rebuild(PATIENCE.min(width as u64 - 1), search.work * 2);
                false
            }
        };
        let (bits, history) = (search.bits(), search.course());
        let (merger, moves) = search.finish();
        let mut model = labelled::model(sample, &merger, &moves, class);
        let explains = chance.is_explained_by(bits);
        labelled::record_bits(&mut model, &history);
        model.fact("label_bits", chance.bits);
        model.note(format!(
            "the labels take {:.0} bits by way of the best machine found, and {:.0} alone{}",
            bits.total(),
            chance.bits,
            if explains { "" } else { ", so it may not generalise; more strings would help" }
        ));
        Found { model, bits, explains, is_settled, is_dwarfing: chance.is_dwarfing(bits) }
    }
}

/// Alternates ever wider beams with rebuilding, and says whether the search came to rest by itself.
fn widen<R: Coded>(search: &mut Search<R>, chance: Chance, budget: u64, control: &Control) -> bool {
    // A small sample has few hypotheses worth keeping.
    let widest = WIDEST.min((chance.strings * chance.strings) as usize / 4);
    let mut width = 4;
    while width <= widest && search.work < budget && !control.should_stop() {
        if chance.is_dwarfing(search.bits()) {
            break;
        }
        let (was_explained, before) = (chance.is_explained_by(search.bits()), search.work);
        let mut improved = search.beam(width, chance.horizon(), budget);
        // Rebuilding turns a near miss into the answer, but seldom helps a machine that is all wrong.
        if search.bits().total() < 1.2 * chance.bits {
            improved |= search.rebuild(PATIENCE, budget.min(search.work + 4 * (search.work - before)));
        }
        if was_explained && !improved {
            return search.work < budget;
        }
        width *= 3;
    }
    let is_dwarfing = chance.is_dwarfing(search.bits());
    if is_dwarfing {
        search.rebuild(PATIENCE, search.work + MOST_WORK as u64 / 20);
    }
    is_dwarfing
}

impl Learner for Beam {
    const NAME: &'static str = "beam";
    const TAKES: &'static [DataKind] = &[DataKind::Labelled];

    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut model = self.find(sample, Effort::Full, control)?.model;
        list_suspects(&mut model, sample);
        Ok(model)
    }
}
