//! Reports the evidence that no longer matches its digest, under the receipts that it belongs to.

use super::auditor::Auditor;
use super::findings::FindingKind;
use crate::model::receipt::Digest;
use crate::storage::evidence::Evidence;
use crate::sys::git::Repo;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

fn shown_path(repo: &Repo, path: &Path) -> String {
    let relative = path.strip_prefix(repo.common_dir()).unwrap_or(path);
    relative.display().to_string()
}

impl Auditor {
    pub fn check_evidence(&mut self, repo: &Repo) {
        let evidence = Evidence::of(repo);
        let damaged: HashMap<Digest, String> = evidence
            .damaged_parts()
            .into_iter()
            .map(|(digest, path)| (digest, shown_path(repo, &path)))
            .collect();
        if !damaged.is_empty() {
            self.report_damaged_parts(&evidence, &damaged);
        }

        for path in evidence.damaged_snapshots() {
            self.report_damaged_file(&shown_path(repo, &path));
        }
    }

    fn report_damaged_parts(&mut self, evidence: &Evidence, damaged: &HashMap<Digest, String>) {
        let mut of_no_receipt: BTreeSet<&String> = damaged.values().collect();
        for (id, known) in &self.copies.receipts {
            let Some(manifest) = known.evidence else {
                continue;
            };
            let parts = evidence.digests_under(manifest);
            for path in parts.iter().filter_map(|part| damaged.get(part)) {
                let detail = format!(
                    "{path}, evidence of receipt {}, does not match its digest",
                    id.short()
                );
                self.findings
                    .add(FindingKind::EvidenceAltered.because(detail).about(*id));
                of_no_receipt.remove(path);
            }
        }

        for path in of_no_receipt {
            self.report_damaged_file(path);
        }
    }

    fn report_damaged_file(&mut self, path: &str) {
        let detail = format!("{path} does not match its digest");
        self.findings
            .add(FindingKind::EvidenceAltered.because(detail));
    }
}
