//! From MCP's methods to ours.

use std::time::Instant;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetSkillRequestParams, GetSkillResult,
    Implementation, ListSkillsResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::live::Live;
use super::skills;
use super::tools::{Entry, TOOLS};
use crate::report::phrase::{count, quote};
use crate::report::{Error, Result};

const INSTRUCTIONS: &str = "Holds the procedures for this agent's tasks. Call find_skills with the user's message \
before starting a task, follow the skill that fits, and call finish_task when it ends.";

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

#[derive(Clone, Copy)]
pub struct Handler(pub &'static Live);

pub async fn serve_stdio(live: &'static Live) -> Result<()> {
    (live.options.inform)(&format!("Serving {} on stdio.", count(live.latest().loader.names().count(), "skill")));
    let ended = match Handler(live).serve(rmcp::transport::io::stdio_pipes()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|cause| cause.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(cause.to_string()),
    };
    ended.map_err(|cause| Error::new(format!("the MCP connection failed: {cause}")))
}

impl Handler {
    /// Does work that may wait for a disk, and counts it.
    async fn perform<T: Send + 'static>(
        self,
        operation: &'static str,
        work: impl FnOnce(&Live) -> Result<T> + Send + 'static,
    ) -> Reply<Result<T, String>> {
        let began = Instant::now();
        let done = tokio::task::spawn_blocking(move || work(self.0)).await;
        self.0.metrics.count_request(operation, began.elapsed(), !matches!(done, Ok(Ok(_))));
        let with_hint =
            |error: Error| error.hint.iter().fold(error.to_string(), |text, hint| format!("{text}; {hint}"));
        done.map(|result| result.map_err(with_hint)).map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().enable_skills().build())
            .with_server_info(Implementation::new("skillbook", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(Entry::describe).collect()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, _: Context) -> Reply<CallToolResponse> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool named {}", quote(&request.name)), None);
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let result = self.perform(tool.name, |live| (tool.call)(live, request.arguments.unwrap_or_default())).await?;
        // As a result and not a protocol error, so that the model sees it and can try again.
        Ok(result.unwrap_or_else(|message| CallToolResult::error(vec![ContentBlock::text(message)])).into())
    }

    async fn list_skills(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListSkillsResult> {
        let cursor = page.and_then(|page| page.cursor);
        let listed = self.perform("skills/list", move |live| skills::list(live, cursor.as_deref())).await?;
        listed.map_err(|message| ErrorData::invalid_params(message, None))
    }

    async fn get_skill(&self, request: GetSkillRequestParams, _: Context) -> Reply<GetSkillResult> {
        let entry = self.perform("skills/get", move |live| skills::get(live, &request.uri)).await?;
        entry.map(GetSkillResult::new).map_err(|message| ErrorData::invalid_params(message, None))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, _: Context) -> Reply<ReadResourceResponse> {
        let file = self.perform("resources/read", move |live| skills::read(live, &request.uri)).await?;
        let file = file.map_err(|message| ErrorData::resource_not_found(message, None))?;
        Ok(ReadResourceResult::new(vec![file]).into())
    }
}
