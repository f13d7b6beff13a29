//! Pictures and HTML reports of fsinfer models.
