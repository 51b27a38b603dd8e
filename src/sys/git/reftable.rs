//! Reads from a reftable when a ref such as HEAD was last written, which no git command tells. With
//! refs in files, the file's own times say that.
//!
//! Git describes the format in `Documentation/technical/reftable`.

use crate::model::error::OrLog;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Refs are sorted, and the few with names in capitals come before all of `refs/`.
const START_BYTES: u64 = 4096;
/// Git may merge the tables between our reading their list and reading them.
const ATTEMPTS: usize = 3;

const DELETED: u64 = 0;
const DIRECT: u64 = 1;
const PEELED: u64 = 2;

/// For each ref outside `refs/`, the number of the transaction that last wrote it.
pub fn root_ref_updates(git_dir: &Path, id_bytes: usize) -> HashMap<Vec<u8>, u64> {
    let folder = git_dir.join("reftable");
    (0..ATTEMPTS)
        .find_map(|_| read_tables(&folder, id_bytes).or_log("read the reftable"))
        .unwrap_or_default()
}

fn read_tables(folder: &Path, id_bytes: usize) -> io::Result<HashMap<Vec<u8>, u64>> {
    let mut updates = HashMap::new();
    // The oldest table is listed first.
    for name in fs::read_to_string(folder.join("tables.list"))?.lines() {
        let mut start = Vec::new();
        File::open(folder.join(name))?
            .take(START_BYTES)
            .read_to_end(&mut start)?;
        read_table(&start, id_bytes, &mut updates);
    }
    Ok(updates)
}

/// Stops at the first thing that it does not understand.
fn read_table(table: &[u8], id_bytes: usize, updates: &mut HashMap<Vec<u8>, u64>) -> Option<()> {
    let header_bytes = match table.strip_prefix(b"REFT")?.first()? {
        1 => 24,
        2 => 28,
        _ => return None,
    };
    let first_update = u64::from_be_bytes(*table.get(8..)?.first_chunk()?);
    let mut records = first_block_records(table, header_bytes)?;

    let mut name = Vec::new();
    while !records.is_empty() {
        // A name starts with some of the one before it.
        name.truncate(take_number(&mut records)? as usize);
        let length_and_kind = take_number(&mut records)?;
        name.extend(records.split_off(..(length_and_kind >> 3) as usize)?);
        if name.starts_with(b"refs/") {
            break;
        }

        let update = first_update.checked_add(take_number(&mut records)?)?;
        let kind = length_and_kind & 7;
        let value_bytes = match kind {
            DELETED => 0,
            DIRECT => id_bytes,
            PEELED => 2 * id_bytes,
            _symbolic => take_number(&mut records)? as usize,
        };
        records.split_off(..value_bytes)?;
        if kind == DELETED {
            updates.remove(&name);
        } else {
            updates.insert(name.clone(), update);
        }
    }
    Some(())
}

/// Nothing unless the table starts with a block of refs.
fn first_block_records(table: &[u8], header_bytes: usize) -> Option<&[u8]> {
    let [b'r', high, middle, low] = *table.get(header_bytes..)?.first_chunk()? else {
        return None;
    };
    let block_end = u32::from_be_bytes([0, high, middle, low]) as usize;
    // A block ends with a list of three-byte offsets, and then their count.
    let records_end = match table.get(..block_end) {
        Some(block) => {
            let (rest, count) = block.split_last_chunk()?;
            let offsets = usize::from(u16::from_be_bytes(*count));
            rest.len().checked_sub(3 * offsets)?
        }
        None => table.len(),
    };
    table.get(header_bytes + 4..records_end)
}

/// Seven bits to a byte, and the eighth says that more follow.
fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0_u64;
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
