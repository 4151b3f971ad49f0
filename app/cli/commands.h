#pragma once

#include "app/cli/arguments.h"

// Each prints its result, or throws.
namespace dray::cli {

void benchCommand(const Arguments& arguments);
void convertCommand(const Arguments& arguments);
void devicesCommand(const Arguments& arguments);
void encodeCommand(const Arguments& arguments);
void historyExportCommand(const Arguments& arguments);
void historyImportCommand(const Arguments& arguments);
void historyListCommand(const Arguments& arguments);
void historySearchCommand(const Arguments& arguments);
void inspectCommand(const Arguments& arguments);
void listCommand(const Arguments& arguments);
void logitsCommand(const Arguments& arguments);
void planCommand(const Arguments& arguments);
void pullCommand(const Arguments& arguments);
void removeCommand(const Arguments& arguments);
void runCommand(const Arguments& arguments);
void searchCommand(const Arguments& arguments);
void serveCommand(const Arguments& arguments);
void templateCommand(const Arguments& arguments);
void tokenizeCommand(const Arguments& arguments);

app::SearchQuery::Order readSearchOrder(const std::string& text);

// For `dray` alone, where there is no display: the terminal chat, on a model that it picks.
void chatWithDefaultModel(Arguments arguments);

}  // namespace dray::cli
