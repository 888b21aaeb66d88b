// Usage: node ajv-validate.cjs SCHEMA_FOLDER RECORDS.jsonl
// Each schema is compiled when its first record comes, as a careful user of Ajv would do it.
const fs = require("node:fs");
const Ajv = require("ajv/dist/2020");

const [folder, file] = process.argv.slice(2);
const ajv = new Ajv({ strict: true, strictRequired: false });
const validators = new Map();

function validatorOf(version) {
  if (!validators.has(version)) {
    const schema = fs.readFileSync(`${folder}/${version.replace("/", "-")}.schema.json`, "utf8");
    validators.set(version, ajv.compile(JSON.parse(schema)));
  }
  return validators.get(version);
}

let invalid = 0;
for (const line of fs.readFileSync(file, "utf8").split("\n")) {
  if (!line) continue;
  const record = JSON.parse(line);
  if (!validatorOf(record.schemaVersion)(record)) invalid++;
}
console.log(`${invalid} invalid`);
process.exitCode = invalid ? 1 : 0;
