//! State machines from strings and traces.
