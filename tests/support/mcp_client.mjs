// usage: node mcp_client.mjs SDK_FOLDER PROGRAM FOLDER CALLS   Prints the tools, and the answer to each call, as JSON.
import { createRequire } from "node:module";

const [sdk, command, folder, calls] = process.argv.slice(2);
const load = createRequire(`${sdk}/`);
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp", folder], env: process.env }));
await client.ping();
const { tools } = await client.listTools();
const answers = [];
for (const call of JSON.parse(calls)) answers.push(await client.callTool(call).catch(({ code }) => ({ code })));
await client.close();
console.log(JSON.stringify({ tools, answers }));
