#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "app/library/hub_browser.h"
#include "inference/convert/convert.h"
#include "inference/runtime/generate.h"
#include "inference/runtime/model.h"
#include "inference/text/thinking.h"

namespace dray::cli {

// A wrong command line, as opposed to a right one that fails.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Arguments {
    void (*command)(const Arguments&) = nullptr;  // null if there is no subcommand
    bool json = false;
    bool verbose = false;

    std::string model;
    std::string opened;  // by the window
    LoadSettings load;
    std::string templateFile;

    struct {
        std::optional<std::string> prompt;
        std::optional<std::string> system;
        std::vector<std::string> attachments;
        Thinking reasoning = Thinking::Default;
        bool raw = false;
        GenerationSettings generation;
    } run;

    struct {
        std::vector<std::string> files;
        Detail detail = Detail::Full;
        std::string output;  // for encode
    } pictures;

    struct {
        int prompt = 512;
        int generate = 128;
        int depth = 0;
        int repeat = 3;
    } bench;

    struct {
        std::string tokens;
        std::string output;
        std::optional<int> batch;
    } logits;

    struct {
        std::string output;
        ConvertSettings settings;
    } convert;

    struct {
        app::SearchQuery query;
        bool fits = false;
        int limit = 20;
    } search;

    struct {
        std::string text;
        std::string file;
        std::vector<std::string> conversations;
    } history;

    struct {
        std::optional<std::string> host, key, alias;
        std::optional<int> port;
        std::vector<std::string> hosts, origins;
    } serve;

    bool specialTokens = false;
    bool checksDevices = false;
    std::vector<uint64_t> imaginedGpus;  // their memory
};

// `words` lacks the program's name. Gives nothing if it has answered --help or --version. Throws UsageError, or Error
// for a flag that asks for what Dray cannot do.
std::optional<Arguments> parseArguments(const std::vector<std::string>& words);

}  // namespace dray::cli
