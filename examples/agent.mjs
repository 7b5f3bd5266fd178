// A Node agent that asks Stepwell when to dial. Run it with: node examples/agent.mjs
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const machine = fileURLToPath(new URL("reconnect.yaml", import.meta.url));
const stepwell = spawn("stepwell", ["run", machine, "-", "--json", "--keep-going"], {
  stdio: ["pipe", "pipe", "inherit"],
});
stepwell.on("exit", (status) => (process.exitCode = status ?? 1));
const send = (row) => stepwell.stdin.write(JSON.stringify(row) + "\n");

// Stands in for a server that answers on the third attempt.
const dial = (attempt) => (attempt < 3 ? { event: "refused", why: "busy" } : { event: "connected" });

// A line comes for the start, for each row sent, and for each timer that fires in between.
for await (const text of createInterface({ input: stepwell.stdout })) {
  const line = JSON.parse(text);
  if (line.error) {
    console.log(`line ${line.line} was refused: ${line.error}`);
    continue;
  }
  console.log(`${line.event ?? "-"}: ${line.states}`);
  for (const { name, data } of line.emitted) {
    if (name === "dial") send(dial(data.attempt));
  }
  if (["online", "unreachable"].includes(line.states[0])) stepwell.stdin.end();
}
