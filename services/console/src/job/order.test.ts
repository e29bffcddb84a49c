import { expect, test } from "vitest";
import { readJob } from "./job";
import { connect } from "./order";

const read = (name: string, connection: string) => `{name: ${name}, read: {connection: ${connection}, table: t}}`;
const write = (name: string, from: string) => `{name: ${name}, write: {from: '${from}', connection: w, table: t}}`;
const check = (name: string, from: string) => `{name: ${name}, check: {from: '${from}'}}`;
const query = (name: string, from: string) => `{name: ${name}, sql: SELECT * FROM ${from}}`;
const exec = (name: string) => `{name: ${name}, exec: {connection: w, sql: x}}`;

test.each<[string, string[], string, string, string]>([
  [
    "a check goes before the first write of its rows",
    [read("r", "a"), query("q", "r"), write("w1", "q"), write("w2", "r"), check("c", "")],
    "r",
    "c",
    "r q c w1 w2",
  ],
  [
    "a check goes before a write that is linked later",
    [read("r", "a"), write("w1", ""), check("c", "r")],
    "r",
    "w1",
    "r c w1",
  ],
  [
    "a check of other rows stays",
    [read("r", "a"), write("w1", "r"), read("back", "w"), check("c", "")],
    "back",
    "c",
    "r w1 back c",
  ],
  [
    "a check that was put late stays",
    [read("r", "a"), write("w1", "r"), check("c", "r"), write("w2", "")],
    "r",
    "w2",
    "r w1 c w2",
  ],
  [
    "a read stays after an exec",
    [query("q", "none"), write("w1", "q"), exec("e"), read("r", "a")],
    "r",
    "q",
    "e r q w1",
  ],
  [
    "a read stays after a write to its connection",
    [read("r", "a"), query("q", "none"), write("w1", "r"), read("back", "w")],
    "back",
    "q",
    "r w1 back q",
  ],
  [
    "a read that waits for nothing moves alone",
    [read("r", "a"), write("w1", ""), write("w2", "r"), read("s", "b")],
    "s",
    "w1",
    "r s w1 w2",
  ],
  ["a write comes after its own input", [write("w1", ""), read("r", "w")], "r", "w1", "r w1"],
])("%s", (_, steps, from, to, order) => {
  const job = readJob(`name: j\nsteps:\n${steps.map((line) => `  - ${line}\n`).join("")}`);
  const [input, user] = [from, to].map((name) => job.steps.find((step) => step.name === name));
  const linked = input && user && readJob(connect(job, input, user));
  expect(linked?.steps.map(({ name }) => name).join(" ")).toBe(order);
});
