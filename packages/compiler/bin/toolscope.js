#!/usr/bin/env node
// Committed, so that npm can link the command before the first build.
require("../dist/cli/main.js");
