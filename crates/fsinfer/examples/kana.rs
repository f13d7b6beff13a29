//! Learns how a writer romanises kana, with their preferences, from spellings alone.
//!
//! Run it with `cargo run --release --example kana`.

use fsinfer::learn::semidet::SdtLearner;
use fsinfer::model::ApplyOptions;
use fsinfer::symbols::Split;
use fsinfer::{Control, Learner, Result, Sample};
use rand::RngExt;

/// Each kana in Hepburn and in Kunrei romanisation.
const KANA: [(&str, &str, &str); 8] = [
    ("か", "ka", "ka"),
    ("し", "shi", "si"),
    ("じ", "ji", "zi"),
    ("す", "su", "su"),
    ("ち", "chi", "ti"),
    ("つ", "tsu", "tu"),
    ("ふ", "fu", "hu"),
    ("み", "mi", "mi"),
];

fn main() -> Result<()> {
    let control = Control::default();
    let mut rng = control.rng(0);
    let mut word = |length: usize| -> (String, String) {
        let letters = (0..length).map(|_| {
            let (kana, hepburn, kunrei) = KANA[rng.random_range(0..KANA.len())];
            (kana, if rng.random_bool(0.8) { hepburn } else { kunrei })
        });
        letters.collect()
    };
    let mut pairs: Vec<_> = (0..3000).map(|index| word(1 + index % 4)).collect();
    let learn = |pairs: &[(String, String)]| {
        SdtLearner::default().learn(&Sample::from_pairs(pairs, Split::Chars, Split::Chars), &control)
    };

    let model = learn(&pairs)?;
    println!("{}", model.summary().join("\n"));
    let four_best = ApplyOptions { nbest: Some(4), ..ApplyOptions::default() };
    for spelling in model.apply_with("しつ", "", &four_best).predictions {
        println!("しつ → {} ({:.2})", spelling.output, spelling.probability.unwrap_or_default());
    }

    // Keyboards take ん as n or nn. One begins the other, so no such machine has both.
    pairs.extend([("ん".into(), "n".into()), ("ん".into(), "nn".into())]);
    if let Err(refusal) = learn(&pairs) {
        println!("{refusal}");
    }
    Ok(())
}
