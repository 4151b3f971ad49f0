#include "app/history/saved_states.h"

#include <fmt/core.h>

#include <QCryptographicHash>
#include <algorithm>
#include <vector>

#include "inference/core/units.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kRoomLeftOnDrive = 2 * kGiB;

// An imported conversation's id may be any text.
std::string prefixOf(const Id& conversation) {
    const QByteArray hash = QCryptographicHash::hash(QByteArrayView(conversation), QCryptographicHash::Sha256);
    return hash.first(16).toHex().toStdString() + '-';
}

struct StateEntry {
    fs::path path;
    fs::file_time_type used;
    uint64_t bytes;
};

std::vector<StateEntry> statesIn(const fs::path& folder) {
    std::vector<StateEntry> states;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::error_code gone;
        const StateEntry state{entry->path(), entry->last_write_time(gone), entry->file_size(gone)};
        if (!gone && state.path.extension() == ".state") states.push_back(state);
    }
    return states;
}

}  // namespace

fs::path SavedStates::use(const Id& conversation, uint64_t fingerprint) const {
    fs::path file = folder_ / fmt::format("{}{:016x}.state", prefixOf(conversation), fingerprint);
    std::error_code absent;
    fs::last_write_time(file, fs::file_time_type::clock::now(), absent);
    return file;
}

uint64_t SavedStates::makeRoom(const fs::path& file, uint64_t bytes, uint64_t limit) const {
    std::error_code error;
    if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
    trim(limit - std::min(limit, bytes), file);
    const uint64_t own = fs::exists(file, error) ? fs::file_size(file, error) : 0;
    const uint64_t available = fs::space(folder_, error).available;
    return std::min(limit, own + available - std::min(available, kRoomLeftOnDrive));
}

void SavedStates::trim(uint64_t limit, const fs::path& spared) const {
    std::vector<StateEntry> states = statesIn(folder_);
    std::ranges::sort(states, std::greater(), &StateEntry::used);
    uint64_t total = 0;
    for (const StateEntry& state : states) {
        if (state.path == spared) continue;
        total += state.bytes;
        if (std::error_code stuck; total > limit) fs::remove(state.path, stuck);
    }
}

void SavedStates::forget(const Id& conversation) const {
    const std::string prefix = prefixOf(conversation);
    for (const StateEntry& state : statesIn(folder_)) {
        if (std::error_code stuck; state.path.filename().string().starts_with(prefix)) fs::remove(state.path, stuck);
    }
}

}  // namespace dray::app
