//! Learns the standard genetic code, from amino acids to codons, by asking a ribosome.
//!
//! Run it with `cargo run --release --example genetic_code`.

use fsinfer::learn::semidet::SdtLearner;
use fsinfer::symbols::Split;
use fsinfer::{Control, Result, Sample};

const BASES: &str = "UCAG";
/// The amino acid of each codon, with bases in the order above; `*` is a stop codon.
const CODE: &str = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG";

fn codons() -> impl Iterator<Item = String> {
    (0..64).map(|index| [index / 16, index / 4 % 4, index % 4].map(|base| &BASES[base..=base]).concat())
}

/// The protein that `rna` encodes, if it is made of whole codons.
fn translate(rna: &str) -> Option<String> {
    let acid = |codon: &[u8]| codons().zip(CODE.chars()).find(|known| known.0.as_bytes() == codon);
    rna.as_bytes().chunks(3).map(|codon| Some(acid(codon)?.1)).collect()
}

fn main() -> Result<()> {
    // The empty protein and the 61 codons of single amino acids are a characteristic sample.
    let coding = CODE.chars().zip(codons()).filter(|pair| pair.0 != '*');
    let mut pairs: Vec<_> = coding.map(|(acid, codon)| (acid.to_string(), codon)).collect();
    pairs.push(Default::default());
    let sample = Sample::from_pairs(&pairs, Split::Chars, Split::Chars);

    let ribosome = |protein: &str, rna: &str| Ok(translate(rna).is_some_and(|made| made == protein));
    let model = SdtLearner::default().learn_with_oracle(&sample, &Control::default(), ribosome)?;
    println!("{}", model.summary().join("\n"));

    // The second is the A chain of human insulin.
    for protein in ["MKL", "GIVEQCCTSICSLYQLENYCN"] {
        let count = &model.explain(protein)?.lines[0];
        println!("{protein}: {count}, such as {}", model.apply(protein).unwrap_or_default());
    }
    Ok(())
}
