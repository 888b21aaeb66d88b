// Usage: node convert.mjs KIND FILE
// Gives a command line to the converters that are only libraries, for the benchmark.
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [kind, file] = process.argv.slice(2);

if (kind === "jest") {
  const report = JSON.parse(readFileSync(file, "utf8"));
  // jest-junit takes Jest's inner names of these keys.
  for (const suite of report.testResults) {
    const tests = suite.assertionResults;
    const count = (word) => tests.filter(({ status }) => status === word).length;
    Object.assign(suite, {
      testResults: tests,
      testFilePath: suite.name,
      perfStats: { start: suite.startTime, end: suite.endTime },
      numPassingTests: count("passed"),
      numFailingTests: count("failed"),
      numPendingTests: count("pending"),
    });
  }
  process.env.JEST_JUNIT_OUTPUT_FILE = "converted.xml";
  await (await import("jest-junit")).default(report);
} else if (kind === "cucumber") {
  const { JUnitXmlPrinter } = await import("@cucumber/junit-xml-formatter");
  const printer = new JUnitXmlPrinter({}, (xml) => writeFileSync("converted.xml", xml));
  for await (const line of createInterface(createReadStream(file))) printer.update(JSON.parse(line));
} else {
  const { parse } = await import("test-results-parser");
  writeFileSync("converted.json", JSON.stringify(parse({ type: kind, files: [file] })));
}
