//! An SDT, and one input's tree of outputs, in words.

use serde_json::{Map, Value};

use super::{OutputSet, Product, Sdt, machine::output_spelling};
use crate::machine::Description;
use crate::symbols::Spelling;
use crate::{Signature, StateId, Symbol};

/// The most transitions that `show` lists, and the most leaves of a tree.
const MAX_LINES: usize = 64;

impl Sdt {
    pub(super) fn description(&self, signature: &Signature) -> Description {
        let canonical = self.canonical().states.len();
        let mut lines = vec![format!("states in its canonical form: {canonical}")];
        if !self.initial.least().is_empty() {
            lines.push(format!("start: {}", self.spell(&self.initial, signature)));
        }
        let steps = self
            .states
            .iter()
            .enumerate()
            .flat_map(|(source, state)| state.steps().map(move |step| (source, step)));
        for (source, (step, next)) in steps.clone().take(MAX_LINES) {
            let chance =
                if self.probabilistic { format!("  p={:.3}", step.probability) } else { String::new() };
            lines.push(self.step_line(StateId::new(source), next, &step.output, signature) + &chance);
        }
        if let more @ 1.. = steps.count().saturating_sub(MAX_LINES) {
            lines.push(format!("and {more} more; export lists them all"));
        }
        let fields =
            [("canonical_states", Value::from(canonical)), ("probabilities", self.probabilistic.into())];
        Description {
            lines,
            fields: fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    pub(super) fn explanation(&self, input: &[Symbol], signature: &Signature) -> Description {
        let Some(translations) = self.translations(input) else {
            let lines = vec![format!("0 translations: {}", self.refusal(input, signature))];
            return Description { lines, fields: Map::from_iter([("translations".to_owned(), "0".into())]) };
        };
        let count = translations.count().to_string();
        let mut lines = vec![format!("{count} translation{}", if count == "1" { "" } else { "s" })];
        if !self.initial.least().is_empty() {
            lines.push(format!("start: {}", self.spell(&self.initial, signature)));
        }
        let mut state = StateId(0);
        for &letter in input {
            let (step, target) = self.states[state.index()].edge(letter).expect("the input has a path");
            lines.push(self.step_line(state, Some((letter, target)), &step.output, signature));
            state = target;
        }
        let stop = self.states[state.index()].stop.iter();
        lines.extend(stop.map(|stop| self.step_line(state, None, &stop.output, signature)));

        let (sets, spelling) = (translations.compact(), output_spelling(signature));
        let levels = sets.iter().scan(1_usize, |leaves, set| {
            *leaves = leaves.saturating_mul(set.count());
            (*leaves <= MAX_LINES).then_some(())
        });
        let shown = levels.count();
        let tree = Tree { spelling, is_whole: shown == sets.len() };
        tree.draw(&sets[..shown], "", &[], &mut lines);
        let members =
            |set: &OutputSet| set.members().map(|member| spelling.decode(member)).collect::<Value>();
        let fields = [
            ("translations".to_owned(), count.into()),
            ("factors".to_owned(), sets.iter().map(members).collect()),
        ];
        Description { lines, fields: Map::from_iter(fields) }
    }

    /// Why `input` has no translation.
    pub(super) fn refusal(&self, input: &[Symbol], signature: &Signature) -> String {
        match self.path(StateId(0), input).err().and_then(|read| Some((read, *input.get(read)?))) {
            Some((read, letter)) => {
                format!(
                    "no transition reads {:?} as symbol {}",
                    signature.input.alphabet.name(letter),
                    read + 1
                )
            }
            None => "the input ends in a state where no input may end".to_owned(),
        }
    }

    fn step_line(
        &self,
        source: StateId,
        next: Option<(Symbol, StateId)>,
        output: &Product,
        signature: &Signature,
    ) -> String {
        let output = self.spell(output, signature);
        match next {
            Some((letter, target)) => {
                format!("{} → {} on {}: {output}", source.0, target.0, signature.input.alphabet.name(letter))
            }
            None => format!("{} at the end: {output}", source.0),
        }
    }

    fn spell(&self, product: &Product, signature: &Signature) -> String {
        let spell_set = |set: &OutputSet| {
            let member = |index| match text(output_spelling(signature), set.member(index)) {
                text if self.probabilistic && set.count() > 1 => {
                    format!("{text} ({:.3})", set.probability(index))
                }
                text => text,
            };
            format!("{{{}}}", (0..set.count()).map(member).collect::<Vec<_>>().join(", "))
        };
        product.compact().iter().map(spell_set).collect::<Vec<_>>().join("·")
    }
}

fn text(spelling: &Spelling, symbols: &[Symbol]) -> String {
    if symbols.is_empty() { "ε".to_owned() } else { spelling.decode(symbols) }
}

struct Tree<'a> {
    spelling: &'a Spelling,
    /// Whether its leaves are whole translations.
    is_whole: bool,
}

impl Tree<'_> {
    /// Draws a level for each of `sets`. Levels branch, so `MAX_LINES` bounds the depth.
    fn draw(&self, sets: &[OutputSet], margin: &str, before: &[Symbol], lines: &mut Vec<String>) {
        let Some((set, deeper)) = sets.split_first() else { return };
        for (index, member) in set.members().enumerate() {
            let (branch, below) =
                if index + 1 < set.count() { ("├─", "│  ") } else { ("└─", "   ") };
            let whole = [before, member].concat();
            let leaf = match (deeper.is_empty(), self.is_whole) {
                (true, true) if !before.is_empty() => format!("  = {}", text(self.spelling, &whole)),
                (true, false) => " …".to_owned(),
                _ => String::new(),
            };
            lines.push(format!("{margin}{branch} {}{leaf}", text(self.spelling, member)));
            self.draw(deeper, &format!("{margin}{below}"), &whole, lines);
        }
    }
}
