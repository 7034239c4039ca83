// hookbox's plugin for OpenCode 1 and 2. `hookbox install opencode` writes this file.
//
// OpenCode skips a plugin that fails to load, and then runs every tool. So this one imports only
// what is built in, and does nothing that can fail until a hook is called.

import { execFile } from "node:child_process"

const SETTINGS = /* begin JSON */{}/* end JSON */

const MAX_ANSWER_BYTES = 256 * 1024 * 1024
const GUARDED_EVENTS = ["PreToolUse", "UserPromptSubmit"]

// For each directory, the administrator's plugin that is running there. A user's gives way to it.
const managedGuards = () => (globalThis[Symbol.for("hookbox.managedGuards")] ??= new Map())

// For each session that the model has moved, where it was before. That project's hooks stay with it.
const startDirectories = () => (globalThis[Symbol.for("hookbox.startDirectories")] ??= new Map())

// Resolves to hookbox's answer: any of `block`, `input`, `context` and `warning`.
function run(event, payload) {
  return new Promise((resolve, reject) => {
    const { command, args, timeout } = SETTINGS.hooks.find((hook) => hook.event === event)
    const stdin = JSON.stringify({ hook_event_name: event, ...payload })
    const options = { timeout: timeout * 1000, killSignal: "SIGKILL", maxBuffer: MAX_ANSWER_BYTES }
    const child = execFile(command, args, options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    )
    child.stdin?.on("error", () => {}).end(stdin)
  }).then((stdout) => {
    const answer = JSON.parse(stdout)
    if (answer?.constructor !== Object) throw new Error("its answer is not a JSON object")
    return answer
  })
}

// What both versions share. `describe` resolves to what hookbox needs besides a hook's arguments.
class Guard {
  constructor(directory, describe, warn) {
    this.directory = directory
    this.describe = describe
    this.warn = warn
  }

  // Call this once the hooks are in place. It returns what to call when they are removed.
  announce() {
    if (SETTINGS.id === "hookbox-managed") managedGuards().set(this.directory, this)
    return () => {
      if (managedGuards().get(this.directory) === this) managedGuards().delete(this.directory)
    }
  }

  // Never fails: without an answer, a call or a prompt is blocked, and anything else goes on.
  async judge(event, session, payload) {
    if (SETTINGS.id === "hookbox" && managedGuards().has(this.directory)) return {}
    let answer
    try {
      const details = await this.describe(session)
      answer = await run(event, { ...payload, ...details, cwd: this.directory })
    } catch (error) {
      answer = GUARDED_EVENTS.includes(event)
        ? { block: `${SETTINGS.noAnswer} (${error.message})` }
        : { warning: `hookbox ran no hook for ${event}: ${error.message}` }
    }
    if (answer.warning) this.warn(answer.warning)
    return answer
  }

  async beforeTool(session, payload, args) {
    const { block, input } = await this.judge("PreToolUse", session, payload)
    if (block) throw new Error(block)
    if (!input) return
    // OpenCode keeps using this object, and would ignore a new one.
    for (const name of Object.keys(args)) delete args[name]
    Object.assign(args, input)
  }
}

const textPart = (text) => ({ type: "text", text })

function version1({ directory, client }) {
  let mcpServers = []
  // The main session of each subagent's session.
  const mainSessions = new Map()
  // The answer to each session's start, which OpenCode does not wait for.
  const starts = new Map()
  // For each session that a hook has sent back to work, the prompt that did so.
  const continuations = new Map()
  // The sessions whose turn has ended in an error, or was interrupted.
  const brokenOff = new Set()

  const warn = async (message) => {
    try {
      await client.tui.showToast({ body: { title: "hookbox", message, variant: "warning" } })
    } catch {
      // A headless run has nowhere to show it.
    }
  }
  const describe = (id) => ({ mcpServers, mainSessionID: mainSessions.get(id) })
  const guard = new Guard(directory, describe, warn)

  async function afterTool(input, output) {
    const { block, context } = await guard.judge("PostToolUse", input.sessionID, { input, output })
    const isMcpResult = Array.isArray(output.content)
    if (block) {
      delete output.attachments
      delete output.structuredContent
      if (isMcpResult) output.content = [textPart(block)]
      if (!isMcpResult || "output" in output) output.output = block
    } else if (context) {
      if (isMcpResult) output.content.push(textPart(context))
      else output.output = `${output.output}\n\n${context}`
    }
  }

  async function onPrompt(input, output) {
    const { sessionID } = input
    const continuation = continuations.get(sessionID)
    if (output.parts.length === 1 && continuation && output.parts[0].text === continuation) return
    continuations.delete(sessionID)
    brokenOff.delete(sessionID)
    const start = await starts.get(sessionID)
    const { block, context } = await guard.judge("UserPromptSubmit", sessionID, { input, output })
    if (block) {
      // OpenCode shows only "Unexpected server error".
      await warn(block)
      throw new Error(block)
    }
    starts.delete(sessionID)
    const text = [start?.context, context].filter(Boolean).join("\n\n")
    if (!text) return
    const messageID = output.message.id
    // Parts are sorted by their ids.
    const id = `${output.parts.at(-1)?.id ?? `prt_${messageID}`}_hookbox`
    output.parts.push({ ...textPart(text), id, sessionID, messageID, synthetic: true })
  }

  async function onIdle(id, input) {
    if (brokenOff.delete(id)) return
    const event = mainSessions.has(id) ? "SubagentStop" : "Stop"
    const { block } = await guard.judge(event, id, { input, stop_hook_active: continuations.has(id) })
    // A subagent's result has already been handed over.
    if (!block || event !== "Stop") return
    continuations.set(id, block)
    await client.session.prompt({ path: { id }, body: { parts: [textPart(block)] } })
  }

  async function onEvent(input) {
    const { type, properties } = input.event
    const id = properties?.sessionID
    if (type === "session.created") {
      const parent = properties.info?.parentID
      if (parent) mainSessions.set(id, mainSessions.get(parent) ?? parent)
      starts.set(id, guard.judge(parent ? "SubagentStart" : "SessionStart", id, { input }))
    } else if (type === "session.error") {
      brokenOff.add(id)
    } else if (type === "session.idle") {
      await onIdle(id, input).catch((error) => warn(`the turn could not go on: ${error.message}`))
    }
  }

  return {
    config: async (config) => {
      mcpServers = Object.keys(config.mcp ?? {})
    },
    "tool.execute.before": (input, output) =>
      guard.beforeTool(input.sessionID, { input, output }, output.args),
    "tool.execute.after": afterTool,
    "chat.message": onPrompt,
    event: onEvent,
    dispose: guard.announce(),
  }
}

async function version2({ location, tool, session, mcp }) {
  async function mainSession(id) {
    const { parentID } = await session.get({ sessionID: id })
    return parentID && ((await mainSession(parentID)) ?? parentID)
  }
  // hookbox can judge a call without either of these.
  const ifAvailable = (lookUp) => lookUp().catch(() => undefined)
  async function describe(id) {
    const mainSessionID = await ifAvailable(() => mainSession(id))
    return {
      mcpServers: await ifAvailable(async () => (await mcp.list()).data.map(({ name }) => name)),
      mainSessionID,
      startDirectory: startDirectories().get(id) ?? startDirectories().get(mainSessionID),
    }
  }
  // A plugin of version 2 cannot reach the terminal.
  const guard = new Guard(location.directory, describe, () => {})

  async function beforeTool(event) {
    await guard.beforeTool(event.sessionID, event, event.input)
    if (event.tool !== "opencode_session_move") return
    const moved = event.input.sessionID ?? event.sessionID
    const { startDirectory = location.directory } = await describe(moved)
    startDirectories().set(moved, startDirectory)
  }

  async function afterFailure(event) {
    // An error's message is no field that JSON would keep.
    const payload = { ...event, error: { message: event.error.message } }
    const { block, context } = await guard.judge("PostToolUseFailure", event.sessionID, payload)
    if (block) event.error.message = block
    else if (context) event.error.message += `\n\n${context}`
  }

  async function afterSuccess(event) {
    const { block, context } = await guard.judge("PostToolUse", event.sessionID, event)
    const { content = [] } = event.result
    const parts = Array.isArray(content) ? content : [textPart(content)]
    if (block) event.result = { content: [textPart(block)] }
    else if (context) event.result = { ...event.result, content: [...parts, textPart(context)] }
  }

  await tool.hook("execute.before", beforeTool)
  await tool.hook("execute.after", (event) =>
    event.status === "error" ? afterFailure(event) : afterSuccess(event),
  )
  await session?.hook("prompt", async (event) => {
    const { block, context } = await guard.judge("UserPromptSubmit", event.sessionID, event)
    if (block) throw new Error(block)
    if (context) event.prompt.text += `\n\n${context}`
  })
  return guard.announce()
}

export default {
  id: SETTINGS.id,
  server: async (context) => version1(context),
  // Version 1 calls this too, but without `tool`.
  setup: async (context) => (context.tool ? version2(context) : undefined),
}
