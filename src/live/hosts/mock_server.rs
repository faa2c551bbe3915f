//! The MCP server that a host starts, and that answers from one scenario's mocks.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::HostTask;
use super::mock_tools::{MockTools, words_of};
use crate::library::write::replace_derived_file;
use crate::policy::Answer;
use crate::report::phrase::quote;
use crate::report::{Error, Result};

type Context = RequestContext<RoleServer>;

struct MockServer {
    tools: MockTools,
    /// The calls so far, which decide what a list of mocks gives next. A host may start a new server for each turn.
    calls_file: Mutex<PathBuf>,
}

impl HostTask<'_> {
    /// The program and arguments that serve this run's mocks, unless there is no tool to serve.
    pub(super) fn mock_server(&self) -> Result<Option<(String, Vec<String>)>> {
        if self.tools.offered.is_empty() {
            return Ok(None);
        }
        let file = self.workspace.beside("mocks.json");
        replace_derived_file(&file, json!(self.tools).to_string().as_bytes())?;
        let program =
            std::env::current_exe().map_err(|cause| Error::new(format!("cannot find skillbook itself: {cause}")))?;
        let arguments = vec!["replay".into(), "--serve-mocks".into(), file.to_string_lossy().into()];
        Ok(Some((program.to_string_lossy().into(), arguments)))
    }
}

/// On stdin and stdout, until the host hangs up.
pub fn serve_mocks(file: &Path) -> Result<()> {
    let server = MockServer { tools: read(file)?, calls_file: Mutex::new(file.with_extension("calls")) };
    let failed = |cause: &dyn std::error::Error| Error::new(format!("cannot serve the mocks: {cause}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        let running = server.serve(rmcp::transport::io::stdio_pipes()).await.map_err(|cause| failed(&cause))?;
        running.waiting().await.map(drop).map_err(|cause| failed(&cause))
    });
    runtime.shutdown_background();
    served
}

impl MockServer {
    fn answer(&self, spelt: &str, args: JsonObject) -> Result<Answer> {
        let tool = self
            .tools
            .offered
            .get(spelt)
            .ok_or_else(|| Error::new(format!("there is no tool named {}", quote(spelt))))?;
        let file = self.calls_file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut calls: Vec<(String, JsonObject)> = if file.exists() { read(&file)? } else { Vec::new() };
        let mut respond = self.tools.mocks.responder();
        // Replaying the earlier calls uses up the mocks that answered them.
        for (tool, args) in &calls {
            respond(tool, args);
        }
        let answer = respond(&tool.name, &args);
        calls.push((tool.name.clone(), args));
        replace_derived_file(&file, json!(calls).to_string().as_bytes())?;
        Ok(answer)
    }
}

impl ServerHandler for MockServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools.offered.iter();
        let tools = tools.map(|(spelt, tool)| Tool::new(spelt.clone(), tool.description.clone(), tool.schema.clone()));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(&self, call: CallToolRequestParams, _: Context) -> Result<CallToolResponse, ErrorData> {
        let answer = self.answer(&call.name, call.arguments.unwrap_or_default());
        let answer = answer.map_err(|error| ErrorData::invalid_params(error.message, None))?;
        let result = match words_of(answer) {
            Ok(words) => CallToolResult::success(vec![ContentBlock::text(words)]),
            Err(words) => CallToolResult::error(vec![ContentBlock::text(words)]),
        };
        Ok(result.into())
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let bytes = fs::read(file).map_err(|cause| Error::io("read", file, &cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::io("read", file, &cause.into()))
}
