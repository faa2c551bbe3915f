//! From MCP's methods to ours.

use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetSkillRequestParams, GetSkillResult,
    Implementation, ListSkillsResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};

use super::gateway::Gateway;
use super::live::LiveLibrary;
use super::shutdown::Shutdown;
use super::skills;
use super::tools::{OwnTool, TOOLS, ToolContext};
use crate::report::Result;
use crate::report::phrase::quote;

const INSTRUCTIONS: &str = "Holds the procedures for this agent's tasks. Call find_skills with the user's message \
before starting a task, follow the skill that fits, and call finish_task when it ends.";

const CLIENT_CHECK_INTERVAL: Duration = Duration::from_secs(60);

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

#[derive(Clone, Copy)]
pub struct Handler {
    pub live: &'static LiveLibrary,
    pub gateway: Option<Gateway>,
    pub shutdown: &'static Shutdown,
}

impl Handler {
    /// Does work that may wait for a disk, and counts it.
    async fn perform<T: Send + 'static>(
        self,
        operation: &'static str,
        work: impl FnOnce(&LiveLibrary) -> Result<T> + Send + 'static,
    ) -> Reply<Result<T, String>> {
        let began = Instant::now();
        let done = tokio::task::spawn_blocking(move || work(self.live)).await;
        self.live.metrics.count_request(operation, began.elapsed(), !matches!(done, Ok(Ok(_))));
        let result = done.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        Ok(result.map_err(|error| error.with_hint()))
    }
}

/// Tells a client each time that an upstream's tools change, until the client is gone.
async fn announce_changes(gateway: Gateway, client: Peer<RoleServer>) {
    let mut changes = gateway.upstreams().changes();
    while !client.is_transport_closed() {
        if let Ok(Ok(())) = tokio::time::timeout(CLIENT_CHECK_INTERVAL, changes.changed()).await {
            client.notify_tool_list_changed().await.ok();
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().enable_resources().enable_skills();
        if self.gateway.is_some() {
            capabilities = capabilities.enable_tool_list_changed();
        }
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("skillbook", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if let Some(gateway) = self.gateway {
            tokio::spawn(announce_changes(gateway, context.peer));
        }
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        let mut tools: Vec<_> = TOOLS.iter().map(OwnTool::describe).collect();
        if let Some(gateway) = self.gateway {
            let own_names = TOOLS.each_ref().map(|tool| tool.name);
            tools.extend(gateway.tools(&own_names).await);
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        let gateway = self.gateway;
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            return match gateway {
                Some(gateway) => Ok(gateway.call(request, context).await),
                None => {
                    Err(ErrorData::invalid_params(format!("there is no tool named {}", quote(&request.name)), None))
                }
            };
        };
        let work = move |live: &LiveLibrary| {
            let guarded = match gateway {
                Some(gateway) => gateway.session_of(&context)?.map(|session| (gateway, session)),
                None => None,
            };
            (tool.call)(&ToolContext { live, guarded }, request.arguments.unwrap_or_default())
        };
        let result = self.perform(tool.name, work).await?;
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
