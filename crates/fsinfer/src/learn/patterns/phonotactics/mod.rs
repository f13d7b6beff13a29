//! Phonotactics from a word list alone: every short factor that no word has is forbidden.

#[cfg(test)]
mod tests;
mod tier;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Patterns;
use crate::machine::formula::phonotactics::{Layer, Locality, Phonotactics};
use crate::symbols::{Spelling, Split};
use crate::{Control, Error, Model, Result, Sample, Symbol};

/// The default of [`Patterns::width`].
const WIDTH: usize = 2;

/// A family of phonotactic grammars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grammar {
    /// Strictly local: forbids adjacent symbols.
    Local,
    /// Strictly piecewise: forbids symbols in order, at any distance.
    Piecewise,
    /// Tier-based strictly local: forbids symbols that are adjacent on a tier.
    Tier,
}

pub(super) fn learn(sample: &Sample, options: &Patterns, control: &Control) -> Result<Model> {
    let (words, alphabet) = (&sample.inputs.strings, sample.inputs.alphabet());
    let width = options.width.unwrap_or(WIDTH);
    let mut notes = Vec::new();
    let localities = match (options.grammar, &options.tier) {
        (None | Some(Grammar::Tier), Some(tier)) => {
            vec![Locality::Tier(parse_tier(tier, &sample.inputs.spelling)?)]
        }
        (_, Some(_)) => return Err(Error::Usage("--tier goes only with --grammar tier".into())),
        (Some(Grammar::Local), _) => vec![Locality::Local],
        (Some(Grammar::Piecewise), _) => vec![Locality::Piecewise],
        (grammar, None) => {
            let tier = tier::find(words, alphabet.len(), width, control)?;
            notes.push(match &tier {
                Some(tier) => format!(
                    "found the tier {{{}}}",
                    Vec::from_iter(tier.iter().map(|&symbol| alphabet.name(symbol))).join(", ")
                ),
                None => "found no tier that forbids more than adjacency does".to_owned(),
            });
            let local = (grammar.is_none() || tier.is_none()).then_some(Locality::Local);
            local.into_iter().chain(tier.map(Locality::Tier)).collect()
        }
    };
    // A grammar of only some words would forbid the others, so there is no partial result.
    let mut is_cut_short = false;
    let mut layer = |locality| {
        let is_slow = locality == Locality::Piecewise;
        let words = words.iter().enumerate().take_while(|(row, _)| {
            is_cut_short |= is_slow && row % 16 == 15 && control.should_stop();
            !is_cut_short
        });
        Layer::of(words.map(|word| word.1), alphabet.len(), locality, width)
    };
    let layers = localities.into_iter().map(&mut layer).collect::<Result<_>>()?;
    if is_cut_short {
        return Err(Error::Stopped);
    }
    let mut model = Model::new(Phonotactics::new(layers, alphabet.len()), sample.signature());
    model.record.notes = notes;
    Ok(model)
}

/// The symbols in `text`, which is written as a word is, or with spaces between its symbols.
fn parse_tier(text: &str, spelling: &Spelling) -> Result<Vec<Symbol>> {
    let spaced = || Spelling { split: Split::Spaces, ..spelling.clone() }.encode(text);
    let mut tier = spelling
        .encode(text)
        .or_else(|unknown| spaced().map_err(|_| Error::Usage(format!("in --tier, {unknown}"))))?;
    tier.sort_unstable();
    tier.dedup();
    Ok(tier)
}
