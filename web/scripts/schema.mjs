// Writes the API's types from the server's own schema.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const python = process.platform === "win32" ? "../.venv/Scripts/python" : "../.venv/bin/python";
const schema = JSON.parse(execFileSync(python, ["-m", "tallyclaw.server.schema"], { encoding: "utf8" }));
const types = astToString(await openapiTS(schema, { defaultNonNullable: false }));
writeFileSync("src/api/schema.d.ts", types);
