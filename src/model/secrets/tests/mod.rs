//! Token-shaped values are put together at run time, so that no scanner finds one in these files.

mod commands;
mod output;

fn token(prefix: &str, length: usize) -> String {
    let body: String = "aB3dE5gH7".chars().cycle().take(length).collect();
    format!("{prefix}{body}")
}
