// Drives a whole turn from Node: `node examples/node/turn.mjs`, with `lndl-bridge` on the PATH.
// The replies are model-written and replayed. To go live, make `chat` send `messages` to a model.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { connect } from "./client.mjs";

const root = fileURLToPath(new URL("../bridge/service", import.meta.url));

const tools = [
  {
    name: "read_file",
    description: "Read one of the service's files.",
    parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  },
];
const functions = {
  async read_file({ path }) {
    const names = await readdir(root);
    if (!names.includes(path)) throw new Error(`There is no ${path}. There are: ${names}`);
    return readFile(join(root, path), "utf8");
  },
};
const schema = {
  title: "Server",
  type: "object",
  properties: { port: { type: "integer" }, workers: { type: "integer" } },
  required: ["port", "workers"],
};

const recorded = [
  '<invoke name="read_file"><parameter name="path">settings.toml</parameter></invoke>',
  '```lndl\n<lact c1>read_file(path="settings.toml")</lact>\n```',
  "```lndl\n<lvar Server.port p>8421</lvar>\n<lvar Server.workers w>4</lvar>\nOUT{p, w}\n```",
];
const chat = async (messages) => recorded.shift();

async function execute(calls) {
  const results = new Map();
  const errors = new Map();
  await Promise.all(
    calls.map(async (call) => {
      try {
        results.set(call.name, (await functions[call.function](call.arguments)) ?? null);
      } catch (error) {
        errors.set(call.name, error.message);
      }
    }),
  );
  return { results: Object.fromEntries(results), errors: Object.fromEntries(errors) };
}

const bridge = connect();
try {
  const instruction = "What port and how many workers does settings.toml give the server?";
  let step = await bridge.call("turn.start", { instruction, tools, schema });
  while (step.next !== "end") {
    const { turn } = step;
    if (step.next === "ask") {
      console.log(`> ${step.instruction}\n`);
      step = await bridge.call("turn.reply", { turn, reply: await chat(step.messages) });
    } else {
      step = await bridge.call("turn.results", { turn, ...(await execute(step.calls)) });
    }
  }
  if (step.error) throw new Error(step.error);
  console.log(step.rounds.map((round) => round.outcome).join(", "));
  console.log(JSON.stringify(step.value));
} finally {
  bridge.close();
}
