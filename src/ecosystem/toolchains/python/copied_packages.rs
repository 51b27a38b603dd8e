//! The project's packages that uv installs as copies. It builds one again only when its manifest
//! has a new date.

use crate::ecosystem::{folders, scripts};
use crate::model::build_unit::BuildUnit;
use crate::model::error::Result;
use crate::model::receipt::Digest;
use crate::sys::git::{ByteSlice, Repo, TreeEntry};

pub fn build_units(repo: &Repo, files: &[TreeEntry]) -> Result<Vec<BuildUnit>> {
    let mut units = Vec::new();
    for (path, item) in files
        .iter()
        .filter(|(path, item)| path.ends_with(b"uv.lock") && item.is_regular_file())
    {
        let (path, lock) = (path.to_str_lossy(), repo.blob(item.id)?);
        let source = scripts::regex(r#"(?m)^source = \{ directory = "([^"]+)""#);
        for found in source.captures_iter(&lock.to_str_lossy()) {
            let folder = folders::resolve(folders::parent(&path), &found[1]);
            units.extend(folder.map(|folder| unit(&folder, files)));
        }
    }
    Ok(units)
}

fn unit(folder: &str, files: &[TreeEntry]) -> BuildUnit {
    let own = files
        .iter()
        .filter(|(path, _)| folders::contains(folder, &path.to_str_lossy()));
    let contents: Vec<&[u8]> = own
        .flat_map(|(path, item)| [path.as_slice(), item.id.as_bytes()])
        .collect();
    let manifests = ["pyproject.toml", "setup.py"].map(|name| folders::join(folder, name));
    BuildUnit {
        name: manifests[0].clone(),
        files_in_sight: Digest::of(contents.join(&0)),
        sources: manifests.map(String::into_bytes).into(),
    }
}
