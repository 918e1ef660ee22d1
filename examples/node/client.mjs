// A JSON-RPC client for `lndl-bridge serve`. It needs only Node's own modules.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export function connect(command = "lndl-bridge") {
  const server = spawn(command, ["serve"], { stdio: ["pipe", "pipe", "inherit"] });
  // The server answers in order. Going by order also catches an error whose id is null.
  const waiting = [];
  let gone;

  function fail(error) {
    gone ??= error;
    for (const { reject } of waiting.splice(0)) reject(gone);
  }
  server.on("error", fail);
  server.stdin.on("error", fail);
  server.on("close", (code) => fail(new Error(`${command} ended with status ${code}`)));

  createInterface({ input: server.stdout }).on("line", (line) => {
    const { result, error } = JSON.parse(line);
    const { resolve, reject } = waiting.shift();
    if (error) reject(Object.assign(new Error(error.message), { code: error.code }));
    else resolve(result);
  });

  let id = 0;
  return {
    call: (method, params) =>
      new Promise((resolve, reject) => {
        if (gone) return reject(gone);
        waiting.push({ resolve, reject });
        server.stdin.write(JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params }) + "\n");
      }),
    close: () => server.stdin.end(),
  };
}
