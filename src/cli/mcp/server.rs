//! Speaks the protocol, and runs each call of a tool on a thread of its own.

use super::tools::{self, TOOLS};
use crate::cli::render::Page;
use crate::model::error::{During, Error, Result};
use crate::ops::context::Context;
use crate::sys::process::{Cancellation, Silent};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations, object,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tokio::{runtime, select, task, time};

const SIGNAL_POLL: Duration = Duration::from_millis(100);

#[derive(Clone)]
struct Server {
    /// Where the client started it.
    directory: PathBuf,
    /// Held while checks run: two runs in one working tree would spoil each other's receipts.
    running: Arc<Mutex<()>>,
    /// Requested when the server is to end.
    ending: Cancellation,
}

/// Serves until standard input ends or a signal comes.
pub fn serve(directory: PathBuf) -> Result<()> {
    let server = Server {
        directory,
        running: Arc::default(),
        ending: Cancellation::new(),
    };
    server.ending.catch_signals();
    let runtime = runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .during("start the server")?;

    let outcome = runtime.block_on(async {
        let outcome = select! {
            outcome = answer_requests(server.clone()) => outcome,
            () = until_requested(&server.ending) => Ok(()),
        };
        // A check that is still running is ended, and gets its receipt.
        server.ending.stop();
        while server.running.is_locked() {
            time::sleep(SIGNAL_POLL).await;
        }
        outcome
    });
    // The thread that reads standard input cannot be woken.
    runtime.shutdown_background();
    outcome
}

async fn answer_requests(server: Server) -> Result<()> {
    let service = server
        .serve(rmcp::transport::stdio())
        .await
        .map_err(|cause| {
            Error::usage(
                format!("no MCP client is on standard input: {cause}"),
                "have your coding agent start `git receipt mcp`; see docs/guides/clients.md",
            )
        })?;
    service
        .waiting()
        .await
        .map_err(io::Error::from)
        .during("serve the client")?;
    Ok(())
}

async fn until_requested(cancellation: &Cancellation) {
    while !cancellation.is_requested() {
        time::sleep(SIGNAL_POLL).await;
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(
            Implementation::new("git-receipt", env!("CARGO_PKG_VERSION")),
        )
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            TOOLS.iter().map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{}`", request.name),
                None,
            ));
        };
        let client = context.client_info().map(|client| client.name.clone());
        let cancellation = Cancellation::new();
        let (server, to_cancel) = (self.clone(), cancellation.clone());
        let watcher = task::spawn(async move {
            context
                .ct
                .run_until_cancelled(until_requested(&server.ending))
                .await;
            to_cancel.stop();
        });

        let server = self.clone();
        let arguments = request.arguments.unwrap_or_default();
        let outcome =
            task::spawn_blocking(move || server.call(tool, arguments, client, cancellation)).await;
        watcher.abort();

        let result = match outcome
            .map_err(io::Error::from)
            .during("call the tool")
            .flatten()
        {
            Ok(page) => CallToolResult::success(vec![ContentBlock::text(page.plain_text())]),
            Err(cause) => CallToolResult::error(vec![ContentBlock::text(format!(
                "{}; {}",
                cause.message, cause.hint
            ))]),
        };
        Ok(result.into())
    }
}

impl Server {
    fn call(
        &self,
        tool: &tools::Tool,
        mut arguments: serde_json::Map<String, Value>,
        client: Option<String>,
        cancellation: Cancellation,
    ) -> Result<Page> {
        let directory: Option<PathBuf> =
            tools::parse(arguments.remove("directory").unwrap_or_default())?;
        let mut context = self.open(directory.as_deref())?;
        context.cancellation = cancellation;

        let _running = (!tool.is_read_only).then(|| self.running.lock());
        (tool.call)(&context, Value::Object(arguments), client)
    }

    /// Another repository is refused, since its checks are whatever the agent wrote there.
    fn open(&self, directory: Option<&Path>) -> Result<Context<'static>> {
        let project = Context::discover(&self.directory, &Silent)?;
        let Some(directory) = directory else {
            return Ok(project);
        };
        let there = Context::discover(&self.directory.join(directory), &Silent)?;
        if there.repo.common_dir() != project.repo.common_dir() {
            return Err(Error::usage(
                format!("{} is not a worktree of this project", directory.display()),
                "see `git worktree list`",
            ));
        }
        Ok(there)
    }
}

fn describe(tool: &tools::Tool) -> Tool {
    let mut properties = (tool.arguments)();
    properties["directory"] = json!({
        "type": "string",
        "description": "The linked worktree that you work in, if it is not where the session began.",
    });
    let schema =
        json!({ "type": "object", "properties": properties, "additionalProperties": false });
    Tool::new(tool.name, tool.description, object(schema))
        .with_annotations(ToolAnnotations::new().read_only(tool.is_read_only))
}
