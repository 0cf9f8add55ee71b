// A list of tests, which run in turn and report to the console.
import { firstDifference } from "../../page/loops.js";

const tests = [];

export function test(name, body) {
  tests.push({ name, body });
}

export function expect(holds, message) {
  if (!holds) throw new Error(message);
}

export function expectBits(name, got, expected) {
  const at = firstDifference(got, expected);
  const word = (items) => new Uint32Array(items.buffer, items.byteOffset, items.length)[at]?.toString(16);
  expect(at === -1, `${name} of ${expected.length} has ${word(got)} at ${at}, not ${word(expected)}`);
}

/** `setUp` gives each test its argument. */
export async function runTests(setUp) {
  const wanted = new RegExp(new URLSearchParams(location.search).get("only") ?? "");
  const chosen = tests.filter(({ name }) => wanted.test(name));
  let failed = 0;
  for (const { name, body } of chosen) {
    const begin = performance.now();
    try {
      const at = await setUp();
      at.device.pushErrorScope("validation");
      await body(at);
      const stray = await at.device.popErrorScope();
      expect(!stray, `the device reports ${stray?.message}`);
      console.log(`ok ${name} (${Math.round(performance.now() - begin)} ms)`);
    } catch (fault) {
      failed++;
      console.log(`FAILED ${name}: ${String(fault.stack).replaceAll("\n", " ")}`);
    }
  }
  console.log(
    `Finished: ${failed === 0 && chosen.length > 0 ? "all passed" : `${failed} of ${chosen.length} failed`}`,
  );
}
