//! The command, run as users run it.

mod acceptors;
mod dictionaries;
mod equations;
mod interchange;
mod manual;
mod pairs;
mod patterns;
mod scratch;
mod semidet;
mod verbs;
mod weighted;
