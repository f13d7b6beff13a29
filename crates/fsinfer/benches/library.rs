//! Prints the seconds that the library takes, on one thread, to learn from a file and to answer
//! the inputs in another. The arguments are a method or `(none)`, and those two files.

use std::hint::black_box;
use std::time::Instant;

use fsinfer::sample::read::{ReadOptions, read_file};
use fsinfer::{Control, Error, Result, catalog, choose, file};

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool yet");
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [method, examples, inputs] = &words[..] else {
        return Err(Error::Usage("give a method, a file of examples and a file of inputs".into()));
    };
    let method = (method != "(none)").then(|| catalog::method(method)).transpose()?;
    let inputs = file::read_text(inputs.as_ref(), None)?;

    let start = Instant::now();
    let options = ReadOptions::default().expecting(method.map_or(&[], |method| method.takes));
    let sample = read_file(examples, &options)?.sample;
    let model = match method {
        Some(method) => method.learn(&Default::default(), &sample, &Control::default()),
        None => choose::learn(&sample, &Control::default()),
    }?;
    let learning = start.elapsed();
    inputs.lines().for_each(|input| _ = black_box(model.apply(input)));
    println!("{} {}", learning.as_secs_f64(), (start.elapsed() - learning).as_secs_f64());
    Ok(())
}
