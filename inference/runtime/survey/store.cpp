#include "inference/runtime/survey/store.h"

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/core/json.h"
#include "inference/platform/draft_file.h"

namespace dray::survey {
namespace {

using Document = nlohmann::json;

std::mutex unsavedMutex;
std::map<std::pair<std::filesystem::path, std::string>, Record> unsaved;

Document documentAt(const std::filesystem::path& path) {
    try {
        if (auto document = readJsonFile<Document>(path); document.is_object()) return document;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it will be measured again
    }
    return Document::object();
}

bool isPlausible(double rate) { return rate >= 1 && rate < 1e18; }

Record recordFrom(const Document& entry) {
    try {
        Record record{entry.at("version"),
                      {entry.at("bytes_per_second"), entry.at("macs_per_second"), entry.at("link_bytes_per_second")},
                      entry.at("kernels"),
                      entry.at("problem"),
                      entry.at("attempted")};
        Rates& rates = record.rates;
        rates.measured = isPlausible(rates.bytesPerSecond) && isPlausible(rates.macsPerSecond) &&
                         (rates.linkBytesPerSecond == 0 || isPlausible(rates.linkBytesPerSecond));
        if (!rates.measured) rates = {};
        return record;
    } catch (const Document::exception&) {
        return {};
    }
}

void write(const std::filesystem::path& path, const std::string& device, const Record& record) {
    Document document = documentAt(path);
    document[device] = {{"version", record.version},
                        {"bytes_per_second", record.rates.bytesPerSecond},
                        {"macs_per_second", record.rates.macsPerSecond},
                        {"link_bytes_per_second", record.rates.linkBytesPerSecond},
                        {"kernels", record.kernels},
                        {"problem", record.problem},
                        {"attempted", record.attempted}};
    const std::string text = document.dump(2, ' ', false, Document::error_handler_t::replace) + "\n";
    DraftFile draft(path, text.size());
    draft.write(0, std::as_bytes(std::span(text)));
    draft.publish();
}

}  // namespace

Record Store::find(const std::string& device, const std::string& version) const {
    if (path_.empty()) return {version};
    const std::scoped_lock lock(unsavedMutex);
    const auto kept = unsaved.find({path_, device});
    Record record = kept != unsaved.end() ? kept->second : recordFrom(documentAt(path_)[device]);
    return record.version == version ? record : Record{version};
}

void Store::save(const std::string& device, const Record& record) const {
    if (path_.empty()) return;
    const std::scoped_lock lock(unsavedMutex);
    try {
        write(path_, device, record);
        unsaved.erase({path_, device});
    } catch (const Error&) {
        unsaved[{path_, device}] = record;
    }
}

}  // namespace dray::survey
