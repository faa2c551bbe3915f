//! The scratch folder of one run.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::exchange::export::HostedSkill;
use crate::library::files::SkillFile;
use crate::library::write::create_parent;
use crate::replay::{Scenario, process};
use crate::report::{Error, Result};

/// It is deleted when this is dropped.
pub struct Workspace {
    scratch: TempDir,
    folder: PathBuf,
}

impl Workspace {
    pub fn prepare(scenario: &Scenario, skills: &[HostedSkill], skills_folder: &str) -> Result<Self> {
        let failed = |cause| Error::io("write a scratch folder in", &std::env::temp_dir(), &cause);
        let scratch = tempfile::Builder::new().prefix("skillbook-run-").tempdir().map_err(failed)?;
        process::delete_on_signal(scratch.path().into());
        let folder = scratch.path().canonicalize().map_err(failed)?.join("work");
        fs::create_dir(&folder).map_err(failed)?;
        for fixture in &scenario.files {
            for (path, file) in fixture.read()? {
                match file {
                    Some(file) => write(&file, &folder.join(path)).map_err(failed)?,
                    None => fs::create_dir_all(folder.join(path)).map_err(failed)?,
                }
            }
        }
        for hosted in skills {
            let home = folder.join(skills_folder).join(&hosted.folder);
            // The skill under test wins over one of its name among the scenario's files.
            fs::remove_dir_all(&home).ok();
            // A skill's evals would give the answers away.
            for (path, file) in hosted.files.iter().filter(|(path, _)| !path.starts_with("evals")) {
                write(file, &home.join(path)).map_err(failed)?;
            }
        }
        Ok(Self { scratch, folder })
    }

    /// Where the agent works.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A file of ours, out of the agent's way.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

fn write(file: &SkillFile, path: &Path) -> io::Result<()> {
    create_parent(path)?;
    // An eval may list the same file twice.
    fs::remove_file(path).ok();
    file.mode.create(path)?.write_all(&file.bytes)
}
