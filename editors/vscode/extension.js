const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("pallas-lint").get("command");
  const documentSelector = ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({ scheme, language: "python" }));
  client = new LanguageClient("pallas-lint", "pallas-lint", { command, args }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
