//! Files of examples, read for learning and then for a model. The first two bytes pick the options.
#![no_main]

use fsinfer::machine::Direction;
use fsinfer::sample::DataKind::{Conditioned, Labelled, Pairs, Unlabelled};
use fsinfer::sample::read::{self, Blocks, Document, EventReader, Format, Purpose, QueryReader, ReadOptions};
use fsinfer::{Control, catalog, dictionary, evaluate, file};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let &[format, flags, ref bytes @ ..] = data else { return };
    let Ok(text) = file::decode(bytes.to_vec(), "data", None) else { return };
    let flag = |bit: usize| flags >> bit & 1 == 1;
    let (columns, text) =
        text.split_once('\n').filter(|_| flag(7)).map_or((None, &*text), |(a, b)| (Some(a), b));
    let options = ReadOptions {
        format: Format::NAMES.get(usize::from(format)).map(|name| name.parse().unwrap()),
        columns: columns.map(str::to_owned),
        header: flag(4).then_some(flag(5)),
        keep_empty: flag(6),
        expect: (0..4)
            .filter(|&bit| flag(bit))
            .map(|bit| [Labelled, Unlabelled, Pairs, Conditioned][bit])
            .collect(),
        ..ReadOptions::default()
    };
    _ = EventReader::new("data", &options, None).events(text);

    let (training, queries) = text.split_once('\u{c}').unwrap_or((text, text));
    let Ok(reading) = read::read([Document::new("data", training)], &options) else { return };
    let method =
        catalog::method(if reading.sample.outputs.is_some() { "pair-ngram" } else { "pta" }).unwrap();
    let Ok(model) = method.learn(&Default::default(), &reading.sample, &Control::default()) else { return };
    let (document, plain) = (Document::new("queries", queries), ReadOptions::default());
    _ = read::read_examples(&model, &document, &plain).map(|file| evaluate::evaluate(&model, &file));
    _ = dictionary::extend(&model, &document, &["a", "b a"], &Default::default(), &plain);
    for purpose in [Purpose::Apply(Direction::Forward), Purpose::Apply(Direction::Reverse), Purpose::Score] {
        _ = QueryReader::new(&model, purpose, "queries", &plain)
            .read(Blocks::of_text("queries", queries.into()), |_| Ok(()));
    }
});
