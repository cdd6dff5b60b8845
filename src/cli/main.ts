#!/usr/bin/env node
import { createProgram, execute } from "./program.js";

await execute(createProgram(), process.argv.slice(2));
