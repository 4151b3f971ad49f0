#pragma once

#include <atomic>

#include "app/library/read_ahead.h"
#include "app/library/repository_files.h"
#include "downloader/cache.h"
#include "downloader/range_reader.h"
#include "inference/formats/container_file.h"

namespace dray::app {

// A repository's files as the engine's parsers read them: from the cache where they are there, and else from the
// Hub. Any thread may call; all throw Error. Weights can be read only while this lives.
class RemoteFiles {
public:
    RemoteFiles(const RepositoryFiles& files, const hub::Environment& environment, const std::stop_token& stop);

    ContainerFile readGguf(const hub::RepositoryFile& file);
    ContainerFile readSafetensors(const hub::RepositoryFile& file);
    std::string readWhole(const hub::RepositoryFile& file) { return fetch(file, 0, file.size); }

private:
    std::string fetch(const hub::RepositoryFile& file, uint64_t offset, uint64_t length);
    std::shared_ptr<ReadAhead> readAhead(const hub::RepositoryFile& file, std::shared_ptr<const std::string> familiar);

    const RepositoryFiles& files_;
    const hub::RepositoryCache cache_;
    hub::RangeReader reader_;
    std::atomic<uint64_t> bytesRead_ = 0;
    std::mutex mutex_;
    std::vector<std::shared_ptr<ReadAhead>> opened_;
};

}  // namespace dray::app
