//! What a receipt of a later version does to the verdict on the runs beside it.

use crate::model::error::Result;
use crate::model::receipt::needs_newer_version;
use crate::model::verdict::{Code, EvidenceKey, Judgement};
use crate::storage::receipts::Store;
use crate::trust::Trust;

/// Keeps a pass from being PROVEN beside a trusted receipt that this version cannot judge. That one
/// may be a failure.
pub fn doubt_beside_unknown_runs(
    judgement: &mut Judgement,
    store: &Store,
    trust: &Trust,
    key: EvidenceKey,
    check: &str,
) -> Result<()> {
    if !judgement.supported() {
        return Ok(());
    }
    let unknown = store.unknown_runs(key, check)?;
    if let Some(signed) = unknown.iter().find(|it| trust.standing(it).trusted())
        && let Some(what) = signed.unknown_format()
    {
        let subject = format!("receipt {} on these files", signed.id().short());
        let detail = needs_newer_version(&subject, &what);
        judgement.reasons.push(Code::UnknownFormat.because(detail));
    }
    Ok(())
}
