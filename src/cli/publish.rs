use super::options::{FormatOption, LibraryOption};
use super::{Exit, output};
use crate::load::fleet::Store;
use crate::release::publish::{PublishStatus, publish};
use crate::report::phrase::count;
use crate::report::text::printable;
use crate::report::{Error, Result};

/// Upload what is released to an S3 bucket, for `load --from` and `serve --from`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook publish s3://my-bucket/skills\n
It takes AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL from the environment.")]
pub struct Args {
    /// s3://BUCKET/PREFIX
    url: String,
    /// Upload every file again, and replace the published release even if this library is behind it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let store = Store::for_publishing(&self.url)?;
        let mut warnings = Vec::new();
        let publication = publish(library.open_quietly()?, &store, self.force, &mut warnings)?;
        output::warn_all(&warnings);
        if let Some(reason) = &publication.reason {
            let error = Error::new(format!("nothing was published: {reason}"));
            output::error(&error.hint("pull the latest versions.json, and publish again"));
        }
        let skills = count(publication.skills, "skill");
        let url = printable(&self.url);
        self.format.print(&publication, || match publication.status {
            PublishStatus::Published => {
                format!("Published {skills} to {url}, uploading {}.\n", count(publication.uploaded, "file"))
            }
            PublishStatus::Unchanged => format!("{url} already has this release.\n"),
            PublishStatus::Refused => String::new(),
        })?;
        Ok(Exit::fail_if(publication.status == PublishStatus::Refused))
    }
}
