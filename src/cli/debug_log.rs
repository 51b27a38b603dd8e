//! The debug log, which goes to standard error when `GIT_RECEIPT_LOG` is set.

use crate::model::secrets::Redactor;
use crate::model::text;
use std::io::Write;

const VARIABLE: &str = "GIT_RECEIPT_LOG";

pub fn start() {
    if std::env::var_os(VARIABLE).is_none_or(|value| value.is_empty() || value == "0") {
        return;
    }
    // People paste this log into bug reports, so it is masked like a receipt.
    let redactor = Redactor::new(std::env::vars_os());
    env_logger::Builder::new()
        .filter_module(env!("CARGO_CRATE_NAME"), log::LevelFilter::Debug)
        .format(move |out, record| {
            let message = record.args().to_string();
            writeln!(out, "debug: {}", text::printable(&redactor.mask(&message)))
        })
        .init();
}
